"""The comments of a doc and the replies to a task."""

from dataclasses import dataclass
from sqlite3 import Row

from pando.backend.model.limits import THREAD_PAGE_BYTES, THREAD_PAGE_ENTRIES
from pando.backend.model.refusal import Json
from pando.backend.pano.database import BoardDatabase
from pando.backend.pano.members import Members, Writer


@dataclass(frozen=True, slots=True)
class Thread:
    """`table` also names the entries on the wire, and `field` their text."""

    database: BoardDatabase
    members: Members
    table: str
    owner: str
    field: str

    def add(self, by: Writer, owner_id: int, text: str) -> int:
        query = f"INSERT INTO {self.table} VALUES (NULL, ?, ?, ?, ?, ?)"
        return self.database.write(query, owner_id, text, self.database.now(), *by.columns)

    def count(self, owner_id: int) -> int:
        return int(self.database.value(f"SELECT count(*) FROM {self.table} WHERE {self.owner} = ?", owner_id))

    def page(self, owner_id: int, after: int) -> Json:
        """Oldest first. While more follow, `<table>After` is what to ask with."""
        query = f"SELECT * FROM {self.table} WHERE {self.owner} = ? AND id > ? ORDER BY id LIMIT ?"
        rows, room = self.database.rows(query, owner_id, after, THREAD_PAGE_ENTRIES + 1), THREAD_PAGE_BYTES
        entries = []
        for row in rows[:THREAD_PAGE_ENTRIES]:
            if (room := room - len(row["text"].encode())) < 0:
                break
            entries.append(self._to_wire(row))
        more = {f"{self.table}After": entries[-1]["id"]} if len(entries) < len(rows) else {}
        return {self.table: entries, **more}

    def _to_wire(self, row: Row) -> Json:
        return {
            "id": str(row["id"]),
            **self.members.writer_of(row),
            self.field: row["text"],
            "createdAt": row["created_at"],
        }
