"""One SQLite connection, shared by the host's threads."""

import os
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

import msgspec

from pando.backend.model.durable import DURABLE_PRAGMAS
from pando.backend.model.refusal import Refusal
from pando.backend.store.migrations import Schema
from pando.backend.store.schema import STORE_SCHEMA

DAMAGE_HINT = "Run `pando verify` to see what is damaged and what can be done."


class StoreDatabase:
    """Statements run one at a time. A failure of the disk or the file surfaces as a refusal."""

    def __init__(self, path: Path, schema: Schema = STORE_SCHEMA) -> None:
        self.path, self._schema = path, schema
        self._lock = threading.RLock()
        self._opened: dict[Path, os.stat_result] = {}
        with self._guarded():
            self._open()

    def _open(self) -> None:
        self._refuse_newer_file()
        # SQLite would open it, and leave read-only files beside it that go on failing once it is writable again.
        if self.path.exists() and not os.access(self.path, os.W_OK):
            raise Refusal("store-unavailable", f"The store {self.path} is read-only.", "Make it writable.")
        self._connection = sqlite3.connect(self.path, check_same_thread=False, isolation_level=None)
        for setting in ("journal_mode = WAL", *DURABLE_PRAGMAS, "foreign_keys = ON"):
            self.rows(f"PRAGMA {setting}")
        self._migrate()
        self._opened = {file: file.stat() for file in (self.path, _log_of(self.path)) if file.exists()}

    def _refuse_newer_file(self) -> None:
        if self.path.exists():
            # Without a log the file alone is the truth, and `immutable` reads it without creating anything beside it.
            mode = "mode=ro" if has_log(self.path) else "immutable=1"
            with closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?{mode}", uri=True)) as connection:
                self._schema.format_of(connection, self.path)

    def _migrate(self) -> None:
        if self._schema.format_of(self._connection, self.path) < self._schema.newest:
            with self.transaction():
                self._schema.migrate(self._connection, self.path)

    def _refuse_if_detached(self) -> None:
        """SQLite would go on committing to files that no longer have a name."""
        for file, opened in self._opened.items():
            with suppress(OSError):
                if os.path.samestat(file.stat(), opened):
                    continue
            hint = "Save the head with `pando export` while this host still holds it. Then run `pando stop`."
            raise Refusal("store-unavailable", f"{file} was deleted or replaced while it was in use.", hint)

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All of the block's writes or none. A block within another joins it."""
        with self._guarded():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN IMMEDIATE")
            try:
                yield
                self._refuse_if_detached()
                self._connection.execute("COMMIT")
            finally:
                if self._connection.in_transaction:
                    self._connection.execute("ROLLBACK")

    def rows(self, statement: str, *parameters: object) -> list[Any]:
        with self._guarded():
            return self._connection.execute(statement, parameters).fetchall()

    def row(self, statement: str, *parameters: object) -> Any:
        """The first row, or None."""
        return next(iter(self.rows(statement, *parameters)), None)

    def stream(self, statement: str) -> Iterator[Any]:
        """Rows that may not fit in memory together. No other thread gets a turn until the last has been taken."""
        with self._guarded():
            yield from self._connection.execute(statement)

    def column(self, statement: str, *parameters: object) -> list[Any]:
        return [row[0] for row in self.rows(statement, *parameters)]

    def value(self, statement: str, *parameters: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(statement, *parameters)
        return rows[0][0] if rows else None

    def write(self, statement: str, *parameters: object) -> int:
        """Run one write, and return the row ID that it inserted."""
        with self.transaction():
            return self._connection.execute(statement, parameters).lastrowid or 0

    def write_many(self, statement: str, rows: Iterable[Sequence[object]]) -> None:
        with self.transaction():
            self._connection.executemany(statement, rows)

    def compact(self) -> None:
        """Give unused pages and the log back to the disk. For a moment that takes room for a second copy."""
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")
        if self.value("PRAGMA freelist_count"):
            try:
                self.rows("VACUUM")
            finally:
                self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def rebuild(self) -> None:
        """Write the file anew and empty the log, so that neither holds a trace of what was deleted."""
        self.rows("VACUUM")
        if self.row("PRAGMA wal_checkpoint(TRUNCATE)")[0]:
            raise Refusal("in-use", f"Another process is reading {self.path}.", "Try again when it has ended.")

    def setting(self, key: str) -> Any:
        stored = self.value("SELECT value FROM settings WHERE key = ?", key)
        return None if stored is None else msgspec.json.decode(stored)

    def set_setting(self, key: str, value: object) -> None:
        self.write("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, msgspec.json.encode(value))

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                if isinstance(error, sqlite3.IntegrityError | sqlite3.ProgrammingError):
                    raise
                message = f"The store {self.path} failed: {error}."
                raise Refusal("store-unavailable", message, _cure(error)) from error


def _cure(error: sqlite3.DatabaseError) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        return "Check that the disk has room; `pando gc` may free some. What was acknowledged is safe."
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        return "Make it and the files beside it writable, check that its disk has room, and run `pando stop`."
    return "Try again." if code == sqlite3.SQLITE_BUSY else DAMAGE_HINT


def _log_of(path: Path) -> Path:
    return path.with_name(f"{path.name}-wal")


def has_log(path: Path) -> bool:
    """An empty one is what a failed opening leaves on a full disk."""
    try:
        return _log_of(path).stat().st_size > 0
    except FileNotFoundError:
        return False
