"""Who is connected, and what each agent has been doing. Use `workspace.service(Presence)`."""

import contextlib
import json
import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from pando.backend.agents.activity import Activity
from pando.backend.agents.call_summary import Reading, awaited_by, reading_in, subject_of
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.events import CallEnded, PresenceChanged
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import clip, printable
from pando.backend.workspace.workspace import Workspace


@dataclass(slots=True)
class AgentStats:
    sessions: int = 0
    waits: list[str] = field(default_factory=list)
    calls: int = 0
    refusals: int = 0
    reply_bytes: int = 0
    last_call_at: str | None = None
    last_edit_at: str | None = None
    reading: Reading | None = None
    read_at: str = ""


class Presence:
    """A `presence` event says that an agent came, went, or began or ceased to wait. `call` follows each call."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._lock = threading.Lock()
        self._stats: dict[str, AgentStats] = defaultdict(AgentStats)
        workspace.service(Activity)

    def by_agent(self) -> dict[str, AgentStats]:
        with self._lock:
            return {name: replace(stats, waits=list(stats.waits)) for name, stats in self._stats.items()}

    def is_waiting(self, name: str) -> bool:
        with self._lock:
            return name in self._stats and bool(self._stats[name].waits)

    def count_session(self, name: str, change: int) -> None:
        with self._lock:
            self._stats[name].sessions += change
        self._announce(name, change)

    @contextlib.contextmanager
    def waiting(self, name: str, tool: str, arguments: Any) -> Iterator[None]:
        """Around any call."""
        if not (awaited := awaited_by(tool, arguments)):
            yield
            return
        with self._lock:
            self._stats[name].waits.append(awaited)
        self._announce(name, 0)
        try:
            yield
        finally:
            with self._lock:
                self._stats[name].waits.remove(awaited)
            self._announce(name, 0)

    def _announce(self, name: str, change: int) -> None:
        fork = MAIN
        # An agent may leave as the store closes.
        with contextlib.suppress(Refusal):
            fork = self._workspace.store.forks.of_agent(name)
        self._workspace.all_events.publish(PresenceChanged(name, change, fork=fork))

    def note_call(self, name: str, tool: str, arguments: Any, reply: Json, began: datetime, fork: str) -> None:
        now, reading = self._workspace.now(), reading_in(reply)
        size = len(json.dumps(reply, ensure_ascii=False, separators=(",", ":")).encode(errors="replace"))
        with self._lock:
            stats = self._stats[name]
            stats.calls += 1
            stats.reply_bytes += size
            stats.last_call_at = now
            if reply.get("status") == "refused":
                stats.refusals += 1
            elif reply.get("status") in ("applied", "partial"):
                stats.last_edit_at = now
            if reading:
                stats.reading, stats.read_at = reading, now
        milliseconds = max(round((self._workspace.clock() - began).total_seconds() * 1000), 0)
        call = CallEnded(name, printable(clip(tool, 80)), now, subject_of(arguments, reply), size, milliseconds)
        call.status, call.refusal, call.snapshot_id = map(reply.get, ("status", "refusal", "snapshotId"))
        call.fork = fork
        self._workspace.all_events.publish(call)
