"""The board's tables."""

from pando.backend.store.migrations import Schema

_FORMAT_1 = (
    "CREATE TABLE account (id TEXT NOT NULL, revision INTEGER NOT NULL, last_doc_id INTEGER NOT NULL)",
    "INSERT INTO account VALUES (lower(hex(randomblob(8))), 0, 0)",
    """CREATE TABLE workspaces (
        id INTEGER PRIMARY KEY, name TEXT NOT NULL UNIQUE COLLATE NOCASE, folder TEXT NOT NULL UNIQUE,
        port INTEGER NOT NULL DEFAULT 0)""",
    "INSERT INTO workspaces (name, folder) VALUES ('supervisor', 'pano')",
    # Wherever a writer is recorded, no workspace and no agent stand for the person.
    """CREATE TABLE docs (
        id INTEGER PRIMARY KEY, version INTEGER NOT NULL, title TEXT NOT NULL, color TEXT NOT NULL,
        ttl_days INTEGER NOT NULL, created_at TEXT NOT NULL, updated_at TEXT NOT NULL, expires_at TEXT NOT NULL,
        workspace_id INTEGER REFERENCES workspaces, agent TEXT, checklist_done INTEGER NOT NULL DEFAULT 0,
        checklist_total INTEGER NOT NULL DEFAULT 0, preview BLOB)""",
    "CREATE INDEX docs_by_expiry ON docs (expires_at)",
    """CREATE TABLE texts (
        doc_id INTEGER PRIMARY KEY REFERENCES docs ON DELETE CASCADE, markdown TEXT NOT NULL,
        outline BLOB NOT NULL)""",
    """CREATE TABLE comments (
        id INTEGER PRIMARY KEY AUTOINCREMENT, doc_id INTEGER NOT NULL REFERENCES docs ON DELETE CASCADE,
        text TEXT NOT NULL, created_at TEXT NOT NULL, workspace_id INTEGER REFERENCES workspaces, agent TEXT)""",
    "CREATE INDEX comments_by_doc ON comments (doc_id)",
    # A file without a doc is being uploaded or has been dropped. Its bytes are removed after `discard_at`.
    """CREATE TABLE files (
        id INTEGER PRIMARY KEY AUTOINCREMENT, doc_id INTEGER REFERENCES docs ON DELETE SET NULL,
        filename TEXT NOT NULL, mime_type TEXT NOT NULL, size INTEGER NOT NULL, is_linked INTEGER NOT NULL,
        secret TEXT NOT NULL UNIQUE, storage TEXT NOT NULL, folder TEXT NOT NULL, discard_at TEXT NOT NULL)""",
    "CREATE INDEX files_by_doc ON files (doc_id)",
    """CREATE TABLE tasks (
        id INTEGER PRIMARY KEY AUTOINCREMENT, assignee_id INTEGER NOT NULL REFERENCES workspaces,
        title TEXT NOT NULL, status TEXT NOT NULL, worker TEXT, created_at TEXT NOT NULL, updated_at TEXT NOT NULL,
        workspace_id INTEGER REFERENCES workspaces, agent TEXT, body TEXT NOT NULL)""",
    "CREATE INDEX tasks_by_assignee ON tasks (assignee_id, status)",
    """CREATE TABLE replies (
        id INTEGER PRIMARY KEY AUTOINCREMENT, task_id INTEGER NOT NULL REFERENCES tasks, text TEXT NOT NULL,
        created_at TEXT NOT NULL, workspace_id INTEGER REFERENCES workspaces, agent TEXT)""",
    "CREATE INDEX replies_by_task ON replies (task_id)",
    """CREATE TABLE task_docs (
        task_id INTEGER NOT NULL REFERENCES tasks, doc_id INTEGER NOT NULL REFERENCES docs ON DELETE CASCADE,
        relation TEXT NOT NULL, PRIMARY KEY (task_id, doc_id, relation)) WITHOUT ROWID""",
    "CREATE INDEX task_docs_by_doc ON task_docs (doc_id)",
    """CREATE TABLE task_work (
        task_id INTEGER NOT NULL REFERENCES tasks, kind TEXT NOT NULL, target TEXT NOT NULL,
        summary TEXT NOT NULL, UNIQUE (task_id, kind, target))""",
    """CREATE TABLE news (
        id INTEGER PRIMARY KEY AUTOINCREMENT, workspace_id INTEGER NOT NULL REFERENCES workspaces,
        kind TEXT NOT NULL, message TEXT NOT NULL, task_id INTEGER REFERENCES tasks,
        doc_id INTEGER REFERENCES docs ON DELETE CASCADE, except_agent TEXT)""",
    "CREATE INDEX news_by_workspace ON news (workspace_id)",
    "CREATE INDEX news_by_doc ON news (doc_id)",
    """CREATE TABLE heard (
        workspace_id INTEGER NOT NULL REFERENCES workspaces, agent TEXT NOT NULL, news_id INTEGER NOT NULL,
        PRIMARY KEY (workspace_id, agent)) WITHOUT ROWID""",
)

_FORMAT_2 = (
    # The agents of its workspace to which a task was given. One that has none is for whoever takes it.
    """CREATE TABLE task_agents (
        task_id INTEGER NOT NULL REFERENCES tasks, agent TEXT NOT NULL, UNIQUE (task_id, agent))""",
    # Its workspace's host sets the status of a task that is followed, and says in `note` how it stands.
    "ALTER TABLE tasks ADD COLUMN is_followed INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE tasks ADD COLUMN note TEXT NOT NULL DEFAULT ''",
)

BOARD_SCHEMA = Schema("Pano", (_FORMAT_1, _FORMAT_2))
