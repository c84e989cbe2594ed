"""Turning a candidate into a snapshot."""

from collections.abc import Collection

import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.turnover import Turnover
from pando.backend.model.ids import DocumentId, NodeId, SymbolId
from pando.backend.model.manifest import Delta
from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import Author, Snapshot
from pando.backend.model.syntax import Source
from pando.backend.program.symbols import symbol_declared_by


def commit(
    candidate: Candidate,
    turnover: Turnover,
    reindex: Collection[DocumentId],
    snapshot: Snapshot,
    author: Author,
    receipt: Json,
) -> None:
    """Versions, snapshot, receipt and notices go in one transaction; then the events go out."""
    view, workspace = candidate.view, candidate.view.workspace
    changes = candidate.changes
    written = tuple(new for _, new in changes if new)
    removed = tuple(old.document_id for old, new in changes if old and not new)
    everything = len(reindex) > 1 and all(entry.document_id in reindex for entry in view.manifest.managed)
    delta = Delta(written, removed, None if everything else tuple(sorted(reindex)), _carried_symbols(turnover))
    old_ids = {source.document_id: source.table.ids for source in turnover.old}
    documents = workspace.store.documents
    with workspace.store.database.transaction():
        for entry in written:
            if (held := view.unstored.get(entry.version_id)) is None:
                continue
            documents.add_version(entry.version_id, entry.document_id, view.content(entry))
            if isinstance(held, Source):
                workspace.trees.store(entry, held)
                if (ids := held.table.ids) is not old_ids.get(entry.document_id):
                    documents.add_nodes(entry.document_id, ids[~np.isin(ids, old_ids.get(entry.document_id, []))])
        workspace.store.history.add(snapshot, delta, receipt)
        workspace.tell_head_moved(author, f"made snapshot {snapshot.id} ({snapshot.summary})")
    for entry in written:
        if isinstance(held := view.unstored.get(entry.version_id), Source):
            workspace.trees.remember(entry, held)
    if not delta.carried:
        workspace.adopt_candidate(snapshot, view)
    workspace.events.publish("snapshot", **snapshot.to_wire())
    workspace.events.publish("head", snapshotId=str(snapshot.id), author=author.name)


def _carried_symbols(turnover: Turnover) -> dict[NodeId, SymbolId]:
    """A symbol whose oldest declaration goes hands its ID to those that stay."""
    before, removed = turnover.before, set(turnover.removed.tolist())
    carried: dict[NodeId, SymbolId] = {}
    for declaration in turnover.removed_declarations():
        # Asking costs the file's facts, so it is not done for what cannot have a second declaration.
        if not before.language(declaration.node.source).may_merge(declaration):
            continue
        if symbol := symbol_declared_by(before, declaration.node):
            staying = [each.node.id for each in symbol.declarations if each.node.id not in removed]
            if staying and before.manifest.symbol_id(staying) != symbol.id:
                carried |= dict.fromkeys(staying, symbol.id)
    return carried
