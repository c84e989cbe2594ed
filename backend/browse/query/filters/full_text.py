"""Reading a client's FTS5 expression."""

import re
import sqlite3
from contextlib import closing

from pando.backend.model.refusal import invalid
from pando.backend.model.text import clip
from pando.backend.workspace.index.trigrams import TRIGRAM_TABLE

_SHORTEST_TERM = 3
_STRING = r'"(?>(?:[^"]|"")*)"|[\w\x1a\x80-\U0010ffff]++'
# A column filter, NEAR's keyword and its distance look like terms and are not.
_TOKEN = re.compile(
    rf"""(?:{_STRING}|\{{[^{{}}]*\}})\s*: | NEAR(?=\s*\() | ,\s*\d+ | (?P<word>{_STRING}|[()])""", re.VERBOSE
)
_HINT = 'Put text that has punctuation or spaces in double quotes, as in "user.name" OR "get user".'


def wanted_terms(expression: str) -> list[str]:
    """The terms that a match holds, rather than lacks. An expression that cannot work is refused."""
    _check_syntax(expression)
    terms, depth = [], 0
    negated_at: int | None = None
    for word in (match["word"] for match in _TOKEN.finditer(expression) if match["word"]):
        if word in ("(", ")"):
            depth += 1 if word == "(" else -1
            negated_at = None if negated_at is not None and depth < negated_at else negated_at
        elif word in ("AND", "OR"):
            negated_at = None if negated_at == depth else negated_at
        elif word == "NOT":
            negated_at = depth if negated_at is None else negated_at
        else:
            term = word[1:-1].replace('""', '"') if word.startswith('"') else word
            if len(term) < _SHORTEST_TERM:
                message = f"ftsQuery has the term {term!r}, and a term needs {_SHORTEST_TERM} characters to match."
                raise invalid(message, f"Lengthen it with the text around it. {_HINT}")
            if negated_at is None:
                terms.append(term)
    return terms


def _check_syntax(expression: str) -> None:
    # SQLite would read the first as a command of its own, and would ignore what follows the second.
    if expression.startswith("*") or "\0" in expression:
        raise invalid("ftsQuery may neither begin with * nor hold a NUL.", _HINT)
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(TRIGRAM_TABLE)
        try:
            connection.execute("SELECT 1 FROM trigrams WHERE trigrams MATCH ?", (expression,)).fetchall()
        except sqlite3.OperationalError as error:
            reason = clip(str(error).removeprefix("fts5: "), 200)
            raise invalid(f"ftsQuery is not an FTS5 expression: {reason}.", _HINT) from error
