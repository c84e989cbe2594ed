"""The select `symbols`."""

from collections.abc import Sequence

import msgspec
import numpy as np

from pando.backend.browse.links import LinkTest, link_tests
from pando.backend.browse.names import declared_in
from pando.backend.browse.search import NOTHING, Item, Matches, Search
from pando.backend.browse.selects.nodes import SOURCE_FILTERS, SourceSelection
from pando.backend.browse.signatures import SignatureTest
from pando.backend.browse.structure import TreeFilter, scoped_subtrees
from pando.backend.model.facts import SYMBOL_KINDS, Symbol
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Node
from pando.backend.model.text import printable
from pando.backend.program.symbols import (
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
        view, search = self.view, self.search
        declaring = None
        if self._only is not None:
            nodes = (each.node for symbol in self._only.values() for each in symbol.declarations)
            declaring = [view.entry_of(node.source) for node in nodes]
        elif self._name and self._name.exact is not None:
            declaring = documents_declaring(view, self._name.exact, search.documents.admits)
        return self.narrowed(declaring, *self._filter.narrowings())

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        wants_aliases = pass_number == _ALIAS_PASS
        passing = self._passing(entry)
        if not any((kind == "alias") == wants_aliases for kind in passing.values()):
            return NOTHING
        found = [
            (row, passing[row])
            for symbol_id, row in self._first_rows(entry, passing).items()
            if (passing[row] == "alias") == wants_aliases and not self._is_listed_earlier(entry, symbol_id)
        ]
        source = self.view.source(entry)
        return Matches([kind for _, kind in found], lambda at: self._item(Node(source, found[at][0]), found[at][1]))

    def _passing(self, entry: Entry) -> dict[int, str]:
        """The row and kind of each declaration that passes the filters. It takes no facts."""
        declared, source = declared_in(self.view, entry), self.view.source(entry)
        named = self._name.mask(declared.names) if self._name else np.ones(len(declared.rows), np.bool_)
        if named.any():
            named &= self._filter.mask(entry, source)[declared.rows]
        kinds = {declared.rows.item(at): declared.kinds[at] for at in np.flatnonzero(named).tolist()}
        if (
            self._only
            and self.view.manifest.symbol_id([source.root.id]) in self._only
            and self._is_module_wanted(entry)
        ):
            kinds = {0: "namespace", **kinds}
        rows = [row for row, kind in kinds.items() if kind in self._kinds]
        if self._signature:
            rows = [node.row for node in self._signature.passing([Node(source, row) for row in rows])]
        return {row: kinds[row] for row in rows}

    def _is_module_wanted(self, entry: Entry) -> bool:
        is_named = self._name is None or self._name.holds(entry.path)
        return is_named and bool(self._filter.mask(entry, self.view.source(entry))[0])

    def _first_rows(self, entry: Entry, passing: dict[int, str]) -> dict[int, int]:
        """By symbol, in source order: the first of these rows that declares it."""
        facts, source = self.view.facts(entry), self.view.source(entry)
        table = source.table
        chosen = facts.of_kind(["declaration"]) & np.isin(facts.sources, table.ids[list(passing)])
        first: dict[int, int] = {self.view.manifest.symbol_id([source.root.id]): 0} if 0 in passing else {}
        seen = set()
        for symbol_id, row in zip(
            facts.targets[chosen].tolist(), table.rows_of(facts.sources[chosen]).tolist(), strict=True
        ):
            # Two programs can merge one declaration differently; it is shown as the symbol that reads give it.
            if row not in seen and (self._only is None or symbol_id in self._only):
                first.setdefault(symbol_id, row)
            seen.add(row)
        return first

    def _is_listed_earlier(self, entry: Entry, symbol_id: int) -> bool:
        view, merged = self.view, self.view.facts(entry).merged
        for node in map(view.find_node, merged[merged[:, 0] == symbol_id, 1].tolist() if len(merged) else ()):
            if node and node.source.path < entry.path:
                other = view.entry_of(node.source)
                if self.search.documents.admits(other) and node.row in self._passing(other):
                    return True
        return False

    def _linked(self, link: LinkTest) -> dict[int, Symbol]:
        """The symbols at the far end of a predicate's relationships."""
        view, found = self.view, list[Symbol | None]()
        for entry in link.documents():
            self.search.patience.check()
            facts, source = view.facts(entry), view.source(entry)
            incoming = facts.sources[link.incoming(facts) & (facts.comment_lines == 0)]
            holders = {
                enclosing_declaration(view, Node(source, row)) for row in source.table.rows_of(incoming).tolist()
            }
            found += [symbol_declared_by(view, holder) for holder in holders]
            targets = set(facts.targets[link.outgoing(entry, source, facts)].tolist())
            for target in targets:
                self.search.patience.check()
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
        return Item(symbol.to_wire() | {"kind": kind}, node, {"declarations": declarations})
