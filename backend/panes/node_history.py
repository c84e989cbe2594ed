"""The history of a node or a file: every snapshot, on any branch, that touched it."""

import threading
import time
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pando.backend.model.ids import DocumentId, NodeId, SnapshotId, VersionId
from pando.backend.model.manifest import Entry
from pando.backend.model.snapshots import Snapshot
from pando.backend.model.syntax import Node, Source
from pando.backend.workspace.declaration_extent import comment_finder, counterpart, declaration_of
from pando.backend.workspace.descent import parents_of
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True, slots=True)
class NodeState:
    """How the subject stands in one snapshot. `form` differs where its text does. A file has no `node_id`."""

    entry: Entry
    name: str
    form: int
    node_id: NodeId | None = None
    holder_id: NodeId | None = None


@dataclass(frozen=True, slots=True)
class Touch:
    snapshot_id: SnapshotId
    before: NodeState | None
    after: NodeState | None

    @property
    def state(self) -> NodeState:
        """What the snapshot made of the subject or, if it deleted it, what it was just before."""
        state = self.after or self.before
        assert state
        return state

    @property
    def actions(self) -> list[str]:
        """Empty if the snapshot left the subject as it was."""
        old, new = self.before, self.after
        if not (old and new):
            return ["added"] if new else ["deleted"] if old else []
        is_file = new.node_id is None
        elsewhere = old.entry.folder != new.entry.folder if is_file else old.entry.path != new.entry.path
        if old.node_id != new.node_id:
            return ["replaced"]
        done = {
            "moved": elsewhere or old.holder_id != new.holder_id,
            "renamed": old.name != new.name,
            "edited": old.form != new.form and (is_file or old.name == new.name),
        }
        return [action for action, happened in done.items() if happened]


class NodeHistory:
    """Only snapshots that wrote a file which has held the subject are looked at, a few at a time and each once.

    A declaration that was replaced with one of the same name lives on in it, so `node_ids` can grow. `touches` only
    grows too, in the order of discovery.
    """

    def __init__(self, workspace: Workspace, subject_id: int, *, is_file: bool) -> None:
        self._workspace = workspace
        self._homes = {DocumentId(subject_id)} if is_file else set()
        self.node_ids: list[int] = [] if is_file else [subject_id]
        self.touches: list[Touch] = []
        self._parents: dict[SnapshotId, SnapshotId | None] = {}
        self._read_until = 0
        self._changes: dict[DocumentId, set[SnapshotId]] = {}
        self._entries: dict[tuple[DocumentId, SnapshotId], Entry | None] = {}
        self._states: dict[tuple[VersionId, str], NodeState | None] = {}
        self._settled: set[SnapshotId] = set()
        self._absent: set[SnapshotId] = set()
        self._own_comments: dict[tuple[bytes, bool], bytes] = {}
        self._lock = threading.Lock()

    def explore(self, seconds: float = float("inf")) -> int:
        """Look at more snapshots, newest first, and say how many are left."""
        deadline = time.monotonic() + seconds
        with self._lock:
            waiting = sorted(self._waiting())
            while waiting:
                snapshot_id, known = waiting.pop(), len(self.node_ids)
                self._examine(snapshot_id)
                if len(self.node_ids) > known:
                    # The history goes on from here, so the nearest snapshots come first and none is read many times.
                    self._absent.clear()
                    self._states = {key: each for key, each in self._states.items() if each}
                    waiting = sorted(self._waiting(), key=lambda each: -abs(each - snapshot_id))
                if time.monotonic() > deadline:
                    break
            return len(waiting)

    def _waiting(self) -> set[SnapshotId]:
        store = self._workspace.store
        # Forks store their snapshots out of order, so those after the last settled one are read again.
        after, self._read_until = self._read_until, store.history.settled_id
        self._parents.update(store.database.rows("SELECT id, parent_id FROM snapshots WHERE id > ?", after))
        self._homes.update(home for node_id in self.node_ids for home in store.documents.homes_of(node_id))
        self._changes = {home: self._parents.keys() & store.history.changes_of(home) for home in self._homes}
        return set[SnapshotId]().union(*self._changes.values()) - self._settled - self._absent

    def _examine(self, snapshot_id: SnapshotId) -> None:
        snapshot = self._workspace.snapshot(snapshot_id)
        parents = parents_of(self._workspace, snapshot)
        parent_id = parents[0] if parents else None
        before, after = self._state_in(parent_id), self._state_in(snapshot_id)
        if not (before or after):
            self._absent.add(snapshot_id)
            return
        if before and not after:
            after = self._counterpart(before, snapshot_id)
        elif after and not before:
            before = self._counterpart(after, parent_id)
        self._settled.add(snapshot_id)
        touch = Touch(snapshot_id, before, after)
        if touch.actions and not self._is_passed_on(touch, snapshot, parents[1:]):
            self.touches.append(touch)

    def _is_passed_on(self, touch: Touch, snapshot: Snapshot, others: Sequence[SnapshotId]) -> bool:
        """Whether a merge or an approval only brought what has its own entries: one side's change, or both sides'."""
        reviewed = self._workspace.store.history.reviewed_for(snapshot)
        for other in map(self._state_in, filter(None, [*others, reviewed])):
            if not Touch(snapshot.id, other, touch.after).actions:
                return True
            if other and touch.before and touch.after and Touch(snapshot.id, touch.before, other).actions:
                return True
        return False

    def _state_in(self, snapshot_id: SnapshotId | None) -> NodeState | None:
        entries = filter(None, (self._entry_in(snapshot_id, home) for home in self._homes))
        return next(filter(None, map(self._state_of, entries)), None)

    def _entry_in(self, snapshot_id: SnapshotId | None, document_id: DocumentId) -> Entry | None:
        """From the last change to the document, which is far quicker than building the snapshot's manifest."""
        changes, passed = self._changes[document_id], []
        while snapshot_id and (document_id, snapshot_id) not in self._entries and snapshot_id not in changes:
            passed.append((document_id, snapshot_id))
            snapshot_id = self._parents[snapshot_id]
        if snapshot_id and (document_id, snapshot_id) not in self._entries:
            self._entries[document_id, snapshot_id] = self._workspace.store.history.written(snapshot_id, document_id)
        entry = self._entries[document_id, snapshot_id] if snapshot_id else None
        self._entries.update(dict.fromkeys(passed, entry))
        return entry

    def _state_of(self, entry: Entry) -> NodeState | None:
        if not self.node_ids:
            return NodeState(entry, entry.name, hash((entry.version_id, entry.mode)))
        key = (entry.version_id, entry.path)
        if key not in self._states:
            source = self._source(entry)
            found = source.nodes(np.isin(source.table.ids, self.node_ids)) if source else []
            self._states[key] = self._described(entry, found[0]) if found else None
        return self._states[key]

    def _source(self, entry: Entry) -> Source | None:
        """Old versions are read past the cache of trees, which agents need for the head."""
        if not entry.language:
            return None
        documents = self._workspace.store.documents
        if not (table := documents.tree(entry.version_id)):
            return self._workspace.trees.source(entry)
        return Source(entry.document_id, entry.path, entry.language, documents.content(entry.version_id), table)

    def _described(self, entry: Entry, node: Node) -> NodeState:
        source = node.source
        language = self._workspace.languages[source.language]
        # Which comments are the node's own takes long to tell, and seldom changes.
        key = (source.text[node.full_start : node.start], node.full_start == 0)
        if key not in self._own_comments:
            self._own_comments[key] = source.text[comment_finder(language)(node) : node.start]
        form = hash((self._own_comments[key], node.code))
        declaration = declaration_of(language, node)
        return NodeState(entry, declaration.name if declaration else node.kind, form, node.id, node.owner.id)

    def _counterpart(self, known: NodeState, snapshot_id: SnapshotId | None) -> NodeState | None:
        entry = self._entry_in(snapshot_id, known.entry.document_id) if known.node_id else None
        if not (known.node_id and entry and (own := self._source(known.entry)) and (other := self._source(entry))):
            return None
        node = own.node(known.node_id)
        if not (node and (found := counterpart(self._workspace.languages[own.language], node, other))):
            return None
        if found.id not in self.node_ids:
            self.node_ids.append(found.id)
        return self._described(entry, found)
