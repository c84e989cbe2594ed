"""Merging another fork into the head, and picking or reverting one snapshot out of the middle of history."""

from collections.abc import Callable

import msgspec

from pando.backend.diff.merge_lines import Labels
from pando.backend.diff.merge_trees import Conflict, conflict_drafts, conflict_refusal
from pando.backend.diff.unified import bounded_diff
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.commit import SnapshotBatch
from pando.backend.edits.merge_origin import merge_into, merged_generation, origin_of
from pando.backend.edits.pipeline import Edit, begin
from pando.backend.edits.receipts import receipt_of
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_PREVIEW_DIFF_BYTES, PAGE_SIZE
from pando.backend.model.refusal import Refusal, cancelled_before_commit, invalid
from pando.backend.model.replies.checkout import Merged
from pando.backend.model.replies.receipts import DraftWriter, KeptDrafts, Provenance, Receipt
from pando.backend.model.snapshots import Author, Snapshot
from pando.backend.model.text import clip, counted, printable
from pando.backend.workspace.descent import parents_of, split
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_HINT = "Bring the conflicts in as marked drafts with conflicts: true (--conflicts), or change that code first."


def merge_fork(workspace: Workspace, edit: Edit, name: str, *, conflicts: bool) -> Merged:
    """It takes that fork's head as it stands, without its drafts and without its lock."""
    if name == workspace.fork:
        raise invalid(f"{name} is the fork that you are on.", "Name another, or switch first.")
    if (their_id := workspace.store.history.head(name)) is None:
        raise Refusal("not-found", f"There is no fork {clip(name, 60)!r}.", "List them with `fork`.")
    with workspace.writing:
        batch, head = begin(workspace, edit), workspace.head
        if not split(workspace, [head], [their_id]).theirs:
            return unchanged(workspace, edit)
        origin, theirs = origin_of(workspace, [head], [their_id]), workspace.view(their_id)
        candidate, found = _planned(batch, edit, origin, theirs, f"fork {name}", f"merge fork {name}")
        receipt = batch.add(edit, candidate, *survey(candidate), merged=workspace.snapshot(their_id))
        return conclude(batch, edit, candidate, receipt, found, conflicts=conflicts)


def apply_snapshot(workspace: Workspace, edit: Edit, snapshot_id: int, *, backwards: bool, conflicts: bool) -> Merged:
    """Pick what a snapshot changed or, `backwards`, revert it. Of a merge, that is what it brought in."""
    snapshot, verb = workspace.snapshot(snapshot_id), "revert" if backwards else "pick"
    if not (parents := parents_of(workspace, snapshot)):
        raise invalid(f"Snapshot {snapshot.id} is the capture, which changed nothing.", f"Name a later one to {verb}.")
    before, after = workspace.view(parents[0]), workspace.view(snapshot.id)
    origin, theirs = (after, before) if backwards else (before, after)
    with workspace.writing:
        batch, summary = begin(workspace, edit), f"{verb} {snapshot.id}: {snapshot.summary}"
        candidate, found = _planned(batch, edit, origin, theirs, f"snapshot {theirs.snapshot_id}", summary)
        if not (found or candidate.changes or candidate.view.generation != candidate.base.generation):
            return unchanged(workspace, edit)
        provenance = None if backwards else _authors_of(workspace, snapshot, candidate)
        receipt = batch.add(edit, candidate, *survey(candidate), provenance)
        return conclude(batch, edit, candidate, receipt, found, conflicts=conflicts)


def unchanged(workspace: Workspace, edit: Edit) -> Merged:
    receipt = receipt_of(Candidate(workspace.view(), checked=False), workspace.snapshot(workspace.head).semantic_status)
    receipt.status = "previewed" if edit.dry_run else "applied"
    return Merged(**msgspec.structs.asdict(receipt))


def conclude(
    batch: SnapshotBatch,
    edit: Edit,
    candidate: Candidate,
    receipt: Receipt,
    found: list[Conflict],
    *,
    conflicts: bool,
    also: Callable[[], None] = lambda: None,
) -> Merged:
    """Refuse, preview or commit a merge that waits in the batch, after the kept drafts if there are any."""
    if found and not conflicts:
        refusal = conflict_refusal(found, _HINT)
        places = counted(len(found), "place")
        refusal.message = f"The merge conflicts in {places}, first at {found[0].place}. Nothing was changed."
        raise refusal
    reply = Merged(**msgspec.structs.asdict(receipt))
    reply.conflicts, reply.conflict_count = [conflict.to_reply() for conflict in found[:PAGE_SIZE]], len(found)
    if edit.dry_run:
        reply.diff, whole = bounded_diff(candidate.base, candidate.view, MAX_PREVIEW_DIFF_BYTES)
        reply.status, reply.diff_truncated, reply.transaction_id = "previewed", not whole, ""
        reply.snapshot_id = reply.previous_snapshot_id = str(batch.workspace.head)
        return reply
    if edit.is_cancelled():
        raise cancelled_before_commit()
    if len(batch.pending) > 1:
        reply.kept_drafts = msgspec.convert(batch.pending[0].receipt, KeptDrafts, from_attributes=True)
    head = batch.last.id

    def record() -> None:
        leave_conflicts(batch.workspace, edit.author, head, found, "A merge")
        also()

    batch.commit(record)
    return reply


def leave_conflicts(workspace: Workspace, author: Author, head: SnapshotId, found: list[Conflict], what: str) -> None:
    """Drafts that are set aside with a snapshot appear when the sibling reaches it, even after a crash."""
    if found:
        workspace.service(Drafts).set_aside(head, conflict_drafts(found))
        named = clip(", ".join(dict.fromkeys(printable(each.drafts[0].path) for each in found[:5])), 400)
        message = (
            f"{what} left {counted(len(found), 'conflict')} as marked drafts ({named}). "
            "Resolve them in the sibling and keep the result. Markers block commit."
        )
        workspace.store.agents.tell_others(author, "conflicts", message, workspace.fork)


def _planned(
    batch: SnapshotBatch, edit: Edit, origin: View, theirs: View, label: str, summary: str
) -> tuple[Candidate, list[Conflict]]:
    candidate, labels = edit.candidate_on(batch.view), Labels(f"fork {batch.workspace.fork}", label)
    if edit.dry_run and edit.on_trial:
        edit.on_trial(candidate)
    candidate.summaries.append(summary)
    return candidate, merge_into(candidate, origin, theirs, labels, merged_generation(origin, batch.view, theirs))


def _authors_of(workspace: Workspace, picked: Snapshot, candidate: Candidate) -> Provenance:
    known = workspace.store.history.provenance(picked.id)
    documents = [entry.document_id for entry in candidate.changed_entries]
    return Provenance(writers=[DraftWriter(str(key), known.author_of(key) or picked.author) for key in documents])
