"""The interpreter, and the SQLite that comes with it."""

import contextlib
import platform
import sqlite3
import sys

from pando.backend.host.doctor.finding import Finding
from pando.backend.workspace.index.trigrams import TRIGRAM_TABLE
from pando.backend.workspace.locations import Locations

SUBJECT = "Python"


def check(locations: Locations) -> Finding:
    summary = f"{platform.python_version()} at {sys.executable}, with SQLite {sqlite3.sqlite_version}"
    try:
        with contextlib.closing(sqlite3.connect(":memory:")) as database:
            database.execute(TRIGRAM_TABLE)
            database.execute("CREATE TABLE probe (id)")
            database.execute("DELETE FROM probe RETURNING id")
    except sqlite3.Error:
        cure = "Install Pando with a Python whose SQLite is 3.35 or later and has FTS5."
        return Finding(SUBJECT, "broken", f"{summary}, which lacks what the store needs.", cure)
    return Finding(SUBJECT, "ok", summary)
