"""Each agent's to-do list."""

STATEMENTS = (
    "CREATE TABLE todo_lists (agent TEXT PRIMARY KEY, changed_at TEXT NOT NULL, record BLOB NOT NULL) WITHOUT ROWID",
)
