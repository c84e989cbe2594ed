"""A store that is only read, by a process that is not its host."""

import os
import shutil
import sqlite3
import tempfile
from contextlib import closing, suppress
from pathlib import Path

from pando.backend.model.limits import MIB
from pando.backend.store.database import StoreDatabase, has_log


class ReadOnlyDatabase(StoreDatabase):
    """Every read sees the state of the first, whatever a host writes meanwhile. The store's bytes never change."""

    def _open(self) -> None:
        self._refuse_newer_file()
        # Reading beside a writer takes the log and its index, which cannot be made where nothing can be written.
        is_live = has_log(self.path) or _can_be_written(self.path)
        address = f"{self.path.absolute().as_uri()}?{'mode=ro' if is_live else 'immutable=1'}"
        self._connection = _rolled_back(self.path) or sqlite3.connect(address, uri=True, isolation_level=None)
        self._connection.text_factory = lambda data: data.decode(errors="replace")
        self._connection.execute("BEGIN")


def _rolled_back(path: Path) -> sqlite3.Connection | None:
    """A private copy, if a writer has died in mid-commit. Taking that back from the journal is a write."""
    if not (journal := path.with_name(f"{path.name}-journal")).exists():
        return None
    try:
        with closing(sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro", uri=True)) as connection:
            connection.execute("PRAGMA user_version")
        return None
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode != sqlite3.SQLITE_READONLY_ROLLBACK:
            raise
    # Another process may take it back meanwhile, and delete the journal.
    with tempfile.TemporaryDirectory() as folder, suppress(FileNotFoundError):
        shutil.copyfile(journal, Path(folder, journal.name))
        with closing(sqlite3.connect(shutil.copyfile(path, Path(folder, path.name)))) as copy:
            copy.backup(in_memory := sqlite3.connect(":memory:", isolation_level=None))
        return in_memory
    return None


def _can_be_written(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK) and shutil.disk_usage(path).free > MIB
