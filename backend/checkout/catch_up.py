"""Bringing a new base into one fork: by moving its head there if it has no work of its own, or else by a merge."""

from dataclasses import dataclass

from pando.backend.checkout.new_base import checkout_generation
from pando.backend.diff.merge_lines import CHECKOUT
from pando.backend.diff.merge_trees import Conflict
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.commit import SnapshotBatch, SnapshotMeta
from pando.backend.edits.merge_origin import merge_into, merged_generation, origin_of
from pando.backend.model.replies.receipts import Receipt
from pando.backend.model.snapshots import PANDO, Author, Snapshot
from pando.backend.workspace.descent import split
from pando.backend.workspace.view import View

# The operation of a merge that took a base in without a conflict, and so holds no work of its own.
CATCH_UP = "catch-up"


@dataclass(frozen=True)
class CatchUp:
    """`receipt` is that of the whole move of the head."""

    receipt: Receipt
    conflicts: list[Conflict]
    candidate: Candidate


def stage_catch_up(
    batch: SnapshotBatch,
    base: Snapshot,
    view: View,
    author: Author = PANDO,
    *,
    checked: bool = True,
    leaves_work: bool = False,
) -> CatchUp:
    """Queue the move, conflicts or not. The base is stored, or is a sync that waits in the same batch.

    With `leaves_work` the head goes to the base itself, whatever it holds.
    """
    workspace, head, before = batch.workspace, batch.workspace.snapshot(batch.workspace.head), batch.last
    queued = next((each for each in batch.pending if each.snapshot is base), None)
    stored = base.parent_id if queued and base.parent_id else base.id
    has_work = before.id != head.id or bool(split(workspace, [head.id], [stored]).ours)
    has_work = has_work and not leaves_work and base.merged_id != before.id
    origin = origin_of(workspace, [head.id], [stored]) if has_work else batch.view
    candidate = Candidate(batch.view, checked=checked)
    copied = queued.provenance.checkout_generation if queued else checkout_generation(workspace, base.id)
    # Packages that were copied anew from the checkout replace any that were installed in the fork.
    is_recopied = copied != checkout_generation(workspace, head.base_id)
    generation = view.generation if is_recopied else merged_generation(origin, batch.view, view)
    conflicts = merge_into(candidate, origin, view, CHECKOUT, generation)
    consequences, receipt = survey(candidate)
    if not candidate.changes and generation == before.dependency_generation:
        receipt.semantic_status = before.semantic_status
    if has_work:
        cause = f"after {base.summary.removeprefix('approve ')}" if base.operation == "approve" else "with the checkout"
        candidate.summaries.insert(0, f"catch up {cause}")
        meta = SnapshotMeta(author, "history", "merge" if conflicts else CATCH_UP)
        receipt = batch.add(meta, candidate, consequences, receipt, merged=base)
    else:
        batch.move_to(base, view, author)
        receipt.snapshot_id = receipt.transaction_id = str(base.id)
    return CatchUp(receipt, conflicts, candidate)
