"""For source that was written while there was no compiler, the version whose node IDs it takes over when parsed."""

STATEMENTS = (
    """CREATE TABLE version_origins (
        version_id INTEGER PRIMARY KEY REFERENCES versions, origin_id INTEGER NOT NULL REFERENCES versions,
        path BLOB NOT NULL, language TEXT NOT NULL)""",
)
