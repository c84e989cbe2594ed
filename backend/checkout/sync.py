"""Taking the checkout's changes in. It only ever reads the checkout."""

from collections.abc import Callable

from msgspec.structs import asdict

from pando.backend.checkout.divergence import Difference, branch_label
from pando.backend.checkout.new_base import NewBase, stage_new_base
from pando.backend.diff.merge_trees import Conflict, conflict_refusal, merge_trees
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.commit import SnapshotBatch, SnapshotMeta
from pando.backend.edits.keep_drafts import stage_drafts
from pando.backend.edits.receipts import receipt_of
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal, cancelled_before_commit
from pando.backend.model.replies.checkout import Synced
from pando.backend.model.replies.receipts import PathReason, Receipt
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import clip, counted, printable
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.workspace import Workspace


def sync(
    workspace: Workspace, *, conflicts: bool = False, switch: bool = False, is_cancelled: Callable[[], bool] = bool
) -> Synced:
    """Keep the drafts, record the checkout as the base, and put the unapproved work on it: all of that or nothing.

    `conflicts` brings conflicts in as marked drafts, and `switch` agrees to another git branch. Without them, each is
    refused.
    """
    with workspace.writing:
        difference, batch = Difference.now(workspace), SnapshotBatch(workspace)
        checkout = difference.checkout
        if not difference.diverged:
            unchanged = receipt_of(Candidate(batch.view, checked=False), batch.last.semantic_status)
            return _reply(unchanged, difference.base_id, difference)
        if difference.branch_switched and not switch:
            raise _switch_refusal(difference)
        kept = stage_drafts(batch, PERSON)
        merge = merge_trees(FileTree(checkout.tree.view), FileTree(batch.view), checkout.tree)
        if merge.conflicts and not conflicts:
            hint = "Bring the conflicts in as marked drafts with `pando sync --conflicts`, or revert those files first."
            raise conflict_refusal(merge.conflicts, hint)
        generation = workspace.dependencies.generations.record(checkout.scan) if difference.dependencies else None
        new = NewBase(checkout.tree, merge.tree, checkout.scan.git, _summary(difference), generation)
        receipt = stage_new_base(batch, SnapshotMeta(PERSON, "discovery", "sync"), new)
        if is_cancelled():
            raise cancelled_before_commit()
        head = batch.last.id

        def record() -> None:
            _leave_conflicts(workspace, head, merge.conflicts)
            _tell_of_warnings(workspace, receipt)

        batch.commit(record)
        if generation:
            workspace.dependencies.start_copying(generation)
        reply = _reply(receipt, batch.last.base_id, difference)
        reply.git, reply.dependencies_changed = difference.git, difference.dependencies
        reply.conflicts = [conflict.to_reply() for conflict in merge.conflicts[:PAGE_SIZE]]
        reply.conflict_count, reply.kept_snapshot_id = len(merge.conflicts), kept.snapshot_id if kept else ""
        return reply


def _leave_conflicts(workspace: Workspace, head: SnapshotId, conflicts: list[Conflict]) -> None:
    """Drafts that are set aside with a snapshot appear when the sibling reaches it, even after a crash."""
    if conflicts:
        workspace.service(Drafts).set_aside(head, [draft for conflict in conflicts for draft in conflict.drafts])
        named = clip(", ".join(printable(conflict.drafts[0].path) for conflict in conflicts[:5]), 400)
        message = (
            f"A sync left {counted(len(conflicts), 'conflict')} as marked drafts ({named}). "
            "Resolve them in the sibling and keep the result. Markers block commit."
        )
        workspace.store.agents.tell_others(PERSON, "conflicts", message, workspace.fork)


def _tell_of_warnings(workspace: Workspace, receipt: Receipt) -> None:
    if warnings := receipt.warnings:
        first = warnings[0]
        message = (
            f"A sync took the checkout's changes in, and the head now has {counted(receipt.warning_count, 'warning')}"
            f", first at {first.path}:{first.line}: {clip(first.message, 300)}"
        )
        workspace.store.agents.tell_others(PERSON, "sync-warnings", message, workspace.fork)


def _switch_refusal(difference: Difference) -> Refusal:
    return Refusal(
        "branch-switched",
        f"The checkout is on {branch_label(difference.git)}, but the work here builds on "
        f"{branch_label(difference.recorded)}.",
        "Switch back, or run `pando sync --yes` to carry the unapproved work over.",
        details={"branch": difference.git.branch, "baseBranch": difference.recorded.branch},
    )


def _summary(difference: Difference) -> str:
    parts = [counted(len(difference.paths), "file")] if difference.paths else []
    if difference.dependencies:
        parts.append("dependencies")
    origin = f" from {branch_label(difference.git)}" if difference.branch_switched else ""
    return f"sync {' and '.join(parts) or 'no files'}{origin}"


def _reply(receipt: Receipt, base_id: SnapshotId, difference: Difference) -> Synced:
    skipped = sorted(difference.checkout.scan.skipped)
    return Synced(
        **asdict(receipt),
        synced=difference.diverged,
        base_snapshot_id=str(base_id),
        skipped=[PathReason(printable(path), reason) for path, reason in skipped[:PAGE_SIZE]],
        skipped_count=len(skipped),
    )
