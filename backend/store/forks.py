"""The forks, and which of them each agent works on."""

import re
from typing import Any

from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import clip
from pando.backend.store.database import StoreDatabase

# A name ends a folder's name, after `-pando-`, on disks that may ignore case.
_NAME = re.compile(r"(?!.*pando)[a-z0-9][a-z0-9._-]{0,39}")


class ForkTable:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database

    def names(self) -> list[str]:
        """`main` comes first."""
        return self._database.column("SELECT name FROM heads ORDER BY name != ?, name", MAIN)

    def add(self, name: str, head: SnapshotId) -> None:
        if not _NAME.fullmatch(name):
            hint = "Use up to 40 lower-case letters, digits, dots, dashes and underscores, without the word pando."
            raise invalid(f"{clip(name, 60)!r} cannot be a fork's name.", hint)
        with self._database.transaction():
            if name in self.names():
                raise Refusal("already-exists", f"There is a fork {name} already.", "Choose another name.")
            self._database.write("INSERT INTO heads VALUES (?, ?)", name, head)

    def of_agent(self, agent: str) -> str:
        return self._database.value("SELECT fork FROM agents WHERE name = ?", agent) or MAIN

    def place_agent(self, agent: str, fork: str) -> None:
        self._database.write("UPDATE agents SET fork = ? WHERE name = ?", fork, agent)


class ForkSettings:
    """What the store remembers of one fork's folder, by key."""

    def __init__(self, database: StoreDatabase, fork: str) -> None:
        self._database = database
        self._suffix = "" if fork == MAIN else f"@{fork}"

    def setting(self, key: str) -> Any:
        return self._database.setting(key + self._suffix)

    def set_setting(self, key: str, value: object) -> None:
        self._database.set_setting(key + self._suffix, value)
