"""The board: post-its in as many columns as fit. Only those in sight are drawn."""

from collections.abc import Callable, Iterator
from datetime import datetime
from itertools import islice

from textual import events

from pando.backend.model.replies.pano import (
    Block,
    Card,
    Doc,
)
from pando.backend.model.text import counted
from pando.widgets.history_graph import age, author_run
from pando.widgets.keys import key
from pando.widgets.line_list import LineList
from pando.widgets.markdown_rows import box_run, chip_spans, spans_of, wrapped
from pando.widgets.styled_text import Run, spread, width_of

_NARROWEST = 36
_BODY = 6
# A title, the body, a foot and a gap.
_HEIGHT = _BODY + 3

_Line = tuple[list[Run], Block | None]


def progress_of(doc: Doc) -> list[Run]:
    done, total = doc.checklist_done, doc.checklist_total
    filled = 5 * done // total if total else 0
    return [("■" * filled, "checked"), ("□" * (5 - filled), "muted"), (f" {done}/{total} ", "")] if total else []


class PostIts(LineList):
    """The cursor is on a line of the card in `column`: on its title or on one of its items."""

    RESTING = ""
    BINDING_GROUP_TITLE = "Board"
    BINDINGS = [
        key("board-left", "h,left", "card(-1)", "left", "Go to the previous card"),
        key("board-right", "l,right", "card(1)", "right", "Go to the next card"),
        key("board-below", "J", "row(1)", "below", "Go to the card below"),
        key("board-above", "K", "row(-1)", "above", "Go to the card above"),
    ]

    def __init__(self, clock: Callable[[], datetime], *, id: str) -> None:
        super().__init__("Board", id=id)
        self.cards: list[Card] = []
        self.columns, self.column = 1, 0
        self._card_width = _NARROWEST
        self._clock = clock
        self._bodies: dict[int, list[_Line]] = {}

    @property
    def position(self) -> int:
        return min(self.cursor // _HEIGHT * self.columns + self.column, len(self.cards) - 1)

    @property
    def current(self) -> Card | None:
        return self.cards[self.position] if self.cards else None

    @property
    def item(self) -> Block | None:
        return self._item_at(self.position, self.cursor % _HEIGHT) if self.cards else None

    @property
    def is_active(self) -> bool:
        """The cursor marks one card, and not the whole line."""
        return False

    def show(self, cards: list[Card], placeholder: str, wanted: str | None = None) -> None:
        """The cursor stays on its card and its item, unless another card is `wanted`."""
        current, item, line = self.current, self.item, self.cursor % _HEIGHT
        before, cursor = self.position, self.cursor
        wanted = wanted or (current.id if current else None)
        width = self.size.width - 2
        self.columns = max(width // _NARROWEST, 1)
        self._card_width = max(width // self.columns - 1, 12)
        self.cards, self._bodies = cards, {}
        self.set_count(-(-len(cards) // self.columns) * _HEIGHT, placeholder)
        position = next((at for at, card in enumerate(cards) if card.id == wanted), min(before, len(cards) - 1))
        if cards:
            lines = {at: self._item_at(position, at) for at in range(_HEIGHT)}
            same = [at for at, other in lines.items() if item and other and other.key == item.key]
            self.column = max(position, 0) % self.columns
            self.cursor = max(position, 0) // self.columns * _HEIGHT + min(
                same, key=lambda at: abs(at - line), default=0
            )
            if self.cursor != cursor:
                self.place_cursor(self.cursor)
        self.redraw()

    def on_resize(self) -> None:
        self.show(self.cards, self.placeholder)

    def on_focus(self) -> None:
        self.redraw()

    def on_blur(self) -> None:
        self.redraw()

    def place_cursor(self, index: int, *, centre: bool = False) -> None:
        """The whole card comes into sight."""
        self.cursor = max(min(index, self.count - 1), 0)
        self.column = max(self.position, 0) % self.columns
        top = self.cursor // _HEIGHT * _HEIGHT
        if self.size.height:
            y = min(max(self.scroll_offset.y, top + _HEIGHT - self.size.height), top)
            self.scroll_to(y=max(y, self.cursor + 1 - self.size.height), animate=False, force=True, immediate=True)
        self.redraw()

    def is_stop(self, index: int) -> bool:
        position = min(index // _HEIGHT * self.columns + self.column, len(self.cards) - 1)
        return index % _HEIGHT == 0 or self._item_at(position, index % _HEIGHT) is not None

    def action_card(self, step: int) -> None:
        if 0 <= (position := self.position + step) < len(self.cards):
            self.column = position % self.columns
            self.place_cursor(position // self.columns * _HEIGHT)

    def action_row(self, step: int) -> None:
        if 0 <= (top := (self.cursor // _HEIGHT + step) * _HEIGHT) < self.count:
            self.place_cursor(top)

    def on_click(self, event: events.Click) -> None:
        event.prevent_default()
        if not (offset := event.get_content_offset(self)):
            return
        row, line = divmod(offset.y + self.scroll_offset.y, _HEIGHT)
        column, cell = divmod(max(offset.x - 1, 0), self._card_width + 1)
        if column < self.columns and (position := row * self.columns + column) < len(self.cards):
            self.column, item = column, self._item_at(position, line)
            self.place_cursor(row * _HEIGHT + (line if item else 0))
            if item and 0 <= cell - 2 - len(item.margin) < 3:
                self.action_tick()
            elif event.chain > 1:
                self.action_choose()

    def action_tick(self) -> None:
        """A click on a box."""

    def runs_at(self, index: int, width: int) -> list[Run]:
        row, line = divmod(index, _HEIGHT)
        positions = range(row * self.columns, min((row + 1) * self.columns, len(self.cards)))
        if line == _HEIGHT - 1:
            return []
        return [run for position in positions for run in ((" ", ""), *self._card_line(position, line))]

    def _card_line(self, position: int, line: int) -> list[Run]:
        card, width = self.cards[position], self._card_width
        is_current = position == self.position
        paper, right = f"note-{card.color}", [(" ", "")]
        if line == 0:
            paper, left, right = f"flap-{card.color}", [(card.title, "strong")], [(f" #{card.id} ", "")]
        elif line <= _BODY:
            body = self._body(position)
            left = body[line - 1][0] if line <= len(body) else []
        else:
            left = progress_of(card)
            right = [author_run(card.author[:16]), (f" {age(card.updated_at, self._clock())} ", "muted")]
            for count, noun in ((card.comment_count, "comment"), (card.file_count, "file")):
                if count and width_of([*left, *right]) + len(counted(count, noun)) + 3 <= width:
                    left.append((f"{counted(count, noun)} ", "muted"))
        has_cursor = is_current and self.has_focus and line == self.cursor % _HEIGHT
        edge = ("▶ " if has_cursor else "▌ " if is_current else "  ", "")
        marked = " underline" if has_cursor else ""
        runs = spread([edge, *((text, meaning + marked) for text, meaning in left)], right, width)
        return [(text, f"{paper} {meaning}") for text, meaning in runs]

    def _item_at(self, position: int, line: int) -> Block | None:
        body = self._body(position)
        return body[line - 1][1] if 1 <= line <= len(body) else None

    def _body(self, position: int) -> list[_Line]:
        if position not in self._bodies:
            lines = (line for block in self.cards[position].preview for line in self._block_lines(block))
            self._bodies[position] = list(islice(lines, _BODY))
        return self._bodies[position]

    def _block_lines(self, block: Block) -> Iterator[_Line]:
        margin = (block.margin, "muted")
        if block.kind == "code":
            yield [margin, (block.text.partition("\n")[0], "string")], None
            return
        spans = spans_of(block.text, {}, "strong" if block.kind == "heading" else "muted" if block.done else "")
        if block.kind == "item":
            yield [margin, box_run(block), *((text.replace("\n", " "), meaning) for text, meaning, _ in spans)], block
            for chip in block.chips:
                yield [(" ", ""), *(span[:2] for span in chip_spans(block, chip))], None
            return
        for number, line in enumerate(islice(wrapped(spans, max(self._card_width - 3 - len(margin[0]), 8)), 2)):
            yield [(" " * len(margin[0]), "") if number else margin, *(span[:2] for span in line)], None
