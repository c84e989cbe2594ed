"""The queue of reviews."""

from pando.app.workstation.host_link import Loader, clock_of, host_of
from pando.backend.model.replies.events import Connected, Event, ReviewChanged
from pando.backend.model.replies.review import ReviewEntry, ReviewList
from pando.widgets.item_list import ItemList
from pando.widgets.keys import key
from pando.widgets.review_summary import entry_runs
from pando.widgets.styled_text import Run, set_titles

_CLOSED_SHOWN = 100


class QueuePane(ItemList[ReviewEntry]):
    """The open reviews, then the latest closed ones.

    No event takes the cursor off an open review that is in sight. From one that has been decided, it goes on to the
    next of the same author when that arrives.
    """

    BINDING_GROUP_TITLE = "Review queue"
    BINDINGS = [key("queue-view", "enter,l,right", "choose", "read", "Read this review's diff", show=True)]

    def __init__(self) -> None:
        super().__init__("Queue", id="queue")
        self._wanted: str | None = None
        # Where the first load puts the cursor, if that review is still open.
        self.start_on = ""
        self.loader = Loader(self, self._load, lambda why: self.set_count(self.count, why))

    def on_mount(self) -> None:
        self.set_interval(20, self.redraw)

    def hear(self, event: Event) -> None:
        if isinstance(event, Connected | ReviewChanged):
            self.loader.request()

    def go_to(self, review_id: str) -> None:
        self._wanted = review_id
        self.loader.request()

    async def _load(self) -> None:
        page = await host_of(self).ask("review-list", ReviewList, limit=_CLOSED_SHOWN)
        waiting = [entry for entry in page.reviews if entry.state == "open"]
        if len(waiting) < page.open_count:
            waiting = (await host_of(self).ask("review-list", ReviewList, state="open", limit=500)).reviews
        if not (self.items or self._wanted) and any(entry.review_id == self.start_on for entry in waiting):
            self._wanted = self.start_on
        current, self._wanted = (
            self._wanted or self._successor(waiting) or (self.current and self.current.review_id),
            None,
        )
        self.items = [*waiting, *(entry for entry in page.reviews if entry.state != "open")]
        self.set_count(len(self.items), "Nothing is waiting.")
        stays = (index for index, entry in enumerate(self.items) if entry.review_id == current)
        index = next(stays, 0)
        is_unseen_and_closed = not self.screen.is_current and index >= len(waiting)
        self.place_cursor(0 if is_unseen_and_closed else index)
        set_titles(self, subtitle=f"{page.open_count} open" if self.items else "")
        self.moved()

    def _successor(self, waiting: list[ReviewEntry]) -> str | None:
        if not (current := self.current) or current.state in ("open", "superseded"):
            return None
        known = {entry.review_id for entry in self.items}
        arrived = (entry for entry in waiting if entry.review_id not in known and entry.author == current.author)
        return next((entry.review_id for entry in arrived), None)

    def runs_at(self, index: int, width: int) -> list[Run]:
        return entry_runs(self.items[index], clock_of(self)(), width)
