"""What started agents and the person have said. Use `workspace.service(Conversations)`.

An agent's words come a few at a time. So entries are changed in memory, and ten times a second all that have changed
are stored in one transaction, with one small event for each agent. A front end then asks for what it shows.
"""

import contextlib
import threading
from collections.abc import Iterator
from typing import Any

import msgspec

from pando.backend.model.limits import CONVERSATION_PAGE_BYTES, MAX_CONVERSATION_HITS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import ConversationChanged
from pando.backend.model.replies.started import (
    ConversationEntry,
    ConversationHit,
    ConversationHits,
    ConversationPage,
    EntryKind,
)
from pando.backend.model.text import clip
from pando.backend.workspace.workspace import Workspace

_FLUSH_SECONDS = 0.1
_SEARCHED_AT_ONCE = 500
_DECODER = msgspec.json.Decoder(ConversationEntry)


class Conversations:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.store.database
        self._lock, self._flushing = threading.Lock(), threading.Lock()
        self._totals: dict[str, int] = dict(
            self._database.rows("SELECT agent, max(number) FROM conversation_entries GROUP BY agent")
        )
        self._changed: dict[tuple[str, int], ConversationEntry] = {}
        self._due, self._closed = threading.Event(), threading.Event()
        threading.Thread(target=self._keep_flushing, name="conversations", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._due.set()
        self.flush()

    def add(self, agent: str, kind: EntryKind, text: str, **fields: Any) -> ConversationEntry:
        with self._lock:
            self._totals[agent] = number = self._totals.get(agent, 0) + 1
            entry = ConversationEntry(number, kind, self._workspace.now(), text, **fields)
            self._changed[agent, number] = entry
        self._due.set()
        return entry

    def note_change(self, agent: str, entry: ConversationEntry) -> None:
        with self._lock:
            self._changed[agent, entry.number] = entry
        self._due.set()

    def total(self, agent: str) -> int:
        return self._totals.get(agent, 0)

    def flush(self) -> None:
        """What a full disk does not take is tried again with the next change."""
        with self._flushing:
            with self._lock:
                changed, self._changed = self._changed, {}
            if not changed:
                return
            rows = [(*key, msgspec.json.encode(entry)) for key, entry in changed.items()]
            try:
                self._database.write_many(
                    """INSERT INTO conversation_entries VALUES (NULL, ?, ?, ?)
                       ON CONFLICT (agent, number) DO UPDATE SET record = excluded.record""",
                    rows,
                )
            except Refusal:
                with self._lock:
                    self._changed = changed | self._changed
                return
        for agent, first in dict(sorted(changed, reverse=True)).items():
            self._workspace.events.publish(ConversationChanged(agent, first, self.total(agent)))

    def page(self, agent: str, limit: int, *, first: int | None = None, before: int | None = None) -> ConversationPage:
        """From `first` on, or else the last ones `before` a number or the end."""
        if first is not None:
            condition, bound = "number >= ? ORDER BY number", first
        else:
            condition, bound = "number < ? ORDER BY number DESC", before or self.total(agent) + 1
        statement = f"SELECT record FROM conversation_entries WHERE agent = ? AND {condition} LIMIT ?"
        entries: list[ConversationEntry] = []
        size = 0
        for record in self._database.column(statement, agent, bound, limit):
            size += len(record)
            if entries and size > CONVERSATION_PAGE_BYTES:
                break
            entries.append(_DECODER.decode(record))
        total = self._database.value("SELECT max(number) FROM conversation_entries WHERE agent = ?", agent)
        return ConversationPage(agent, entries if first is not None else entries[::-1], total or 0)

    def search(self, text: str, agent: str | None) -> ConversationHits:
        """For the text as it is, in any case."""
        self.flush()
        sought = text.lower()
        hits: list[ConversationHit] = []
        for name, entry in self._newest_first(agent):
            words = "\n".join([entry.text, entry.detail, *entry.attachments, *(step.text for step in entry.plan)])
            if (place := words.lower().find(sought)) >= 0:
                if len(hits) == MAX_CONVERSATION_HITS:
                    return ConversationHits(hits, has_more=True)
                start = max(place - 40, words.rfind("\n", 0, place) + 1)
                preview = clip(words[start : start + 200].partition("\n")[0], 160)
                hits.append(ConversationHit(name, entry.number, entry.kind, entry.at, preview))
        return ConversationHits(hits, has_more=False)

    def _newest_first(self, agent: str | None) -> Iterator[tuple[str, ConversationEntry]]:
        """In batches, between which others get the store."""
        statement = """SELECT id, agent, record FROM conversation_entries
                       WHERE id < ? AND agent = coalesce(?, agent) ORDER BY id DESC LIMIT ?"""
        before = 2**62
        while rows := self._database.rows(statement, before, agent, _SEARCHED_AT_ONCE):
            before = rows[-1][0]
            yield from ((name, _DECODER.decode(record)) for _, name, record in rows)

    def _keep_flushing(self) -> None:
        while self._due.wait() and not self._closed.is_set():
            self._due.clear()
            with contextlib.suppress(Refusal):
                self.flush()
            self._closed.wait(_FLUSH_SECONDS)
