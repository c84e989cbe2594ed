"""The board's database, which every host of the account writes."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, timedelta
from pathlib import Path

from pando.backend.model.durable import DURABLE_PRAGMAS
from pando.backend.model.limits import PANO_LOCK_SECONDS
from pando.backend.model.refusal import Refusal
from pando.backend.pano.schema import BOARD_SCHEMA
from pando.backend.store.database import StoreDatabase
from pando.backend.workspace.locations import unusable
from pando.backend.workspace.workspace import Clock


def board_file(home: Path) -> Path:
    return home / "pano" / "board.sqlite"


class BoardDatabase(StoreDatabase):
    """It keeps the rollback journal, since older SQLites can corrupt a write-ahead log that has several writers."""

    def __init__(self, home: Path, clock: Clock) -> None:
        self.home, self.clock = home, clock
        path = board_file(home)
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise unusable(path.parent, error) from error
        super().__init__(path, BOARD_SCHEMA)

    def _open(self) -> None:
        self._connection = sqlite3.connect(
            self.path, timeout=PANO_LOCK_SECONDS, check_same_thread=False, isolation_level=None
        )
        self._connection.row_factory = sqlite3.Row
        try:
            for setting in (*DURABLE_PRAGMAS, "foreign_keys = ON"):
                self.rows(f"PRAGMA {setting}")
            self._migrate()
        except Refusal:
            self._connection.close()
            raise

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with super().transaction():
            # A newer Pando may have upgraded the file since it was opened.
            self._schema.format_of(self._connection, self.path)
            yield

    @contextmanager
    def changing(self) -> Iterator[None]:
        """A transaction that those who watch the board will notice."""
        with self.transaction():
            yield
            self.write("UPDATE account SET revision = revision + 1")

    @contextmanager
    def reading(self) -> Iterator[None]:
        """The block's reads all see one state. It must not write."""
        with self._guarded():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN")
            try:
                self._schema.format_of(self._connection, self.path)
                yield
            finally:
                self._connection.rollback()

    def now(self, **later: float) -> str:
        """As text that sorts by time. `later` takes the arguments of `timedelta`."""
        moment = self.clock().astimezone(UTC) + timedelta(**later)
        return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
