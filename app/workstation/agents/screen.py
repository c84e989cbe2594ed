"""The Agents screen: who is here, what they say and do, and what they may do."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.widget import Widget

from pando.app.workstation.agents.conversation_pane import ConversationPane
from pando.app.workstation.agents.panes import AgentList, CallList, MessageList
from pando.app.workstation.agents.prompt_box import PromptBox
from pando.app.workstation.agents.search import conversation_picker
from pando.app.workstation.agents.start_dialog import StartForm, ask_to_start
from pando.app.workstation.hits import Hits
from pando.app.workstation.host_link import Loader, attempt, attempted, clock_of, tell
from pando.app.workstation.inbox.feed import inbox_of
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import AGENTS
from pando.app.workstation.switches import Switches
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.agents import AgentMessage, AgentMessages, AgentState, AgentStates, TodoItem, Todos
from pando.backend.model.replies.events import (
    CallEnded,
    Connected,
    Event,
    ForksChanged,
    MessageSent,
    NoticesRead,
    PresenceChanged,
    StartedAgentChanged,
    TodoChanged,
)
from pando.backend.model.replies.inbox import InboxItem
from pando.backend.model.replies.started import BUSY_STATES, ConversationHit, StartedAgent
from pando.backend.model.snapshots import MAIN
from pando.widgets.agent_rows import agent_rows, listing_order, message_rows, todo_rows
from pando.widgets.cached_widget import Panes
from pando.widgets.conversation_rows import step_rows
from pando.widgets.fitted_pane import FittedPane
from pando.widgets.keys import key, key_for
from pando.widgets.question import Answer, Question
from pando.widgets.row_list import Row
from pando.widgets.styled_text import plain, set_titles

_EVENTS = (
    *(Connected, PresenceChanged, StartedAgentChanged, ForksChanged),
    *(CallEnded, MessageSent, NoticesRead, TodoChanged),
)
# Ages and states go stale without any event.
_REDRAW_SECONDS = 5
_GO_ON = "Go on where you left off."


class AgentsScreen(WorkstationScreen):
    """It has the class `-talking` while it shows a conversation, and `-started` once Pando has started any agent."""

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
        &.-started #agents { max-height: 65%; }
        &.-started #switches:blur { max-height: 4; }
        &.-narrow #body { layout: grid; grid-size: 1 2; grid-rows: 12 1fr; }
        &.-narrow #side { width: 100%; max-width: 100%; layout: grid; grid-size: 2 2; }
        &.-narrow #body #side > .pane { height: 100%; max-height: 100%; min-height: 0; }
        &.-narrow #todo { row-span: 2; }
        &.-narrow #messages { height: 3; min-height: 3; }
        &.-narrow #messages:focus { height: 70%; }
        &.-narrow.-started #body { grid-rows: 8 1fr; }
        &.-narrow.-started #side { grid-size: 2 1; grid-columns: 3fr 2fr; }
        &.-narrow.-started #todo { row-span: 1; }
        &.-narrow.-started #switches, &.-narrow.-started.-switching #todo { display: none; }
        &.-narrow.-started.-switching #switches { display: block; }
        &.-narrow.-reading #body, &.-zoomed #body { layout: horizontal; }
        &.-narrow.-reading #side, &.-zoomed #side { display: none; }
        #conversation, #prompt, &.-talking #calls, &.-talking #messages { display: none; }
        &.-talking #conversation, &.-talking #prompt { display: block; }
    }
    """
    BINDING_GROUP_TITLE = "Agents screen"
    BINDINGS = [
        key("agents-start", "s", "start", "start", "Start an agent, on a fork of its own", show=True),
        key("agents-write", "i", "write", "write", "Write to this agent", show=True),
        key("agents-interrupt", "x", "interrupt", "interrupt", "End this agent's turn", show=True),
        key("agents-resume", "r", "resume", "resume", "Tell this agent to go on where it left off", show=True),
        key("agents-stop", "X", "stop", "stop", "End this agent's process. Its work stays", show=True),
        key("agents-search", "slash,ctrl+f", "search", "search", "Search the conversations", show=True),
        key("agents-next-match", "n", "seek(1)", "next", "Go to the next hit of the search"),
        key("agents-previous-match", "N", "seek(-1)", "previous", "Go to the previous hit of the search"),
        key(
            "agents-tab",
            "right_square_bracket,left_square_bracket",
            "tab",
            "calls",
            "Switch between this agent's conversation and its calls",
        ),
        key("agents-zoom", "z", "zoom", "zoom", "Give the conversation the whole screen, or give it back"),
        key("agents-back", "escape", "back", "back", "Go back: from writing, a search, a zoom or a pane"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.agents = AgentList("Agents", id="agents")
        self.todo = FittedPane[None]("To-do", id="todo")
        self.switches = Switches("Switches", id="switches")
        self.calls = CallList("Calls", id="calls")
        self.messages = MessageList("Messages", id="messages")
        self.conversation, self.prompt = ConversationPane(), PromptBox()
        self.calls.when_empty = "Each call appears here, with the size of its reply."
        self._agents: list[AgentState] = []
        self._todo_lists: dict[str, list[TodoItem]] = {}
        self._messages: list[AgentMessage] = []
        self._shows_calls = False
        self._hits: Hits[ConversationHit] | None = None
        self._loader = Loader(self, self._load, lambda why: tell(self, why, refused=True))

    @property
    def chosen(self) -> str | None:
        return self.agents.target.name if self.agents.target else None

    @property
    def _started(self) -> StartedAgent | None:
        return self.agents.target.started if self.agents.target else None

    def compose_body(self) -> ComposeResult:
        side = Panes(self.agents, self.todo, self.switches, id="side")
        main = Panes(self.conversation, self.prompt, self.calls, self.messages, id="main")
        yield Panes(side, main, id="body")

    def on_mount(self) -> None:
        self.set_interval(_REDRAW_SECONDS, self._draw)
        self.on_inbox_changed()

    def hear(self, event: Event) -> None:
        self.conversation.hear(event)
        self.calls.hear(event)
        self.switches.hear(event)
        if isinstance(event, _EVENTS) and self.is_current:
            self._loader.request()

    def place(self) -> Json:
        return {"agent": self.chosen} if self.chosen else {}

    def return_to(self, place: Json) -> None:
        self.agents.start_on = str(place.get("agent"))

    def shows(self, item: InboxItem) -> bool:
        return item.kind == "reply" and item.agent == self.conversation.agent and self.has_class("-talking")

    def concerned_agent(self) -> str | None:
        return self.chosen

    async def show_item(self, item: InboxItem, origin: str) -> None:
        await self.go_to(item.agent)
        self._note_seen()

    async def go_to(self, name: str, entry: int = 0, sought: str = "") -> None:
        """To that entry of its conversation, or else to the end."""
        self._note_seen()
        self._loader.request()
        await self._loader.finished()
        self._shows_calls = False
        self.agents.go_to(name)
        self._draw()
        if self._started:
            self.bring_forward(self.conversation)
            self.conversation.go_to(entry, sought)
            await self.conversation.loader.finished()

    def on_screen_resume(self) -> None:
        self.switches.reload()
        self.conversation.catch_up()
        self._loader.request()

    def on_screen_suspend(self) -> None:
        self._note_seen()

    def on_key(self) -> None:
        self._note_seen()

    def _note_seen(self) -> None:
        """A reply that is on the screen has been seen once the person is known to be there."""
        for item in filter(self.shows, inbox_of(self).items):
            self.app.run_worker(inbox_of(self).dismiss(item))

    def on_inbox_changed(self) -> None:
        self.conversation.show_requests({item.request_id for item in inbox_of(self).items if item.request_id})
        if self.is_current:
            self._draw_agents()

    def on_agent_list_moved(self) -> None:
        self._draw()
        if not self.has_class("-talking"):
            self._loader.request()

    async def _load(self) -> None:
        self._agents = sorted((await self.host.ask("pane-agents", AgentStates)).agents, key=listing_order)
        self._draw_agents()
        self._todo_lists = {todo.agent: todo.items for todo in (await self.host.ask("todo-lists", Todos)).lists}
        if (agent := self.chosen) and (self._shows_calls or not self._started):
            self._messages = (await self.host.ask("pane-messages", AgentMessages, agent=agent)).messages
            self.calls.show_agent(agent)
            set_titles(self.calls, title=plain(f"Calls of {agent}"))
        self._draw()

    def _draw_agents(self) -> None:
        agents, now = self._agents, clock_of(self)()
        has_forks = any(agent.fork != MAIN for agent in agents)
        needs = {item.agent: item for item in reversed(inbox_of(self).due)}

        def rows_for(width: int) -> Iterator[Row]:
            is_brief = self.has_class("-narrow") or 4 * len(agents) > self.size.height
            for agent in agents:
                yield from agent_rows(agent, now, width, needs.get(agent.name), with_fork=has_forks, is_brief=is_brief)

        starts = f"{key_for(self, 'agents-start', 's')} starts an agent here."
        self.agents.show(rows_for, f"{starts} `pando setup` adds Pando to one that you run yourself.")

    def _draw(self) -> None:
        self._draw_agents()
        self._draw_plan()
        messages, now, started = self._messages, clock_of(self)(), self._started
        self.messages.show(
            lambda width: message_rows(messages, now, width, in_one_row=self.messages.size.height == 1),
            f"{key_for(self, 'message', 'greater_than_sign')} writes to an agent, with the selected node attached.",
        )
        is_talking = bool(started) and not self._shows_calls
        self.update_classes({"-talking": is_talking, "-started": any(agent.started for agent in self._agents)})
        if bool(started) != bool(self.conversation.agent):
            self.refresh_bindings()
        self.conversation.show_agent(started.name if started else None)
        if started:
            self.prompt.show(started)
            set_titles(self.conversation, title=plain(f"{started.name} · {started.recipe} · {started.state}"))
        if self.focused not in (None, *self._panes):
            self.bring_forward(self.conversation if is_talking else self.calls)

    def _draw_plan(self) -> None:
        items, steps = self._todo_lists.get(self.chosen or "", []), self._started.plan if self._started else []
        self.todo.show(
            lambda width: [*(Row(runs, [(" ", "")]) for runs in step_rows(steps, width - 1)), *todo_rows(items, width)],
            "Its plan shows here." if self._started else "The list that an agent keeps with `tasks` shows here.",
        )
        done = [*(step.status == "completed" for step in steps), *(item.done for item in items)]
        title = plain("Plan" if self._started else "To-do")
        set_titles(self.todo, title=title, subtitle=f"{sum(done)} of {len(done)} done" if done else "")

    @property
    def _panes(self) -> list[Widget]:
        main = (self.conversation, self.prompt) if self.has_class("-talking") else (self.calls, self.messages)
        return [self.agents, self.todo, self.switches, *main]

    def on_descendant_focus(self) -> None:
        self._make_room_for(self.focused)

    def _make_room_for(self, pane: Widget | None) -> None:
        is_reading = pane in (self.conversation, self.prompt)
        is_zoomed = is_reading and self.has_class("-zoomed")
        self.update_classes({"-reading": is_reading, "-switching": pane is self.switches, "-zoomed": is_zoomed})

    def bring_forward(self, pane: Widget) -> None:
        if pane not in self._panes and self._started:
            self._shows_calls = not self._shows_calls
            self.set_class(not self._shows_calls, "-talking")
            self._loader.request()
        pane = pane if pane in self._panes else self.agents
        self._make_room_for(pane)
        self.set_focus(pane)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Some keys are offered only for an agent that Pando has started."""
        return bool(self._started) or action not in ("interrupt", "resume", "stop", "tab", "zoom")

    def action_next_pane(self, direction: int) -> None:
        panes = self._panes
        position = panes.index(self.focused) if self.focused in panes else 0
        self.bring_forward(panes[(position + direction) % len(panes)])

    def action_read(self) -> None:
        self.bring_forward(self.conversation)

    def action_tab(self) -> None:
        focused = self.focused
        self.bring_forward(self.conversation if self._shows_calls else self.calls)
        if focused in self._panes:
            self.bring_forward(focused)

    def action_zoom(self) -> None:
        self.bring_forward(self.conversation)
        self.toggle_class("-zoomed")

    def action_turn_page(self, direction: int) -> None:
        self.conversation.action_page(direction)

    def action_back(self) -> None:
        if self.focused is self.prompt:
            self.bring_forward(self.conversation)
        elif self.focused is self.conversation and self.conversation.back():
            self._hits = None
        elif self.has_class("-zoomed"):
            self.remove_class("-zoomed")
        else:
            self.bring_forward(self.agents)

    @attempted
    async def action_start(self) -> None:
        names: list[str] = []

        async def start(form: StartForm) -> None:
            names.append((await self.host.ask("agent-start", StartedAgent, **form._asdict())).name)

        await ask_to_start(self, start)
        for name in names:
            await self.go_to(name)

    def action_write(self) -> None:
        if self._started:
            self.bring_forward(self.prompt)
        else:
            self.call_next(self.run_action, "app.message")

    @attempted
    async def action_send(self) -> None:
        if (agent := self._started) and (text := self.prompt.text).strip():
            await self._say(agent.name, text)
            self.prompt.forget(agent.name, text)

    async def _say(self, name: str, text: str) -> None:
        await self.host.call("agent-say", name=name, text=text)
        self.conversation.go_to(0)

    def action_resume(self) -> None:
        if (agent := self._started) and agent.state in BUSY_STATES:
            tell(self, f"{agent.name} is {agent.state} already.")
        elif agent:
            attempt(self, lambda: self._say(agent.name, _GO_ON))

    @attempted
    async def action_interrupt(self) -> None:
        if agent := self._started:
            try:
                await self.host.call("agent-interrupt", name=agent.name)
            except Refusal as refusal:
                refusal.hint = ""
                raise
            tell(self, f"Interrupting {agent.name}…")

    @attempted
    async def action_stop(self) -> None:
        if not (agent := self._started):
            return
        lines = [f"{agent.name} is in the middle of a turn.", f"What it has written stays on fork {agent.fork}."]
        question = Question(f"Stop {agent.name}?", lines, [Answer("y", "Stop it"), Answer("n", "Let it go on")])
        if agent.state not in BUSY_STATES or await self.app.push_screen_wait(question) == "y":
            tell(self, f"Stopping {agent.name}…")
            await self.host.call("agent-stop", name=agent.name)
            tell(self, f"{agent.name} is stopped. {key_for(self, 'agents-resume', 'r')} resumes it.")

    @attempted
    async def action_search(self) -> None:
        picker = conversation_picker(self.host, self.conversation.agent, clock_of(self)())
        if hits := await self.app.push_screen_wait(picker):
            await self._go_to_hit(hits)

    def action_seek(self, direction: int) -> None:
        if hits := self._hits:
            attempt(self, lambda: self._go_to_hit(hits.step(direction)))
        else:
            self.action_search()

    async def _go_to_hit(self, hits: Hits[ConversationHit]) -> None:
        self._hits = hits
        await self.go_to(hits.current.agent, hits.current.number, hits.text)
        self.conversation.show_note(hits.caption)
