"""What a review means, and how it built and tested."""

from textual.content import Content

from pando.app.workstation.review.state import Reading, Wanted
from pando.app.workstation.start_job import show_job
from pando.backend.model.replies.review import ReviewJob
from pando.widgets.keys import key
from pando.widgets.review_summary import ReviewSpot, SummaryTarget, summary_rows
from pando.widgets.row_list import RowList
from pando.widgets.styled_text import set_titles


class SummaryPane(RowList[SummaryTarget]):
    BINDING_GROUP_TITLE = "Review summary"
    BINDINGS = [key("summary-view", "enter", "choose", "view", "Go to this change, error, job or comment", show=True)]

    def __init__(self) -> None:
        super().__init__(id="summary", classes="pane")
        self.border_title = "Summary"
        self.placeholder = "A review appears here when an agent commits. `pando commit -m MESSAGE` stages your own."
        self._reading: Reading | None = None

    def show(self, reading: Reading) -> None:
        rows = list(summary_rows(reading.review, self.size.width or 80, unfolded=reading.unfolded))
        if reading is self._reading:
            self.rows = rows
            self.set_count(len(rows))
        else:
            self.show_rows(rows)
        self._reading = reading
        set_titles(self, title=Content(f"Review {reading.id}"))

    def on_resize(self) -> None:
        if self._reading:
            self.show(self._reading)

    def moved(self) -> None:
        if isinstance(self.target, ReviewSpot):
            self.post_message(Wanted(self.target, enters=False))

    def action_choose(self) -> None:
        if isinstance(self.target, ReviewJob):
            self.run_worker(show_job(self.app, self.target))
        elif isinstance(self.target, ReviewSpot):
            self.post_message(Wanted(self.target))
        elif self.target == "fold":
            self.call_next(self.run_action, "screen.fold")
