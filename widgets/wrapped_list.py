"""A list whose long rows go on below. Rows wrap as they are drawn, so the cursor and the scrolling still count rows.

       12 + const total = lines.reduce((sum, line) => sum +
        ↪ + line.price, 0);

The trap is a row that is taller than the pane. It stands at the top, and the keys that step go through it first.
"""

from functools import lru_cache

from textual.geometry import Offset

from pando.widgets.line_list import LineList, Look
from pando.widgets.styled_text import Run, text_of, width_of, wrapped_code

_MOST_INDENT = 4


class WrappedList(LineList):
    _skipped = 0

    def lines_of(self, index: int) -> tuple[Look, ...]:
        """The scrollbar's column is left free, or its coming would wrap the rows anew."""
        return _wrapped(self.look_of(index, max(self.size.width - 1, 1)), self.scrollable_content_region.width)

    def _lines_in_sight(self) -> list[tuple[int, int, Look]]:
        """Each with its row, and its number in that."""
        lines, height = list[tuple[int, int, Look]](), self.size.height
        for index in range(self.scroll_offset.y, self.count):
            if len(lines) >= height:
                break
            numbered = [(index, number, look) for number, look in enumerate(self.lines_of(index))]
            lines += numbered[min(self._skipped, max(len(numbered) - height, 0)) if index == self.cursor else 0 :]
        return lines[:height]

    def looks(self) -> list[Look]:
        if not self.count:
            return super().looks()
        looks = [look for _, _, look in self._lines_in_sight()]
        return looks + [Look(self.scrollable_content_region.width)] * (self.size.height - len(looks))

    def top_for(self, index: int) -> int:
        room = self.size.height - len(self.lines_of(index))
        while index > 0 and (room := room - len(self.lines_of(index - 1))) >= 0:
            index -= 1
        return index

    def hit_at(self, offset: Offset) -> tuple[int, int]:
        lines = self._lines_in_sight()
        if offset.y >= len(lines):
            return self.count, 0
        index, number, look = lines[offset.y]
        earlier = sum(width_of(each.runs) for each in self.lines_of(index)[:number])
        return index, earlier + offset.x - width_of(look.gutter)

    def place_cursor(self, index: int, *, centre: bool = False) -> None:
        if index != self.cursor:
            self._skipped = 0
        self.measure()
        super().place_cursor(index, centre=centre)

    def show_column(self, column: int) -> None:
        """Of the cursor's row, if that is taller than the pane."""
        lines, height = self.lines_of(self.cursor) if self.count else (), self.size.height
        for number, look in enumerate(lines):
            column -= len(text_of(look.runs))
            if column < 0:
                self._skipped = min(max(self._skipped, number + 1 - height), number) if len(lines) > height else 0
                break
        self.redraw()

    def _turn_within_row(self, direction: int) -> bool:
        height = self.size.height
        hidden = max(len(self.lines_of(self.cursor)) - height, 0) if self.count and height else 0
        before, self._skipped = self._skipped, min(max(self._skipped + direction * max(height - 1, 1), 0), hidden)
        self.redraw()
        return self._skipped != before

    def action_shift(self, direction: int) -> None:
        self._turn_within_row(direction)

    def action_step(self, rows: int) -> None:
        if not self._turn_within_row(1 if rows > 0 else -1):
            super().action_step(rows)

    def action_page(self, direction: int) -> None:
        in_sight = {index for index, _, _ in self._lines_in_sight()}
        self.action_step(direction * max(len(in_sight) - 1, 1))

    def on_resize(self) -> None:
        self.measure()


@lru_cache(1024)
def _wrapped(look: Look, width: int) -> tuple[Look, ...]:
    if width_of([*look.gutter, *look.runs]) <= look.width:
        return (look._replace(width=width),)
    text = text_of(look.runs)
    indent = 0 if look.gutter else min(len(text) - len(text.lstrip(" ")), _MOST_INDENT)
    later = _continued(look.gutter) if look.gutter else ((" " * indent, ""),)
    return tuple(
        Look(width, tuple(runs), later if column else look.gutter, look.under)
        for column, runs in wrapped_code(look.runs, look.width - width_of(later))
    )


def _continued(gutter: tuple[Run, ...]) -> tuple[Run, ...]:
    """An arrow takes the place of the line's number. A mark after that stays."""
    number, mark = (gutter[:-1], gutter[-1:]) if len(gutter) > 1 else (gutter, ())
    end = len(text_of(number).rstrip())
    return ("↪".rjust(end).ljust(width_of(number)), "muted"), *mark
