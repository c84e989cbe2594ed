"""Writing to an agent from any screen, with the node that is selected on the Code screen."""

from typing import Any

from msgspec.structs import asdict
from textual.app import App, ComposeResult
from textual.binding import Binding

from pando.app.workstation.code.screen import CodeScreen
from pando.app.workstation.host_link import host_of, tell
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.agents import AgentState, AgentStates, Attachment, Recipients
from pando.backend.model.replies.code import FoundPlaces
from pando.widgets.agent_rows import place_runs
from pando.widgets.history_graph import author_run
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import Run, clipped
from pando.widgets.text_dialogs import Writing

_ATTACHMENT_ROW = 1


class _Header(RowList, can_focus=False):
    def clicked(self, column: int) -> None:
        self.screen.call_next(self.screen.run_action, "attach" if self.cursor == _ATTACHMENT_ROW else "next_agent")


class MessageDialog(Writing):
    """`agents` are those to choose from, where None stands for all that are connected."""

    DEFAULT_CSS = "MessageDialog { _Area { height: 6; margin-top: 1; } _Header { height: 2; } }"
    BINDINGS = [
        Binding("enter", "send", show=False, priority=True),
        Binding("ctrl+j,shift+enter", "new_line", show=False, priority=True),
        Binding("tab", "attach", show=False, priority=True),
        Binding("shift+tab", "next_agent", show=False, priority=True),
    ]

    def __init__(self, agents: list[AgentState | None], place: Attachment | None, *, attaches: bool) -> None:
        super().__init__("Message", "enter sends · ^j adds a line · esc cancels")
        self._agents, self._place, self._attaches = agents, place, attaches
        self._header = _Header()

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self._header, self.area, self.trouble)

    def on_mount(self) -> None:
        self._draw()

    def _draw(self) -> None:
        agent = self._agents[0]
        name = agent.name if agent else "every connected agent"
        away = "" if agent is None or agent.connected else "  away: the message waits for it"
        to = [(" To      ", "muted"), author_run(name), (away, "muted")]
        attached: list[Run] = [("nothing: select a node on the Code screen first", "muted")]
        if self._place:
            attached = [("[x] " if self._attaches else "[ ] ", "key"), *clipped(place_runs(self._place), 200)]
        to_row: Row = Row(to, aside=[(" shift+tab ", "key")] if len(self._agents) > 1 else ())
        attach_row: Row = Row([(" Attach  ", "muted"), *attached], aside=[(" tab ", "key")] if self._place else ())
        self._header.show_rows([to_row, attach_row])

    def action_attach(self) -> None:
        self._attaches = not self._attaches
        self._draw()

    def action_next_agent(self) -> None:
        self._agents.append(self._agents.pop(0))
        self._draw()

    def action_new_line(self) -> None:
        self.area.insert("\n")

    async def send(self) -> bool:
        agent, place = self._agents[0], self._place if self._attaches else None
        attached = {"attachedId": place.node_id or place.document_id, "snapshotId": place.snapshot_id} if place else {}
        name = agent.name if agent else None
        sent = await host_of(self).ask("message", Recipients, text=self.area.text, agent=name, **attached)
        tell(self, f"Sent to {', '.join(sent.agents)}. It goes with the next reply.")
        return True


async def write_message(app: App[Any], preferred: str | None = None) -> None:
    """By default it is for the connected agent that called last."""
    screen, agents = app.screen, (await host_of(app).ask("pane-agents", AgentStates)).agents
    if not agents:
        raise Refusal("not-found", "No agent has worked here yet.", "`pando setup` connects one.")
    agents.sort(key=lambda agent: (agent.name == preferred, agent.connected, agent.last_call_at or ""), reverse=True)
    everyone = [None] if sum(agent.connected for agent in agents) > 1 else []
    place = await _selected_place(app)
    if app.screen is screen:
        attaches = isinstance(screen, CodeScreen)
        app.push_screen(MessageDialog([agents[0], *everyone, *agents[1:]], place, attaches=attaches))


async def _selected_place(app: App[Any]) -> Attachment | None:
    code = app.get_screen_stack(str(CodeScreen.NUMBER))[0]
    assert isinstance(code, CodeScreen)
    if not (code.viewpoint and (spot := code.nodes.spot)):
        return None
    snapshot_id, wanted = code.viewpoint.snapshot_id, spot.node_id or spot.document_id
    found = (await host_of(app).ask("pane-find", FoundPlaces, snapshotId=snapshot_id, text=f"#{wanted}")).places
    return Attachment(**asdict(found[0]), snapshot_id=snapshot_id) if found and found[0].kind != "directory" else None
