"""The comments of a doc and the replies to a task."""

from dataclasses import dataclass
from typing import Generic, TypeVar

from pando.backend.model.limits import THREAD_PAGE_BYTES, THREAD_PAGE_ENTRIES
from pando.backend.model.replies.pano import (
    Post,
)
from pando.backend.pano.database import BoardDatabase
from pando.backend.pano.members import Members, Writer

P = TypeVar("P", bound=Post)


@dataclass(frozen=True, slots=True)
class Thread(Generic[P]):
    """`owner` is the column of `table` that names the doc or the task."""

    database: BoardDatabase
    members: Members
    table: str
    owner: str
    kind: type[P]

    def add(self, by: Writer, owner_id: int, text: str) -> int:
        query = f"INSERT INTO {self.table} VALUES (NULL, ?, ?, ?, ?, ?)"
        return self.database.write(query, owner_id, text, self.database.now(), *by.columns)

    def count(self, owner_id: int) -> int:
        return int(self.database.value(f"SELECT count(*) FROM {self.table} WHERE {self.owner} = ?", owner_id))

    def last(self, owner_id: int) -> P | None:
        newest = self.database.value(f"SELECT max(id) FROM {self.table} WHERE {self.owner} = ?", owner_id)
        return self.page(owner_id, newest - 1)[0][0] if newest else None

    def page(self, owner_id: int, after: int) -> tuple[list[P], str | None]:
        """Oldest first, and while more follow, the ID to ask after."""
        query = f"SELECT * FROM {self.table} WHERE {self.owner} = ? AND id > ? ORDER BY id LIMIT ?"
        rows, room = self.database.rows(query, owner_id, after, THREAD_PAGE_ENTRIES + 1), THREAD_PAGE_BYTES
        posts = []
        for row in rows[:THREAD_PAGE_ENTRIES]:
            room -= len(row["text"].encode())
            if room < 0:
                break
            author = self.members.author_of(row)
            posts.append(self.kind(str(row["id"]), author, row["text"], row["created_at"], row["agent"]))
        return posts, posts[-1].id if len(posts) < len(rows) else None
