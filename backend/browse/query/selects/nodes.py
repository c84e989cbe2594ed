"""The select `nodes`."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from pando.backend.browse.query.context import Item, Matches, Search, Selection, common_documents
from pando.backend.browse.query.filters.relationships import LINK_FILTERS, link_tests
from pando.backend.browse.query.filters.structure import POSITION_FILTERS, SUBTREE_FILTERS, TreeFilter, scoped_subtrees
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import VOCABULARY, Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.view import View

SOURCE_FILTERS = frozenset(
    {"where.kind", "where.name", "aggregate", "kind", "editing", *POSITION_FILTERS, *SUBTREE_FILTERS, *LINK_FILTERS}
)
_PARSED_AHEAD_BYTES = 200_000


def parsed_ahead(view: View, entries: Iterable[Entry]) -> Iterator[Entry]:
    for batch in in_batches(entries, _PARSED_AHEAD_BYTES, growing=True):
        view.workspace.trees.parse(batch)
        yield from batch


class SourceSelection(Selection):
    """A select that reads syntax trees."""

    def narrowed(self, *narrowings: Iterable[Entry] | None) -> Sequence[Entry]:
        search, manifest = self.search, self.view.manifest
        unmanaged = [entry for entry in manifest.unmanaged_source if search.documents.admits(entry)]
        if unmanaged:
            others = f" Nor are {len(unmanaged) - 1} more source files." if unmanaged[1:] else ""
            search.warnings.add(f"{printable(unmanaged[0].path)} is not covered. {unmanaged[0].opaque_reason}{others}")
        listed = search.documents.listed
        managed = None if listed is None else [entry for entry in listed if entry.language]
        return common_documents(manifest.managed, managed, *narrowings)

    def prepared(self, entries: Iterable[Entry]) -> Iterator[Entry]:
        return parsed_ahead(self.view, entries)


class Nodes(SourceSelection):
    accepts = SOURCE_FILTERS

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        self._filter = TreeFilter(search, search.where, scoped_subtrees(search))
        self._links = link_tests(search)

    def candidates(self) -> Sequence[Entry]:
        return self.narrowed(*self._filter.narrowings(), *(link.documents() for link in self._links))

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        source = self.view.source(entry)
        table = source.table
        mask = self._filter.mask(entry, source)
        for link in self._links if mask.any() else ():
            facts = self.view.facts(entry)
            # A mention in a doc comment is filed under the next token, which is not itself a reference.
            mask &= np.isin(table.ids, facts.sources[link.mask(entry, source, facts) & (facts.comment_lines == 0)])
        rows = np.flatnonzero(mask)
        kinds = [VOCABULARY.names[code] for code in table.kinds[rows].tolist()]
        return Matches(kinds, lambda position: self._item(Node(source, rows.item(position))))

    def _item(self, node: Node) -> Item:
        wire: Json = {"nodeId": str(node.id), "kind": node.kind, "role": node.role}
        if (name := self.view.language(node.source).name_of(node)) is not None:
            wire["name"] = clip(printable(name), 512)
        return Item(wire | {"path": printable(node.source.path), "line": node.line, "preview": node.preview}, node)
