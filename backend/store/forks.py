"""The forks, and which of them each agent works on."""

import re
from typing import Any

from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import MAIN, check_fork_name
from pando.backend.store.database import StoreDatabase

_CLIENT_WITHOUT_HOOKS = re.compile("cursor|visual studio code", re.IGNORECASE)


class ForkTable:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database

    def names(self) -> list[str]:
        """`main` comes first."""
        return self._database.column("SELECT name FROM heads ORDER BY name != ?, name", MAIN)

    def heads(self) -> dict[str, SnapshotId]:
        """`main` comes first."""
        return dict(self._database.rows("SELECT name, snapshot_id FROM heads ORDER BY name != ?, name", MAIN))

    def add(self, name: str, head: SnapshotId) -> None:
        check_fork_name(name)
        with self._database.transaction():
            if name in self.names():
                raise Refusal("already-exists", f"There is a fork {name} already.", "Choose another name.")
            self._database.write("INSERT INTO heads VALUES (?, ?)", name, head)

    def remove(self, name: str) -> None:
        """With its settings and what it has set aside. Its snapshots stay, and for a while its copies of drafts."""
        with self._database.transaction():
            self._database.write("DELETE FROM heads WHERE name = ?", name)
            self._database.write("DELETE FROM drafts WHERE fork = ?", name)
            self._database.write("DELETE FROM settings WHERE key GLOB ?", f"*@{name}")

    def hand_over_reviews(self, fork: str, heir: str) -> None:
        self._database.write("UPDATE reviews SET fork = ? WHERE fork = ? AND state = 'open'", heir, fork)

    def may_have_untold_saves(self, fork: str) -> bool:
        """Whether an agent may write in its folder with no hook to say so: in its own, or as a client without hooks."""
        names: list[str] = self._database.column("SELECT name FROM agents WHERE fork = ?", fork)
        return any(fork != MAIN or _CLIENT_WITHOUT_HOOKS.match(name) for name in names)

    def of_agent(self, agent: str) -> str:
        return self._database.value("SELECT fork FROM agents WHERE name = ?", agent) or MAIN

    def place_agent(self, agent: str, fork: str) -> None:
        """What it has not yet heard of another fork's head no longer concerns it."""
        if self.of_agent(agent) != fork:
            with self._database.transaction():
                self._database.write("UPDATE agents SET fork = ? WHERE name = ?", fork, agent)
                self._database.write("DELETE FROM notices WHERE agent = ? AND kind = 'head-moved'", agent)

    def assignments(self) -> dict[str, bytes]:
        return {row[0]: row[1] for row in self._database.rows("SELECT name, assignment FROM agents") if row[1]}

    def assign(self, agent: str, assignment: bytes) -> None:
        self._database.write("UPDATE agents SET assignment = ? WHERE name = ?", assignment, agent)

    def last_agent(self, fork: str) -> str | None:
        """Of those that are still there, the last to have made a snapshot on it."""
        name: str | None = self._database.value(
            """SELECT author FROM snapshots JOIN agents ON name = author
               WHERE snapshots.fork = ?1 AND agents.fork = ?1 ORDER BY id DESC LIMIT 1""",
            fork,
        )
        return name

    def bases_after(self, snapshot_id: int) -> int:
        return int(self._database.value("SELECT count(*) FROM snapshots WHERE id > ? AND id = base_id", snapshot_id))


class ForkSettings:
    """What the store remembers of one fork's folder, by key."""

    def __init__(self, database: StoreDatabase, fork: str) -> None:
        self._database = database
        self._suffix = "" if fork == MAIN else f"@{fork}"

    def setting(self, key: str) -> Any:
        return self._database.setting(key + self._suffix)

    def set_setting(self, key: str, value: object) -> None:
        self._database.set_setting(key + self._suffix, value)
