"""What was said about snapshots. Rows are only ever added."""

STATEMENTS = (
    """CREATE TABLE annotations (
        id INTEGER PRIMARY KEY, snapshot_id INTEGER NOT NULL REFERENCES snapshots, kind TEXT NOT NULL,
        value TEXT NOT NULL, author TEXT NOT NULL, created_at TEXT NOT NULL)""",
    "CREATE INDEX annotations_by_snapshot ON annotations (snapshot_id)",
)
