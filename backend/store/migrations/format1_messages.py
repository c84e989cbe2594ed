"""What the person has written to agents."""

STATEMENTS = (
    "CREATE TABLE messages (id INTEGER PRIMARY KEY, agent TEXT NOT NULL REFERENCES agents, record BLOB NOT NULL)",
    "CREATE INDEX messages_by_agent ON messages (agent)",
)
