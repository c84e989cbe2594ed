"""What an open doc and an open task have in common: markdown, a thread, and links to follow."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import Generic, TypeVar

from pando.app.workstation.host_link import Loader, attempted, clock_of, tell
from pando.app.workstation.pano.calls import pick
from pando.app.workstation.pano.links import Followed
from pando.backend.model.replies.pano import (
    OpenDoc,
    Post,
    WholeTask,
)
from pando.backend.pano.markdown import parse_doc
from pando.widgets.history_graph import age, author_run
from pando.widgets.keys import key
from pando.widgets.markdown_rows import LineTarget, block_rows
from pando.widgets.row_list import Row, RowList

_ROWS_AT_A_TIME = 150
_WIDEST = 120

Shown = TypeVar("Shown", OpenDoc, WholeTask)


class Reader(RowList[LineTarget], Generic[Shown]):
    """The rows in sight are laid out first, and the rest between paints."""

    BINDING_GROUP_TITLE = "Open doc or task"
    BINDINGS = [
        key("reader-follow", "enter,o", "choose", "follow", "Follow this line's link, or open its file", show=True),
        key("reader-next", "J", "leap(1)", "next", "Go to the next item, link or file"),
        key("reader-previous", "K", "leap(-1)", "previous", "Go to the previous item, link or file"),
    ]

    def __init__(self, *, id: str) -> None:
        super().__init__("", id=id)
        self.wanted: str | None = None
        self.shown: Shown | None = None
        self.loader = Loader(self, self._load, self._refused)
        self._laid_out_for = 0
        self._layouts = 0

    @property
    def line(self) -> LineTarget:
        return self.target or LineTarget()

    async def fetch(self, wanted: str) -> Shown:
        raise NotImplementedError

    def rows_of(self, shown: Shown, width: int) -> Iterator[Row[LineTarget]]:
        raise NotImplementedError

    def open(self, wanted: str) -> None:
        if wanted != self.wanted:
            self.wanted, self.border_title = wanted, ""
            self._refused("")
        self.loader.request()

    def _refused(self, why: str) -> None:
        self.shown = None
        self._layouts += 1
        self.show_rows([], why)

    async def _load(self) -> None:
        if wanted := self.wanted:
            fetched = await self.fetch(wanted)
            if fetched != self.shown and wanted == self.wanted:
                self.run_worker(self._lay_out(fetched))

    def on_resize(self) -> None:
        if self.shown and self.size.width != self._laid_out_for:
            self.run_worker(self._lay_out(self.shown))

    async def _lay_out(self, shown: Shown) -> None:
        self._layouts += 1
        turn, self._laid_out_for = self._layouts, self.size.width
        coming, rows = self.rows_of(shown, min((self.size.width or _WIDEST) - 1, _WIDEST)), list[Row]()
        while turn == self._layouts:
            more = list(islice(coming, _ROWS_AT_A_TIME))
            rows += more
            # The old rows stay until the new ones reach past what the person is looking at.
            if not more or len(rows) > max(self.cursor, self.scroll_offset.y) + self.size.height:
                self._replace_rows(shown, rows)
            if not more:
                return
            await asyncio.sleep(0.005)

    def _replace_rows(self, shown: Shown, rows: list[Row[LineTarget]]) -> None:
        """The cursor stays on its item, so that a change by someone else never redirects a tick."""
        item = self.line.item if rows is not self.rows else None
        self.shown, self.rows = shown, rows
        self.set_count(len(rows))
        if item:
            keys = (row.target and row.target.item and row.target.item.key for row in rows)
            same = [index for index, key in enumerate(keys) if key == item.key]
            nearest = min(same, key=lambda index: abs(index - self.cursor), default=self.cursor)
            if nearest != self.cursor:
                self.place_cursor(nearest)

    def text_rows(self, text: str, width: int, origin: str) -> Iterator[Row[LineTarget]]:
        """The boxes in a comment or a task are no items of a doc."""
        outline = parse_doc(text).outline
        for block in outline.blocks:
            for row in block_rows(block, outline.references, width, origin):
                yield replace(row, target=row.target and row.target._replace(item=None))

    def thread_rows(self, posts: Iterable[Post], width: int) -> Iterator[Row[LineTarget]]:
        for post in posts:
            agent = f" ({post.agent})" if post.agent else ""
            when = age(post.created_at, clock_of(self)())
            yield Row([(" ", ""), author_run(post.author), (f"{agent} · {when}", "muted")])
            yield from self.text_rows(post.text, width, post.author)
            yield Row([])

    def action_leap(self, direction: int) -> None:
        for index in range(self.cursor + direction, self.count if direction > 0 else -1, direction):
            target = self.rows[index].target
            if target and (target.item or target.links or target.file):
                self.move_cursor(index)
                return

    @attempted
    async def action_choose(self) -> None:
        links, origin = list(dict.fromkeys(link for link, _, _ in self.line.links)), self.line.origin
        rows = [Row([(f" {link}", "")], target=link) for link in links]
        if not links:
            tell(self, "This line has no link.", refused=True)
        elif link := links[0] if len(links) == 1 else await pick(self, "Follow", rows):
            self.follow(link, origin)

    def clicked(self, column: int) -> None:
        for link, start, end in self.line.links:
            if start <= column < end:
                self.follow(link, self.line.origin)

    def follow(self, link: str, origin: str) -> None:
        self.post_message(Followed(link, origin))


def heading_rows(text: str) -> list[Row]:
    return [Row([]), Row([(f" {text}", "strong")], meaning="band")]
