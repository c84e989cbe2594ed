"""From what someone types to one vertex."""

import re

from pando.backend.browse.graph.code_graph import CodeGraph
from pando.backend.browse.graph.vertices import PACKAGE, SNAPSHOT, Vertex
from pando.backend.browse.lookup import file_at, one_symbol
from pando.backend.model.ids import parse_id
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip
from pando.backend.workspace.index.symbols import symbol_declared_by

_ID = re.compile(r"(?:(package|snapshot):)?([0-9]+)")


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
