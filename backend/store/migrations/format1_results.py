"""The lists that an operation reported, kept so that they can be paged later."""

STATEMENTS = (
    """CREATE TABLE results (
        id TEXT NOT NULL, field TEXT NOT NULL, operation TEXT NOT NULL, items BLOB NOT NULL, UNIQUE (id, field))""",
)
