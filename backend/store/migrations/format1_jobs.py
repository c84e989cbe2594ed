"""Shell jobs, and what the person allows. The agent '' stands for the workspace's default."""

STATEMENTS = (
    """CREATE TABLE jobs (
        number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, snapshot_id INTEGER NOT NULL REFERENCES snapshots,
        state TEXT NOT NULL, record BLOB NOT NULL)""",
    "CREATE INDEX jobs_by_snapshot ON jobs (snapshot_id)",
    """CREATE TABLE rights (
        agent TEXT NOT NULL, name TEXT NOT NULL, allowed INTEGER NOT NULL, PRIMARY KEY (agent, name)) WITHOUT ROWID""",
)
