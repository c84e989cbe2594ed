"""What every screen of the workstation has: the bars, the banner, the host and its events."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar

from textual.app import ComposeResult
from textual.message import Message
from textual.screen import Screen
from textual.widget import Widget

from pando.app.workstation.host_link import HostEvent, HostLink, host_of
from pando.backend.model.refusal import Json
from pando.backend.model.replies.events import Event
from pando.backend.model.replies.inbox import InboxItem
from pando.widgets.bars import Banner, Caption, ForkBar, KeyBar, Offer, TopBar
from pando.widgets.cached_widget import Retained
from pando.widgets.keys import key

if TYPE_CHECKING:
    from pando.app.workstation.attachable import Attachable

_WIDE_COLUMNS = 100


class WorkstationScreen(Screen[None], Retained, inherit_bindings=False):
    """To add a screen, subclass this in a module of its own and list it in `screens.SCREENS`.

    It is made when it is first shown. From then on `on_host_event` gets every event, shown or not, starting with
    `connected`, upon which it should load all that it shows. It has the class `-narrow` or `-wide`.
    """

    NUMBER: ClassVar[int]
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (_WIDE_COLUMNS, "-wide")]
    BINDING_GROUP_TITLE = "Everywhere"
    BINDINGS = [
        key("next-pane", "tab", "next_pane(1)", "pane", "Go to the next pane", show=True),
        key("previous-pane", "shift+tab", "next_pane(-1)", "pane", "Go to the previous pane"),
    ]

    @dataclass
    class Opened(Message):
        screen: "WorkstationScreen"

    @property
    def host(self) -> HostLink:
        return host_of(self)

    def __init__(self) -> None:
        super().__init__()
        self.top_bar, self.caption, self.banner, self.offer = TopBar(), Caption(), Banner(), Offer()
        self.fork_bar, self.inbox_bar = ForkBar(), Offer()

    def compose(self) -> ComposeResult:
        yield from (self.top_bar, self.fork_bar, self.caption, self.banner, self.inbox_bar, self.offer)
        yield from self.compose_body()
        yield KeyBar()

    def compose_body(self) -> ComposeResult:
        raise NotImplementedError

    def on_mount(self) -> None:
        self.app.post_message(self.Opened(self))

    def on_host_event(self, message: HostEvent) -> None:
        self.hear(message.event)

    def hear(self, event: Event) -> None:
        pass

    def place(self) -> Json:
        """Where the person is, for the next start. Empty while it has loaded nothing."""
        return {}

    def return_to(self, place: Json) -> None:
        """Called before the first load, with what `place` gave last time. A `msgspec.ValidationError` is ignored."""

    def shows(self, item: InboxItem) -> bool:
        """Whether the item is in front of the person here, so that no bar need name it."""
        return False

    async def show_item(self, item: InboxItem, origin: str) -> None:
        """Go to one that is dealt with here. `origin` is the mode that the person has come from."""

    async def attachable(self) -> "Attachable | None":
        """What is at the cursor, for a message."""
        return None

    def concerned_agent(self) -> str | None:
        """The one that a message from here is for, unless the person picks another."""
        return None

    def action_next_pane(self, direction: int) -> None:
        if direction > 0:
            self.focus_next()
        else:
            self.focus_previous()

    def bring_forward(self, pane: Widget) -> None:
        """Give a pane the focus. A screen that hides some of its panes shows it first."""
        self.set_focus(pane)
