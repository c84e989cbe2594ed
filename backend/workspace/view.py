"""One state of the program, to read."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Protocol, TypeVar

from pando.backend.languages.interface import Language, Surroundings
from pando.backend.languages.registry import Languages
from pando.backend.model.facts import Facts
from pando.backend.model.ids import DocumentId, SnapshotId, VersionId, is_symbol_id
from pando.backend.model.manifest import Entry, Manifest
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Snapshot
from pando.backend.model.syntax import Node, Source
from pando.backend.store.store import Store
from pando.backend.workspace.dependencies import Dependencies
from pando.backend.workspace.index.syntax_trees import Trees
from pando.backend.workspace.locations import Locations

T = TypeVar("T")


class WorkspaceReader(Protocol):
    """What a view, and whoever holds one, can use of its `Workspace`. Views belong to no fork, so it has no head."""

    locations: Locations
    store: Store
    languages: Languages
    trees: Trees
    dependencies: Dependencies

    @property
    def indexing_failed(self) -> bool: ...

    @property
    def active_forks(self) -> int: ...

    def service(self, kind: Callable[[Any], T]) -> T: ...

    def snapshot(self, snapshot_id: int, field_name: str = ...) -> Snapshot: ...

    def view(self, snapshot_id: int, field_name: str = ...) -> View: ...


@dataclass(frozen=True, eq=False)
class View:
    """A snapshot or, with `committed` false, a candidate built on that snapshot, whose new versions are `unstored`."""

    workspace: WorkspaceReader
    snapshot_id: SnapshotId
    manifest: Manifest
    generation: int
    committed: bool = True
    unstored: Mapping[VersionId, Source | bytes] = field(default_factory=dict)
    identity: object = field(default_factory=object)
    _facts: dict[DocumentId, Facts] = field(default_factory=dict, init=False)
    _waiting: dict[str, list[Entry]] = field(default_factory=dict, init=False)

    @property
    def active_forks(self) -> int:
        return self.workspace.active_forks

    @property
    def surroundings(self) -> Surroundings:
        return self.workspace.dependencies.surroundings(self.generation)

    def content(self, entry: Entry) -> bytes:
        """A file's bytes, or a link's target."""
        held = self.unstored.get(entry.version_id)
        if held is None:
            return self.workspace.store.documents.content(entry.version_id)
        return held if isinstance(held, bytes) else held.text

    def source(self, entry: Entry) -> Source:
        held = self.unstored.get(entry.version_id)
        if isinstance(held, bytes) and entry.language:
            message = f"{entry.path} could not be parsed, since its compiler is not available."
            raise Refusal("compiler-unavailable", message, "Run `pando doctor`.")
        return held if isinstance(held, Source) else self.workspace.trees.source(entry)

    def sources(self, entries: Sequence[Entry]) -> list[Source]:
        self.workspace.trees.parse([entry for entry in entries if entry.version_id not in self.unstored])
        return [self.source(entry) for entry in entries]

    @cached_property
    def incomplete(self) -> list[Entry]:
        """The documents that have missing children, in path order."""
        versions = dict(self.workspace.store.documents.incomplete)
        for version_id, held in self.unstored.items():
            if isinstance(held, Source) and held.table.predecessors:
                versions[version_id] = held.document_id
        entries = filter(None, map(self.manifest.entries.get, set(versions.values())))
        return sorted((e for e in entries if e.language and e.version_id in versions), key=lambda entry: entry.path)

    def entry_of(self, source: Source) -> Entry:
        return self.manifest.entries[source.document_id]

    def language(self, source: Source) -> Language:
        return self.workspace.languages[source.language]

    def unparsed(self) -> list[Entry]:
        """The managed documents that have no tree yet."""
        trees = self.workspace.trees
        return self._still("unparsed", lambda entry: entry.version_id in self.unstored or trees.is_parsed(entry))

    def unindexed(self) -> list[Entry]:
        """The managed documents whose facts are not stored, so that the store cannot say what they mention."""
        facts, epoch_of = self.workspace.store.facts, self.manifest.epoch_of
        return self._still(
            "unindexed", lambda e: self.committed and facts.has((e.document_id, epoch_of(e.document_id)))
        )

    def _still(self, state: str, is_done: Callable[[Entry], bool]) -> list[Entry]:
        waiting = [entry for entry in self._waiting.get(state, self.manifest.managed) if not is_done(entry)]
        self._waiting[state] = waiting
        return waiting

    def known_facts(self, entry: Entry) -> Facts | None:
        """None if the index has not reached this document."""
        key = (entry.document_id, self.manifest.epoch_of(entry.document_id))
        return self.workspace.store.facts.get(key) if self.committed else self._facts.get(entry.document_id)

    def facts(self, entry: Entry) -> Facts:
        """Computed now if they are not known."""
        facts = self.known_facts(entry)
        if facts is None:
            source = self.source(entry)
            facts = self.language(source).facts(self, source)
            if self.committed:
                key = (entry.document_id, self.manifest.epoch_of(entry.document_id))
                self.workspace.store.facts.add({key: facts})
            else:
                self._facts[entry.document_id] = facts
        return facts

    def entry(self, document_id: int, field_name: str = "documentId") -> Entry:
        entry = self.manifest.entries.get(DocumentId(document_id))
        if entry is None:
            raise Refusal(
                "not-found",
                f"{field_name} {document_id} is no document of snapshot {self.snapshot_id}.",
                'Get document IDs from browse-code with select "files".',
            )
        return entry

    def find_node(self, node_id: int) -> Node | None:
        homes = [self.manifest.entries.get(home) for home in self.workspace.store.documents.homes_of(node_id)]
        changed = (
            [entry for entry in self.manifest.managed if entry.version_id in self.unstored] if self.unstored else []
        )
        for entry in (*homes, *changed):
            if entry and entry.language and (node := self.source(entry).node(node_id)):
                return node
        return None

    def node(self, node_id: int, field_name: str = "nodeId") -> Node:
        """The node, or a refusal that says what the number is instead."""
        if node := self.find_node(node_id):
            return node
        what, hint = f"is no node of snapshot {self.snapshot_id}", "Get node IDs from browse-code."
        details = {}
        if is_symbol_id(node_id) and self.workspace.store.documents.homes_of(node_id - 1):
            what, hint = "is a symbol's ID, not a node's", "Use one of the symbol's declarationNodeIds."
        elif node_id in self.manifest.entries:
            what, hint = "is a document's ID, not a node's", "Use the file's rootNodeId, or read it with read-entry."
        elif removed_in := self.removal_of(node_id):
            what, hint = f"was removed in snapshot {removed_in}", "Browse again, or read a snapshot before that one."
            details = {"removedInSnapshotId": str(removed_in)}
        raise Refusal("not-found", f"{field_name} {node_id} {what}.", hint, details=details)

    def removal_of(self, node_id: int) -> SnapshotId | None:
        """The snapshot, this one or an ancestor, that removed a node."""
        workspace, history = self.workspace, self.workspace.store.history
        homes = workspace.store.documents.homes_of(node_id)
        changes = {snapshot_id for home in homes for snapshot_id in history.changes_of(home)}
        for snapshot_id in history.ancestors(self.snapshot_id) if changes else ():
            parent_id = workspace.snapshot(snapshot_id).parent_id if snapshot_id in changes else None
            if parent_id and workspace.view(parent_id).find_node(node_id):
                return None if workspace.view(snapshot_id).find_node(node_id) else snapshot_id
        return None
