"""The files of the checkout that were found equal to a version, each with the status that it had then."""

STATEMENTS = (
    """CREATE TABLE checkout_stamps (
        path BLOB PRIMARY KEY, version_id INTEGER NOT NULL, stamp TEXT NOT NULL) WITHOUT ROWID""",
)
