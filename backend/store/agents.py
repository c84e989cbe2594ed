"""The agents that have connected, and what each has yet to be told."""

from collections.abc import Callable

import msgspec

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import Author
from pando.backend.model.unread import Unread
from pando.backend.store.database import StoreDatabase

# The kind of the notices that carry the person's messages.
MESSAGE = "message"

_ARRIVALS = "agent-arrivals"


class Agents:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database

    def register(self, name: str) -> bool:
        """Whether the name is new."""
        is_new = not self.knows(name)
        if is_new:
            with self._database.transaction():
                self._database.write("INSERT OR IGNORE INTO agents (name) VALUES (?)", name)
                self._database.set_setting(_ARRIVALS, [*(self._database.setting(_ARRIVALS) or ()), name])
        return is_new

    def note_client(self, name: str, client: str) -> None:
        """The name that this agent would have had, if no other window had it."""
        self._database.write("UPDATE agents SET client = ? WHERE name = ?", client, name)

    def client_of(self, name: str) -> str | None:
        client: str | None = self._database.value("SELECT client FROM agents WHERE name = ?", name)
        return client

    def numbers(self) -> dict[str, int]:
        """From 0, in the order in which they first came. Those from a store of format 1 come first, by name."""
        arrivals = dict.fromkeys(self._database.setting(_ARRIVALS) or ())
        earlier = [name for name in self.names(-1) if name not in arrivals]
        return {name: number for number, name in enumerate([*earlier, *arrivals])}

    def knows(self, name: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM agents WHERE name = ?", name))

    def was_started(self, name: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM started_agents WHERE name = ?", name))

    def names(self, limit: int) -> list[str]:
        return self._database.column("SELECT name FROM agents ORDER BY name LIMIT ?", limit)

    def tell(self, name: str, kind: str, message: str) -> None:
        """Queue a notice for one agent. It replaces an unread one of the same kind."""
        self._database.write(
            "INSERT OR REPLACE INTO notices SELECT name, ?, ? FROM agents WHERE name = ?", kind, message, name
        )

    def tell_others(self, author: Author, kind: str, message: str, fork: str | None = None) -> None:
        """Queue a notice for every other agent, or those on a fork. It replaces an unread one of the same kind."""
        self._database.write(
            """INSERT OR REPLACE INTO notices SELECT name, ?, ? FROM agents
               WHERE name IS NOT ? AND fork = coalesce(?, fork)""",
            *(kind, message, None if author.is_person else author.name, fork),
        )

    def take_back(self, kind: str, fork: str) -> None:
        """Drop the unread notices of a kind that no longer hold for a fork's agents."""
        statement = "DELETE FROM notices WHERE kind = ? AND agent IN (SELECT name FROM agents WHERE fork = ?)"
        self._database.write(statement, kind, fork)

    def tell_head_moved(self, fork: str, author: Author, action: str) -> None:
        who = "The person" if author.is_person else author.name
        self.tell_others(author, "head-moved", f"{who} {action}. It is now the head, and edits build on it.", fork)

    def send(self, name: str, kind: str, message: str) -> None:
        """Queue a notice for one agent that no other replaces. They are handed over in order, a page to a reply."""
        self._database.write("INSERT INTO letters VALUES (NULL, ?, ?, ?)", name, kind, message)

    def has_unread(self, name: str, kind: str) -> bool:
        return bool(self._database.value("SELECT 1 FROM letters WHERE agent = ? AND kind = ?", name, kind))

    def unread(self, name: str, is_wanted: Callable[[str], bool] = bool) -> Unread:
        """Those whose kind `is_wanted`."""
        database = self._database
        notices = database.rows("SELECT kind, message FROM notices WHERE agent = ? ORDER BY rowid", name)
        letters = database.rows("SELECT id, kind, message FROM letters WHERE agent = ? ORDER BY id", name)
        notices = [notice for notice in notices if is_wanted(notice[0])]
        letters = [letter for letter in letters if is_wanted(letter[1])][:PAGE_SIZE]

        def mark_read() -> None:
            with database.transaction():
                # One that has been replaced meanwhile is news again.
                for notice in notices:
                    database.write("DELETE FROM notices WHERE agent = ? AND kind = ? AND message = ?", name, *notice)
                for letter_id, _, _ in letters:
                    database.write("DELETE FROM letters WHERE id = ?", letter_id)

        def mark_unread() -> None:
            with database.transaction():
                for notice in notices:
                    database.write("INSERT OR IGNORE INTO notices VALUES (?, ?, ?)", name, *notice)
                # Their old IDs may have been used again.
                for _, kind, message in reversed(letters):
                    self._send_first(name, kind, message)

        shown = [{"kind": kind, "message": message} for *_, kind, message in (*notices, *letters)]
        return Unread(shown, mark_read, mark_unread)

    def hold_prompt(self, name: str, notices: list[Json]) -> None:
        """Before they are marked as read for a prompt, which may never reach the agent."""
        self._database.write("REPLACE INTO unanswered_prompts VALUES (?, ?)", name, msgspec.json.encode(notices))

    def release_prompt(self, name: str) -> None:
        self._database.write("DELETE FROM unanswered_prompts WHERE agent = ?", name)

    def repeat_prompt(self, name: str) -> None:
        """The notices of one that is still held are unread again."""
        with self._database.transaction():
            held = self._database.value("SELECT notices FROM unanswered_prompts WHERE agent = ?", name)
            waiting = self.unread(name).notices
            for notice in reversed(msgspec.json.decode(held or b"[]")):
                if notice not in waiting:
                    self._send_first(name, notice["kind"], notice["message"])
            self.release_prompt(name)

    def _send_first(self, name: str, kind: str, message: str) -> None:
        first = self._database.value("SELECT coalesce(min(id), 1) FROM letters")
        self._database.write("INSERT INTO letters VALUES (?, ?, ?, ?)", first - 1, name, kind, message)
