"""The checkout's paths that are kept from agents, and what the person has decided about them."""

import os
from collections.abc import Mapping
from typing import Literal

from pando.backend.store.database import StoreDatabase

Reason = Literal["ignored", "secret", "purged"]
Decision = Literal["taken", "left-out", "purged"]


class WithheldTable:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database

    def paths(self) -> dict[str, Reason]:
        """As of the last look at the checkout."""
        rows = self._database.rows("SELECT path, reason FROM withheld ORDER BY path")
        return {os.fsdecode(path): reason for path, reason in rows}

    def unignored(self) -> list[str]:
        """The secrets that git would offer to track, and all that was purged."""
        statement = """SELECT path FROM withheld WHERE reason = 'secret'
                       UNION SELECT path FROM capture_decisions WHERE decision = 'purged' ORDER BY path"""
        return [os.fsdecode(path) for path in self._database.column(statement)]

    def set_paths(self, paths: Mapping[str, Reason]) -> None:
        if paths != self.paths():
            with self._database.transaction():
                self._database.write("DELETE FROM withheld")
                rows = [(os.fsencode(path), reason) for path, reason in paths.items()]
                self._database.write_many("INSERT INTO withheld VALUES (?, ?)", rows)

    def decisions(self) -> dict[str, Decision]:
        """What is `taken` enters history as if git tracked it. What is `purged` never does."""
        rows = self._database.rows("SELECT path, decision FROM capture_decisions ORDER BY path")
        return {os.fsdecode(path): decision for path, decision in rows}

    def decide(self, path: str, decision: Decision) -> None:
        self._database.write("INSERT OR REPLACE INTO capture_decisions VALUES (?, ?)", os.fsencode(path), decision)
