"""The fixed questions of the `graph` command."""

from collections import Counter
from collections.abc import Collection, Sequence

from pando.backend.browse.graph.code_graph import CodeGraph
from pando.backend.browse.graph.find_vertex import vertex_named
from pando.backend.browse.graph.methods import known_word
from pando.backend.browse.graph.vertices import EDGE_KINDS, NODE_TYPES, SNAPSHOT, Direction, Edge, Vertex
from pando.backend.browse.graph.walk import DIRECTIONS, edge_to_wire, edges_around
from pando.backend.model.limits import MAX_EMITTED_NODES
from pando.backend.model.refusal import Json, Refusal

Step = tuple[Direction, Edge]


def count(graph: CodeGraph, types: Sequence[str]) -> Json:
    wanted = _chosen(types, NODE_TYPES, "node type")
    vertices = graph.vertices(wanted)
    counts = Counter(each for vertex in vertices for each in vertex.types)
    return {"counts": {each: counts[each] for each in wanted}, "total": len(vertices)}


def node(graph: CodeGraph, name: str) -> Json:
    vertex = vertex_named(graph, name)
    counts = {each: Counter(edge.kind for edge in graph.edges([vertex], each, EDGE_KINDS)) for each in DIRECTIONS}
    return {
        "node": graph.to_wire(vertex),
        "edgeCounts": {key: dict(sorted(each.items())) for key, each in counts.items()},
    }


def neighbors(
    graph: CodeGraph, name: str, direction: Direction | None, types: Sequence[str], kinds: Sequence[str], page: slice
) -> Json:
    types, kinds = _chosen(types, NODE_TYPES, "node type"), _chosen(kinds, EDGE_KINDS, "edge kind")
    vertex = vertex_named(graph, name)
    around = edges_around(graph, [vertex], [direction] if direction else DIRECTIONS, kinds)[vertex.id]
    steps = [(way, edge) for way, edge in around if edge.ends(way)[1].is_among(types)]
    edges = [edge_to_wire(graph, *step) for step in steps[page]]
    return {"node": graph.to_wire(vertex), "edges": edges, "count": len(steps), "truncated": page.stop < len(steps)}


def path(graph: CodeGraph, start: str, end: str, kinds: Sequence[str], is_directed: bool) -> Json:
    """The shortest way along the edges or, where there is none, the shortest that also goes against some."""
    allowed = _chosen(kinds, EDGE_KINDS, "edge kind")
    source, target = vertex_named(graph, start), vertex_named(graph, end)
    if not kinds and SNAPSHOT not in (*source.types, *target.types):
        # The first snapshot wrote nearly every file, and so would join any two.
        allowed.remove("changes")
    steps = _shortest(graph, source, target, ["out"], allowed)
    if steps is None and not is_directed:
        steps = _shortest(graph, source, target, DIRECTIONS, allowed)
    shown = [edge_to_wire(graph, *step) for step in (steps or [])[: MAX_EMITTED_NODES - 1]]
    length = {"length": len(steps), "truncated": len(shown) < len(steps)} if steps is not None else {}
    return {
        "found": steps is not None,
        "from": graph.to_wire(source),
        "to": graph.to_wire(target),
        "edges": shown,
    } | length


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
        raise Refusal("invalid-request", *error.args) from None
