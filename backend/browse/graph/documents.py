"""One document's share of the graph: its facts, with each syntax node replaced by the declaration that holds it."""

from dataclasses import dataclass

import numpy as np

from pando.backend.browse.graph.vertices import SYMBOL_TYPES, Vertex
from pando.backend.model.cache import ServiceCache
from pando.backend.model.facts import DeclaredNames, Facts
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Ids, Node, Source
from pando.backend.model.text import printable
from pando.backend.workspace.index.symbols import HOLDERS, SCOPES
from pando.backend.workspace.view import View


@dataclass(frozen=True, eq=False)
class DocumentGraph:
    """The edges are columns. One that starts at the file has the document's ID as its source.

    `symbols` are those declared here, and `merged` those of them that other documents declare too. `symbol_ids` has
    one for each of the document's `DeclaredNames`, or 0.
    """

    symbols: dict[int, Vertex]
    merged: frozenset[int]
    symbol_ids: list[int]
    sources: Ids
    kinds: Ids
    targets: Ids
    lines: Ids


class _Graphs(ServiceCache[tuple[Entry, int], DocumentGraph]):
    CAPACITY = 1_500_000  # edges


def document_graph(view: View, entry: Entry) -> DocumentGraph:
    cache, key = view.workspace.service(_Graphs), (entry, view.manifest.epoch_of(entry.document_id))
    if graph := cache.get(key):
        return graph
    source, facts, declared = view.source(entry), view.facts(entry), view.workspace.trees.declared(entry)
    symbol_ids: list[int] = [facts.declared.get(each, 0) for each in source.table.ids[declared.rows].tolist()]
    columns = _edges(source, facts, declared, symbol_ids)
    merged = frozenset(facts.merged[:, 0].tolist())
    graph = DocumentGraph(_symbols(entry, declared, symbol_ids), merged, symbol_ids, *columns)
    return cache.put(key, graph, len(graph.kinds) + 4 * len(graph.symbols) + 20)


def _symbols(entry: Entry, declared: DeclaredNames, symbol_ids: list[int]) -> dict[int, Vertex]:
    symbols, path = dict[int, Vertex](), printable(entry.path)
    for symbol_id, row, name, kind in zip(
        symbol_ids, declared.rows.tolist(), declared.names, declared.kinds, strict=True
    ):
        if first := symbols.get(symbol_id):
            types = tuple(dict.fromkeys((*first.types, SYMBOL_TYPES[kind])))
            symbols[symbol_id] = Vertex(first.id, types, first.name, path, entry, first.row)
        elif symbol_id:
            symbols[symbol_id] = Vertex(str(symbol_id), (SYMBOL_TYPES[kind],), name, path, entry, row)
    return symbols


def _edges(source: Source, facts: Facts, declared: DeclaredNames, symbol_ids: list[int]) -> Ids:
    table = source.table
    rows = table.rows_of(facts.sources)
    holders = _holders(source, declared, symbol_ids)
    sources = holders[rows]
    # These facts start at the very declaration that they are about.
    outward = facts.of_kind(["declaration", "export", "import"])
    sources[outward] = holders[table.parents[rows[outward]]]
    selves = np.zeros(len(table), np.int64)
    selves[declared.rows] = symbol_ids
    own = facts.of_kind(["alias", "extends", "implements", "implements-member", "overrides"]) & (selves[rows] != 0)
    sources[own] = selves[rows[own]]
    sources[facts.of_kind(["module-target"])] = source.document_id
    lines = source.line_starts.searchsorted(table.starts[rows], "right")
    columns = np.stack([sources, facts.kinds, facts.targets, lines])[:, facts.comment_lines == 0]
    columns = columns[:, np.lexsort(columns[::-1])]
    is_first = np.diff(columns[:3], prepend=-1).any(axis=0)
    return np.ascontiguousarray(columns[:, is_first])


def _holders(source: Source, declared: DeclaredNames, symbol_ids: list[int]) -> Ids:
    """For every row at once, the symbol of what `enclosing_declaration` gives for one."""
    holders, sizes = np.full(len(source.table), source.document_id, np.int64), source.table.sizes
    around = [(len(holders), True)]
    for symbol_id, row, kind in zip(symbol_ids, declared.rows.tolist(), declared.kinds, strict=True):
        while around[-1][0] <= row:
            around.pop()
        is_scope = around[-1][1]
        if symbol_id and (kind in HOLDERS or (is_scope and (kind == "variable" or Node(source, row).role == "member"))):
            stop = row + sizes.item(row)
            holders[row:stop] = symbol_id
            around.append((stop, kind in SCOPES))
    return holders
