"""What an open doc and an open task have in common: markdown, a thread, and links to follow."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from pando.app.workstation.host_link import Loader, attempt, clock_of, tell
from pando.app.workstation.pano.calls import pick
from pando.app.workstation.pano.links import Followed
from pando.backend.model.refusal import Json
from pando.backend.pano.markdown import outline_of
from pando.widgets.history_graph import age, author_run
from pando.widgets.keys import key
from pando.widgets.markdown_rows import block_rows
from pando.widgets.row_list import Row, RowList

_ROWS_AT_A_TIME = 150
_WIDEST = 120


class Reader(RowList):
    """The rows in sight are laid out first, and the rest between paints."""

    BINDING_GROUP_TITLE = "Open doc or task"
    BINDINGS = [
        key("reader-follow", "enter,o", "choose", "follow", "Follow this line's link, or open its file", show=True),
        key("reader-next", "J", "leap(1)", "next", "Go to the next item, link or file"),
        key("reader-previous", "K", "leap(-1)", "previous", "Go to the previous item, link or file"),
    ]

    def __init__(self, *, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self.wanted: str | None = None
        self.shown: Json | None = None
        self.loader = Loader(self, self._load, self._refused)
        self._laid_out_for = 0
        self._layouts = 0

    async def fetch(self, wanted: str) -> Json:
        raise NotImplementedError

    def rows_of(self, shown: Json, width: int) -> Iterator[Row]:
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
        if (wanted := self.wanted) and (fetched := await self.fetch(wanted)) != self.shown and wanted == self.wanted:
            self.run_worker(self._lay_out(fetched))

    def on_resize(self) -> None:
        if self.shown and self.size.width != self._laid_out_for:
            self.run_worker(self._lay_out(self.shown))

    async def _lay_out(self, shown: Json) -> None:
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

    def _replace_rows(self, shown: Json, rows: list[Row]) -> None:
        """The cursor stays on its item, so that a change by someone else never redirects a tick."""
        item = (self.target or {}).get("item") if rows is not self.rows else None
        self.shown, self.rows = shown, rows
        self.set_count(len(rows))
        keys = enumerate((row.target or {}).get("item", {}).get("key") for row in rows) if item else ()
        if item and (same := [index for index, each in keys if each == item["key"]]):
            nearest = min(same, key=lambda index: abs(index - self.cursor))
            if nearest != self.cursor:
                self.place_cursor(nearest)

    def markdown_rows(self, outline: Json, width: int, origin: str) -> Iterator[Row]:
        for block in outline["blocks"]:
            for row in block_rows(block, outline["references"], width):
                yield replace(row, target={**(row.target or {}), "origin": origin})

    def text_rows(self, text: str, width: int, origin: str) -> Iterator[Row]:
        """The boxes in a comment or a task are no items of a doc."""
        for row in self.markdown_rows(outline_of(text).to_wire(), width, origin):
            yield replace(row, target={name: value for name, value in (row.target or {}).items() if name != "item"})

    def thread_rows(self, entries: Iterable[Json], field: str, width: int) -> Iterator[Row]:
        for entry in entries:
            agent = f" ({entry['agent']})" if entry.get("agent") else ""
            when = age(entry["createdAt"], clock_of(self)())
            yield Row([(" ", ""), author_run(entry["author"]), (f"{agent} · {when}", "muted")])
            yield from self.text_rows(entry[field], width, entry["author"])
            yield Row([])

    def action_leap(self, direction: int) -> None:
        rows = range(self.cursor + direction, self.count if direction > 0 else -1, direction)
        for index in rows:
            if any((self.rows[index].target or {}).get(name) for name in ("item", "links", "file")):
                self.move_cursor(index)
                return

    def action_choose(self) -> None:
        async def choose(target: Json) -> None:
            rows = [Row([(f" {link}", "")], target={"link": link}) for link in links]
            if chosen := rows[0].target if len(rows) == 1 else await pick(self, "Follow", rows):
                self.follow(chosen["link"], target["origin"])

        target = self.target or {}
        if links := dict.fromkeys(link for link, _, _ in target.get("links", ())):
            attempt(self, lambda: choose(target))
        else:
            tell(self, "This line has no link.", refused=True)

    def clicked(self, column: int) -> None:
        target = self.target or {}
        for link, start, end in target.get("links", ()):
            if start <= column < end:
                self.follow(link, target["origin"])

    def follow(self, link: str, origin: str) -> None:
        self.post_message(Followed(link, origin))


def heading_rows(text: str) -> list[Row]:
    return [Row([]), Row([(f" {text}", "strong")], meaning="band")]
