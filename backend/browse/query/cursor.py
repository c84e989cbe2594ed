"""Walking a select's matches in order, from any position."""

import bisect
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from pando.backend.browse.query.context import Matches, Selection
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry


class Position(NamedTuple):
    """Before a document's nth match; document 0 is before them all. It means one thing in one snapshot only."""

    pass_number: int = 0
    document_id: int = 0
    ordinal: int = 0


START = Position()


class Scan:
    def __init__(self, selection: Selection) -> None:
        self.selection = selection

    @cached_property
    def _candidates(self) -> Sequence[Entry]:
        return self.selection.candidates()

    def stops(self, start: Position = START) -> Iterator[tuple[int, Entry]]:
        """Each pass and document to look at."""
        selection = self.selection
        first = selection.view.manifest.entries.get(DocumentId(start.document_id))
        prefix = selection.search.documents.prefix
        for pass_number in range(start.pass_number, selection.passes):
            own = selection.candidates_of_pass(pass_number)
            entries = self._candidates if own is None else own
            least = max(prefix, first.path) if first and pass_number == start.pass_number else prefix
            begin = bisect.bisect_left(entries, least, key=lambda entry: entry.path)
            end = bisect.bisect_right(entries, prefix, key=lambda entry: entry.path[: len(prefix)])
            remaining = map(entries.__getitem__, range(begin, end))
            for entry in selection.prepared(filter(selection.search.documents.admits, remaining)):
                yield pass_number, entry

    def matches(self, pass_number: int, entry: Entry) -> Matches:
        self.selection.search.deadline.check()
        return self.selection.matches(entry, pass_number)
