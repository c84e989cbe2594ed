"""Relationship predicates. Each picks rows among the facts of one document."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pando.backend.browse.query.context import Search
from pando.backend.browse.query.filters.structure import Subtrees, region_of
from pando.backend.browse.query.request import Link
from pando.backend.model.facts import Facts, Symbol
from pando.backend.model.ids import parse_id
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import invalid
from pando.backend.model.syntax import Mask, Node, Source
from pando.backend.workspace.index.symbols import documents_mentioning, require_symbol, symbol_declared_by
from pando.backend.workspace.language_support import require_references
from pando.backend.workspace.view import View

# The first kind is the predicate's own. The second is how a class is called and a module is imported.
_KINDS = {
    "declaration": ("declaration",),
    "references": ("reference",),
    "calls": ("call", "construct"),
    "imports": ("import", "module-target"),
    "exports": ("export",),
    "aliases": ("alias",),
    "extends": ("extends",),
    "implements": ("implements",),
    "implementsMembers": ("implements-member",),
    "overrides": ("overrides",),
}
LINK_FILTERS = tuple(f"where.{name}" for name in _KINDS)


@dataclass(frozen=True)
class LinkTest:
    """It picks the relationships that point at `target`, and those that start `within` some nodes."""

    search: Search
    kinds: Sequence[str]
    target: Symbol | None
    within: Subtrees

    def documents(self) -> set[Entry]:
        return {*self.within.roots, *(mentioning(self.search, [self.target]) if self.target else ())}

    def incoming(self, facts: Facts) -> Mask:
        if self.target is None:
            return np.zeros(len(facts), np.bool_)
        return facts.about(self.target.id) & facts.of_kind(self.kinds)

    def outgoing(self, entry: Entry, source: Source, facts: Facts) -> Mask:
        if entry not in self.within.roots:
            return np.zeros(len(facts), np.bool_)
        inside = self.within.mask(entry, source.table)[source.table.rows_of(facts.sources)]
        return inside & facts.of_kind(self.kinds[:1])

    def mask(self, entry: Entry, source: Source, facts: Facts) -> Mask:
        return self.incoming(facts) | self.outgoing(entry, source, facts)


def link_tests(search: Search) -> list[LinkTest]:
    return [_link_test(search, name, link) for name, link in search.where.links.items()]


def mentioning(search: Search, symbols: Sequence[Symbol]) -> set[Entry]:
    return {entry for symbol in symbols for entry in documents_mentioning(search.view, symbol, search.deadline.check)}


def _link_test(search: Search, name: str, link: Link) -> LinkTest:
    view = search.view
    symbol: Symbol | None
    if link.symbol_id:
        symbol = require_symbol(view, parse_id(link.symbol_id), f"where.{name}.symbolId")
        nodes = [declaration.node for declaration in symbol.declarations]
    else:
        nodes = [view.node(parse_id(link.node_id or ""), f"where.{name}.nodeId")]
        symbol = _symbol_at(view, nodes[0])
    if name != "declaration":
        require_references(view, nodes[0].source)
    direction = link.direction or ("incoming" if symbol else "outgoing")
    if symbol is None and direction == "incoming":
        raise invalid(
            f"where.{name}.nodeId {link.node_id} is a {nodes[0].kind} that declares nothing, so nothing points at it.",
            'Give a declaration or a symbolId, or use direction "outgoing".',
        )
    if symbol and direction != "outgoing" and name != "declaration":
        search.sought[symbol.id] = symbol
    within = Subtrees(view, [] if direction == "incoming" else region_of(search, nodes))
    return LinkTest(search, _KINDS[name], None if direction == "outgoing" else symbol, within)


def _symbol_at(view: View, node: Node) -> Symbol | None:
    """The symbol that a node declares, or whose declaration it names."""
    return symbol_declared_by(view, node) or (symbol_declared_by(view, node.owner) if node.role == "name" else None)
