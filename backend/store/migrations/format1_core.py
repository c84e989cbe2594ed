"""Documents, snapshots, facts and agents."""

STATEMENTS = (
    "CREATE TABLE settings (key TEXT PRIMARY KEY, value BLOB NOT NULL) WITHOUT ROWID",
    "CREATE TABLE blobs (id INTEGER PRIMARY KEY, digest BLOB NOT NULL UNIQUE, data BLOB NOT NULL)",
    """CREATE TABLE versions (
        id INTEGER PRIMARY KEY, document_id INTEGER NOT NULL, blob_id INTEGER NOT NULL REFERENCES blobs)""",
    """CREATE TABLE trees (
        version_id INTEGER PRIMARY KEY REFERENCES versions, root_node_id INTEGER NOT NULL, data BLOB NOT NULL)""",
    # Nodes are born in disjoint runs. A node that later moves to another document is also in moved_nodes.
    "CREATE TABLE node_runs (first INTEGER PRIMARY KEY, last INTEGER NOT NULL, document_id INTEGER NOT NULL)",
    """CREATE TABLE moved_nodes (
        node_id INTEGER NOT NULL, document_id INTEGER NOT NULL, PRIMARY KEY (node_id, document_id)) WITHOUT ROWID""",
    """CREATE TABLE snapshots (
        id INTEGER PRIMARY KEY, parent_id INTEGER REFERENCES snapshots, base_id INTEGER NOT NULL,
        type TEXT NOT NULL, operation TEXT NOT NULL, summary TEXT NOT NULL, author TEXT NOT NULL,
        created_at TEXT NOT NULL, semantic_status TEXT NOT NULL, dependency_generation INTEGER NOT NULL,
        depth INTEGER NOT NULL)""",
    "CREATE INDEX snapshots_by_parent ON snapshots (parent_id)",
    """CREATE TABLE snapshot_data (
        snapshot_id INTEGER PRIMARY KEY REFERENCES snapshots, receipt BLOB NOT NULL, delta BLOB NOT NULL,
        checkpoint BLOB)""",
    """CREATE TABLE document_changes (
        document_id INTEGER NOT NULL, snapshot_id INTEGER NOT NULL REFERENCES snapshots,
        PRIMARY KEY (document_id, snapshot_id)) WITHOUT ROWID""",
    "CREATE TABLE heads (name TEXT PRIMARY KEY, snapshot_id INTEGER NOT NULL REFERENCES snapshots) WITHOUT ROWID",
    """CREATE TABLE facts (
        document_id INTEGER NOT NULL, epoch INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (document_id, epoch))""",
    # Postings hold for any snapshot and only narrow a search, so an edit adds just the pairs that are new.
    """CREATE TABLE name_postings (
        name TEXT NOT NULL, document_id INTEGER NOT NULL, PRIMARY KEY (name, document_id)) WITHOUT ROWID""",
    """CREATE TABLE symbol_postings (
        symbol_id INTEGER NOT NULL, document_id INTEGER NOT NULL,
        PRIMARY KEY (symbol_id, document_id)) WITHOUT ROWID""",
    "CREATE TABLE agents (name TEXT PRIMARY KEY) WITHOUT ROWID",
    """CREATE TABLE notices (
        agent TEXT NOT NULL REFERENCES agents, kind TEXT NOT NULL, message TEXT NOT NULL, UNIQUE (agent, kind))""",
)
