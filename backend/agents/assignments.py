"""Which fork each agent works on, and under which name. Use `workspace.service(Assignments)`.

    A and B connect      both read `main`, which stands on 4
    A edits              A holds `main`. B now reads 4, on a fork that is not stored
    B edits              the fork is stored, listed and given a folder
    A disconnects        `main` is free. B stays where its work is

The fork is chosen anew for each call: the one joined on purpose, else the one that the agent last changed, else
`main`, else its own. One that another agent holds is passed over.

The trap is a crash of the host, after which clients come back in any order. So a session's name and hold are stored,
and count for as long as its process keeps the lock of `session_locks.py`.
"""

import contextlib
import itertools
import threading
from collections import Counter
from collections.abc import Iterator

import msgspec

from pando.backend.agents.fork_state import fork_names_for, has_work, make_fork, open_fork
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_AGENT_NAME
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import MAIN, Author
from pando.backend.workspace.session_locks import forget_session, is_session_held, name_session
from pando.backend.workspace.workspace import Workspace


class _Assignment(msgspec.Struct, omit_defaults=True):
    """`fork` is where the agent last worked, and `own` the fork that was made for it.

    `joined` has its sessions, each with the fork that it joined on purpose. While it holds `fork`, `taken_at` is the
    head that it found there. `switched_to` stands for a session where each call is a connection, as in a script,
    and `told` is the fork that such calls have last heard of.
    """

    fork: str = MAIN
    own: str | None = None
    joined: dict[str, str | None] = {}
    taken_at: SnapshotId | None = None
    switched_to: str | None = None
    told: str = MAIN


class Assignments:
    """A connection is known by its `key`, which a client keeps when it connects again."""

    def __init__(self, workspace: Workspace) -> None:
        self._main = workspace
        self._table = workspace.store.forks
        self._lock = threading.RLock()
        self._stored = self._table.assignments()
        self._agents = {name: msgspec.json.decode(data, type=_Assignment) for name, data in self._stored.items()}
        # Connections without a lock file, which end with this host: by agent and key, the fork that each joined.
        self._passing: dict[str, dict[str, str | None]] = {}
        self._unused: dict[str, Workspace] = {}
        self._changes: Counter[str] = Counter()

    def arrive(self, name: str, key: str, fork: str | None, *, is_session: bool, may_rename: bool) -> tuple[str, bool]:
        """The agent's name, and whether that is new. With `may_rename` it is one that no other connection has."""
        with self._lock:
            if known := next((each for each, agent in self._agents.items() if key in agent.joined), None):
                return known, False
            if fork:
                self.ensure(fork)
            client, name = name, self._free_name(name) if may_rename else name
            is_new = self._main.store.agents.register(name)
            if name != client:
                self._main.store.agents.note_client(name, client)
            agent = self._agents.setdefault(name, _Assignment())
            others = self._connections(name)
            if not others:
                self._begin_anew(name, is_session=is_session)
            fork = fork or next(filter(None, others.values()), None) or (None if is_session else agent.switched_to)
            is_lasting = is_session and is_session_held(self._main.locations.folder, key)
            if is_lasting:
                name_session(self._main.locations.folder, key, name)
            (agent.joined if is_lasting else self._passing.setdefault(name, {}))[key] = fork
            self._save(name)
            return name, is_new

    def depart(self, name: str, key: str) -> None:
        with self._lock:
            self._passing.get(name, {}).pop(key, None)

    def ensure(self, fork: str) -> Workspace:
        """It is made from the base if there is none."""
        with self._lock:
            return open_fork(self._main, fork) if fork in self._table.names() else make_fork(self._main, fork)

    def fork_of(self, name: str, key: str) -> Workspace:
        with self._lock:
            agent, existing = self._agents[name], self._table.names()
            connections = agent.joined | self._passing.get(name, {})
            if key not in connections:
                raise Refusal("cancelled", "The connection has closed.", "Connect again.")
            if (joined := connections[key]) and joined in existing:
                return open_fork(self._main, joined)
            for fork in (agent.fork, MAIN):
                if fork in existing and (fork == agent.own or self._may_use(name, fork)):
                    return open_fork(self._main, fork)
            if agent.own and agent.own in existing and has_work(own := open_fork(self._main, agent.own)):
                return own
            return self._unused_fork(name)

    @contextlib.contextmanager
    def changing(self, name: str, key: str) -> Iterator[Workspace]:
        """The fork on which to make a change, which the agent holds from now on, unless its first is refused."""
        with self._lock:
            agent, fork = self._agents[name], self.fork_of(name, key)
            if not fork.is_stored:
                fork = self._begin_to_use(name, fork)
            is_first = agent.taken_at is None or agent.fork != fork.fork
            if is_first:
                self._end_lapsed_holds()
                agent.fork, agent.taken_at = fork.fork, fork.head
                self._save(name)
            self._changes[name] += 1
            count = self._changes[name]
        try:
            yield fork
        except Refusal:
            with self._lock:
                if is_first and self._changes[name] == count:
                    agent.taken_at = None
                    self._save(name)
            raise

    def switch(self, name: str, fork: str, *, is_session: bool) -> None:
        with self._lock:
            agent = self._agents[name]
            for joined in (agent.joined, self._passing.get(name, {})):
                joined.update(dict.fromkeys(joined, fork))
            if agent.fork != fork:
                agent.fork, agent.taken_at = fork, None
            agent.switched_to = None if is_session else fork
            self._save(name)

    def told(self, name: str) -> str:
        with self._lock:
            return self._agents[name].told

    def note_told(self, name: str, fork: str) -> None:
        with self._lock:
            self._agents[name].told = fork
            self._save(name)

    def holder(self, fork: str) -> str | None:
        with self._lock:
            return next(iter(self._holders(fork)), None)

    def agent_on(self, fork: str) -> str | None:
        """The one that holds it, else the one that it was made for, else the last to have changed it."""
        with self._lock:
            owners = (name for name, agent in self._agents.items() if agent.own == fork)
            return self.holder(fork) or next(owners, None) or self._table.last_agent(fork)

    def connected_to(self, fork: str) -> list[str]:
        with self._lock:
            return [
                name
                for name, agent in self._agents.items()
                if any((joined or agent.fork) == fork for joined in self._connections(name).values())
            ]

    def forget(self, fork: str) -> None:
        """It was dropped, and a later one of that name is another."""
        with self._lock:
            for name, agent in self._agents.items():
                for joined in (agent.joined, self._passing.get(name, {})):
                    joined.update({key: None for key in joined if joined[key] == fork})
                if agent.fork == fork:
                    agent.fork, agent.taken_at = MAIN, None
                agent.own, agent.switched_to = (None if it == fork else it for it in (agent.own, agent.switched_to))
                self._save(name)

    def _connections(self, name: str) -> dict[str, str | None]:
        sessions = self._agents[name].joined if name in self._agents else {}
        held = {key: fork for key, fork in sessions.items() if is_session_held(self._main.locations.folder, key)}
        return held | self._passing.get(name, {})

    def _holders(self, fork: str) -> list[str]:
        """The one that took it earliest comes first."""
        taken = [(each.taken_at, name) for name, each in self._agents.items() if each.taken_at and each.fork == fork]
        return [name for _, name in sorted(taken) if self._connections(name)]

    def _end_lapsed_holds(self) -> None:
        """Or a session that was cut off, and comes back with its key, would hold what another has taken meanwhile."""
        for name, agent in self._agents.items():
            if agent.taken_at and not self._connections(name):
                agent.taken_at = None
                self._save(name)

    def _may_use(self, name: str, fork: str) -> bool:
        holders = self._holders(fork)
        return not holders or name in holders

    def _free_name(self, name: str) -> str:
        numbered = (f"{name[: MAX_AGENT_NAME - 4]}-{number}" for number in itertools.count(2))
        return next(each for each in itertools.chain([name], numbered) if not self._connections(each))

    def _begin_anew(self, name: str, *, is_session: bool) -> None:
        """An agent whose work has all been approved is as one that comes for the first time."""
        agent = self._agents[name]
        for key in agent.joined:
            forget_session(self._main.locations.folder, key)
        agent.joined, agent.taken_at = {}, None
        if is_session:
            agent.switched_to = None
        is_elsewhere = agent.fork != MAIN and agent.fork in self._table.names()
        if not (is_elsewhere and has_work(open_fork(self._main, agent.fork))):
            agent.fork = MAIN

    def _unused_fork(self, name: str) -> Workspace:
        """Its own fork before its first change there. One that it has finished with is used again."""
        holder = self.holder(MAIN)
        start = (holder and self._agents[holder].taken_at) or self._main.head
        if self._table.bases_after(start):
            start = self._main.store.history.base_id
        others = {fork.fork for agent, fork in self._unused.items() if agent != name}
        own = self._agents[name].own
        if not own or self._holders(own):
            own = next(each for each in fork_names_for(name) if each not in others and self._main.is_free_name(each))
        known = self._unused.get(name)
        if not known or (known.fork, known.head) != (own, start):
            self._unused[name] = known = self._main.unstored_fork(own, start)
        return known

    def _begin_to_use(self, name: str, unused: Workspace) -> Workspace:
        if unused.fork in self._table.names():
            fork = open_fork(self._main, unused.fork)
            fork.select(unused.head, Author(name))
        else:
            fork = make_fork(self._main, unused.fork, unused.head)
        self._agents[name].own = fork.fork
        del self._unused[name]
        return fork

    def _save(self, name: str) -> None:
        agent = self._agents[name]
        data = msgspec.json.encode(agent if agent.joined else msgspec.structs.replace(agent, taken_at=None))
        if data != self._stored.get(name, b"{}"):
            # On a full disk the agent can still read. Its next change is refused anyway.
            with contextlib.suppress(Refusal):
                self._table.assign(name, data)
                self._stored[name] = data
