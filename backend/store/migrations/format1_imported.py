"""The names that a document declares only by importing or passing them on, which `name_postings` need not list.

Most documents that declare a well-known name are of this sort, so a search for its definition can pass them over.
"""

STATEMENTS = (
    """CREATE TABLE alias_postings (
        name TEXT NOT NULL, document_id INTEGER NOT NULL, PRIMARY KEY (name, document_id)) WITHOUT ROWID""",
)
