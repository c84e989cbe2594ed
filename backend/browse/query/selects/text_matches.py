"""The select `text-matches`, and the FTS5 expression that it takes."""

import re
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

import numpy as np

from pando.backend.browse.query.context import Item, Matches, Search, Selection
from pando.backend.model.limits import MAX_SOURCE_BYTES, MIB
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, invalid
from pando.backend.model.syntax import line_starts
from pando.backend.model.text import clip, line_excerpt, printable
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.index.trigrams import TRIGRAM_TABLE, TextIndex, is_indexable, searchable_text

_INDEXED_AHEAD_BYTES = 2 * MIB
_REST_OF_LINE = r"[^\r\n]*"
_SHORTEST_TERM = 3
_STRING = r'"(?>(?:[^"]|"")*)"|[\w\x1a\x80-\U0010ffff]++'
# A column filter, NEAR's keyword and its distance look like terms and are not.
_TOKEN = re.compile(
    rf"""(?:{_STRING}|\{{[^{{}}]*\}})\s*: | NEAR(?=\s*\() | ,\s*\d+ | (?P<word>{_STRING}|[()])""", re.VERBOSE
)
_HINT = 'Put text that has punctuation or spaces in double quotes, as in "user.name" OR "get user".'


class TextMatches(Selection):
    """The expression picks files. Each line of those that holds one of its terms is a match."""

    accepts = frozenset({"ftsQuery", "editing"})

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        if search.query.fts_query is None:
            raise invalid('select "text-matches" needs ftsQuery.', "Give the text to look for.")
        if search.scope.files is None and search.scope.entities is None:
            message = 'select "text-matches" needs scope.files or scope.entities.'
            raise invalid(message, 'To search everything, give scope.files ["**"].')
        self._expression = search.query.fts_query
        terms = "|".join(map(re.escape, dict.fromkeys(_wanted_terms(self._expression))))
        # It looks ahead for the term, so that a term of several lines hides none on its later lines.
        self._line = re.compile(f"(?={terms}){_REST_OF_LINE}", re.IGNORECASE)

    def candidates(self) -> Sequence[Entry]:
        listed = self.search.documents.listed
        return [entry for entry in (self.view.manifest if listed is None else listed) if entry.kind == "file"]

    def prepared(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        index = self.view.workspace.service(TextIndex)
        for batch in in_batches(entries, _INDEXED_AHEAD_BYTES, growing=True):
            self.search.deadline.check()
            for entry in batch:
                if not is_indexable(entry):
                    warning = f"{printable(entry.path)} was not searched: it is over {MAX_SOURCE_BYTES // MIB} MiB."
                    self.search.warnings.add(warning)
            yield from index.matching(self.view, list(filter(is_indexable, batch)), self._expression)

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        text = searchable_text(self.view, entry)
        found = [match.start() for match in self._line.finditer(text)]
        content = text.encode()
        lines = line_starts(content)

        def item(position: int) -> Item:
            offset = found[position] if len(content) == len(text) else len(text[: found[position]].encode())
            line = int(np.searchsorted(lines, offset, "right"))
            preview = line_excerpt(content, lines.item(line - 1), offset)
            wire: Json = {"path": printable(entry.path), "line": line, "preview": preview}
            token = self.view.source(entry).token_at(offset) if self.search.can_parse(entry) else None
            if token is None or token.start > offset or token.row == 0:
                return Item(wire)
            return Item(wire | {"nodeId": str(token.id)}, token)

        return Matches(["text"] * len(found), item)


def _wanted_terms(expression: str) -> list[str]:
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
