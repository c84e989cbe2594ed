"""The base of every pane: any number of rows with a cursor, of which only those in sight are drawn."""

import itertools
import textwrap
from collections.abc import Hashable
from typing import NamedTuple, Self

from textual import events
from textual.cache import LRUCache
from textual.geometry import Offset, Region, Size
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.timer import Timer

from pando.widgets.cached_widget import Retained
from pando.widgets.keys import key
from pando.widgets.styled_text import Pen, Run, marked, occurrences, text_of, visible, width_of

_MARGIN = 2


class Look(NamedTuple):
    """All that decides how one line is drawn."""

    width: int
    runs: tuple[Run, ...] = ()
    gutter: tuple[Run, ...] = ()
    under: str = ""
    shift: int = 0

    def drawn(self, pen: Pen) -> Strip:
        indent = min(width_of(self.gutter), self.width)
        room = self.width - indent
        is_cut = room > 0 and width_of(self.runs) > self.shift + room
        parts = [pen.strip(self.gutter, indent, self.under)] if indent else []
        parts.append(pen.strip(self.runs, room - is_cut, self.under, self.shift))
        return Strip.join([*parts, pen.strip([("›", "muted")], 1, self.under)] if is_cut else parts)


class _Jump(NamedTuple):
    """The first row in sight before it, and the cursor and that row after it."""

    origin: int
    end: tuple[int, int]


class LineList(ScrollView, Retained, can_focus=True, inherit_bindings=False):
    """A subclass says how many rows there are with `set_count`, and what each holds with `runs_at`.

    `RESTING` is the meaning of the cursor's row while the focus is elsewhere.
    """

    ALLOW_SELECT = False
    DEFAULT_CSS = "LineList { height: 1fr; }"
    RESTING = "resting"
    BINDING_GROUP_TITLE = "Every pane"
    BINDINGS = [
        key("down", "j,down", "step(1)", "down", "Move down"),
        key("up", "k,up", "step(-1)", "up", "Move up"),
        key("page-down", "pagedown,ctrl+d", "page(1)", "page down", "Move a page down"),
        key("page-up", "pageup,ctrl+u", "page(-1)", "page up", "Move a page up"),
        key("top", "g,home", "top", "top", "Go to the first row"),
        key("bottom", "G,end", "bottom", "bottom", "Go to the last row"),
    ]

    def __init__(self, title: str | None = None, *, id: str | None = None) -> None:
        """With a `title`, even an empty one, it is a pane and has a frame."""
        super().__init__(id=id, classes=None if title is None else "pane")
        self.border_title = title or None
        self.count = 0
        self.cursor = 0
        self.shift = 0
        self.sought = ""
        self.placeholder = ""
        self._waited_seconds = 0
        self._wait_timer: Timer | None = None
        self._centre_when_shown = False
        self._jump: _Jump | None = None
        self._pen: Pen | None = None
        self._is_redrawing = False
        self._painted: list[Look] = []
        self._painted_at = Size()
        self._lines: LRUCache[Hashable, Strip] = LRUCache(512)

    def runs_at(self, index: int, width: int) -> list[Run]:
        raise NotImplementedError

    def gutter_at(self, index: int) -> list[Run]:
        """What stands before a row, and stays when the rows are shifted sideways."""
        return []

    def meaning_at(self, index: int) -> str:
        return ""

    def is_stop(self, index: int) -> bool:
        """Whether the cursor can rest on a row."""
        return True

    def moved(self) -> None:
        """Called after the person has moved the cursor."""

    def clicked(self, column: int) -> None:
        """Called after a click has put the cursor on a row, with the cell that it hit."""

    def action_choose(self) -> None:
        """Enter, or a double click."""

    def set_count(self, count: int, placeholder: str = "") -> None:
        """`placeholder` is what an empty list says. One that ends in an ellipsis is a wait, and counts its seconds."""
        if self._wait_timer and (count or placeholder != self.placeholder):
            self._wait_timer.stop()
            self._wait_timer, self._waited_seconds = None, 0
        if not (count or self._wait_timer) and placeholder.endswith("…") and self.is_running:
            self._wait_timer = self.set_interval(1, self._count_second)
        self.count, self.placeholder = count, placeholder
        self.cursor = max(min(self.cursor, count - 1), 0)
        self.measure()
        self.redraw()

    def top_for(self, index: int) -> int:
        """The first row in sight when this one is the last."""
        return max(index + 1 - self.size.height, 0)

    def hit_at(self, offset: Offset) -> tuple[int, int]:
        """The row at a place in the pane, and the cell of its runs."""
        index = offset.y + self.scroll_offset.y
        return index, offset.x + self.shift - width_of(self.gutter_at(index)) if index < self.count else 0

    def measure(self) -> None:
        """Let it scroll until its last row is in sight."""
        top = self.top_for(self.count - 1) if self.count and self.size.height else 0
        self._set_extent(Size(0, top + self.size.height if top else self.count))

    def _set_extent(self, extent: Size) -> None:
        """Textual lays the whole screen out anew, which is needed only if the pane or its scrollbar changes."""
        height = self.size.height
        if not height or self.styles.is_auto_height or (extent.height > height) != self.show_vertical_scrollbar:
            self.virtual_size = extent
        else:
            self.set_reactive(LineList.virtual_size, extent)
        if height:
            self.scroll_y = min(self.scroll_y, self.max_scroll_y)
            self._place_scrollbar()

    def place_cursor(self, index: int, *, centre: bool = False) -> None:
        """With `centre`, a row that is out of sight comes to the upper third, and not just to the edge."""
        self.cursor = index = max(min(index, self.count - 1), 0)
        top, height = self.scroll_offset.y, self.size.height
        self._centre_when_shown = not height
        margin = min(_MARGIN, max(height - 1, 0) // 2)
        least = min(self.top_for(min(index + margin, self.count - 1)), index) if height and self.count else 0
        if height and not least <= top <= index - margin:
            wanted = index - height // 3 if centre else index - margin if top > index - margin else least
            self.scroll_to(y=max(wanted, least), animate=False, force=True, immediate=True)
        self._jump = _Jump(top, (index, self.scroll_offset.y)) if centre else None
        self.redraw()

    def move_cursor(self, index: int, direction: int = 1, *, centre: bool = False) -> None:
        """As the person does: to this row, or to the next in that direction where the cursor can rest."""
        index = max(min(index, self.count - 1), 0)
        ahead, behind = range(index, self.count), range(index, -1, -1)
        for rows in (ahead, behind) if direction > 0 else (behind, ahead):
            stop = next((row for row in rows if self.is_stop(row)), None) if self.count else None
            if stop is not None:
                changed = stop != self.cursor
                self.place_cursor(stop, centre=centre)
                if changed:
                    self.moved()
                return

    def action_step(self, rows: int) -> None:
        self.move_cursor(self.cursor + rows, rows)

    def action_page(self, direction: int) -> None:
        self.action_step(direction * max(self.size.height - 1, 1))

    def action_top(self) -> None:
        self.move_cursor(0)

    def action_bottom(self) -> None:
        self.move_cursor(self.count - 1, -1)

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        index, column = (self.count, 0) if offset is None else self.hit_at(offset)
        if index < self.count and self.is_stop(index):
            if event.chain > 1:
                self.action_choose()
                return
            changed, self.cursor = index != self.cursor, index
            self.redraw()
            if changed:
                self.moved()
            self.clicked(column)

    def on_resize(self) -> None:
        if self._jump and self._jump.end == (self.cursor, self.scroll_offset.y):
            # A jump often resizes its pane too. Made anew, it ends alike whichever of the two came first.
            self.scroll_to(y=self._jump.origin, animate=False, force=True, immediate=True)
            self.place_cursor(self.cursor, centre=True)
        # A cursor that shows without the focus stays in sight too, when another pane takes the room.
        elif self._centre_when_shown or self.has_focus or self.RESTING:
            self.place_cursor(self.cursor, centre=self._centre_when_shown)

    def watch_show_vertical_scrollbar(self, shows: bool) -> None:
        """Textual does not move a hidden scrollbar, and rows often come together with the scroll to their end."""
        if shows:
            self._place_scrollbar()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        self._place_scrollbar()
        if round(old_value) != round(new_value):
            self.refresh(self.size.region)

    def _place_scrollbar(self) -> None:
        """It moves by whole cells, since drawing it costs more than all the rows do."""
        if self.show_vertical_scrollbar:
            top, step = self.scroll_y, max(self.virtual_size.height / max(self.size.height, 1), 1)
            self.vertical_scrollbar.window_virtual_size = self.virtual_size.height
            self.vertical_scrollbar.position = top if top >= self.max_scroll_y else top // step * step

    def on_show(self) -> None:
        self.on_resize()

    @property
    def is_active(self) -> bool:
        return self.has_focus

    def redraw(self) -> None:
        """Paint again the lines that look different once the present message is dealt with."""
        if not self._is_redrawing:
            self._is_redrawing = True
            self.call_next(self._refresh_differences)

    def _refresh_differences(self) -> None:
        self._is_redrawing = False
        if not self._painted or not self.display or self._painted_at != self.outer_size:
            # A paint is due anyway, and will look at every line.
            self.refresh(self.size.region)
            return
        looks = self.looks()
        pairs = enumerate(itertools.zip_longest(looks, self._painted))
        if regions := [Region(0, y, new.width, 1) for y, (new, old) in pairs if new and new != old]:
            self._painted = looks
            super().refresh(*regions)

    def refresh(self, *regions: Region, repaint: bool = True, layout: bool = False, recompose: bool = False) -> Self:
        """Textual frames again only the lines that it was told of, so no other line's look may change."""
        if repaint:
            self._painted = []
        return super().refresh(
            *([self.size.region] if regions else []), repaint=repaint, layout=layout, recompose=recompose
        )

    def notify_style_update(self) -> None:
        super().notify_style_update()
        self._pen = None
        self.refresh()

    def _count_second(self) -> None:
        self._waited_seconds += 1
        self.redraw()

    def fresh_lines(self, crop: Region) -> list[Strip]:
        """Textual takes long to frame a line, so framed lines are kept by their look, and scrolling only moves them."""
        if self._pen is None:
            self._pen = Pen(self)
            self._lines.clear()
        if not self._painted or self._painted_at != self.outer_size:
            self._painted, self._painted_at = self.looks(), self.outer_size
        (width, height), top = self.outer_size, self.content_offset.y
        keys = [
            (width, self._painted[y - top])
            if 0 <= y - top < len(self._painted)
            else (width, height, y, self.border_title, self.border_subtitle)
            for y in crop.line_range
        ]
        lines = [self._lines.get(key) for key in keys]
        for is_missing, group in itertools.groupby(range(len(keys)), lambda row: lines[row] is None):
            if is_missing:
                rows = list(group)
                stretch = Region(0, crop.y + rows[0], width, len(rows))
                for row, line in zip(rows, super().fresh_lines(stretch), strict=True):
                    lines[row] = self._lines[keys[row]] = line
        return [line.crop(crop.x, crop.right) for line in lines if line is not None]

    def render_line(self, y: int) -> Strip:
        assert self._pen
        return self._painted[y].drawn(self._pen) if y < len(self._painted) else Strip.blank(self.size.width)

    def looks(self) -> list[Look]:
        width, top = self.scrollable_content_region.width, self.scroll_offset.y
        return [self.look_of(top + y, width) for y in range(self.size.height)]

    def look_of(self, index: int, width: int) -> Look:
        if not self.count:
            waited = f" {self._waited_seconds} s" if self._waited_seconds else ""
            lines = textwrap.wrap(visible(self.placeholder) + waited, max(width - 2, 1))
            return Look(width, tuple((f" {line}", "muted") for line in lines[index : index + 1]))
        if index >= self.count:
            return Look(width)
        under = self.meaning_at(index)
        if index == self.cursor:
            under += " cursor" if self.is_active else f" {self.RESTING}"
        gutter = self.gutter_at(index)
        runs = self.runs_at(index, width - width_of(gutter))
        for match in occurrences(text_of(runs), self.sought) if self.sought else ():
            runs = marked(runs, *match.span(), "word")
        return Look(width, tuple(runs), tuple(gutter), under, self.shift)
