"""The fixed questions of the `graph` command."""

from collections import Counter
from collections.abc import Collection, Sequence

from pando.backend.browse.graph.code_graph import CodeGraph, vertex_named
from pando.backend.browse.graph.methods import known_word
from pando.backend.browse.graph.vertices import EDGE_KINDS, NODE_TYPES, SNAPSHOT, Direction, Edge, Vertex
from pando.backend.browse.graph.walk import DIRECTIONS, edges_around, reported_edge
from pando.backend.model.limits import MAX_EMITTED_NODES
from pando.backend.model.refusal import invalid
from pando.backend.model.replies.graph import GraphPath, Neighbors, NodeCounts, NodeDetails

Step = tuple[Direction, Edge]


def count(graph: CodeGraph, types: Sequence[str]) -> NodeCounts:
    wanted = _chosen(types, NODE_TYPES, "node type")
    vertices = graph.vertices(wanted)
    counts = Counter(each for vertex in vertices for each in vertex.types)
    return NodeCounts(str(graph.view.snapshot_id), {name: counts[name] for name in wanted}, len(vertices))


def node(graph: CodeGraph, name: str) -> NodeDetails:
    vertex = vertex_named(graph, name)
    counts: dict[str, dict[str, int]] = {
        direction: dict(Counter(sorted(edge.kind for edge in graph.edges([vertex], direction, EDGE_KINDS))))
        for direction in DIRECTIONS
    }
    return NodeDetails(str(graph.view.snapshot_id), graph.node_of(vertex), counts)


def neighbors(
    graph: CodeGraph, name: str, direction: Direction | None, types: Sequence[str], kinds: Sequence[str], page: slice
) -> Neighbors:
    types, kinds = _chosen(types, NODE_TYPES, "node type"), _chosen(kinds, EDGE_KINDS, "edge kind")
    vertex = vertex_named(graph, name)
    around = edges_around(graph, [vertex], [direction] if direction else DIRECTIONS, kinds)[vertex.id]
    steps = [(way, edge) for way, edge in around if edge.ends(way)[1].is_among(types)]
    edges = [reported_edge(graph, *step) for step in steps[page]]
    return Neighbors(str(graph.view.snapshot_id), graph.node_of(vertex), edges, len(steps), page.stop < len(steps))


def path(graph: CodeGraph, start: str, end: str, kinds: Sequence[str], is_directed: bool) -> GraphPath:
    """The shortest way along the edges or, where there is none, the shortest that also goes against some."""
    allowed = _chosen(kinds, EDGE_KINDS, "edge kind")
    source, target = vertex_named(graph, start), vertex_named(graph, end)
    if not kinds and SNAPSHOT not in (*source.types, *target.types):
        # The first snapshot wrote nearly every file, and so would join any two.
        allowed.remove("changes")
    steps = _shortest(graph, source, target, ["out"], allowed)
    if steps is None and not is_directed:
        steps = _shortest(graph, source, target, DIRECTIONS, allowed)
    shown = [reported_edge(graph, *step) for step in (steps or [])[: MAX_EMITTED_NODES - 1]]
    way = GraphPath(str(graph.view.snapshot_id), steps is not None, graph.node_of(source), graph.node_of(target), shown)
    if steps is not None:
        way.length, way.truncated = len(steps), len(shown) < len(steps)
    return way


def _shortest(
    graph: CodeGraph, source: Vertex, target: Vertex, directions: Sequence[Direction], kinds: Collection[str]
) -> list[Step] | None:
    arrivals: dict[str, Step | None] = {source.id: None}
    frontier = [source]
    while frontier and target.id not in arrivals:
        graph.check()
        reached = []
        for direction in directions:
            for edge in graph.edges(frontier, direction, kinds):
                far = edge.ends(direction)[1]
                if far.id not in arrivals:
                    arrivals[far.id] = (direction, edge)
                    reached.append(far)
        frontier = reached
    if target.id not in arrivals:
        return None
    steps = []
    while step := arrivals[target.id]:
        steps.append(step)
        target = step[1].ends(step[0])[0]
    return steps[::-1]


def _chosen(words: Sequence[str], known: Sequence[str], noun: str) -> list[str]:
    try:
        return [known_word(word, known, noun) for word in words] or list(known)
    except LookupError as error:
        raise invalid(*error.args) from None
