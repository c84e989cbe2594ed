"""The graph of one snapshot. A step reads only the documents that can hold its edges."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cached_property

import msgspec
import numpy as np

from pando.backend.browse.graph.documents import DocumentGraph, document_graph
from pando.backend.browse.graph.records import RECORD_EDGES, Records
from pando.backend.browse.graph.vertices import (
    FILE,
    PACKAGE,
    SNAPSHOT,
    SYMBOL_TYPES,
    Direction,
    Edge,
    Vertex,
    in_order,
)
from pando.backend.browse.lookup import file_at, one_symbol
from pando.backend.browse.uncertainty import Uncertainty, uncertain_uses
from pando.backend.model.facts import RELATIONSHIP_KINDS, Symbol
from pando.backend.model.ids import SymbolId, first_declaration_of, is_symbol_id, parse_id
from pando.backend.model.limits import MAX_UNCERTAIN_SYMBOLS
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.graph import GraphNode
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, printable
from pando.backend.workspace.index.symbols import (
    documents_declaring,
    documents_mentioning,
    find_symbol,
    symbol_declared_by,
)
from pando.backend.workspace.view import View

# Past this many symbols, asking which documents mention each takes longer than looking through them all.
_MOST_LOOKED_UP = 200
_ID = re.compile(r"(?:(package|snapshot):)?([0-9]+)")


class CodeGraph:
    """It serves one call. `check` may raise, to end a long wait.

    Edges were sought from the `followed` documents, and edges that use them for the `sought` vertices.
    """

    def __init__(self, view: View, check: Callable[[], None]) -> None:
        self.view = view
        self.check = check
        self.records = Records(view)
        self.followed: set[Entry] = set()
        self.sought: dict[str, Vertex] = {}
        self._documents: dict[int, DocumentGraph] = {}
        self._numbered: dict[int, Vertex | None] = {}

    def vertices(self, types: Collection[str], name: str | None = None) -> list[Vertex]:
        found = [
            *(self.records.files.values() if FILE in types else ()),
            *(self.records.packages.values() if PACKAGE in types else ()),
            *(self.records.snapshots.values() if SNAPSHOT in types else ()),
        ]
        found = [each for each in found if name in (None, each.name)]
        if any(each in types for each in SYMBOL_TYPES.values()):
            for entry in self.view.manifest.managed if name is None else documents_declaring(self.view, name):
                found += self._declared_in(entry, types, name)
        return in_order(found)

    def numbered(self, number: int) -> Vertex | None:
        """The file or symbol that has this ID. A file stands for its module too."""
        if number not in self._numbered:
            self._numbered[number] = self._symbol(number) if is_symbol_id(number) else self.records.files.get(number)
        return self._numbered[number]

    def edges(self, vertices: Sequence[Vertex], direction: Direction, kinds: Collection[str]) -> Iterator[Edge]:
        """Those that start at these vertices, or that end at them."""
        ids, types = {each.id for each in vertices}, {each.types[0] for each in vertices}
        for kind, ends in RECORD_EDGES.items():
            if kind in kinds and ends[direction] in types:
                yield from (edge for edge in self.records.edges(kind) if edge.ends(direction)[0].id in ids)
        in_code = [each for each in vertices if each.entry and each.entry.language]
        if in_code and any(kind in kinds for kind in RELATIONSHIP_KINDS):
            if any(kind in kinds for kind in RELATIONSHIP_KINDS if kind != "declaration"):
                self.followed.update(each.entry for each in in_code if each.entry)
                self.sought |= {each.id: each for each in in_code if direction == "in"}
            yield from self._relationships(in_code, direction, kinds)

    def uncertainty(self) -> Uncertainty:
        """The uses of the sought vertices that no edge stands for."""
        view, vertices = self.view, list(self.sought.values())[: MAX_UNCERTAIN_SYMBOLS + 1]
        nodes = (Node(view.source(each.entry), each.row or 0) for each in vertices if each.entry)
        return uncertain_uses(
            view, [symbol for node in nodes if (symbol := symbol_declared_by(view, node))], self.check
        )

    def node_of(self, vertex: Vertex) -> GraphNode:
        node = GraphNode(vertex.id, vertex.types[0], clip(printable(vertex.name), 256), path=vertex.path)
        if len(vertex.types) > 1:
            node.types = list(vertex.types)
        if vertex.entry and vertex.row:
            syntax = Node(self.view.source(vertex.entry), vertex.row)
            node.line = (self.view.language(syntax.source).declaration_at(syntax) or syntax).line
        return msgspec.structs.replace(node, **vertex.details)

    def _document(self, entry: Entry) -> DocumentGraph:
        self.check()
        if entry.document_id not in self._documents:
            self._documents[entry.document_id] = document_graph(self.view, entry)
        return self._documents[entry.document_id]

    def _declared_in(self, entry: Entry, types: Collection[str], name: str | None) -> Iterator[Vertex]:
        self.check()
        declared = self.view.workspace.trees.declared(entry)
        positions = range(len(declared.names)) if name is None else declared.positions.get(name, ())
        # Most documents that declare a much-used name only import it, and those need no facts.
        if wanted := [at for at in positions if SYMBOL_TYPES[declared.kinds[at]] in types]:
            document = self._document(entry)
            numbers = filter(None, (document.symbol_ids[at] for at in wanted))
            yield from filter(None, (self._within(document, number) for number in numbers))

    def _within(self, document: DocumentGraph, number: int) -> Vertex | None:
        return (None if number in document.merged else document.symbols.get(number)) or self.numbered(number)

    def _symbol(self, number: int) -> Vertex | None:
        view = self.view
        for home in view.workspace.store.documents.homes_of(first_declaration_of(number)):
            if (entry := view.manifest.entries.get(home)) and entry.language:
                document = self._document(entry)
                if number in document.symbols and number not in document.merged:
                    return document.symbols[number]
        symbol = find_symbol(view, number)
        return self._of_symbol(symbol) if symbol else None

    def _of_symbol(self, symbol: Symbol) -> Vertex:
        for each in symbol.declarations:
            if not each.node.row:
                return self.records.files[each.node.source.document_id]
        types = tuple(dict.fromkeys(SYMBOL_TYPES[each.kind] for each in symbol.declarations))
        entry, row = self.view.entry_of(symbol.source), symbol.declarations[0].node.row
        return Vertex(str(symbol.id), types, symbol.name, printable(entry.path), entry, row)

    def _relationships(self, vertices: list[Vertex], direction: Direction, kinds: Collection[str]) -> Iterator[Edge]:
        near = {number: vertex for vertex in vertices for number in self._numbers(vertex, direction)}
        numbers = np.array(sorted(near), np.int64)
        is_wanted = np.array([kind in kinds for kind in RELATIONSHIP_KINDS])
        seen = set()
        entries = self._homes(near) if direction == "out" else self._mentioning(near)
        for entry in sorted(set(entries), key=lambda entry: entry.path):
            document, path = self._document(entry), printable(entry.path)
            here, there = (document.sources, document.targets)[:: 1 if direction == "out" else -1]
            chosen = np.flatnonzero(is_wanted[document.kinds])
            chosen = chosen[numbers.take(numbers.searchsorted(here[chosen]), mode="clip") == here[chosen]]
            columns = (column[chosen].tolist() for column in (here, document.kinds, there, document.lines))
            for number, code, other, line in zip(*columns, strict=True):
                if (far := self._within(document, other)) and (key := (near[number].id, code, far.id)) not in seen:
                    seen.add(key)
                    source, target = (near[number], far) if direction == "out" else (far, near[number])
                    yield Edge(source, RELATIONSHIP_KINDS[code], target, path, line)

    def _numbers(self, vertex: Vertex, direction: Direction) -> list[int]:
        """What stands for a vertex at one end of the documents' edges."""
        if vertex.row or not vertex.entry:
            return [int(vertex.id)]
        root = self.view.source(vertex.entry).root.id
        if direction == "out":
            return [vertex.entry.document_id]
        return [self.view.manifest.symbol_id([root]), *self._merged_into.get(root, ())]

    @cached_property
    def _merged_into(self) -> dict[int, list[int]]:
        """The symbols that a node declares together with nodes of other documents, as an augmented module does."""
        merged: dict[int, list[int]] = {}
        for entry in self.view.manifest.managed:
            self.check()
            for symbol_id, node_id in self.view.facts(entry).merged.tolist():
                merged.setdefault(node_id, []).append(symbol_id)
        return merged

    def _homes(self, near: dict[int, Vertex]) -> Iterator[Entry]:
        for number, vertex in near.items():
            if vertex.entry:
                yield vertex.entry
                if number in self._document(vertex.entry).merged and (symbol := find_symbol(self.view, number)):
                    yield from (self.view.entry_of(each.node.source) for each in symbol.declarations)

    def _mentioning(self, numbers: Collection[int]) -> Iterable[Entry]:
        view = self.view
        if len(numbers) > _MOST_LOOKED_UP:
            return view.manifest.managed
        if view.unindexed():
            symbols = filter(None, (find_symbol(view, number) for number in numbers))
            return [entry for symbol in symbols for entry in documents_mentioning(view, symbol, self.check)]
        listed = {each for number in numbers for each in view.workspace.store.facts.mentioning(SymbolId(number))}
        return [entry for entry in map(view.manifest.entries.get, listed) if entry and entry.language]


def is_graph_id(text: str) -> bool:
    return _ID.fullmatch(text) is not None


def vertex_with_id(graph: CodeGraph, text: str) -> Vertex:
    """The ID of a declaration's syntax node leads to its symbol."""
    found = None
    if (match := _ID.fullmatch(text)) and match[1]:
        found = next((each for each in graph.vertices((PACKAGE, SNAPSHOT)) if each.id == text), None)
    elif match and not (found := graph.numbered(parse_id(text))):
        node = graph.view.find_node(parse_id(text))
        symbol = symbol_declared_by(graph.view, node) if node else None
        found = graph.numbered(symbol.id) if symbol else None
    if found is None:
        hint = "Get the ID of a file or a symbol from `uid` or `query`. The others are package:ID and snapshot:ID."
        raise Refusal(
            "not-found", f"{clip(text, 80)} is no node of the graph of snapshot {graph.view.snapshot_id}.", hint
        )
    return found


def vertex_named(graph: CodeGraph, text: str) -> Vertex:
    """By its ID, a file's path or a symbol's name."""
    if is_graph_id(text):
        return vertex_with_id(graph, text)
    entry = file_at(graph.view, text)
    is_file = entry is not None and entry.kind != "directory"
    number = entry.document_id if entry and is_file else one_symbol(graph.view, text, graph.check).id
    return vertex_with_id(graph, str(number))
