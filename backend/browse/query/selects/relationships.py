"""The select `relationships`."""

from collections import defaultdict
from collections.abc import Sequence

import msgspec
import numpy as np

from pando.backend.browse.query.context import NOTHING, Item, Matches, Search
from pando.backend.browse.query.filters.relationships import link_tests, mentioning
from pando.backend.browse.query.filters.structure import NodeTest, TreeFilter, region_of, scoped_subtrees
from pando.backend.browse.query.request import RelatedTo
from pando.backend.browse.query.selects.nodes import SOURCE_FILTERS, SourceSelection
from pando.backend.model.facts import RELATIONSHIP_KINDS, Facts, Symbol
from pando.backend.model.ids import first_declaration_of, parse_id
from pando.backend.model.limits import MAX_SEEDS
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.syntax import Mask, Node, Source
from pando.backend.model.text import clip, line_excerpt, printable
from pando.backend.workspace.index.symbols import documents_declaring, find_symbol, require_symbol, symbol_declared_by
from pando.backend.workspace.language_support import require_references, unfollowed


class Relationships(SourceSelection):
    """Filters of position are about a relationship's source node, and `name` is about its target."""

    accepts = SOURCE_FILTERS | {"where.relationshipKinds", "where.relatedTo", "relationship"}

    def __init__(self, search: Search) -> None:
        super().__init__(search)
        where, symbol_ids = search.where, search.scope.symbol_ids
        self._kinds = set(search.kinds(RELATIONSHIP_KINDS))
        if where.relationship_kinds is not None:
            self._kinds &= set(where.relationship_kinds)
        self._name = search.name_test(where.name)
        position = msgspec.structs.replace(where, kind=None, name=None)
        self._filter = TreeFilter(search, position, scoped_subtrees(search, with_symbols=False))
        self._links = link_tests(search)
        self._targets = (
            None
            if symbol_ids is None
            else [require_symbol(self.view, parse_id(each), "scope.symbolIds") for each in set(symbol_ids)]
        )
        self._needs_references = bool(self._kinds - {"declaration"}) and set(where.links) != {"declaration"}
        for symbol in (self._targets or ()) if self._needs_references else ():
            require_references(self.view, symbol.source)
            search.sought[symbol.id] = symbol
        self._hop = _Hop(search, where.related_to) if where.related_to else None
        self._target_names: dict[int, str | None] = {}
        if self._needs_references and self._hop:
            search.sought |= {symbol.id: symbol for symbol in self._hop.symbols}
        elif self._needs_references and self._targets is None and not self._links and self._filter.is_open:
            self._seek_by_name()

    def _seek_by_name(self) -> None:
        """An exact name says whose uses are wanted. Otherwise they are everyone's."""
        view, name = self.view, self._name.exact if self._name else None
        self.search.seeks_all_uses = name is None
        for source in view.sources(documents_declaring(view, name, with_aliases=False)) if name else ():
            for declaration in view.language(source).declarations(source):
                is_named = declaration.name == name and declaration.kind != "alias"
                if is_named and (symbol := symbol_declared_by(view, declaration.node)):
                    self.search.sought[symbol.id] = symbol

    def candidates(self) -> Sequence[Entry]:
        found = self.narrowed(
            *self._filter.narrowings(),
            {entry for link in self._links for entry in link.documents()} if self._links else None,
            None if self._targets is None else mentioning(self.search, self._targets),
            self._hop.documents() if self._hop else None,
        )
        if self._needs_references:
            seeds = self._hop.homes() if self._hop else ()
            self.search.gap = unfollowed(self.view, [*seeds, *filter(self.search.documents.admits, found)])
        return found

    def matches(self, entry: Entry, pass_number: int) -> Matches:
        source, facts = self.view.source(entry), self.view.facts(entry)
        mask = self._mask(entry, source, facts)
        if not mask.any():
            return NOTHING
        found = self._hop.pairs(entry, source, facts, mask) if self._hop else [(at, 0) for at in _positions(mask)]
        kinds = [RELATIONSHIP_KINDS[facts.kinds.item(at)] for at, _ in found]
        return Matches(kinds, lambda position: self._item(source, facts, *found[position]))

    def _mask(self, entry: Entry, source: Source, facts: Facts) -> Mask:
        mask = facts.of_kind(self._kinds)
        if self._targets is not None:
            wanted = [symbol.id for symbol in self._targets]
            mask &= np.isin(facts.targets, wanted) | np.isin(facts.vias, wanted)
        if self._links:
            mask &= np.any([link.mask(entry, source, facts) for link in self._links], axis=0)
        if not self._filter.is_open and mask.any():
            mask[mask.copy()] = self._filter.mask(entry, source)[source.table.rows_of(facts.sources[mask])]
        if self._name:
            mask[mask.copy()] = self._name.mask([self._target_name(each) for each in facts.targets[mask].tolist()])
        return mask

    def _target_name(self, symbol_id: int) -> str | None:
        """Read from the syntax where it can be, so that the target's document needs no facts."""
        if symbol_id not in self._target_names:
            node = self.view.find_node(first_declaration_of(symbol_id))
            named = self.view.language(node.source).declaration_at(node) if node else find_symbol(self.view, symbol_id)
            self._target_names[symbol_id] = named.name if named else None
        return self._target_names[symbol_id]

    def _item(self, source: Source, facts: Facts, at: int, seed_id: int) -> Item:
        node, target = source.node(facts.sources.item(at)), facts.targets.item(at)
        assert node is not None
        comment_lines = facts.comment_lines.item(at)
        line = node.line - max(comment_lines - 1, 0)
        start = source.line_starts.item(line - 1)
        wire: Json = {
            "kind": RELATIONSHIP_KINDS[facts.kinds.item(at)],
            "sourceNodeId": str(node.id),
            "targetSymbolId": str(target),
            "targetName": clip(printable(self._target_name(target) or ""), 512),
            "path": printable(source.path),
            "line": line,
            "preview": line_excerpt(source.text, start, start if comment_lines else node.start),
        }
        if comment_lines:
            wire["inComment"] = True
        if seed_id:
            wire["seedNodeId"] = str(seed_id)
        via = facts.vias.item(at)
        return Item(wire, node, {"viaSymbolId": str(via)} if via else {})


class _Hop:
    """`relatedTo`: each relationship that points at a seed or starts within it, once for each such seed."""

    def __init__(self, search: Search, related_to: RelatedTo) -> None:
        self._search = search
        self._is_outgoing = related_to.direction != "incoming"
        self._test = NodeTest(search, related_to.seeds, "where.relatedTo")
        self._homes = self._test.documents(everywhere=related_to.direction != "outgoing")
        self._symbols: dict[int, Symbol] = {}
        self._seeds_by_symbol: defaultdict[int, list[int]] = defaultdict(list)
        if related_to.direction != "outgoing":
            self._find_declaring_seeds()

    def documents(self) -> set[Entry] | None:
        if self._is_outgoing and self._homes is None:
            return None
        homes = (self._homes or []) if self._is_outgoing else []
        return {*homes, *mentioning(self._search, list(self._symbols.values()))}

    @property
    def symbols(self) -> list[Symbol]:
        """Those of the seeds that may be pointed at."""
        return list(self._symbols.values())

    def homes(self) -> list[Entry]:
        """The documents of the seeds that may be pointed at."""
        return [self._search.view.entry_of(symbol.source) for symbol in self._symbols.values()]

    def pairs(self, entry: Entry, source: Source, facts: Facts, mask: Mask) -> list[tuple[int, int]]:
        """The position of each masked fact that has a seed, with that seed's ID."""
        found = set()
        declared = list(self._seeds_by_symbol)
        for column in (facts.targets, facts.vias):
            for at in _positions(mask & np.isin(column, declared)):
                found |= {(at, seed_id) for seed_id in self._seeds_by_symbol[column.item(at)]}
        if self._is_outgoing:
            positions = np.flatnonzero(mask)
            rows = source.table.rows_of(facts.sources[positions])
            order = np.argsort(rows, kind="stable")
            positions, rows = positions[order], rows[order]
            for seed in self._seeds(entry, source, np.ones(len(source.table), np.bool_)):
                for region in region_of(self._search, [seed]):
                    first, stop = np.searchsorted(rows, [region.row, region.row + region.size])
                    found |= {(at, seed.id) for at in positions[first:stop].tolist()}
        return sorted(found)

    def _seeds(self, entry: Entry, source: Source, among: Mask) -> list[Node]:
        return source.nodes(self._test.narrow(among, entry, source))

    def _find_declaring_seeds(self) -> None:
        view, seeds = self._search.view, list[Node]()
        for entry in view.manifest.managed if self._homes is None else self._homes:
            self._search.deadline.check()
            source = view.source(entry)
            declaring = np.zeros(len(source.table), np.bool_)
            declaring[0] = declaring[view.workspace.trees.declared(entry).rows] = True
            seeds += self._seeds(entry, source, declaring)
            if len(seeds) > MAX_SEEDS:
                raise Refusal(
                    "limit-exceeded",
                    f"where.relatedTo matches more than {MAX_SEEDS} declarations.",
                    "Narrow it with name, kind or nodeIds.",
                )
        for seed in seeds:
            self._search.deadline.check()
            if symbol := symbol_declared_by(view, seed):
                self._symbols[symbol.id] = symbol
                self._seeds_by_symbol[symbol.id].append(seed.id)


def _positions(mask: Mask) -> list[int]:
    positions: list[int] = np.flatnonzero(mask).tolist()
    return positions
