"""The select `text-matches`."""

import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pando.backend.browse.query.context import Item, Matches, Search, Selection, growing_batches
from pando.backend.browse.query.filters.full_text import wanted_terms
from pando.backend.model.limits import MAX_SOURCE_BYTES, MIB
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, invalid
from pando.backend.model.syntax import line_starts
from pando.backend.model.text import line_excerpt, printable
from pando.backend.workspace.index.trigrams import TextIndex, is_indexable, searchable_text

_INDEXED_AHEAD_BYTES = 2 * MIB
_REST_OF_LINE = r"[^\r\n]*"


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
        terms = "|".join(map(re.escape, dict.fromkeys(wanted_terms(self._expression))))
        # It looks ahead for the term, so that a term of several lines hides none on its later lines.
        self._line = re.compile(f"(?={terms}){_REST_OF_LINE}", re.IGNORECASE)

    def candidates(self) -> Sequence[Entry]:
        listed = self.search.documents.listed
        return [entry for entry in (self.view.manifest if listed is None else listed) if entry.kind == "file"]

    def prepared(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        index = self.view.workspace.service(TextIndex)
        for batch in growing_batches(entries, _INDEXED_AHEAD_BYTES):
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
