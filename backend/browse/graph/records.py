"""The part of the graph that needs no compiler: files, packages and snapshots."""

from collections.abc import Iterator
from functools import cached_property

from pando.backend.browse.graph.vertices import PACKAGE, SNAPSHOT, Edge, Vertex
from pando.backend.browse.packages import Packages
from pando.backend.model.manifest import Entry
from pando.backend.model.snapshots import Snapshot
from pando.backend.workspace.view import View

# The types at the two ends of each kind of edge.
RECORD_EDGES = {
    "contains": {"out": "Package", "in": "File"},
    "depends-on": {"out": "Package", "in": "Package"},
    "parent": {"out": "Snapshot", "in": "Snapshot"},
    "changes": {"out": "Snapshot", "in": "File"},
}


class Records:
    """A package shares its number with its manifest, and snapshots count by themselves, so their IDs have a prefix."""

    def __init__(self, view: View) -> None:
        self._view = view
        self._edges: dict[str, list[Edge]] = {}

    @cached_property
    def files(self) -> dict[int, Vertex]:
        return {entry.document_id: Vertex.of_file(entry) for entry in self._view.manifest if entry.kind != "directory"}

    @cached_property
    def packages(self) -> dict[Entry, Vertex]:
        return {
            entry: Vertex(
                f"package:{entry.document_id}",
                (PACKAGE,),
                package.name,
                package.path,
                details={"version": package.version} if package.version else {},
            )
            for entry, package in Packages.of(self._view).by_manifest.items()
        }

    @cached_property
    def snapshots(self) -> dict[int, Vertex]:
        return {
            each.id: Vertex(
                f"snapshot:{each.id}",
                (SNAPSHOT,),
                each.summary,
                details={"author": each.author, "operation": each.operation, "created_at": each.created_at},
            )
            for each in self._history
        }

    def edges(self, kind: str) -> list[Edge]:
        if kind not in self._edges:
            pairs = {
                "contains": self._contents,
                "depends-on": self._dependencies,
                "parent": self._parents,
                "changes": self._changes,
            }[kind]()
            self._edges[kind] = [Edge(source, kind, target) for source, target in pairs]
        return self._edges[kind]

    @cached_property
    def _history(self) -> list[Snapshot]:
        history = self._view.workspace.store.history
        return history.since(0, history.next_id)

    def _contents(self) -> Iterator[tuple[Vertex, Vertex]]:
        packages = Packages.of(self._view)
        for file in self.files.values():
            if file.entry and (package := packages.holding(file.entry)):
                yield self.packages[package.manifest], file

    def _dependencies(self) -> Iterator[tuple[Vertex, Vertex]]:
        packages = Packages.of(self._view)
        for entry, package in packages.by_manifest.items():
            names = {name for group in package.dependencies.values() for name in group}
            for name in sorted(names & packages.by_name.keys()):
                yield self.packages[entry], self.packages[packages.by_name[name].manifest]

    def _parents(self) -> Iterator[tuple[Vertex, Vertex]]:
        return ((self.snapshots[each.id], self.snapshots[each.parent_id]) for each in self._history if each.parent_id)

    def _changes(self) -> Iterator[tuple[Vertex, Vertex]]:
        history = self._view.workspace.store.history
        for file in self.files.values():
            for snapshot_id in history.changes_of(file.entry.document_id) if file.entry else ():
                # One that was made since this walk began is not part of it.
                if snapshot_id in self.snapshots:
                    yield self.snapshots[snapshot_id], file
