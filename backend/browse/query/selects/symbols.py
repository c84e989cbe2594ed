"""The select `symbols`."""

from collections.abc import Iterable, Sequence
from functools import cached_property

import msgspec

from pando.backend.browse.lookup import summary_of
from pando.backend.browse.query.context import NOTHING, Item, Matches, Search
from pando.backend.browse.query.filters.relationships import LinkTest, link_tests
from pando.backend.browse.query.filters.signature import SignatureTest
from pando.backend.browse.query.filters.structure import TreeFilter, scoped_subtrees
from pando.backend.browse.query.selects.nodes import SOURCE_FILTERS, SourceSelection
from pando.backend.model.facts import SYMBOL_KINDS, Facts, Symbol
from pando.backend.model.ids import NodeId, parse_id
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.manifest import Entry
from pando.backend.model.replies.base import to_wire
from pando.backend.model.syntax import Node, Source
from pando.backend.model.text import printable
from pando.backend.workspace.index.symbols import (
    documents_declaring,
    enclosing_declaration,
    find_symbol,
    require_symbol,
    symbol_declared_by,
)

_ALIAS_PASS = 1


class Symbols(SourceSelection):
    """A symbol matches if one of its declarations does. It is listed at the first that does, with that one's kind."""

    accepts = SOURCE_FILTERS | {"where.signature"}
    passes = 2

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        where = search.where
        self._kinds = search.kinds(SYMBOL_KINDS)
        self._name = search.name_test(where.name)
        position = msgspec.structs.replace(where, kind=None, name=None)
        self._filter = TreeFilter(search, position, scoped_subtrees(search, with_symbols=False))
        self._signature = SignatureTest(search, where.signature) if where.signature else None
        groups = [self._linked(link) for link in link_tests(search)]
        if search.scope.symbol_ids is not None:
            named = (require_symbol(self.view, parse_id(each), "scope.symbolIds") for each in search.scope.symbol_ids)
            groups.append({symbol.id: symbol for symbol in named})
        self._only = (
            {key: symbol for key, symbol in groups[0].items() if all(key in group for group in groups)}
            if groups
            else None
        )

    def candidates(self) -> Sequence[Entry]:
        return self._documents(with_aliases="alias" in self._kinds)

    def candidates_of_pass(self, pass_number: int) -> Sequence[Entry] | None:
        if pass_number == _ALIAS_PASS:
            return None if "alias" in self._kinds else ()
        return self._documents(with_aliases=False) if self._name and self._name.exact is not None else None

    def _documents(self, *, with_aliases: bool) -> Sequence[Entry]:
        view, search = self.view, self.search
        declaring = None
        if self._only is not None:
            nodes = (each.node for symbol in self._only.values() for each in symbol.declarations)
            declaring = [view.entry_of(node.source) for node in nodes]
        elif self._name and self._name.exact is not None:
            declaring = documents_declaring(view, self._name.exact, search.documents.admits, with_aliases=with_aliases)
        return self.narrowed(declaring, *self._narrowings)

    @cached_property
    def _narrowings(self) -> list[list[Entry] | None]:
        return self._filter.narrowings()

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        passing = self._passing(entry)
        wanted = {row for row, kind in passing.items() if (kind == "alias") == (pass_number == _ALIAS_PASS)}
        if not wanted:
            return NOTHING
        source, facts = self.view.source(entry), self.view.facts(entry)
        rows = [
            row
            for symbol_id, row in self._first_rows(source, facts, passing).items()
            if row in wanted and not self._is_listed_earlier(entry, facts.declared_elsewhere(symbol_id))
        ]
        kinds = [passing[row] for row in rows]
        return Matches(kinds, lambda at: self._item(Node(source, rows[at]), kinds[at]))

    def _passing(self, entry: Entry) -> dict[int, str]:
        """The row and kind of each declaration that passes the filters. It takes no facts."""
        declared = self.view.workspace.trees.declared(entry)
        positions = self._name.positions(declared) if self._name else range(len(declared.names))
        kinds = {0: "namespace"} if self._is_module_wanted(entry) else {}
        kinds |= {declared.rows.item(at): declared.kinds[at] for at in positions}
        rows = [row for row, kind in kinds.items() if kind in self._kinds]
        if rows and not self._filter.is_open:
            placed = self._filter.mask(entry, self.view.source(entry))
            rows = [row for row in rows if placed[row]]
        if rows and self._signature:
            source = self.view.source(entry)
            rows = [node.row for node in self._signature.passing([Node(source, row) for row in rows])]
        return {row: kinds[row] for row in rows}

    def _is_module_wanted(self, entry: Entry) -> bool:
        """A file's module is listed only where an ID or a relationship leads to it."""
        if not self._only or self.view.manifest.symbol_id([self.view.source(entry).root.id]) not in self._only:
            return False
        return self._name is None or self._name.holds(entry.path)

    def _first_rows(self, source: Source, facts: Facts, rows: Iterable[int]) -> dict[int, int]:
        """By symbol, in source order: the first of these rows that declares it."""
        first: dict[int, int] = {}
        for row in rows:
            node_id = Node(source, row).id
            symbol_id = facts.declared.get(node_id) if row else self.view.manifest.symbol_id([node_id])
            if symbol_id and (self._only is None or symbol_id in self._only):
                first.setdefault(symbol_id, row)
        return first

    def _is_listed_earlier(self, entry: Entry, other_declarations: list[NodeId]) -> bool:
        for node in map(self.view.find_node, other_declarations):
            if node and node.source.path < entry.path:
                other = self.view.entry_of(node.source)
                if self.search.documents.admits(other) and node.row in self._passing(other):
                    return True
        return False

    def _linked(self, link: LinkTest) -> dict[int, Symbol]:
        """The symbols at the far end of a predicate's relationships."""
        view, found = self.view, list[Symbol | None]()
        for entry in link.documents():
            self.search.deadline.check()
            facts, source = view.facts(entry), view.source(entry)
            incoming = facts.sources[link.incoming(facts) & (facts.comment_lines == 0)]
            holders = {
                enclosing_declaration(view, Node(source, row)) for row in source.table.rows_of(incoming).tolist()
            }
            found += [symbol_declared_by(view, holder) for holder in holders]
            targets = set(facts.targets[link.outgoing(entry, source, facts)].tolist())
            for target in targets:
                self.search.deadline.check()
                found.append(find_symbol(view, target))
        return {symbol.id: symbol for symbol in found if symbol}

    def _item(self, node: Node, kind: str) -> Item:
        symbol = symbol_declared_by(self.view, node)
        assert symbol is not None
        declarations = [
            {"nodeId": str(each.node.id), "kind": each.node.kind, "path": printable(each.node.source.path)}
            | {"line": each.line, "preview": each.node.preview}
            for each in (symbol.declarations[:PAGE_SIZE] if "metadata" in (self.search.query.include or ()) else ())
        ]
        return Item(to_wire(summary_of(symbol)) | {"kind": kind}, node, {"declarations": declarations})
