"""A trigram index of file contents, filled as searches reach them.

It is keyed by content, so it serves every snapshot, and an edit adds only the text that is new. It has a file of its
own: indexing never holds up the store, and the file can be deleted whenever the workspace is closed.
"""

import contextlib
import hashlib
import sqlite3
import threading
from collections.abc import Sequence

from pando.backend.model.content import decode_text, is_binary
from pando.backend.model.ids import VersionId
from pando.backend.model.limits import MAX_SOURCE_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

TRIGRAM_TABLE = "CREATE VIRTUAL TABLE IF NOT EXISTS trigrams USING fts5(text, content='', tokenize=trigram)"
_SETUP = (
    "PRAGMA journal_mode = WAL",
    "PRAGMA synchronous = NORMAL",
    "CREATE TABLE IF NOT EXISTS texts (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE)",
    "CREATE TABLE IF NOT EXISTS versions (id INTEGER PRIMARY KEY, text_id INTEGER NOT NULL)",
    TRIGRAM_TABLE,
)
_DAMAGED = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def is_indexable(entry: Entry) -> bool:
    return entry.kind == "file" and entry.size <= MAX_SOURCE_BYTES


def searchable_text(view: View, entry: Entry) -> str:
    """A binary file has none."""
    content, is_source = view.content(entry), bool(entry.language)
    return decode_text(content, is_source=is_source) if is_source or not is_binary(content) else ""


class TextIndex:
    def __init__(self, workspace: Workspace) -> None:
        self._path = workspace.locations.folder / "text-index.sqlite"
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._text_ids: dict[VersionId, int] = {}

    def matching(self, view: View, entries: Sequence[Entry], expression: str) -> list[Entry]:
        """Those of a snapshot's indexable entries that match a well-formed FTS5 expression, which ignores case.

        A term of fewer than three characters matches nothing. New text is indexed first, so pass a few MiB at a time.
        """
        with self._lock:
            try:
                try:
                    return self._matching(view, entries, expression)
                except sqlite3.DatabaseError as error:
                    if error.sqlite_errorcode & 0xFF not in _DAMAGED:
                        raise
                    self._discard()
                    return self._matching(view, entries, expression)
            except (sqlite3.DatabaseError, OSError) as error:
                hint = "Check that its disk has room and that its folder is writable."
                raise Refusal("store-unavailable", f"The text index {self._path} failed: {error}.", hint) from error

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()

    def clear(self) -> None:
        with self._lock:
            self._discard()

    def _matching(self, view: View, entries: Sequence[Entry], expression: str) -> list[Entry]:
        connection = self._connection or self._open()
        with connection:
            new = {e.version_id: _add(connection, view, e) for e in entries if e.version_id not in self._text_ids}
        self._text_ids |= new
        text_ids = [self._text_ids[entry.version_id] for entry in entries]
        rows = connection.execute(
            "SELECT rowid FROM trigrams WHERE trigrams MATCH ? AND rowid BETWEEN ? AND ?",
            (expression, min(text_ids, default=0), max(text_ids, default=0)),
        )
        found = {text_id for (text_id,) in rows}
        return [entry for entry, text_id in zip(entries, text_ids, strict=True) if text_id in found]

    def _open(self) -> sqlite3.Connection:
        with contextlib.ExitStack() as closing:
            connection = sqlite3.connect(self._path, check_same_thread=False)
            closing.callback(connection.close)
            for statement in _SETUP:
                connection.execute(statement)
            self._text_ids = dict(connection.execute("SELECT id, text_id FROM versions"))
            closing.pop_all()
        self._connection = connection
        return connection

    def _discard(self) -> None:
        if self._connection:
            self._connection.close()
        self._connection = None
        for suffix in ("-wal", "-shm", ""):
            self._path.with_name(self._path.name + suffix).unlink(missing_ok=True)


def _add(connection: sqlite3.Connection, view: View, entry: Entry) -> int:
    # The tokenizer stops at a NUL.
    text = searchable_text(view, entry).replace("\0", "\ufffd")
    digest = hashlib.sha256(text.encode()).digest()
    known = connection.execute("SELECT id FROM texts WHERE digest = ?", (digest,)).fetchone()
    if known:
        text_id: int = known[0]
    else:
        text_id = connection.execute("INSERT INTO texts (digest) VALUES (?)", (digest,)).lastrowid or 0
        connection.execute("INSERT INTO trigrams (rowid, text) VALUES (?, ?)", (text_id, text))
    connection.execute("INSERT OR IGNORE INTO versions VALUES (?, ?)", (entry.version_id, text_id))
    return text_id
