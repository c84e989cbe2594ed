"""What each method of a chain does. A walk holds a set of vertices, and the sections that it has emitted."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence

from pando.backend.browse.graph.code_graph import CodeGraph, vertex_with_id
from pando.backend.browse.graph.vertices import EDGE_KINDS, NODE_TYPES, Direction, Edge, Vertex, in_order, position
from pando.backend.model.limits import MAX_EMITTED_EDGES
from pando.backend.model.replies.graph import GraphEdge, QuerySection

FIELDS = ("id", "type", "name", "path", "version", "author", "operation", "createdAt")
COMPARISONS: dict[str, Callable[[str, str], bool]] = {
    "==": str.__eq__,
    "!=": str.__eq__,
    "contains": str.__contains__,
    "!contains": str.__contains__,
    "startsWith": str.startswith,
    "!startsWith": str.startswith,
    "endsWith": str.endswith,
    "!endsWith": str.endswith,
}
DIRECTIONS: tuple[Direction, ...] = ("out", "in")


class Walk:
    def __init__(self, graph: CodeGraph, limit: int) -> None:
        self._graph = graph
        self._limit = limit
        self._vertices: list[Vertex] = []
        self.sections: list[QuerySection] = []

    def start_at(self, types: Collection[str], name: str | None = None) -> None:
        self._vertices = self._graph.vertices(types, name)

    def start_at_ids(self, ids: Sequence[str]) -> None:
        self._vertices = in_order(vertex_with_id(self._graph, each) for each in ids)

    def start_search(self, text: str, types: Collection[str] = NODE_TYPES) -> None:
        sought = text.casefold()
        found = [each for each in self._graph.vertices(types) if sought in each.name.casefold()]
        self._vertices = sorted(found, key=lambda each: (not each.name.casefold().startswith(sought), len(each.name)))

    def out(self, types: Collection[str] = NODE_TYPES, kinds: Collection[str] = EDGE_KINDS) -> None:
        self._step("out", types, kinds)

    def into(self, types: Collection[str] = NODE_TYPES, kinds: Collection[str] = EDGE_KINDS) -> None:
        self._step("in", types, kinds)

    def where(self, field: str, values: Sequence[str], operator: str = "==") -> None:
        compare, is_negated = COMPARISONS[operator], operator.startswith("!")

        def passes(vertex: Vertex) -> bool:
            self._graph.check()
            return any(compare(own, value) for own in _field(vertex, field) for value in values) != is_negated

        self._vertices = list(filter(passes, self._vertices))

    def skip(self, count: int) -> None:
        self._vertices = self._vertices[count:]

    def take(self, count: int) -> None:
        self._vertices = self._vertices[:count]

    def emit_count(self, section: str = "") -> None:
        self.sections.append(QuerySection(name=section, count=len(self._vertices)))

    def emit(self, section: str = "") -> None:
        count, nodes = len(self._vertices), [self._graph.node_of(vertex) for vertex in self._vertices[: self._limit]]
        self.sections.append(QuerySection(name=section, count=count, nodes=nodes, truncated=len(nodes) < count))

    def emit_with_edges(self, section: str = "") -> None:
        self.emit(section)
        around = edges_around(self._graph, self._vertices[: self._limit], DIRECTIONS, EDGE_KINDS)
        for node in self.sections[-1].nodes or ():
            edges = around[node.id]
            node.edges = [reported_edge(self._graph, *step) for step in edges[:MAX_EMITTED_EDGES]]
            node.edge_count, node.edges_truncated = len(edges), len(node.edges) < len(edges)

    def _step(self, direction: Direction, types: Collection[str], kinds: Collection[str]) -> None:
        reached = (edge.ends(direction)[1] for edge in self._graph.edges(self._vertices, direction, kinds))
        self._vertices = [each for each in in_order(reached) if each.is_among(types)]


def edges_around(
    graph: CodeGraph, vertices: Sequence[Vertex], directions: Sequence[Direction], kinds: Collection[str]
) -> dict[str, list[tuple[Direction, Edge]]]:
    """By the ID of each vertex: its edges by kind, then direction, then the position of the far end."""
    around = defaultdict(list)
    for direction in directions:
        for edge in graph.edges(vertices, direction, kinds):
            around[edge.ends(direction)[0].id].append((direction, edge))
    for edges in around.values():
        edges.sort(key=lambda pair: (pair[1].kind, pair[0], position(pair[1].ends(pair[0])[1])))
    return around


def reported_edge(graph: CodeGraph, direction: Direction, edge: Edge) -> GraphEdge:
    far_end = graph.node_of(edge.ends(direction)[1])
    return GraphEdge(direction, edge.kind, far_end, edge.path if edge.line else "", edge.line)


def _field(vertex: Vertex, field: str) -> Sequence[str]:
    if field == "type":
        return vertex.types
    values = {"id": vertex.id, "name": vertex.name, "path": vertex.path, **vertex.details}
    value = values.get("created_at" if field == "createdAt" else field)
    return [value] if value else []
