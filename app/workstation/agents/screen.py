"""The Agents screen: who is here, what they are doing, and what they may do."""

from textual.app import ComposeResult
from textual.containers import Container

from pando.app.workstation.agents.panes import AgentList, CallList, FittedPane, MessageList
from pando.app.workstation.host_link import Loader, clock_of, tell
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import AGENTS
from pando.app.workstation.switches import Switches
from pando.backend.model.refusal import Json
from pando.backend.model.replies.agents import AgentMessage, AgentMessages, AgentState, AgentStates, TodoItem, Todos
from pando.backend.model.replies.events import (
    CallEnded,
    Connected,
    Event,
    ForksChanged,
    MessageSent,
    NoticesRead,
    PresenceChanged,
    TodoChanged,
)
from pando.backend.model.snapshots import MAIN
from pando.widgets.agent_rows import agent_rows, message_rows, todo_rows
from pando.widgets.keys import key, key_for
from pando.widgets.styled_text import plain, set_titles

_EVENTS = (Connected, PresenceChanged, ForksChanged, CallEnded, MessageSent, NoticesRead, TodoChanged)
# Ages and states go stale without any event.
_REDRAW_SECONDS = 5


class AgentsScreen(WorkstationScreen):
    NUMBER = AGENTS.number
    AUTO_FOCUS = "#agents"
    DEFAULT_CSS = """
    AgentsScreen {
        #body { height: 1fr; layout: horizontal; }
        #side { width: 30%; min-width: 40; max-width: 56; }
        #main { width: 1fr; }
        #agents { height: auto; min-height: 6; max-height: 40%; }
        #switches { height: auto; max-height: 30%; }
        #messages { height: 30%; min-height: 5; }
        &.-narrow #body { layout: grid; grid-size: 1 2; grid-rows: 12 1fr; }
        &.-narrow #side { width: 100%; max-width: 100%; layout: grid; grid-size: 2 2; }
        &.-narrow #side > .pane { height: 100%; max-height: 100%; }
        &.-narrow #todo { row-span: 2; }
        &.-narrow #messages { height: 3; min-height: 3; }
        &.-narrow #messages:focus { height: 70%; }
    }
    """
    BINDING_GROUP_TITLE = "Agents screen"
    BINDINGS = [key("agents-back", "escape", "back", "back", "Go back to the list of agents")]

    def __init__(self) -> None:
        super().__init__()
        self.agents = AgentList("Agents", id="agents")
        self.todo = FittedPane[None]("To-do", id="todo")
        self.switches = Switches("Switches", id="switches")
        self.calls = CallList(id="calls")
        self.messages = MessageList("Messages", id="messages")
        self.calls.border_title, self.calls.when_empty = "Calls", "Each call appears here, with the size of its reply."
        self._agents: list[AgentState] = []
        self._todo_lists: dict[str, list[TodoItem]] = {}
        self._messages: list[AgentMessage] = []
        self._loader = Loader(self, self._load, lambda why: tell(self, why, refused=True))

    @property
    def chosen(self) -> str | None:
        return self.agents.target.name if self.agents.target else None

    def compose_body(self) -> ComposeResult:
        side = Container(self.agents, self.todo, self.switches, id="side")
        yield Container(side, Container(self.calls, self.messages, id="main"), id="body")

    def on_mount(self) -> None:
        self.set_interval(_REDRAW_SECONDS, self._draw)

    def hear(self, event: Event) -> None:
        self.calls.hear(event)
        self.switches.hear(event)
        if isinstance(event, _EVENTS) and self.is_current:
            self._loader.request()

    def place(self) -> Json:
        return {"agent": self.chosen} if self.chosen else {}

    def return_to(self, place: Json) -> None:
        self.agents.start_on = str(place.get("agent"))

    def on_screen_resume(self) -> None:
        self.switches.reload()
        self._loader.request()

    def on_agent_list_moved(self) -> None:
        self._loader.request()

    async def _load(self) -> None:
        self._agents = (await self.host.ask("pane-agents", AgentStates)).agents
        self._draw_agents()
        self._todo_lists = {todo.agent: todo.items for todo in (await self.host.ask("todo-lists", Todos)).lists}
        if agent := self.chosen:
            self._messages = (await self.host.ask("pane-messages", AgentMessages, agent=agent)).messages
            self.calls.show_agent(agent)
            set_titles(self.calls, title=plain(f"Calls of {agent}"))
        self._draw()

    def _draw_agents(self) -> None:
        agents, now = self._agents, clock_of(self)()
        has_forks = any(agent.fork != MAIN for agent in agents)
        self.agents.show(
            lambda width: (row for agent in agents for row in agent_rows(agent, now, width, with_fork=has_forks)),
            "No agent has connected. `pando setup` adds Pando to yours.",
        )

    def _draw(self) -> None:
        self._draw_agents()
        items, messages, now = self._todo_lists.get(self.chosen or "", []), self._messages, clock_of(self)()
        self.todo.show(lambda width: todo_rows(items, width), "The list that an agent keeps with `tasks` shows here.")
        set_titles(self.todo, subtitle=f"{sum(item.done for item in items)} of {len(items)} done" if items else "")
        self.messages.show(
            lambda width: message_rows(messages, now, width, in_one_row=self.messages.size.height == 1),
            f"{key_for(self, 'message', 'greater_than_sign')} writes to an agent, with the selected node attached.",
        )

    def action_back(self) -> None:
        self.bring_forward(self.agents)
