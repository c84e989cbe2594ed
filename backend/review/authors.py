"""Who wrote the unapproved changes of each document, through every merge, sync and approval that carried them."""

from collections import defaultdict
from collections.abc import Collection

from pando.backend.model.ids import DocumentId, SnapshotId
from pando.backend.model.snapshots import Snapshot
from pando.backend.workspace.descent import parents_of, split
from pando.backend.workspace.view import WorkspaceReader


def authors_of(
    workspace: WorkspaceReader, head: Snapshot, documents: Collection[DocumentId], *, guessing: bool
) -> dict[DocumentId, set[str]]:
    """Back to where each document last equalled its base.

    Without `guessing`, a save that no job or hook has told of counts for whoever chose to keep it.
    """
    history, unapproved = workspace.store.history, split(workspace, [head.id], [head.base_id]).ours
    authors: dict[DocumentId, set[str]] = {key: set() for key in documents}
    touched: defaultdict[SnapshotId, set[DocumentId]] = defaultdict(set)
    for key in documents:
        for snapshot_id in history.changes_of(key):
            touched[snapshot_id].add(key)
    differing, written = _unlike_base(workspace, head, set(documents)), set[DocumentId]()
    followed = defaultdict(set[DocumentId], {head.id: set(differing)})
    reverters: dict[DocumentId, str] = {}
    for snapshot in unapproved:
        pending, parents = followed.pop(snapshot.id, set()), parents_of(workspace, snapshot)
        here = touched[snapshot.id] & pending
        # What the person discards leaves the rest its authors'.
        if len(parents) > 1 or snapshot.operation == "discard":
            pending = _unlike_base(workspace, snapshot, pending)
        elif snapshot.operation == "revert":
            pending -= here
            reverters = dict.fromkeys(here, snapshot.author) | reverters
        elif here:
            provenance = history.provenance(snapshot.id)
            names = {int(writer.document_id): writer.author for writer in provenance.writers or ()}
            for writer in provenance.likely_writers:
                names[int(writer.document_id)] = writer.author if guessing else provenance.kept_by
            written |= here
            for key in here:
                authors[key].update(filter(None, [names.get(key, snapshot.author)]))
        for parent in parents:
            followed[parent] |= pending
    # What was reverted, and then approved from an earlier review, differs again because of the revert. Any other file
    # that nobody wrote came with a base, and a merge carried a refactoring into it.
    work = [snapshot for snapshot in unapproved if not snapshot.merged_id and snapshot.operation != "unapproved"]
    refactorers = {snapshot.author for snapshot in [each for each in work if each.type == "semantic"] or work}
    for key in differing - written:
        authors[key] = {reverters[key]} if key in reverters else refactorers
    return authors


def _unlike_base(workspace: WorkspaceReader, snapshot: Snapshot, documents: set[DocumentId]) -> set[DocumentId]:
    if not documents:
        return documents
    view, base = workspace.view(snapshot.id), workspace.view(snapshot.base_id)

    def differs(key: DocumentId) -> bool:
        old, new = base.manifest.entries.get(key), view.manifest.entries.get(key)
        if old == new or not (old and new):
            return old != new
        return (old.path, old.kind, old.mode, base.content(old)) != (new.path, new.kind, new.mode, view.content(new))

    return set(filter(differs, documents))
