"""The agents that have connected, and what each has yet to be told."""

from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import Author
from pando.backend.store.database import StoreDatabase


class Agents:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database

    def register(self, name: str) -> None:
        if not self._database.value("SELECT 1 FROM agents WHERE name = ?", name):
            self._database.write("INSERT OR IGNORE INTO agents VALUES (?)", name)

    def tell(self, name: str, kind: str, message: str) -> None:
        """Queue a notice for one agent. It replaces an unread one of the same kind."""
        self._database.write(
            "INSERT OR REPLACE INTO notices SELECT name, ?, ? FROM agents WHERE name = ?", kind, message, name
        )

    def tell_others(self, author: Author, kind: str, message: str) -> None:
        """Queue a notice for every agent but its author. It replaces an unread one of the same kind."""
        self._database.write(
            "INSERT OR REPLACE INTO notices SELECT name, ?, ? FROM agents WHERE name IS NOT ?",
            *(kind, message, None if author.is_person else author.name),
        )

    def take_notices(self, name: str) -> list[Json]:
        if not self._database.value("SELECT 1 FROM notices WHERE agent = ?", name):
            return []
        with self._database.transaction():
            rows = self._database.rows("SELECT kind, message FROM notices WHERE agent = ? ORDER BY rowid", name)
            self._database.write("DELETE FROM notices WHERE agent = ?", name)
        return [{"kind": kind, "message": message} for kind, message in rows]
