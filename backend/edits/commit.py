"""Turning candidates into snapshots, several in one transaction.

    snapshots.add(keep, drafts, ...)      # the head is 7, so this will be 8
    snapshots.add(rename, renamed, ...)   # 9, planned on `snapshots.view`
    snapshots.commit()                    # both are stored, or neither

A queued snapshot already has its number, which holds only while `workspace.writing` is held. Its view is not yet the
store's: it still has the head's `snapshot_id`, and carries its new versions in `unstored`. Caches and events follow
the transaction, so that nobody hears of a snapshot that a failure rolled back.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

import msgspec
import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.model.id_arrays import among
from pando.backend.model.ids import DocumentId, NodeId, SnapshotId, SymbolId, VersionId
from pando.backend.model.manifest import Delta
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.events import HeadMoved, SnapshotAdded
from pando.backend.model.replies.receipts import Provenance, Receipt
from pando.backend.model.snapshots import MAIN, PANDO, Author, HistoryType, Snapshot
from pando.backend.model.syntax import Source
from pando.backend.model.text import clip, printable
from pando.backend.store.documents import PackedTree
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class SnapshotMeta:
    """Who makes which kind of snapshot."""

    author: Author
    type: HistoryType
    operation: str


@dataclass(frozen=True)
class Consequences:
    """`reindex` are the documents whose facts no longer hold, and `carried` the symbol IDs that change hands.

    `trees` are those of the new versions that were packed ahead.
    """

    node_changes: NodeChanges
    reindex: Collection[DocumentId]
    carried: dict[NodeId, SymbolId]
    trees: Mapping[VersionId, PackedTree] = field(default_factory=dict)


@dataclass(frozen=True)
class PendingSnapshot:
    snapshot: Snapshot
    view: View
    delta: Delta
    consequences: Consequences
    receipt: Receipt
    provenance: Provenance
    stored_receipt: Json


class SnapshotBatch:
    """Snapshots in a row on the head, which happen together or not at all. Hold `workspace.writing` while it lives.

    `view` is the state that the next one builds on. Nothing is written before `commit`, after which more may be added.
    """

    def __init__(self, workspace: Workspace) -> None:
        # Those of an earlier batch, which was given up.
        workspace.writing.return_numbers()
        self.workspace = workspace
        self.view = workspace.view()
        self.pending: list[PendingSnapshot] = []
        self._move: tuple[Snapshot, Author] | None = None

    @property
    def last(self) -> Snapshot:
        """The snapshot that `view` is, or will be."""
        return self._move[0] if self._move else self.workspace.snapshot(self.view.snapshot_id)

    def add(
        self,
        meta: SnapshotMeta,
        candidate: Candidate,
        consequences: Consequences,
        receipt: Receipt,
        provenance: Provenance | None = None,
        *,
        merged: Snapshot | None = None,
        credited: str | None = None,
    ) -> Receipt:
        """Queue a candidate that was planned on `view`, and return its receipt with its place in history.

        `merged` is its second parent. `credited` is its author, if that is not whoever has it made.
        """
        assert candidate.base is self.view
        snapshot = self._described(meta, candidate, receipt, self.last)
        if merged:
            snapshot = replace(snapshot, merged_id=merged.id, base_id=max(snapshot.base_id, merged.base_id))
        snapshot = replace(snapshot, author=credited or snapshot.author)
        queued = self._queue(snapshot, candidate, consequences, receipt, provenance or Provenance())
        self.move_to(queued.snapshot, queued.view, meta.author)
        return queued.receipt

    def add_base(
        self,
        meta: SnapshotMeta,
        candidate: Candidate,
        consequences: Consequences,
        receipt: Receipt,
        provenance: Provenance,
        parent: Snapshot,
        merged_id: SnapshotId | None,
    ) -> PendingSnapshot:
        """Queue a candidate that was planned on the base `parent`, as the next base. `view` stays as it is."""
        snapshot = self._described(meta, candidate, receipt, parent)
        snapshot = replace(snapshot, base_id=snapshot.id, fork=MAIN, merged_id=merged_id)
        return self._queue(snapshot, candidate, consequences, receipt, provenance)

    def move_to(self, snapshot: Snapshot, view: View, author: Author) -> None:
        """Have the head end on this snapshot, which is queued or stored."""
        self._move, self.view = (snapshot, author), view

    def _described(self, meta: SnapshotMeta, candidate: Candidate, receipt: Receipt, parent: Snapshot) -> Snapshot:
        summary = clip(printable("; ".join(candidate.summaries) or meta.operation), 200)
        described = (meta.type, meta.operation, summary, meta.author.name, self.workspace.now())
        state = (receipt.semantic_status, candidate.view.generation, self.workspace.fork)
        return Snapshot(self.workspace.writing.take_number(), parent.id, parent.base_id, *described, *state)

    def _queue(
        self,
        snapshot: Snapshot,
        candidate: Candidate,
        consequences: Consequences,
        receipt: Receipt,
        provenance: Provenance,
    ) -> PendingSnapshot:
        view, number = candidate.view, str(snapshot.id)
        receipt = msgspec.structs.replace(
            receipt, snapshot_id=number, previous_snapshot_id=str(snapshot.parent_id), transaction_id=number
        )
        if carried := consequences.carried:
            view = replace(view, manifest=view.manifest.apply(Delta(carried=carried), 0), identity=object())
        stored = to_wire(receipt) | candidate.receipt | to_wire(provenance)
        if candidate.retained:
            stored["retained"] = candidate.retained
        if candidate.given_arguments:
            stored["givenArguments"] = {str(key): code for key, code in candidate.given_arguments.items()}
        delta = _delta(candidate, consequences)
        self.pending.append(PendingSnapshot(snapshot, view, delta, consequences, receipt, provenance, stored))
        return self.pending[-1]

    def commit(self, also: Callable[[], None] = lambda: None) -> None:
        """Versions, snapshots, receipts, notices and what `also` writes go in one transaction. Then events go out."""
        workspace, pending, move, stored = self.workspace, self.pending, self._move, set[VersionId]()
        # If the store fails, all that waited is dropped.
        self.pending, self._move, self.view = [], None, workspace.view()
        with workspace.store.database.transaction():
            for queued in pending:
                _store(queued, stored)
            if move:
                workspace.store.history.move_head(workspace.fork, move[0].id)
                verb = "moved this fork to" if move[1] == PANDO else "made"
                action = f"{verb} snapshot {move[0].id} ({move[0].summary})"
                workspace.store.agents.tell_head_moved(workspace.fork, move[1], action)
            also()
        if pending:
            self._update_caches(pending, has_moved=bool(move))
        self.view = workspace.view()
        for queued in pending:
            workspace.events.publish(SnapshotAdded.of(queued.snapshot))
        if move:
            workspace.events.publish(HeadMoved(str(move[0].id), move[1].name))

    def _update_caches(self, pending: list[PendingSnapshot], *, has_moved: bool) -> None:
        trees, last = self.workspace.trees, pending[-1]
        for old, new in last.view.manifest.changes_since(self.view.manifest) if has_moved else ():
            if old and not (new and new.version_id == old.version_id):
                trees.forget(old)
        for entry in (entry for queued in pending for entry in queued.delta.written):
            if isinstance(held := last.view.unstored.get(entry.version_id), Source) and held.path == entry.path:
                trees.remember(entry, held)
        self.workspace.adopt_candidate(last.snapshot, last.view)


def _delta(candidate: Candidate, consequences: Consequences) -> Delta:
    changes, reindex = candidate.changes, consequences.reindex
    written = tuple(new for _, new in changes if new)
    removed = tuple(old.document_id for old, new in changes if old and not new)
    everything = len(reindex) > 1 and all(entry.document_id in reindex for entry in candidate.view.manifest.managed)
    return Delta(written, removed, None if everything else tuple(sorted(reindex)), consequences.carried)


def _store(pending: PendingSnapshot, stored: set[VersionId]) -> None:
    view, snapshot = pending.view, pending.snapshot
    workspace, documents = view.workspace, view.workspace.store.documents
    node_changes, trees = pending.consequences.node_changes, pending.consequences.trees
    old_ids = {source.document_id: source.table.ids for source in node_changes.old}
    before = node_changes.before.manifest.entries
    for entry in pending.delta.written:
        if (held := view.unstored.get(entry.version_id)) is None or entry.version_id in stored:
            continue
        stored.add(entry.version_id)
        documents.add_version(entry.version_id, entry.document_id, view.content(entry))
        if isinstance(held, Source):
            tree = trees.get(entry.version_id) or workspace.trees.pack(entry, held)
            documents.add_tree(entry.version_id, entry.document_id, tree)
            if (ids := held.table.ids) is not (known := old_ids.get(entry.document_id, ids[:0])):
                documents.add_nodes(entry.document_id, ids[~among(ids, known)])
        elif entry.language and (old := before.get(entry.document_id)) and old.language:
            workspace.trees.defer(entry, old)
    workspace.store.history.add(snapshot, pending.delta, pending.stored_receipt)


def packed_trees(candidate: Candidate, node_changes: NodeChanges) -> dict[VersionId, PackedTree]:
    view, packed = candidate.view, {}
    old_ids = {source.document_id: source.table.ids for source in node_changes.old}
    retouched = np.fromiter(candidate.retouched, np.int64)
    for source in node_changes.new:
        if (entry := view.entry_of(source)).version_id in view.unstored:
            is_respelled = len(retouched) and source.table.ids is old_ids.get(source.document_id)
            packed[entry.version_id] = view.workspace.trees.pack(entry, source, retouched if is_respelled else None)
    return packed


def carried_symbols(node_changes: NodeChanges) -> dict[NodeId, SymbolId]:
    """A symbol whose oldest declaration goes hands its ID to those that stay."""
    before, removed = node_changes.before, set(node_changes.removed.tolist())
    carried: dict[NodeId, SymbolId] = {}
    for declaration in node_changes.removed_declarations():
        # Asking costs the file's facts, so it is not done for what cannot have a second declaration.
        if not before.language(declaration.node.source).may_merge(declaration):
            continue
        if symbol := symbol_declared_by(before, declaration.node):
            staying = [each.node.id for each in symbol.declarations if each.node.id not in removed]
            if staying and before.manifest.symbol_id(staying) != symbol.id:
                carried |= dict.fromkeys(staying, symbol.id)
    return carried
