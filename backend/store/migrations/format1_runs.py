"""Runs, and the files that the person has staged."""

STATEMENTS = (
    """CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT, job_id TEXT NOT NULL UNIQUE, agent TEXT NOT NULL,
        kind TEXT NOT NULL, target TEXT NOT NULL, is_settled INTEGER NOT NULL DEFAULT 0)""",
    "CREATE TABLE staged (name TEXT PRIMARY KEY, id INTEGER NOT NULL, size INTEGER NOT NULL) WITHOUT ROWID",
)
