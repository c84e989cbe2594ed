"""What the graph is made of. Its nodes are called vertices here, since a `Node` is a piece of syntax."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pando.backend.model.facts import RELATIONSHIP_KINDS, SYMBOL_KINDS
from pando.backend.model.manifest import Entry
from pando.backend.model.text import printable

FILE, PACKAGE, SNAPSHOT = "File", "Package", "Snapshot"
SYMBOL_TYPES = {kind: kind.title().replace("-", "") for kind in SYMBOL_KINDS}
# Whatever is not listed cannot be reached, so rights, tokens and settings never are.
NODE_TYPES = (FILE, *SYMBOL_TYPES.values(), PACKAGE, SNAPSHOT)
EDGE_KINDS = (*RELATIONSHIP_KINDS, "contains", "depends-on", "parent", "changes")

Direction = Literal["out", "in"]


@dataclass(frozen=True, slots=True, eq=False)
class Vertex:
    """A symbol has one of `types` for each kind of declaration that it has; the first is at `row` of `entry`."""

    id: str
    types: tuple[str, ...]
    name: str
    path: str = ""
    entry: Entry | None = None
    row: int = 0
    details: Mapping[str, str] = field(default_factory=dict)

    @staticmethod
    def of_file(entry: Entry) -> "Vertex":
        path = printable(entry.path)
        return Vertex(str(entry.document_id), (FILE,), path, path, entry)

    def is_among(self, types: Collection[str]) -> bool:
        return self.types[0] in types or any(each in types for each in self.types[1:])


class Edge(NamedTuple):
    """One stands for all the places that relate two vertices in one way. `path` and `line` are the first."""

    source: Vertex
    kind: str
    target: Vertex
    path: str = ""
    line: int = 0

    def ends(self, direction: Direction) -> tuple[Vertex, Vertex]:
        """Where a walk in this direction comes from, and where it arrives."""
        return (self.source, self.target) if direction == "out" else (self.target, self.source)


def position(vertex: Vertex) -> tuple[str, int, int, str]:
    """Snapshots from the oldest on, then the rest in path and source order."""
    return vertex.path, vertex.row, len(vertex.id), vertex.id


def in_order(vertices: Iterable[Vertex]) -> list[Vertex]:
    return sorted({vertex.id: vertex for vertex in vertices}.values(), key=position)
