"""What a review means, and how it built and tested."""

from textual.content import Content

from pando.app.workstation.host_link import attempt
from pando.app.workstation.review.checks import show_output
from pando.app.workstation.review.state import Marked, Reading, Wanted
from pando.app.workstation.start_job import show_job
from pando.backend.model.replies.checks import Check
from pando.backend.model.replies.review import Comment, ReviewJob, SummaryItem
from pando.widgets.keys import key, key_for
from pando.widgets.review_summary import SummaryTarget, spot_of, summary_rows
from pando.widgets.row_list import RowList
from pando.widgets.styled_text import set_titles


class SummaryPane(RowList[SummaryTarget]):
    BINDING_GROUP_TITLE = "Review summary"
    BINDINGS = [
        key("summary-view", "enter", "choose", "view", "Go to this change, error, check, job or comment", show=True),
        key(
            "summary-toggle",
            "space",
            "toggle_item",
            "reject",
            "Reject this change in every file, or take it",
            show=True,
        ),
    ]

    def __init__(self) -> None:
        super().__init__("Summary", id="summary")
        self.placeholder = "A review appears here when an agent commits."
        self._reading: Reading | None = None

    @property
    def thread(self) -> Comment | None:
        return self.target if isinstance(self.target, Comment) else None

    def show(self, reading: Reading) -> None:
        width = self.size.width or 80
        review, pressed = reading.review, key_for(self, "review-revert", "u")
        rows = list(
            summary_rows(review, width, unfolded=reading.unfolded, is_whole=reading.is_whole, revert_key=pressed)
        )
        if reading is self._reading:
            self.replace_rows(rows)
        else:
            self.show_rows(rows)
        self._reading = reading
        number = reading.review.round
        set_titles(self, title=Content(f"Review {reading.id}" + (f" · round {number}" if number > 1 else "")))

    def on_resize(self) -> None:
        if self._reading:
            self.show(self._reading)

    def moved(self) -> None:
        if spot := spot_of(self.target):
            self.post_message(Wanted(spot, enters=False))

    def action_choose(self) -> None:
        if isinstance(self.target, ReviewJob):
            self.run_worker(show_job(self.app, self.target))
        elif isinstance(check := self.target, Check):
            attempt(self, lambda: show_output(self, check))
        elif spot := spot_of(self.target):
            self.post_message(Wanted(spot))
        elif self.target in ("fold", "whole"):
            self.call_next(self.run_action, f"screen.{self.target}")

    def action_toggle_item(self) -> None:
        if isinstance(item := self.target, SummaryItem):
            self.post_message(Marked([item.item_id], not item.rejected))
        elif self.target == "fold":
            self.action_choose()
