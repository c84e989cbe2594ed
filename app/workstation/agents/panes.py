"""The panes of the Agents screen."""

from collections.abc import Callable, Iterable

from textual.dom import DOMNode
from textual.message import Message

from pando.app.workstation.feed import Feed
from pando.app.workstation.host_link import attempt, tell
from pando.app.workstation.pano.links import jump
from pando.backend.model.replies.agents import AgentState, Attachment
from pando.backend.model.snapshots import PERSON
from pando.widgets.fitted_pane import FittedPane
from pando.widgets.keys import key
from pando.widgets.row_list import Row


class AgentList(FittedPane[AgentState]):
    """The cursor stays on its agent when the order changes."""

    RESTING = "resting"
    ONLY_TARGETS = True
    start_on = ""
    BINDING_GROUP_TITLE = "Agent list"
    BINDINGS = [
        key(
            "agent-view",
            "enter",
            "choose",
            "open",
            "Go to this agent's conversation, or else to what it last read",
            show=True,
        )
    ]

    class Moved(Message):
        pass

    def show(self, rows_for: Callable[[int], Iterable[Row]], placeholder: str) -> None:
        name = self.target.name if self.target else self.start_on
        super().show(rows_for, placeholder)
        self.go_to(name)

    def go_to(self, name: str) -> None:
        index = next((index for index, row in enumerate(self.rows) if row.target and row.target.name == name), 0)
        if index != self.cursor:
            self.place_cursor(index)

    def moved(self) -> None:
        self.post_message(self.Moved())

    def action_choose(self) -> None:
        if self.target and self.target.started:
            self.call_next(self.run_action, "screen.read")
        else:
            read = self.target.last_read if self.target else None
            _go_to(self, read, "This agent has read no code since the host started.")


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
