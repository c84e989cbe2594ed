"""The versions whose trees have missing children, so that finding those reads no other tree."""

STATEMENTS = (
    """CREATE TABLE incomplete_versions (
        version_id INTEGER PRIMARY KEY REFERENCES versions, document_id INTEGER NOT NULL)""",
)
