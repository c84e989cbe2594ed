"""The Review screen."""

from textual.app import ComposeResult
from textual.containers import Container
from textual.widget import Widget

from pando.app.workstation.host_link import Loader, attempt, clock_of, tell
from pando.app.workstation.review.decision import Decision
from pando.app.workstation.review.diff_pane import DiffPane, Goal
from pando.app.workstation.review.files_pane import FilesPane
from pando.app.workstation.review.include import include_omitted
from pando.app.workstation.review.queue_pane import QueuePane
from pando.app.workstation.review.state import Reading, Toggled, Wanted
from pando.app.workstation.review.summary_pane import SummaryPane
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import REVIEW
from pando.backend.model.replies.events import Event, JobChanged
from pando.backend.model.replies.review import FileEntries, FileEntry, ReviewOverview
from pando.widgets.bars import Alarm
from pando.widgets.keys import key, key_for
from pando.widgets.review_summary import STATES


class ReviewScreen(WorkstationScreen):
    NUMBER = REVIEW.number
    AUTO_FOCUS = "#queue"
    DEFAULT_CSS = """
    ReviewScreen {
        #body { height: 1fr; layout: horizontal; }
        #side { width: 28%; min-width: 36; max-width: 56; }
        #main { width: 1fr; }
        #queue { height: auto; min-height: 5; max-height: 30%; }
        #summary { height: auto; min-height: 5; max-height: 50%; }
        &.-wide.-in-diff #summary { max-height: 35%; }
        &.-narrow #body { layout: vertical; }
        &.-narrow #side { layout: horizontal; width: 100%; max-width: 100%; height: 28%; max-height: 12; }
        &.-narrow #side > .pane { width: 1fr; height: 100%; max-height: 100%; }
        &.-narrow #summary { height: 1fr; max-height: 100%; }
        &.-narrow #diff, &.-narrow.-in-diff #summary, &.-zoomed #side, &.-zoomed #summary { display: none; }
        &.-narrow.-in-diff #diff { display: block; }
    }
    """
    BINDING_GROUP_TITLE = "Review screen"
    BINDINGS = [
        key("review-approve", "a", "approve", "approve", "Approve what is accepted. It asks first", show=True),
        key("review-include", "I", "include", "include", "Include the ignored files that this review omits"),
        key("review-comment", "c", "comment", "comment", "Comment on this line, file or review", show=True),
        key("review-request", "r", "turn_down(True)", "request", "Request changes", show=True),
        key("review-reject", "R", "turn_down(False)", "reject all", "Reject the whole review", show=True),
        key("review-split", "v", "split", "side by side", "Switch between unified and side by side", show=True),
        key("review-fold", "x", "fold", "mechanical", "Unfold the mechanical changes, or fold them", show=True),
        key("review-next-file", "J", "file(1)", "next file", "Go to the next file", show=True),
        key("review-previous-file", "K", "file(-1)", "previous file", "Go to the previous file"),
        key("review-zoom", "z", "zoom", "zoom", "Give the diff the whole screen, or give it back"),
        key("review-back", "escape", "back", "back", "Go back: from a search, a zoom or a pane"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.queue, self.summary = QueuePane(clock_of(self)), SummaryPane()
        self.files, self.diff = FilesPane(), DiffPane()
        self.reading: Reading | None = None
        self._alarm = Alarm()
        # What was rejected in an open review is kept while another is read.
        self._rejected: dict[str, set[str]] = {}
        self._loader = Loader(self, self._load, lambda why: tell(self, why, refused=True))

    def compose_body(self) -> ComposeResult:
        yield self._alarm
        side, main = Container(self.queue, self.files, id="side"), Container(self.summary, self.diff, id="main")
        yield Container(side, main, id="body")

    def hear(self, event: Event) -> None:
        self.queue.hear(event)
        if isinstance(event, JobChanged):
            self._loader.request()

    def on_queue_pane_moved(self) -> None:
        self._loader.request()

    async def _load(self) -> None:
        if not (entry := self.queue.current):
            return
        review = await self.host.ask("review-show", ReviewOverview, reviewId=entry.review_id)
        if self.reading and self.reading.id == review.review_id:
            self.reading.review = review
        else:
            self.reading = Reading(review, review.files, self._rejected.setdefault(review.review_id, set()))
        reading = self.reading
        if decision := review.decision:
            reading.rejected = {part.hunk_id or part.file_id for part in decision.rejected or ()}
        self._show(reading)
        while len(reading.files) < review.file_count and not self._loader.is_behind:
            page = await self.host.ask("review-files", FileEntries, reviewId=reading.id, offset=len(reading.files))
            reading.files += page.files
            self.files.show(reading)

    def _show(self, reading: Reading) -> None:
        self._alarm.show(reading.review.warning or "")
        self.summary.show(reading)
        self.files.show(reading)
        shown = self.diff.file if self.diff.is_on(reading) else None
        self.diff.show(reading, shown or self.files.current or reading.files[0])

    def on_wanted(self, message: Wanted) -> None:
        if not (reading := self.reading):
            return
        spot = message.spot
        file = next((file for file in reading.files if file.file_id == spot.file_id or file.path == spot.path), None)
        if file is None:
            if message.enters:
                tell(self, "That file is not in this review.")
            return
        if file.mechanical and message.enters and not reading.unfolded:
            self.action_fold()
        self._open(file, Goal(spot) if spot.line else None)
        if message.enters:
            self.bring_forward(self.diff)

    def _open(self, file: FileEntry, goal: Goal | None = None) -> None:
        if self.reading:
            self.files.go_to(file)
            self.diff.show(self.reading, file, goal)

    def on_toggled(self, message: Toggled) -> None:
        if reading := self._open_reading():
            reading.toggle(message.file, message.hunk)
            self._show(reading)

    def on_diff_pane_ran_out(self, message: DiffPane.RanOut) -> None:
        self.action_file(message.direction, Goal(end=True, hunk=-1) if message.direction < 0 else None)

    def _in_sight(self) -> Reading | None:
        """The review that keys act on, which is never one that the cursor has already left."""
        entry = self.queue.current
        if self.reading and entry and entry.review_id == self.reading.id:
            return self.reading
        tell(self, "The review is still loading." if entry else "There is no review yet.")
        return None

    def _open_reading(self) -> Reading | None:
        if (reading := self._in_sight()) and not reading.is_open:
            tell(self, f"Review {reading.id} is closed: {STATES[reading.review.state][1]}.")
            return None
        return reading

    def on_descendant_focus(self) -> None:
        self.set_class(self.focused in (self.files, self.diff), "-in-diff")

    def bring_forward(self, pane: Widget) -> None:
        self.set_class(pane in (self.files, self.diff), "-in-diff")
        if pane is not self.diff:
            self.remove_class("-zoomed")
        self.set_focus(pane)

    def action_next_pane(self, direction: int) -> None:
        panes: list[Widget] = [self.queue, self.summary, self.files, self.diff]
        position = panes.index(self.focused) if self.focused in panes else 0
        self.bring_forward(panes[(position + direction) % len(panes)])

    def action_read(self) -> None:
        if self.queue.current:
            self.bring_forward(self.diff)

    def action_back(self) -> None:
        if self.focused is not self.diff:
            self.bring_forward(self.queue)
        elif self.diff.back():
            return
        elif self.has_class("-zoomed"):
            self.remove_class("-zoomed")
        else:
            self.bring_forward(self.files)

    def action_zoom(self) -> None:
        self.bring_forward(self.diff)
        self.toggle_class("-zoomed")

    def action_split(self) -> None:
        self.diff.is_split = not self.diff.is_split
        self.diff.lay_out()

    def action_fold(self) -> None:
        if self.reading:
            self.reading.unfolded = not self.reading.unfolded
            self._show(self.reading)

    def action_file(self, direction: int, goal: Goal | None = None) -> None:
        if file := self.files.neighbour(direction):
            self._open(file, goal)
        elif reading := self.reading:
            is_more = direction > 0 and not reading.unfolded and any(entry.mechanical for entry in reading.files)
            more = f" {key_for(self, 'review-fold', 'x')} unfolds the mechanical ones." if is_more else ""
            tell(self, f"This is the {'last' if direction > 0 else 'first'} file.{more}")

    def action_approve(self) -> None:
        if reading := self._in_sight():
            Decision(self, reading).approve()

    def action_include(self) -> None:
        if reading := self._open_reading():
            attempt(self, lambda: include_omitted(self, reading.review))

    def action_turn_down(self, request_changes: bool) -> None:
        if reading := self._open_reading():
            Decision(self, reading).turn_down(request_changes=request_changes)

    def action_comment(self) -> None:
        if reading := self._in_sight():
            file = self.files.current if self.focused is self.files else None
            place = self.diff.place if self.focused is self.diff else {"path": file.path} if file else {}
            Decision(self, reading).comment(**place)
