"""Drafts that were set aside with the snapshot that they were written on. The head's drafts are in the sibling."""

STATEMENTS = (
    """CREATE TABLE drafts (
        snapshot_id INTEGER NOT NULL REFERENCES snapshots, path BLOB NOT NULL, kind TEXT, mode INTEGER NOT NULL,
        content BLOB NOT NULL, UNIQUE (snapshot_id, path))""",
)
