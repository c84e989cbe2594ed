"""Bringing a database to the newest format of its schema. SQLite's `user_version` holds the format that it has."""

import sqlite3
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pando.backend.model.refusal import Refusal

# One SQL statement, or a function that works on the connection and does not commit.
Step = str | Callable[[sqlite3.Connection], object]


@dataclass(frozen=True)
class Schema:
    """`formats[n]` takes a database from format n to n + 1. A released format never changes: append another."""

    noun: str
    formats: Sequence[Sequence[Step]]

    @property
    def newest(self) -> int:
        return len(self.formats)

    def format_of(self, connection: sqlite3.Connection, path: Path) -> int:
        """A newer one is refused."""
        found: int = connection.execute("PRAGMA user_version").fetchone()[0]
        if found > self.newest:
            message = f"The {self.noun} {path} has format {found}, and this Pando reads formats up to {self.newest}."
            raise Refusal("newer-store", message, f"Upgrade Pando. The {self.noun} was not touched.")
        return found

    def migrate(self, connection: sqlite3.Connection, path: Path) -> None:
        """The caller holds a transaction, so every step is made or none, and by one process only."""
        for steps in self.formats[self.format_of(connection, path) :]:
            for step in steps:
                if isinstance(step, str):
                    connection.execute(step)
                else:
                    step(connection)
        connection.execute(f"PRAGMA user_version = {self.newest}")
