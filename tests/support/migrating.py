"""Opening a database of an older format, for a process that a `ForkServer` kills meanwhile."""

import sqlite3
import sys
from pathlib import Path

from pando.backend.pano.database import BoardDatabase
from pando.backend.store.database import StoreDatabase
from pando.backend.workspace.workspace import system_clock


def main():
    def connect(*arguments, connect=sqlite3.connect, **options):
        # As in a large database, changed pages then reach the disk before the commit.
        (connection := connect(*arguments, **options)).execute("PRAGMA cache_size = 1")
        return connection

    sqlite3.connect = connect
    migrate(Path(sys.argv[1]))


def migrate(path):
    (StoreDatabase(path) if path.name == "store.sqlite" else BoardDatabase(path.parents[1], system_clock)).close()
