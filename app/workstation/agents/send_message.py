"""Writing to an agent from any screen, with the node, the hunk or the job at the cursor."""

from typing import Any

from textual.app import App, ComposeResult
from textual.binding import Binding

from pando.app.workstation.attachable import Attachable
from pando.app.workstation.code.reach import opened_code_screen
from pando.app.workstation.host_link import host_of, tell
from pando.app.workstation.screen import WorkstationScreen
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.agents import AgentState, AgentStates, Recipients
from pando.backend.model.replies.started import BUSY_STATES
from pando.widgets.agent_rows import is_present
from pando.widgets.history_graph import author_run
from pando.widgets.keys import key_for
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import Run, clipped
from pando.widgets.text_dialogs import ShortWriting

_ATTACHMENT_ROW = 1


class _Header(RowList, can_focus=False):
    def clicked(self, column: int) -> None:
        self.screen.call_next(self.screen.run_action, "attach" if self.cursor == _ATTACHMENT_ROW else "next_agent")


class MessageDialog(ShortWriting):
    """`agents` are those to choose from, where None stands for all that are connected."""

    DEFAULT_CSS = "MessageDialog { TextBox { height: 6; margin-top: 1; } _Header { height: 2; } }"
    BINDINGS = [
        Binding("tab", "attach", show=False, priority=True),
        Binding("shift+tab", "next_agent", show=False, priority=True),
    ]

    def __init__(self, agents: list[AgentState | None], attachable: Attachable | None, *, attaches: bool) -> None:
        super().__init__("Message")
        self._agents, self._attachable, self._attaches = agents, attachable, attaches
        self._header = _Header()

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self._header, self.area, self.trouble)

    def on_mount(self) -> None:
        self._draw()

    def _draw(self) -> None:
        agent = self._agents[0]
        name = agent.name if agent else "every connected agent"
        to = [(" To      ", "muted"), author_run(name), (_remark(agent) if agent else "", "muted")]
        attached: list[Run] = [("nothing: go to a node, a hunk or a job first", "muted")]
        if self._attachable:
            attached = [("[x] " if self._attaches else "[ ] ", "key"), *clipped(self._attachable.runs, 200)]
        to_row: Row = Row(to, aside=[(" shift+tab ", "key")] if len(self._agents) > 1 else ())
        attach_row: Row = Row([(" Attach  ", "muted"), *attached], aside=[(" tab ", "key")] if self._attachable else ())
        self._header.show_rows([to_row, attach_row])

    def action_attach(self) -> None:
        self._attaches = not self._attaches
        self._draw()

    def action_next_agent(self) -> None:
        self._agents.append(self._agents.pop(0))
        self._draw()

    async def send(self) -> bool:
        agent, host, text = self._agents[0], host_of(self), self.area.text
        attachments = [self._attachable.request] if self._attachable and self._attaches else []
        if agent and agent.started:
            await host.call("agent-say", name=agent.name, text=text, attachments=attachments)
            tell(self, f"Sent to {agent.name}, as its next prompt.")
        else:
            name = agent.name if agent else None
            sent = await host.ask("message", Recipients, text=text, agent=name, attachments=attachments)
            tell(self, f"Sent to {', '.join(sent.agents)}. It goes with the next reply.")
        return True


def _remark(agent: AgentState) -> str:
    if not agent.started:
        return "" if agent.connected else "  away: the message waits for it"
    if agent.started.state in BUSY_STATES:
        return "  at work: it reads this when its turn ends"
    return "" if agent.started.state == "idle" else f"  {agent.started.state}: this starts it again"


async def write_message(app: App[Any]) -> None:
    """It is for the agent whose work is at the cursor, or else for the one that called last."""
    screen, agents = app.screen, (await host_of(app).ask("pane-agents", AgentStates)).agents
    if not agents:
        hint = f"Start one on the Agents screen ({key_for(app, 'screen-agents', '5')}), or run `pando setup`."
        raise Refusal("not-found", "No agent has worked here yet.", hint)
    if not isinstance(screen, WorkstationScreen):
        return
    here, preferred, code = await screen.attachable(), screen.concerned_agent(), opened_code_screen(app)
    attachable = here or (await code.selected_node() if code else None)
    agents.sort(key=lambda agent: (agent.name == preferred, is_present(agent), agent.last_call_at or ""), reverse=True)
    everyone = [None] if sum(agent.connected for agent in agents) > 1 else []
    if app.screen is screen:
        app.push_screen(MessageDialog([agents[0], *everyone, *agents[1:]], attachable, attaches=bool(here)))
