"""The diff of one file of a review."""

from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from pando.app.workstation.host_link import Loader, host_of, tell
from pando.app.workstation.review.state import Reading, Toggled
from pando.backend.model.refusal import Json
from pando.backend.model.replies.review import FileDiff, FileEntry, ReviewHunk, Side
from pando.widgets.find_in_list import FindInList, find_keys
from pando.widgets.keys import key
from pando.widgets.review_diff import DiffLayout, DiffTarget, split_runs
from pando.widgets.review_summary import ReviewSpot
from pando.widgets.row_list import SHIFT_CELLS, RowList
from pando.widgets.styled_text import Run, set_titles, visible


@dataclass(frozen=True)
class Goal:
    """Where to go once the file is loaded: to a line, to the end, or to the next hunk or match in a direction."""

    spot: ReviewSpot | None = None
    end: bool = False
    hunk: int = 0
    match: int = 0


class DiffPane(RowList[DiffTarget], FindInList):
    """More of a long file is loaded as its end comes near, and all of it for a search or a jump."""

    FIND_IN = "this diff"
    BINDING_GROUP_TITLE = "Review diff"
    BINDINGS = [
        key("diff-toggle", "space", "toggle_hunk", "reject", "Reject this hunk, or accept it again", show=True),
        key("diff-next-hunk", "right_square_bracket", "hunk(1)", "hunk", "Go to the next hunk, in any file", show=True),
        key("diff-previous-hunk", "left_square_bracket", "hunk(-1)", "hunk", "Go to the previous hunk"),
        key("diff-fold", "enter", "choose", "unfold", "Unfold this mechanical hunk, or fold it"),
        *find_keys("diff", "Find text in this file's diff"),
        key("diff-right", "l,right", "shift(1)", "right", "Scroll right"),
        key("diff-left", "h,left", "shift(-1)", "left", "Scroll left"),
    ]

    @dataclass
    class RanOut(Message):
        direction: int

    def __init__(self) -> None:
        super().__init__(id="diff", classes="pane")
        self.border_title = "Diff"
        self.file: FileEntry | None = None
        self.is_split = False
        self._reading: Reading | None = None
        self._page: FileDiff | None = None
        self._flipped: set[str] = set()
        self._sideways = 0
        self._goal: Goal | None = None
        self._loader = Loader(self, self._load, lambda why: self.show_rows([], why))

    def show(self, reading: Reading, file: FileEntry, goal: Goal | None = None) -> None:
        if reading is not self._reading or file != self.file:
            self._reading, self.file, self._page, self._flipped, self._sideways = reading, file, None, set(), 0
        self._pursue(goal)

    @property
    def is_loaded(self) -> bool:
        return self._page is not None

    def is_on(self, reading: Reading) -> bool:
        return reading is self._reading

    def _pursue(self, goal: Goal | None) -> None:
        self._goal = goal
        self._loader.request()

    async def _load(self) -> None:
        reading, file = self._reading, self.file
        if not (reading and file):
            return
        page, is_new = self._page, self._page is None
        is_near_end = self.scroll_offset.y + 3 * self.size.height > self.count
        while page is None or (page.next_offset and (self._goal or is_near_end)):
            offset, is_near_end = page.next_offset if page else 0, False
            more = await host_of(self).ask(
                "review-file", FileDiff, reviewId=reading.id, fileId=file.file_id, offset=offset
            )
            if reading is not self._reading or file != self.file:
                return
            more.hunks[:0] = page.hunks if page else []
            page = more
        if is_new:
            self.show_rows([], "There is nothing to show.")
        self._page = page
        self.lay_out()
        if self._goal:
            self._reach(self._goal)
        self._goal = None

    def lay_out(self) -> None:
        """The cursor stays on its line."""
        if not (self._reading and self.file and self._page):
            return
        reading, was, above = self._reading, self.target, self.cursor - self.scroll_offset.y
        width, comments = self.size.width or 80, reading.comments_on(self.file)
        layout = DiffLayout(width, self.is_split, reading.has_choice, comments, reading.is_rejected, self._is_folded)
        self.rows = list(layout.rows(self._page))
        self.shift = 0 if self.is_split else self._sideways
        self.set_count(len(self.rows), self.placeholder)
        if was and was != self.target:
            alike = {index: target for index, target in self._targets() if target.hunk_id == was.hunk_id}
            side: Side = "new" if was.new else "old"
            same = (index for index, target in alike.items() if target.row_on(side) is was.row_on(side))
            self.cursor = next(same, min(alike, default=0))
            self.scroll_to(y=self.cursor - above, animate=False, force=True, immediate=True)
        self.redraw()
        self.moved()

    def _targets(self) -> list[tuple[int, DiffTarget]]:
        return [(index, row.target) for index, row in enumerate(self.rows) if row.target]

    def _is_folded(self, hunk: ReviewHunk) -> bool:
        """A file that is all mechanical was opened on purpose, and a comment is never hidden."""
        assert self._reading and self.file
        if not hunk.mechanical:
            return False
        lines = {("old", row.old_line) for row in hunk.rows} | {("new", row.new_line) for row in hunk.rows}
        is_commented = any((comment.side, comment.line) in lines for comment in self._reading.comments_on(self.file))
        starts_folded = not (self._reading.unfolded or self.file.mechanical or is_commented)
        return starts_folded != (hunk.hunk_id in self._flipped)

    def _reach(self, goal: Goal) -> None:
        if goal.spot:
            self._go_to_line(goal.spot.side, goal.spot.line)
        if goal.end:
            self.move_cursor(self.count - 1, -1)
        if goal.match and not self.seek(goal.match):
            tell(self, f"“{self.sought}” is not in what shows of this file.")
        if direction := goal.hunk:
            rows = range(
                self.cursor if goal.end else self.cursor + direction, self.count if direction > 0 else -1, direction
            )
            if (index := next((index for index in rows if self.rows[index].is_heading), None)) is not None:
                self.move_cursor(index)
                self.scroll_to(y=index, animate=False, immediate=True)
            elif not goal.end:
                self.post_message(self.RanOut(direction))

    def _go_to_line(self, side: Side, line: int) -> None:
        for hunk in self._page.hunks if self._page else ():
            if self._is_folded(hunk) and any(row.on(side) == line for row in hunk.rows):
                self._flipped ^= {hunk.hunk_id}
                self.lay_out()
        rows = ((index, target.row_on(side)) for index, target in self._targets())
        if near := [(abs((row.on(side) or 0) - line), index) for index, row in rows if row]:
            self.move_cursor(min(near)[1], centre=True)

    @property
    def place(self) -> Json:
        """What a comment at the cursor is on, as the fields of its request."""
        if not self._page:
            return {}
        row = self.target and (self.target.new or self.target.old)
        line = {"side": "old" if row.mark == "-" else "new", "line": row.number} if row else {}
        return {"path": self._page.path, **line}

    def moved(self) -> None:
        if file := self._page or self.file:
            notes = [f"/{self.sought}"] if self.sought else []
            if self.target and self.target.hunk_id:
                notes.append(f"hunk {self.target.hunk_id.partition('.')[2]} of {file.hunk_count}")
            set_titles(self, title=Content(visible(file.path)), subtitle=" · ".join(notes))

    def runs_at(self, index: int, width: int) -> list[Run]:
        target = self.rows[index].target
        if not (self.is_split and self._reading and target and (target.old or target.new)) or target.is_comment:
            return super().runs_at(index, width)
        rejected, is_cursor = self._reading.is_rejected(target.hunk_id), index == self.cursor and self.is_active
        return split_runs(target, width, self._sideways, rejected=rejected, tinted=not is_cursor)

    def on_resize(self) -> None:
        self.lay_out()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self._page and self._page.next_offset and new_value + 3 * self.size.height > self.count:
            self._loader.request()

    def back(self) -> bool:
        was_seeking, self.sought = bool(self.sought), ""
        self.lay_out()
        return was_seeking

    def action_toggle_hunk(self) -> None:
        if self._page:
            self.post_message(Toggled(self._page, self.target.hunk_id if self.target else ""))

    def action_choose(self) -> None:
        if self.target and self.target.hunk_id:
            self._flipped ^= {self.target.hunk_id}
            self.lay_out()

    def action_hunk(self, direction: int) -> None:
        self._pursue(Goal(hunk=direction))

    def action_bottom(self) -> None:
        self._pursue(Goal(end=True))

    def action_shift(self, direction: int) -> None:
        self._sideways = max(self._sideways + direction * SHIFT_CELLS, 0)
        self.lay_out()

    def go_to_match(self, direction: int) -> None:
        self._pursue(Goal(match=direction))
