"""The diff of one file of a review."""

import asyncio
import contextlib
import re
from dataclasses import dataclass

from textual.content import Content
from textual.message import Message

from pando.app.workstation.host_link import Loader, attempt, host_of, tell
from pando.app.workstation.review.state import Marked, Reading
from pando.backend.model.limits import DIFF_CONTEXT
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.code import CodeSpot
from pando.backend.model.replies.review import Comment, FileDiff, FileEntry, ReviewHunk, ReviewLine, Side
from pando.widgets.find_in_list import FindInList, find_keys
from pando.widgets.keys import key, key_for
from pando.widgets.review_diff import DiffLayout, DiffTarget, base_line, line_runs
from pando.widgets.review_summary import ReviewSpot
from pando.widgets.row_list import RowList
from pando.widgets.styled_text import Run, occurrences, set_titles, text_of, visible

_NAME = re.compile(r"[\w$]+")
_CONTEXTS = (DIFF_CONTEXT, 10, 30, 100, 2**31)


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
        key("diff-toggle-line", "minus", "toggle_line", "line", "Reject this line, or accept it again", show=True),
        key("diff-next-hunk", "right_square_bracket", "hunk(1)", "hunk", "Go to the next hunk, in any file", show=True),
        key("diff-previous-hunk", "left_square_bracket", "hunk(-1)", "hunk", "Go to the previous hunk"),
        key("diff-fold", "enter", "choose", "unfold", "Unfold this mechanical hunk, or fold it"),
        key("diff-more-context", "right_curly_bracket", "context(1)", "context", "Show more lines around each hunk"),
        key("diff-less-context", "left_curly_bracket", "context(-1)", "context", "Show fewer lines around each hunk"),
        *find_keys("diff", "Find text in this file's diff"),
        key("diff-right", "l,right,w", "word(1)", "next word", "Go to the next word"),
        key("diff-left", "h,left,b", "word(-1)", "previous word", "Go to the previous word"),
        key("diff-source", "o", "screen.jump('source')", "source", "Show this line in the source"),
        key("diff-definition", "d", "screen.jump('definition')", "definition", "Go to this name's definition"),
        key("diff-history", "H", "screen.jump('history')", "life", "List every snapshot that touched this code"),
        key("diff-edit", "e", "screen.edit", "edit", "Edit this file in $EDITOR, checked, as the review's next round"),
    ]

    @dataclass
    class RanOut(Message):
        direction: int

    def __init__(self) -> None:
        super().__init__("Diff", id="diff")
        self.file: FileEntry | None = None
        self.is_split = False
        self.position = ""
        self._reading: Reading | None = None
        self._page: FileDiff | None = None
        self._is_stale = False
        self._flipped: set[str] = set()
        self._context_step = 0
        self._word_in: tuple[ReviewLine | None, int] = None, 0
        self._looked_at: set[tuple[str, str]] = set()
        self._goal: Goal | None = None
        self._one_load = asyncio.Lock()
        self._loader = Loader(self, self.load, lambda why: self.show_rows([], why))

    def show(self, reading: Reading, file: FileEntry, goal: Goal | None = None) -> None:
        """Keys wait for a `goal` to be reached."""
        if reading is not self._reading or not self.file or file.file_id != self.file.file_id:
            self._page, self._flipped = None, set()
        self._reading, self.file = reading, file
        if goal:
            self._pursue(goal)
        else:
            self._loader.request()

    def note_stale(self) -> None:
        """The next load reads the file again, and the cursor stays on its line."""
        self._is_stale = True

    @property
    def is_loaded(self) -> bool:
        return self._page is not None

    def is_on(self, reading: Reading) -> bool:
        return reading is self._reading

    def _pursue(self, goal: Goal) -> None:
        self._goal = goal
        attempt(self, self.load)

    async def load(self) -> None:
        async with self._one_load:
            reading, file = self._reading, self.file
            if not (reading and file):
                return
            is_new, is_stale, self._is_stale = self._page is None, self._is_stale, False
            page, reach = (None if is_stale else self._page), (self._page and self._page.next_offset) or 2**31
            is_near_end = self.scroll_offset.y + 3 * self.size.height > self.count
            asked = {"reviewId": reading.id, "fileId": file.file_id, "since": not reading.is_whole}
            while page is None or (
                page.next_offset and (self._needs_all or is_near_end or (not is_new and page.next_offset < reach))
            ):
                offset, is_near_end = page.next_offset if page else 0, False
                more = await host_of(self).ask(
                    "review-file", FileDiff, **asked, offset=offset, context=_CONTEXTS[self._context_step]
                )
                if reading is not self._reading or not self.file or file.file_id != self.file.file_id:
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

    @property
    def _needs_all(self) -> bool:
        return self._goal not in (None, Goal())

    def lay_out(self) -> None:
        """The cursor stays on its line."""
        if not (self._reading and self.file and self._page):
            return
        reading, was, above = self._reading, self.target, self.cursor - self.scroll_offset.y
        # One cell is the scrollbar's, whether or not these rows will need it.
        width, comments = (self.size.width or 80) - 1, reading.comments_on(self.file)
        layout = DiffLayout(width, self.is_split, reading.has_choice, comments, self._is_folded)
        self.replace_rows(list(layout.rows(self._page)), self.placeholder)
        if was and self.target and _place_of(was) != _place_of(self.target):
            self.cursor = self._nearest(was)
            self.scroll_to(y=self.cursor - above, animate=False, force=True, immediate=True)
        self.redraw()
        self.moved()

    def _nearest(self, was: DiffTarget) -> int:
        """The same row, or else the same line, or else the heading of its hunk."""
        targets, wanted = self._targets(), _place_of(was)
        if same := [index for index, target in targets if _place_of(target) == wanted]:
            return same[0]
        if line := was.line:
            side: Side = "old" if line.mark == "-" else "new"
            lines = ((index, target.row_on(side)) for index, target in targets)
            if same := [index for index, row in lines if row and row.on(side) == line.on(side)]:
                return same[0]
        return next((index for index, target in targets if _place_of(target)[0] == wanted[0]), 0)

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
        targets = self._targets()
        threads = [index for index, at in targets if at.thread and (at.thread.side, at.thread.line) == (side, line)]
        rows = ((index, target.row_on(side)) for index, target in targets)
        if near := [(-1, index) for index in threads] or [(abs((r.on(side) or 0) - line), i) for i, r in rows if r]:
            self.move_cursor(min(near)[1], centre=True)

    def seek(self, direction: int) -> bool:
        """A match may be broken over two rows, and then counts for the first."""
        for step in range(1, self.count + 1):
            row = self.rows[index := (self.cursor + step * direction) % self.count]
            pieces = [(row.runs, 0, len(text_of(row.runs)))]
            if row.target and row.target.cells:
                pieces = [(cell.line.runs, cell.column, len(text_of(cell.runs))) for cell in row.target.cells if cell]
            for runs, start, length in pieces:
                if any(start <= match.start() < start + length for match in occurrences(text_of(runs), self.sought)):
                    self.move_cursor(index, centre=True)
                    return True
        return False

    @property
    def thread(self) -> Comment | None:
        """The one at the cursor, or the first below its line."""
        line = self.target and self.target.line
        for row in self.rows[self.cursor :]:
            if not row.target or row.target.thread or row.target.line is not line or not line:
                return row.target.thread if row.target and row.target.line is line else None
        return None

    @property
    def place(self) -> Json:
        """What a comment at the cursor is on, as the fields of its request."""
        if not (page := self._page):
            return {}
        if not (row := self.target and self.target.line):
            return {"path": page.path}
        if row.mark != "-":
            return {"path": page.path, "side": "new", "line": row.number}
        if number := base_line(row, is_since=page.is_since):
            return {"path": page.path, "side": "old", "line": number}
        # It was only ever in an earlier round, so the line that stands for it now will do.
        lines = [each.new_line for hunk in page.hunks for each in hunk.rows if each.new_line]
        return {"path": page.path, "side": "new", "line": min(row.line, max(lines))} if lines else {"path": page.path}

    def spot(self, *, may_be_old: bool = True) -> tuple[str, CodeSpot] | None:
        """The ID of the snapshot that has the word at the cursor, and its place there."""
        if not (self._reading and (page := self._page)):
            return None
        review, target = self._reading.review, self.target or DiffTarget()
        row, column = target.line, self._word()[0]
        number = row and row.mark == "-" and base_line(row, is_since=page.is_since)
        if may_be_old and page.base_document_id and (number or not page.document_id):
            return review.base_snapshot_id, CodeSpot(page.base_document_id, line=number or 1, column=column)
        line = row.line if row else target.hunk.line if target.hunk else 1
        return (review.snapshot_id, CodeSpot(page.document_id, line=line, column=column)) if page.document_id else None

    def _word(self) -> tuple[int, int]:
        """Until the person steps along the line, it is the first name that changed, or else the first."""
        if not (self.target and (line := self.target.line)):
            return 0, 0
        cell = next((cell for cell in self.target.cells if cell and cell.line is line), None)
        start = cell.column if cell else 0
        changed = next((first for first, _ in line.stressed or () if first >= start), start)
        end = start + len(text_of(cell.runs)) if cell else start
        column = self._word_in[1] if self._word_in[0] is line else changed if changed < end else start
        names = [match.span() for match in _NAME.finditer(text_of(line.runs))]
        return next((name for name in names if name[1] > column), names[-1] if names else (0, 0))

    def moved(self) -> None:
        if not (file := self._page or self.file):
            return
        notes = [f"/{self.sought}"] if self.sought else []
        if self._page and self._page.is_since:
            notes.append(f"since review {file.since}, {key_for(self, 'review-whole', 'i')} shows all")
        elif file.unchanged:
            notes.append(f"as in review {file.since}")
        if self.target and self.target.hunk:
            notes.append(f"hunk {self.target.hunk.hunk_id.partition('.')[2].lstrip('n')} of {file.hunk_count}")
        viewed = " · viewed" if self.file and self.file.viewed else ""
        title = Content(visible(file.path) + viewed)
        set_titles(self, title=title, subtitle=" · ".join(filter(None, [*notes, self.position])))
        self._note_look()

    def _note_look(self) -> None:
        """The next round starts from here, once the end of the diff has been in front of the person."""
        reading, page = self._reading, self._page
        if (
            not (reading and page and self.has_focus)
            or page.next_offset
            or (reading.id, page.file_id) in self._looked_at
        ):
            return
        if self.scroll_offset.y + self.size.height >= self.count:
            self._looked_at.add((reading.id, page.file_id))
            self.run_worker(self._tell_of_look(reading.id, page.file_id))

    async def _tell_of_look(self, review_id: str, file_id: str) -> None:
        """No key waits for it. If it is lost, the next round only shows more."""
        with contextlib.suppress(Refusal):
            await host_of(self).call("review-look", reviewId=review_id, fileIds=[file_id])

    def runs_at(self, index: int, width: int) -> list[Run]:
        target = self.rows[index].target
        if not (target and target.cells):
            return super().runs_at(index, width)
        return line_runs(target, self.size.width - 1, self._word() if index == self.cursor and self.is_active else None)

    def on_resize(self) -> None:
        self.lay_out()

    def on_focus(self) -> None:
        self.call_after_refresh(self._note_look)

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._note_look()
        if self._page and self._page.next_offset and new_value + 3 * self.size.height > self.count:
            self._loader.request()

    def back(self) -> bool:
        was_seeking, self.sought = bool(self.sought), ""
        self.lay_out()
        return was_seeking

    def action_toggle_hunk(self) -> None:
        if hunk := self.target and self.target.hunk:
            self.post_message(Marked([hunk.hunk_id], hunk.rejected != "wholly"))
        elif self._page:
            self.post_message(Marked([self._page.file_id], self._page.rejected != "wholly"))

    def action_toggle_line(self) -> None:
        target = self.target or DiffTarget()
        if rows := [row for row in (target.new, target.old) if row and row.part]:
            self.post_message(Marked([rows[0].part], not rows[0].rejected))
        else:
            tell(self, "Approval would not change this line, so there is nothing to reject.")

    def action_choose(self) -> None:
        if self.target and self.target.hunk:
            self._flipped ^= {self.target.hunk.hunk_id}
            self.lay_out()

    def action_hunk(self, direction: int) -> None:
        self._pursue(Goal(hunk=direction))

    def action_bottom(self) -> None:
        self._pursue(Goal(end=True))

    def action_context(self, direction: int) -> None:
        self._context_step = max(min(self._context_step + direction, len(_CONTEXTS) - 1), 0)
        self.note_stale()
        self._pursue(Goal())

    def action_word(self, direction: int) -> None:
        if not (line := self.target and self.target.line):
            return
        start, names = self._word()[0], [match.start() for match in _NAME.finditer(text_of(line.runs))]
        self._word_in = line, next((name for name in names[::direction] if (name - start) * direction > 0), start)
        # The cursor follows the word to the row that shows it.
        cells = ((index, cell) for index, target in self._targets() if target.line is line for cell in target.cells)
        rows = [index for index, cell in cells if cell and cell.line is line and cell.column <= self._word_in[1]]
        self.place_cursor(max(rows, default=self.cursor))

    def go_to_match(self, direction: int) -> None:
        self._pursue(Goal(match=direction))


def _place_of(target: DiffTarget) -> tuple[object, ...]:
    """What stays the same when a file is read again."""
    lines = [row and (row.old_line, row.new_line) for row in (target.old, target.new)]
    columns = [cell and cell.column for cell in target.cells]
    return target.hunk and target.hunk.hunk_id, lines, columns, target.thread and target.thread.comment_id
