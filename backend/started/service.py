"""Starting, steering and stopping agents. Use `workspace.service(StartedAgents)`.

Whatever is for an agent reaches it as a notice, so `say` only stores one and sees that the agent has a `Runner`.
"""

import itertools
import string
import threading
import time
from collections.abc import Iterator, Sequence

from pando.backend.agents.assignments import Assignments
from pando.backend.agents.fork_state import fork_names_for, fork_stem
from pando.backend.agents.messages import Quote, send_message
from pando.backend.agents.presence import Presence
from pando.backend.agents.questions import QUESTION, close_question
from pando.backend.jobs.confinement.service import Confinement
from pando.backend.model.limits import MAX_RUNNING_AGENTS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, MessageSent
from pando.backend.model.replies.requests import PersonRequest
from pando.backend.model.replies.started import BUSY_STATES, StartedAgent
from pando.backend.model.snapshots import Author, agent_named, check_fork_name
from pando.backend.model.text import clip
from pando.backend.started.conversations import Conversations
from pando.backend.started.launch import homes
from pando.backend.started.recipes import recipe_named
from pando.backend.started.roster import Roster
from pando.backend.started.runner import AGAIN, FAILED, NoticeFilter, Runner, ask_about_failure
from pando.backend.started.sign_in import take_back_leftovers
from pando.backend.started.tool_server import remove_sockets
from pando.backend.store.agents import MESSAGE
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace

_ENDING_SECONDS = 15
_GO_ON = "Your process was cut short, and has been started again. Your files are as you left them. Go on."


class StartedAgents:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._roster, self._conversations = workspace.service(Roster), workspace.service(Conversations)
        self._lock = threading.RLock()
        self._runners: dict[str, Runner] = {}
        self._filtered: NoticeFilter | None = None
        workspace.all_events.subscribe(self._hear)

    @property
    def awake(self) -> list[str]:
        return [name for name, runner in list(self._runners.items()) if runner.is_awake]

    @property
    def busy(self) -> bool:
        return bool(self.awake)

    def open(self, filtered: NoticeFilter) -> None:
        """For the host's start. Those that the last host had are asleep, or have failed if it died in their turn."""
        self._filtered = filtered
        remove_sockets(self._workspace.locations)
        take_back_leftovers(homes(self._workspace.locations))
        for agent in self._roster.all():
            if agent.state in BUSY_STATES:
                self._workspace.store.agents.repeat_prompt(agent.name)
                ask_about_failure(self._workspace, agent.name, "Pando's host ended during its turn.")
            elif agent.state in ("idle", "asleep"):
                self._roster.change(agent.name, state="asleep")
                self._run(agent.name)

    def close(self) -> None:
        """Hold no fork's lock, since each keeps its drafts."""
        with self._lock:
            self._filtered, runners, self._runners = None, list(self._runners.values()), {}
        for runner in runners:
            runner.halt("asleep")
        deadline = time.monotonic() + _ENDING_SECONDS
        for runner in runners:
            runner.thread.join(max(deadline - time.monotonic(), 0))
        if runners:
            remove_sockets(self._workspace.locations)

    def start(
        self,
        recipe_name: str,
        prompt: str,
        name: str | None = None,
        fork: str | None = None,
        quotes: Sequence[Quote] = (),
    ) -> StartedAgent:
        """It returns at once. Without `fork` the agent gets a new one, from the base."""
        recipe, workspace = recipe_named(recipe_name), self._workspace
        recipe.require_program(workspace.service(Confinement).login)
        with self._lock:
            name = agent_named(name).name if name is not None else self.new_name(recipe_name)
            earlier, stats = self._roster.find(name), workspace.service(Presence).by_agent().get(name)
            if self._roster.runs(name) or (stats and stats.sessions):
                raise Refusal("in-use", f"An agent called {name} is running.", "Choose another name, or stop it.")
            fork = check_fork_name(fork) if fork is not None else earlier.fork if earlier else self.new_fork(name)
            self.require_room(name, fork)
            self._end(name)
            workspace.service(Assignments).ensure(fork)
            workspace.store.agents.register(name)
            workspace.store.agents.note_client(name, recipe_name)
            workspace.store.forks.place_agent(name, fork)
            task = clip(prompt.strip().partition("\n")[0], 200)
            self._roster.add(StartedAgent(name, recipe_name, fork, "starting", task, workspace.now()))
            try:
                send_message(workspace, [name], prompt, None, quotes)
            finally:
                self._withdraw_requests(name, FAILED, QUESTION)
                self._run(name)
            return self._roster.get(name)

    def say(self, name: str, text: str, quotes: Sequence[Quote] = (), *, is_answer: bool = True) -> StartedAgent:
        """It is the agent's next prompt. One that is stopped or has failed is resumed."""
        with self._lock:
            self.require_room(name, self._roster.get(name).fork)
            send_message(self._workspace, [name], text, None, quotes)
            if is_answer:
                close_question(self._workspace, name)
            return self.resume(name)

    def resume(self, name: str) -> StartedAgent:
        """Let news wake it again."""
        with self._lock:
            runner = self._runners.get(name)
            if not runner or runner.is_ending:
                self._end(name)
                self._workspace.store.agents.repeat_prompt(name)
                self._withdraw_requests(name, FAILED)
                self._roster.change(name, state="asleep", detail="")
                runner = self._run(name)
            runner.poke()
            return self._roster.get(name)

    def interrupt(self, name: str) -> StartedAgent:
        agent, runner = self._roster.get(name), self._runners.get(name)
        if not runner or agent.state not in BUSY_STATES:
            raise Refusal("not-running", f"{name} is in no turn: it is {agent.state}.", "Stop it to end its process.")
        runner.interrupt()
        return agent

    def stop(self, name: str) -> StartedAgent:
        """It returns when the process has ended and its drafts are kept. The fork stays."""
        self._roster.get(name)
        if runner := self._runners.get(name):
            runner.halt("stopped")
            runner.thread.join(_ENDING_SECONDS)
        with self._lock:
            if self._runners.get(name) is runner:
                self._withdraw_requests(name, FAILED, QUESTION)
                self._roster.change(name, state="stopped", detail="")
            return self._roster.get(name)

    def refuse_dropping(self, fork: str, author: Author) -> None:
        """The person may drop the fork of an agent that is at rest."""
        for agent in self._roster.all():
            is_in_the_way = agent.state in BUSY_STATES or (not author.is_person and agent.state in ("idle", "asleep"))
            if agent.fork == fork and is_in_the_way:
                hint = f"The person can stop it first, with `pando agent stop {agent.name}`."
                raise Refusal("in-use", f"{agent.name} works on fork {fork}.", hint)

    def stop_all_on(self, fork: str) -> None:
        for agent in self._roster.all():
            if agent.fork == fork:
                self.stop(agent.name)

    def _hear(self, event: Event) -> None:
        if isinstance(event, MessageSent) and self._roster.find(event.agent):
            self._conversations.add(event.agent, "person", event.text, attachments=event.attachments)
            self._conversations.flush()

    def _run(self, name: str) -> Runner:
        if self._filtered is None:
            raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
        self._runners[name] = runner = Runner(self._workspace, name, self._filtered)
        runner.thread.start()
        return runner

    def _end(self, name: str) -> None:
        if runner := self._runners.get(name):
            runner.halt("asleep")
            runner.thread.join(_ENDING_SECONDS)
            if runner.thread.is_alive():
                raise Refusal("in-use", f"{name} is still being stopped.", "Try again in a moment.")

    def _withdraw_requests(self, name: str, *kinds: str) -> None:
        requests = self._workspace.service(Requests)
        for request in requests.open():
            if request.asker == name and request.kind in kinds:
                requests.withdraw(request.request_id)

    def require_room(self, name: str, fork: str) -> None:
        others = [agent for agent in self._roster.all() if agent.name != name]
        for agent in others:
            if agent.fork == fork and agent.state not in ("stopped", "failed"):
                raise Refusal("in-use", f"{agent.name} works on fork {fork}.", "Stop it, or choose another fork.")
        if sum(self._roster.runs(agent.name) for agent in others) >= MAX_RUNNING_AGENTS:
            raise Refusal("limit-exceeded", f"{MAX_RUNNING_AGENTS} agents are running.", "Stop one first.")

    def new_name(self, recipe: str) -> str:
        """With a letter, since a number marks the second window of a client that the person has started."""
        names = (f"{fork_stem(recipe)}-{letters}" for letters in _letters())
        agents = self._workspace.store.agents
        return next(name for name in names if not agents.knows(name) and self._workspace.is_free_name(name))

    def new_fork(self, name: str) -> str:
        return next(filter(self._workspace.is_free_name, fork_names_for(name)))


def start_again(workspace: Workspace, request: PersonRequest) -> None:
    """What the answer to a failure does."""
    if request.answer == AGAIN.name:
        if not workspace.store.agents.has_unread(request.asker, MESSAGE):
            workspace.store.agents.send(request.asker, "restarted", _GO_ON)
        workspace.service(Roster).change(request.asker, automatic_turns=-1)
        workspace.service(StartedAgents).resume(request.asker)


def _letters() -> Iterator[str]:
    for length in itertools.count(1):
        yield from map("".join, itertools.product(string.ascii_lowercase, repeat=length))
