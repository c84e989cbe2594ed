"""A store that is only read, by a process that is not its host."""

import os
import shutil
import sqlite3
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
        self._connection = sqlite3.connect(address, uri=True, isolation_level=None)
        self._connection.text_factory = lambda data: data.decode(errors="replace")
        self._connection.execute("BEGIN")


def _can_be_written(path: Path) -> bool:
    return os.access(path, os.W_OK) and os.access(path.parent, os.W_OK) and shutil.disk_usage(path).free > MIB
