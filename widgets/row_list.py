"""A list of prepared rows, each of which may lead somewhere."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Generic

from typing_extensions import TypeVar

from pando.widgets.line_list import LineList
from pando.widgets.styled_text import Run, clipped, occurrences, spread, text_of

SHIFT_CELLS = 16

Target = TypeVar("Target", covariant=True, default=Any)


@dataclass(frozen=True, slots=True)
class Row(Generic[Target]):
    """`aside` stands at the right edge, `meaning` is that of the whole line, and `target` is for the list's owner."""

    runs: Sequence[Run]
    gutter: Sequence[Run] = ()
    aside: Sequence[Run] = ()
    meaning: str = ""
    target: Target | None = None
    is_heading: bool = False


class RowList(LineList, Generic[Target]):
    """With `ONLY_TARGETS` the cursor passes over the rows that lead nowhere."""

    RESTING = ""
    ONLY_TARGETS = False

    def __init__(self, title: str | None = None, *, id: str | None = None) -> None:
        super().__init__(title, id=id)
        self.rows: list[Row[Target]] = []

    @property
    def target(self) -> Target | None:
        return self.rows[self.cursor].target if self.rows else None

    def show_rows(self, rows: list[Row[Target]], placeholder: str = "") -> None:
        self.rows, self.shift = rows, 0
        self.set_count(len(rows), placeholder)
        self.scroll_to(y=0, animate=False, force=True, immediate=True)
        self.cursor = next((index for index in range(len(rows)) if self.is_stop(index)), 0)
        self.redraw()

    def replace_rows(self, rows: list[Row[Target]], placeholder: str = "") -> None:
        """With a newer state of the same thing, so the cursor and the scrolling stay."""
        self.rows = rows
        self.set_count(len(rows), placeholder)

    def add_rows(self, rows: list[Row[Target]]) -> None:
        self.rows += rows
        self.set_count(len(self.rows))

    def is_stop(self, index: int) -> bool:
        return not self.ONLY_TARGETS or self.rows[index].target is not None

    def seek(self, direction: int) -> bool:
        """Move to the next row that holds `sought`, going round the ends."""
        for step in range(1, self.count + 1):
            index = (self.cursor + step * direction) % self.count
            if self.is_stop(index) and occurrences(text_of(self.rows[index].runs), self.sought):
                self.move_cursor(index, centre=True)
                return True
        return False

    def action_shift(self, direction: int) -> None:
        self.shift = max(self.shift + direction * SHIFT_CELLS, 0)
        self.redraw()

    def runs_at(self, index: int, width: int) -> list[Run]:
        row = self.rows[index]
        if not row.aside:
            return list(row.runs)
        return spread(row.runs, clipped(row.aside, max(width // 4, 12)), width + self.shift)

    def gutter_at(self, index: int) -> list[Run]:
        return list(self.rows[index].gutter)

    def meaning_at(self, index: int) -> str:
        return self.rows[index].meaning
