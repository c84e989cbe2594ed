"""The panes of the Agents screen."""

from collections.abc import Callable, Iterable

from textual.dom import DOMNode
from textual.message import Message

from pando.app.workstation.feed import Feed
from pando.app.workstation.host_link import attempt, tell
from pando.app.workstation.pano.links import jump
from pando.backend.model.replies.agents import AgentState, Attachment
from pando.backend.model.snapshots import PERSON
from pando.widgets.keys import key
from pando.widgets.row_list import Row, RowList, Target


class FittedPane(RowList[Target]):
    """Rows that are made anew for each width. With `FOLLOWS` it shows its end while the focus is elsewhere."""

    FOLLOWS = False

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(id=id, classes="pane")
        self.border_title = title
        self._rows_for: Callable[[int], Iterable[Row]] = lambda _: ()

    def show(self, rows_for: Callable[[int], Iterable[Row]], placeholder: str) -> None:
        # One cell is left for the scrollbar, which the rows may bring about.
        self._rows_for, self.rows = rows_for, list(rows_for(self.size.width - 1))
        self.set_count(len(self.rows), placeholder)
        if self.FOLLOWS and not self.has_focus:
            self.place_cursor(self.count - 1)

    def on_resize(self) -> None:
        self.show(self._rows_for, self.placeholder)


class AgentList(FittedPane[AgentState]):
    """The cursor stays on its agent when the order changes."""

    RESTING = "resting"
    start_on = ""
    BINDING_GROUP_TITLE = "Agent list"
    BINDINGS = [key("agent-view", "enter", "choose", "last read", "Go to what this agent last read", show=True)]

    class Moved(Message):
        pass

    def show(self, rows_for: Callable[[int], Iterable[Row]], placeholder: str) -> None:
        name = self.target.name if self.target else self.start_on
        super().show(rows_for, placeholder)
        self.cursor = next((index for index, row in enumerate(self.rows) if row.target and row.target.name == name), 0)
        self.redraw()

    def is_stop(self, index: int) -> bool:
        return self.rows[index].target is not None

    def moved(self) -> None:
        self.post_message(self.Moved())

    def action_choose(self) -> None:
        _go_to(
            self, self.target.last_read if self.target else None, "This agent has read no code since the host started."
        )


class MessageList(FittedPane[Attachment]):
    FOLLOWS = True
    BINDING_GROUP_TITLE = "Messages"
    BINDINGS = [key("message-view", "enter", "choose", "attached", "Go to what this message attached", show=True)]

    def action_choose(self) -> None:
        _go_to(self, self.target, "Nothing is attached here.")


class CallList(Feed):
    def show_snapshot(self, snapshot_id: str) -> None:
        attempt(self, lambda: jump(self, "snapshot", snapshot_id, PERSON.name))


def _go_to(pane: DOMNode, place: Attachment | None, otherwise: str) -> None:
    if place:
        attempt(
            pane, lambda: jump(pane, "node", place.node_id or place.document_id, PERSON.name, int(place.snapshot_id))
        )
    else:
        tell(pane, otherwise)
