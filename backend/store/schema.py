"""The tables of a workspace's store."""

from pando.backend.store.migrations import Schema

_FORMAT_1 = (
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
    # The versions whose trees have missing children, so that finding those reads no other tree.
    """CREATE TABLE incomplete_versions (
        version_id INTEGER PRIMARY KEY REFERENCES versions, document_id INTEGER NOT NULL)""",
    # For source that was written while there was no compiler, the version whose node IDs it takes over when parsed.
    """CREATE TABLE version_origins (
        version_id INTEGER PRIMARY KEY REFERENCES versions, origin_id INTEGER NOT NULL REFERENCES versions,
        path BLOB NOT NULL, language TEXT NOT NULL)""",
    # The names that a document declares only by importing or passing them on, which `name_postings` need not list.
    # Most documents that declare a well-known name are of this sort, so a search for its definition passes them over.
    """CREATE TABLE alias_postings (
        name TEXT NOT NULL, document_id INTEGER NOT NULL, PRIMARY KEY (name, document_id)) WITHOUT ROWID""",
    # The snapshots that have no child, so that listing them need not search the whole history.
    "CREATE TABLE branch_tips (snapshot_id INTEGER PRIMARY KEY)",
    """CREATE TRIGGER snapshots_move_tips AFTER INSERT ON snapshots BEGIN
        DELETE FROM branch_tips WHERE snapshot_id = new.parent_id;
        INSERT INTO branch_tips VALUES (new.id);
    END""",
    # What was said about snapshots. Rows are only ever added.
    """CREATE TABLE annotations (
        id INTEGER PRIMARY KEY, snapshot_id INTEGER NOT NULL REFERENCES snapshots, kind TEXT NOT NULL,
        value TEXT NOT NULL, author TEXT NOT NULL, created_at TEXT NOT NULL)""",
    "CREATE INDEX annotations_by_snapshot ON annotations (snapshot_id)",
    # Drafts that were set aside with the snapshot that they were written on. The head's drafts are in the sibling.
    """CREATE TABLE drafts (
        snapshot_id INTEGER NOT NULL REFERENCES snapshots, path BLOB NOT NULL, kind TEXT, mode INTEGER NOT NULL,
        content BLOB NOT NULL, UNIQUE (snapshot_id, path))""",
    # The files of the checkout that were found equal to a version, each with the status that it had then.
    """CREATE TABLE checkout_stamps (
        path BLOB PRIMARY KEY, version_id INTEGER NOT NULL, stamp TEXT NOT NULL) WITHOUT ROWID""",
    # The lists that an operation reported, kept so that they can be paged later.
    """CREATE TABLE results (
        id TEXT NOT NULL, field TEXT NOT NULL, operation TEXT NOT NULL, items BLOB NOT NULL, UNIQUE (id, field))""",
    # Shell jobs, and what the person allows. The agent '' stands for the workspace's default.
    """CREATE TABLE jobs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, snapshot_id INTEGER NOT NULL REFERENCES snapshots,
        state TEXT NOT NULL, record BLOB NOT NULL)""",
    "CREATE INDEX jobs_by_snapshot ON jobs (snapshot_id)",
    """CREATE TABLE rights (
        agent TEXT NOT NULL, name TEXT NOT NULL, allowed INTEGER NOT NULL, PRIMARY KEY (agent, name)) WITHOUT ROWID""",
    # Runs, and the files that the person has staged.
    """CREATE TABLE runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT, job_id TEXT NOT NULL UNIQUE, agent TEXT NOT NULL,
        kind TEXT NOT NULL, target TEXT NOT NULL, is_settled INTEGER NOT NULL DEFAULT 0)""",
    "CREATE TABLE staged (name TEXT PRIMARY KEY, id INTEGER NOT NULL, size INTEGER NOT NULL) WITHOUT ROWID",
    # Reviews with their files and comments, and the notices that must each arrive.
    # What was staged never changes. `outline` is its summary by meaning.
    """CREATE TABLE reviews (
        id INTEGER PRIMARY KEY, state TEXT NOT NULL, author TEXT NOT NULL, staged BLOB NOT NULL, decision BLOB,
        outline BLOB NOT NULL)""",
    """CREATE TABLE review_files (
        review_id INTEGER NOT NULL REFERENCES reviews, number INTEGER NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (review_id, number))""",
    """CREATE TABLE review_comments (
        id INTEGER PRIMARY KEY, review_id INTEGER NOT NULL REFERENCES reviews, record BLOB NOT NULL)""",
    "CREATE INDEX comments_by_review ON review_comments (review_id)",
    "CREATE TABLE letters (id INTEGER PRIMARY KEY, agent TEXT NOT NULL, kind TEXT NOT NULL, message TEXT NOT NULL)",
    # What the person has written to agents.
    "CREATE TABLE messages (id INTEGER PRIMARY KEY, agent TEXT NOT NULL REFERENCES agents, record BLOB NOT NULL)",
    "CREATE INDEX messages_by_agent ON messages (agent)",
    # Each agent's to-do list.
    "CREATE TABLE todo_lists (agent TEXT PRIMARY KEY, changed_at TEXT NOT NULL, record BLOB NOT NULL) WITHOUT ROWID",
)

_FORMAT_2 = (
    "DROP TABLE IF EXISTS _sqlite_migrations",
    "ALTER TABLE snapshots ADD COLUMN fork TEXT NOT NULL DEFAULT 'main'",
    "ALTER TABLE snapshots ADD COLUMN merged_id INTEGER REFERENCES snapshots",
    "ALTER TABLE agents ADD COLUMN fork TEXT NOT NULL DEFAULT 'main'",
    "ALTER TABLE agents ADD COLUMN assignment BLOB",
    "ALTER TABLE agents ADD COLUMN client TEXT",
    # Two forks can stand on one snapshot, each with drafts of its own.
    """CREATE TABLE drafts_by_fork (
        fork TEXT NOT NULL, snapshot_id INTEGER NOT NULL REFERENCES snapshots, path BLOB NOT NULL, kind TEXT,
        mode INTEGER NOT NULL, content BLOB NOT NULL, UNIQUE (fork, snapshot_id, path))""",
    "INSERT INTO drafts_by_fork SELECT 'main', * FROM drafts",
    "DROP TABLE drafts",
    "ALTER TABLE drafts_by_fork RENAME TO drafts",
    "CREATE INDEX bases ON snapshots (id) WHERE id = base_id",
    "CREATE INDEX snapshots_by_merged ON snapshots (merged_id) WHERE merged_id IS NOT NULL",
    """CREATE TRIGGER merges_end_tips AFTER INSERT ON snapshots BEGIN
        DELETE FROM branch_tips WHERE snapshot_id = new.merged_id;
    END""",
    "ALTER TABLE reviews ADD COLUMN fork TEXT NOT NULL DEFAULT 'main'",
    # Recoverable copies of drafts.
    """CREATE TABLE draft_copies (
        id INTEGER PRIMARY KEY AUTOINCREMENT, fork TEXT NOT NULL, snapshot_id INTEGER NOT NULL REFERENCES snapshots,
        reason TEXT NOT NULL, author TEXT NOT NULL, command TEXT NOT NULL, created_at TEXT NOT NULL)""",
    "CREATE TABLE draft_contents (digest BLOB PRIMARY KEY, data BLOB NOT NULL)",
    """CREATE TABLE draft_copy_files (
        copy_id INTEGER NOT NULL REFERENCES draft_copies, path BLOB NOT NULL, kind TEXT, mode INTEGER NOT NULL,
        digest BLOB NOT NULL REFERENCES draft_contents, PRIMARY KEY (copy_id, path)) WITHOUT ROWID""",
    "CREATE INDEX draft_copy_files_by_digest ON draft_copy_files (digest)",
    # The checkout's paths that agents do not get, what the person has decided about them, and what jobs are granted.
    # A grant to the agent '' is to all, and one with a command is for one run of it.
    "CREATE TABLE withheld (path BLOB PRIMARY KEY, reason TEXT NOT NULL) WITHOUT ROWID",
    "CREATE TABLE capture_decisions (path BLOB PRIMARY KEY, decision TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE grants (
        agent TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL, command TEXT NOT NULL,
        UNIQUE (agent, kind, name, command))""",
    # What the person is asked.
    """CREATE TABLE requests (
        id INTEGER PRIMARY KEY AUTOINCREMENT, state TEXT NOT NULL, ends_with_host INTEGER NOT NULL,
        record BLOB NOT NULL)""",
    # What the person has rejected and not taken since. That of a rename is in no one file.
    """CREATE TABLE rejections (
        id INTEGER PRIMARY KEY AUTOINCREMENT, review_id INTEGER NOT NULL REFERENCES reviews, document_id INTEGER,
        path BLOB, record BLOB NOT NULL)""",
    # What each leaves out of each review. For a closed review this outlasts the rejection.
    """CREATE TABLE rejection_effects (
        review_id INTEGER NOT NULL REFERENCES reviews, rejection_id INTEGER NOT NULL, record BLOB NOT NULL)""",
    "CREATE INDEX effects_by_review ON rejection_effects (review_id)",
    "CREATE INDEX effects_by_rejection ON rejection_effects (rejection_id)",
    # The files that the person has had in sight. `viewed` is their mark, if they set or cleared one.
    """CREATE TABLE review_looks (
        review_id INTEGER NOT NULL REFERENCES reviews, number INTEGER NOT NULL, viewed INTEGER,
        PRIMARY KEY (review_id, number)) WITHOUT ROWID""",
    # The agents that Pando has started, and what was said. An entry's number counts within its agent's conversation.
    "CREATE TABLE started_agents (name TEXT PRIMARY KEY, record BLOB NOT NULL)",
    """CREATE TABLE conversation_entries (
        id INTEGER PRIMARY KEY, agent TEXT NOT NULL, number INTEGER NOT NULL, record BLOB NOT NULL,
        UNIQUE (agent, number))""",
    # The notices of the prompt that a started agent is being given, until it shows that it has heard them.
    "CREATE TABLE unanswered_prompts (agent TEXT PRIMARY KEY, notices BLOB NOT NULL) WITHOUT ROWID",
    # How commands ended on trees, by digests of both; and the latest verdicts of each review's checks.
    """CREATE TABLE check_runs (
        number INTEGER PRIMARY KEY AUTOINCREMENT, tree TEXT NOT NULL, request TEXT NOT NULL, record BLOB NOT NULL,
        UNIQUE (tree, request))""",
    "CREATE TABLE review_checks (review_id INTEGER PRIMARY KEY REFERENCES reviews, record BLOB NOT NULL)",
    # The versions that are read in another language than their snapshots state, in a file that has this suffix.
    """CREATE TABLE taken_in (
        version_id INTEGER NOT NULL REFERENCES versions, suffix TEXT NOT NULL, language TEXT, opaque_reason TEXT,
        PRIMARY KEY (version_id, suffix)) WITHOUT ROWID""",
    # The Pano's tasks that the host follows until their work lands.
    "CREATE TABLE dispatches (task_id INTEGER PRIMARY KEY, record BLOB NOT NULL)",
)

STORE_SCHEMA = Schema("store", (_FORMAT_1, _FORMAT_2))
