"""Reviews with their files and comments, and the notices that must each arrive."""

STATEMENTS = (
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
)
