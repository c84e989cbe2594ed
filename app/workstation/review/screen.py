"""The Review screen."""

import asyncio

import msgspec
from textual.app import ComposeResult
from textual.containers import Container
from textual.widget import Widget

from pando.app.workstation.attachable import Attachable, of_hunk, of_job
from pando.app.workstation.code.edit_actions import EditFlow
from pando.app.workstation.code.messages import Pointed, Visit
from pando.app.workstation.host_link import Loader, attempt, attempted, tell
from pando.app.workstation.review.checks import revert_culprit, run_again
from pando.app.workstation.review.decision import Decision
from pando.app.workstation.review.diff_pane import DiffPane, Goal
from pando.app.workstation.review.files_pane import FilesPane, Fold
from pando.app.workstation.review.include import include_omitted
from pando.app.workstation.review.jumps import jump
from pando.app.workstation.review.queue_pane import QueuePane
from pando.app.workstation.review.state import Marked, Reading, Wanted
from pando.app.workstation.review.summary_pane import SummaryPane
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import REVIEW
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.changes import Committed
from pando.backend.model.replies.checks import Check
from pando.backend.model.replies.events import Diverged, Event, JobChanged, ReviewChanged
from pando.backend.model.replies.inbox import InboxItem
from pando.backend.model.replies.receipts import Receipt
from pando.backend.model.replies.review import Comment, FileEntries, FileEntry, ReviewJob, ReviewOverview
from pando.backend.model.text import counted
from pando.widgets.bars import Alarm, Caption, Offer
from pando.widgets.keys import first_key, key, key_for
from pando.widgets.review_summary import STATES, ReviewSpot

_TALL_ROWS = 45


class ReviewScreen(WorkstationScreen):
    NUMBER = REVIEW.number
    AUTO_FOCUS = "#queue"
    VERTICAL_BREAKPOINTS = [(0, "-short"), (_TALL_ROWS, "-tall")]
    DEFAULT_CSS = """
    ReviewScreen {
        #body { height: 1fr; layout: horizontal; }
        #side { width: 28%; min-width: 36; max-width: 56; }
        #main { width: 1fr; }
        #queue { height: auto; min-height: 5; max-height: 30%; }
        #summary { height: auto; min-height: 5; max-height: 55%; }
        &.-wide.-reading #side { width: 22%; min-width: 26; max-width: 44; }
        &.-wide.-in-diff #summary { max-height: 25%; }
        &.-narrow #body { layout: vertical; }
        &.-narrow #side { layout: horizontal; width: 100%; max-width: 100%; height: 28%; max-height: 12; }
        &.-narrow #side > .pane { width: 1fr; height: 100%; max-height: 100%; }
        &.-narrow #summary { height: 1fr; max-height: 100%; }
        &.-narrow #diff, &.-narrow.-in-diff #summary, &.-short.-in-diff #summary { display: none; }
        &.-narrow.-reading #side, &.-zoomed #side, &.-zoomed #summary { display: none; }
        &.-narrow.-in-diff #diff { display: block; }
    }
    """
    BINDING_GROUP_TITLE = "Review screen"
    BINDINGS = [
        key("review-approve", "a", "approve", "approve", "Approve what is accepted. It asks first", show=True),
        key("review-comment", "c", "comment", "comment", "Comment here, or reply in this thread", show=True),
        key("review-viewed", "m", "viewed", "viewed", "Mark this file as viewed and go on, or unmark it", show=True),
        key("review-revert", "u", "revert", "revert edit", "Revert the edit that broke a check", show=True),
        key("review-check", "T", "check", "check", "Run the checks again"),
        key("review-include", "I", "include", "include", "Include the ignored files that this review omits"),
        key("review-request", "r", "turn_down(True)", "request", "Request changes", show=True),
        key("review-resolve", "t", "resolve", "resolve", "Resolve this thread, or open it again", show=True),
        key("review-discard", "D", "discard", "discard", "Take all that is rejected out of the fork", show=True),
        key("review-whole", "i", "whole", "all", "Show the whole change, or only what is new to you", show=True),
        key("review-reject", "R", "turn_down(False)", "reject all", "Reject the whole review", show=True),
        key("review-take-all", "U", "take_all", "take all", "Accept again all that is rejected"),
        key("review-newer", "L", "newer", "newer", "Go to the review that has replaced this one"),
        key("review-split", "v", "split", "side by side", "Switch between unified and side by side", show=True),
        key("review-fold", "x", "fold", "mechanical", "Unfold the mechanical changes, or fold them", show=True),
        key("review-next-file", "J", "file(1)", "next file", "Go to the next file", show=True),
        key("review-previous-file", "K", "file(-1)", "previous file", "Go to the previous file"),
        key("review-resume-edit", "ctrl+e", "resume_edit", "resume", "Return to the edit that was not applied"),
        key("review-zoom", "z", "zoom", "zoom", "Give the diff the whole screen, or give it back"),
        key("review-back", "escape", "back", "back", "Go back: from a search, a zoom or a pane"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.queue, self.summary = QueuePane(), SummaryPane()
        self.files, self.diff = FilesPane(), DiffPane()
        self.reading: Reading | None = None
        self._alarm, self._replaced, self._progress = Alarm(), Offer(), Caption()
        # Why each review's last approval failed. It stays until the next try, or until other parts are chosen.
        self._failures: dict[str, str] = {}
        self._approving: set[str] = set()
        self._edits: dict[str, EditFlow] = {}
        self._edited_id = ""
        self._returning: dict[str, Wanted] = {}
        self._one_load = asyncio.Lock()
        self._loader = Loader(self, self._load, lambda why: tell(self, why, refused=True))

    def compose_body(self) -> ComposeResult:
        yield from (self._alarm, self._replaced, self._progress)
        side, main = Container(self.queue, self.files, id="side"), Container(self.summary, self.diff, id="main")
        yield Container(side, main, id="body")

    def hear(self, event: Event) -> None:
        self.queue.hear(event)
        if isinstance(event, JobChanged | Diverged) or (isinstance(event, ReviewChanged) and "check" in event.what):
            self._loader.request()
        elif isinstance(event, ReviewChanged) and event.what in ("marked", "decided"):
            self.diff.note_stale()

    def place(self) -> Json:
        if not self.reading:
            return {}
        return {"reviewId": self.reading.id, "spot": self.diff.place, "isReading": self.has_class("-reading")}

    def return_to(self, place: Json) -> None:
        if review_id := str(place.get("reviewId", "")):
            spot = msgspec.convert(place.get("spot"), ReviewSpot)
            self._returning[review_id] = Wanted(spot, enters=bool(place.get("isReading")))
            self.queue.start_on = review_id

    def shows(self, item: InboxItem) -> bool:
        return item.kind == "review"

    async def show_item(self, item: InboxItem, origin: str) -> None:
        self._returning = {}
        self.queue.go_to(item.review_id)
        await self.queue.loader.finished()
        self._loader.request()
        await self._loader.finished()
        self.bring_forward(self.queue)

    async def attachable(self) -> Attachable | None:
        """The hunk or the job at the cursor, or else a check that has failed."""
        if self.focused is self.diff and self.diff.file and self.diff.target and self.diff.target.hunk:
            return of_hunk(self.diff.file.path, self.diff.target.hunk.rows)
        chosen = self.summary.target if self.focused is self.summary else None
        failed = [check for check in self.reading.review.checks if check.state == "failed"] if self.reading else []
        ran = (each for each in (chosen, *failed) if isinstance(each, Check | ReviewJob) and each.job_id)
        return next((of_job(each.job_id, each.command) for each in ran), None)

    def concerned_agent(self) -> str | None:
        return self.reading.review.author if self.reading else None

    def on_item_list_moved(self) -> None:
        self._loader.request()

    async def _load(self) -> None:
        async with self._one_load:
            if entry := self.queue.current:
                await self._take_in(await self.host.ask("review-show", ReviewOverview, reviewId=entry.review_id))
                wanted, self._returning = self._returning.get(entry.review_id), {}
                if wanted and entry.state == "open":
                    self.on_wanted(wanted)

    async def _take_in(self, review: ReviewOverview) -> None:
        if self.reading and self.reading.id == review.review_id:
            self.reading.review = review
        else:
            self.reading = Reading(review, [])
        reading, page = self.reading, FileEntries(review.files, review.next_offset)
        offset = 0
        while True:
            reading.files[offset : offset + len(page.files)] = page.files
            self._show(reading)
            if not page.next_offset or self._loader.is_behind:
                return
            offset = page.next_offset
            page = await self.host.ask("review-files", FileEntries, reviewId=reading.id, offset=offset)

    def _show(self, reading: Reading) -> None:
        review, failure = reading.review, self._failures.get(reading.id) if reading.is_open else None
        self._alarm.show(" ".join(filter(None, [review.warning, failure])))
        newer = review.decision and review.decision.superseded_by
        replaced = f"Review {newer} has replaced this one. Your marks go with it." if newer else ""
        self._replaced.show(replaced, first_key(self, "review-newer", "L"), "go there")
        is_approving = reading.is_open and reading.id in self._approving
        self._progress.show("Approving", "What is to be written is built and checked first…" if is_approving else "")
        self.summary.show(reading)
        self.files.show(reading)
        shown = reading.file(self.diff.file.file_id) if self.diff.file and self.diff.is_on(reading) else None
        self._show_diff(reading, shown or self.files.current or self.files.in_order[0])
        self.refresh_bindings()

    def _show_diff(self, reading: Reading, file: FileEntry, goal: Goal | None = None) -> None:
        listed = [each.file_id for each in self.files.listed]
        self.diff.position = f"file {listed.index(file.file_id) + 1} of {len(listed)}" if file.file_id in listed else ""
        self.diff.show(reading, file, goal)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """A key that does not apply to this review is not offered."""
        if not (reading := self.reading):
            return action not in ("resolve", "discard", "whole", "revert")
        if action == "revert":
            return reading.is_open and any(check.culprit for check in reading.review.checks)
        if action == "whole":
            return any(file.since for file in reading.files)
        has_threads, has_rejections = bool(reading.review.comments), bool(reading.review.rejected_file_count)
        return {"resolve": has_threads, "discard": has_rejections}.get(action, True)

    def on_wanted(self, message: Wanted) -> None:
        if not (reading := self.reading):
            return
        spot = message.spot
        file = next((file for file in reading.files if file.file_id == spot.file_id or file.path == spot.path), None)
        if file is None:
            if message.enters:
                tell(self, "That file is not in this review.")
            return
        for fold, files in self.files.folds.items():
            if message.enters and file in files and not self.files.is_open(fold):
                self.action_fold(fold)
        self._open(file, Goal(spot) if spot.line else Goal() if message.enters else None)
        if message.enters:
            self.bring_forward(self.diff)

    def _open(self, file: FileEntry, goal: Goal | None) -> None:
        if self.reading:
            self.files.go_to(file)
            self._show_diff(self.reading, file, goal)

    def on_marked(self, message: Marked) -> None:
        self._mark(message.parts, rejected=message.rejected)

    def _mark(self, parts: list[str] | None, *, rejected: bool) -> None:
        async def mark(review_id: str) -> None:
            async with self._one_load:
                asked = {"reviewId": review_id, "parts": parts, "rejected": rejected}
                review = await self.host.ask("review-mark", ReviewOverview, **asked)
                self._failures.pop(review_id, None)
                self.diff.note_stale()
                await self._take_in(review)
            await self.diff.load()

        if reading := self._in_sight():
            attempt(self, lambda: mark(reading.id))

    def on_diff_pane_ran_out(self, message: DiffPane.RanOut) -> None:
        self.action_file(message.direction, Goal(end=True, hunk=-1) if message.direction < 0 else Goal())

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
        self._make_room_for(self.focused)

    def _make_room_for(self, pane: Widget | None) -> None:
        self.update_classes({"-in-diff": pane in (self.files, self.diff), "-reading": pane is self.diff})

    def bring_forward(self, pane: Widget) -> None:
        self._make_room_for(pane)
        if pane is not self.diff:
            self.remove_class("-zoomed")
        self.set_focus(pane)

    def action_next_pane(self, direction: int) -> None:
        panes: list[Widget] = [self.queue, self.summary, self.files, self.diff]
        position = panes.index(self.focused) if self.focused in panes else 0
        self.bring_forward(panes[(position + direction) % len(panes)])

    def on_item_list_chosen(self) -> None:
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

    def action_fold(self, fold: Fold = "mechanical") -> None:
        if reading := self.reading:
            if fold == "mechanical":
                reading.unfolded = not reading.unfolded
            else:
                reading.shows_unchanged = not reading.shows_unchanged
            self._show(reading)

    def action_whole(self) -> None:
        if reading := self.reading:
            reading.is_whole = not reading.is_whole
            self.diff.note_stale()
            self._show(reading)

    def action_file(self, direction: int, goal: Goal | None = None) -> None:
        if not (shown := self.diff.file):
            return
        if beyond := self.files.beyond(shown, direction):
            self._open(beyond[0], goal or Goal())
        else:
            tell(self, "This is the first file." if direction < 0 else self._what_is_left() or "This is the last file.")

    def _what_is_left(self) -> str:
        for fold, files in self.files.folds.items():
            if not self.files.is_open(fold) and (count := sum(not file.viewed for file in files)):
                pressed = (
                    key_for(self, "review-fold", "x") if fold == "mechanical" else key_for(self, "review-whole", "i")
                )
                return f"Left to view: {counted(count, f'{fold} file')}. {pressed} shows them."
        return ""

    def action_viewed(self) -> None:
        """On the row of a fold it marks all that the fold holds."""

        async def mark(reading: Reading, files: list[FileEntry], viewed: bool) -> None:
            async with self._one_load:
                ids = [file.file_id for file in files]
                await self.host.call("review-look", reviewId=reading.id, fileIds=ids, viewed=viewed)
                for file_id in ids:
                    reading.file(file_id).viewed = viewed
            if reading is not self.reading:
                return
            self._show(reading)
            waiting = (file for file in [*self.files.beyond(files[-1], 1), *self.files.listed] if not file.viewed)
            if viewed and (following := next(waiting, None)):
                self._open(following, None)
                await self.diff.load()
            elif viewed:
                tell(self, self._what_is_left() or "You have viewed every file.")

        if (reading := self._in_sight()) and self.diff.file:
            files = self.files.at_cursor if self.focused is self.files else [self.diff.file]
            attempt(self, lambda: mark(reading, files, not all(file.viewed for file in files)))

    def action_take_all(self) -> None:
        self._mark(None, rejected=False)

    def action_discard(self) -> None:
        async def discard(reading: Reading) -> None:
            receipt = await self.host.ask("review-discard", Receipt, reviewId=reading.id)
            fork, undo = reading.review.fork, key_for(self, "history-undo", "u")
            done = (
                f"Discarded from {fork}, in {counted(receipt.changed_file_count, 'file')}. {undo} in History undoes it."
            )
            tell(self, done if receipt.changed_file_count else f"None of it is left in {fork}.")

        if reading := self._in_sight():
            attempt(self, lambda: discard(reading))

    def action_newer(self) -> None:
        decision = self.reading and self.reading.review.decision
        if decision and decision.superseded_by:
            self.queue.go_to(decision.superseded_by)
        else:
            tell(self, "No newer review has replaced this one.")

    def action_jump(self, to: str) -> None:
        if spot := self.diff.spot():
            attempt(self, lambda: jump(self.app, to, *spot))

    def action_edit(self) -> None:
        if not (reading := self._open_reading()):
            return
        if not (spot := self.diff.spot(may_be_old=False)):
            tell(self, "The review deletes this file, so there is nothing to edit.")
            return
        fork, self._edited_id = reading.review.fork, reading.id
        self._edits.setdefault(fork, EditFlow(self, fork)).start(Pointed("edit-file", *spot))

    def action_resume_edit(self) -> None:
        if self.reading and (flow := self._edits.get(self.reading.review.fork)):
            flow.resume()
        else:
            tell(self, "No edit is waiting.")

    def on_visit(self, message: Visit) -> None:
        if place := message.place:
            attempt(self, lambda: jump(self.app, "source", str(message.snapshot), place))

    @attempted
    async def on_applied(self) -> None:
        """A review never changes, so the edit makes its next round."""
        review_id = self._edited_id
        tell(self, "Building the review with your edit…")
        try:
            staged = await self.host.ask("review-restage", Committed, reviewId=review_id)
        except Refusal as refusal:
            self._fail(review_id, f"Your edit is in the fork, but not in this review. {refusal.message}")
            raise
        self.queue.go_to(staged.review_id)
        tell(self, f"Review {staged.review_id} has your edit.")

    def _fail(self, review_id: str, why: str) -> None:
        """No reason means that a new try has begun."""
        self._failures[review_id] = why
        self._approving = self._approving - {review_id} if why else self._approving | {review_id}
        if self.reading:
            self._show(self.reading)

    def _decision(self, reading: Reading) -> Decision:
        return Decision(self, reading, lambda why: self._fail(reading.id, why), lambda: self.bring_forward(self.queue))

    def action_approve(self) -> None:
        if reading := self._in_sight():
            self._decision(reading).approve()

    def action_include(self) -> None:
        if reading := self._open_reading():
            attempt(self, lambda: include_omitted(self, reading.review))

    def action_revert(self) -> None:
        if reading := self._open_reading():
            attempt(self, lambda: revert_culprit(self, reading.review, self.summary.target))

    def action_check(self) -> None:
        if reading := self._open_reading():
            attempt(self, lambda: run_again(self, reading.review))

    def action_turn_down(self, request_changes: bool) -> None:
        if reading := self._open_reading():
            self._decision(reading).turn_down(request_changes=request_changes)

    @property
    def _thread(self) -> Comment | None:
        return self.focused.thread if isinstance(self.focused, DiffPane | SummaryPane) else None

    def action_resolve(self) -> None:
        async def resolve(review_id: str, thread: Comment) -> None:
            asked = {"reviewId": review_id, "commentId": thread.comment_id, "resolved": not thread.resolved_in}
            await self.host.call("review-resolve", **asked)
            await self._load()
            await self.diff.load()

        if not (reading := self._in_sight()):
            return
        if thread := self._thread:
            attempt(self, lambda: resolve(reading.id, thread))
        else:
            tell(self, "Move to a thread first, in the diff or in the summary.")

    def action_comment(self) -> None:
        if not (reading := self._in_sight()):
            return
        if (thread := self._thread) and not thread.resolved_in:
            self._decision(reading).reply(thread)
        else:
            file = self.files.current if self.focused is self.files else None
            place = self.diff.place if self.focused is self.diff else {"path": file.path} if file else {}
            self._decision(reading).comment(**place)
