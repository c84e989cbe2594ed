"""The stored state of each started agent. Use `workspace.service(Roster)`."""

import contextlib
import threading
from typing import Any

import msgspec
from msgspec.structs import replace

from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import StartedAgentChanged
from pando.backend.model.replies.started import StartedAgent
from pando.backend.model.text import clip
from pando.backend.workspace.workspace import Workspace


class Roster:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.store.database
        self._lock = threading.Lock()
        records = self._database.column("SELECT record FROM started_agents ORDER BY rowid")
        self._agents = {each.name: each for each in (msgspec.json.decode(it, type=StartedAgent) for it in records)}

    def all(self) -> list[StartedAgent]:
        """Oldest first."""
        return list(self._agents.values())

    def find(self, name: str) -> StartedAgent | None:
        return self._agents.get(name)

    def get(self, name: str) -> StartedAgent:
        if agent := self.find(name):
            return agent
        raise Refusal(
            "not-found", f"No agent called {clip(name, 80)!r} was started here.", "`pando agent list` lists them."
        )

    def runs(self, name: str) -> bool:
        """Whether the name is that of an agent whose process is the host's."""
        agent = self.find(name)
        return agent is not None and agent.state not in ("asleep", "stopped", "failed")

    def add(self, agent: StartedAgent) -> None:
        with self._lock:
            self._store(agent)
            self._announce(agent)

    def change(self, name: str, **fields: Any) -> StartedAgent:
        """It holds for this host even on a full disk."""
        with self._lock:
            agent = replace(self._agents[name], **fields)
            if agent != self._agents[name]:
                with contextlib.suppress(Refusal):
                    self._store(agent)
                self._announce(agent)
            return agent

    def _store(self, agent: StartedAgent) -> None:
        statement = "INSERT INTO started_agents VALUES (?, ?) ON CONFLICT (name) DO UPDATE SET record = excluded.record"
        self._database.write(statement, agent.name, msgspec.json.encode(agent))

    def _announce(self, agent: StartedAgent) -> None:
        self._agents[agent.name] = agent
        self._workspace.all_events.publish(StartedAgentChanged(agent, fork=agent.fork))
