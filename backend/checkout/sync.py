"""Taking the checkout's changes in. It only ever reads the checkout."""

import itertools
import re
from collections.abc import Callable

from msgspec.structs import asdict

from pando.backend.checkout.catch_up import stage_catch_up
from pando.backend.checkout.divergence import Difference, branch_label
from pando.backend.checkout.followers import Followers, note_caught_up, tell_of_warnings
from pando.backend.checkout.new_base import (
    BaseLock,
    checkout_candidate,
    checkout_generation,
    git_of,
    is_switch,
)
from pando.backend.diff.merge_trees import conflict_refusal
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.commit import PendingSnapshot, SnapshotBatch, SnapshotMeta
from pando.backend.edits.keep_drafts import stage_drafts
from pando.backend.edits.merge_snapshots import leave_conflicts
from pando.backend.edits.receipts import receipt_of
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal, cancelled_before_commit, invalid
from pando.backend.model.replies.checkout import Synced
from pando.backend.model.replies.events import ForksChanged
from pando.backend.model.replies.receipts import GitPosition, PathReason, Provenance, Receipt
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import first_and_more, printable
from pando.backend.sibling.git.repository import note_checkout_commit
from pando.backend.workspace.descent import split
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.workspace import Workspace

SYNC = SnapshotMeta(PERSON, "discovery", "sync")


def sync(
    workspace: Workspace,
    *,
    conflicts: bool = False,
    switch: bool = False,
    park: bool = False,
    is_cancelled: Callable[[], bool] = bool,
) -> Synced:
    """Record the checkout as the base, keep this fork's drafts and merge the base into it: all of that or nothing.

    `conflicts` brings conflicts in as marked drafts. After a switch of git branch, `switch` carries the unapproved work
    over and `park` leaves it in a new fork. Without them, each is refused. The other forks follow where they can.
    """
    with workspace.service(BaseLock).held:
        difference = Difference.now(workspace)
        with workspace.writing:
            own = git_of(workspace, workspace.snapshot(workspace.head).base_id)
            has_switched = difference.branch_switched or is_switch(own, difference.git)
            if has_switched and not (switch or park):
                raise _switch_refusal(difference.recorded if difference.branch_switched else own, difference.git)
            if park and not has_switched:
                raise invalid("The checkout is on the same git branch, so there is nothing to park.", "Just sync.")
            if not difference.diverged and workspace.snapshot(workspace.head).base_id == difference.base_id:
                note_checkout_commit(workspace, difference.base_id, difference.git.commit)
                head = workspace.snapshot(workspace.head)
                unchanged = receipt_of(Candidate(workspace.view(), checked=False), head.semantic_status)
                return _reply(unchanged, workspace, difference, synced=False)
            reply = _take_in(workspace, difference, conflicts, own if park else None, is_cancelled)
    workspace.service(Followers).follow_all()
    return reply


def _take_in(
    workspace: Workspace,
    difference: Difference,
    conflicts: bool,
    parking: GitPosition | None,
    is_cancelled: Callable[[], bool],
) -> Synced:
    batch, followers = SnapshotBatch(workspace), workspace.service(Followers)
    kept = stage_drafts(batch, None)
    if parking:
        # The folder drops kept drafts only on the way to a snapshot that holds them.
        batch.commit()
    left, base, view = batch.last, workspace.snapshot(difference.base_id), difference.checkout.tree.view
    generation = (
        workspace.dependencies.generations.record(difference.checkout.scan) if difference.dependencies else None
    )
    if difference.diverged:
        queued = _stage_sync(batch, difference, generation)
        base, view = queued.snapshot, queued.view
    moved = stage_catch_up(batch, base, view, leaves_work=bool(parking))
    if moved.conflicts and not conflicts:
        hint = "Bring the conflicts in as marked drafts with `pando sync --conflicts`, or revert those files first."
        raise conflict_refusal(moved.conflicts, hint)
    if is_cancelled():
        raise cancelled_before_commit()
    has_work = parking and split(workspace, [left.id], [difference.base_id]).ours
    head, parked = batch.last.id, _parking_name(workspace, parking) if parking and has_work else ""

    def record() -> None:
        if parked:
            workspace.store.forks.add(parked, left.id)
            workspace.store.forks.hand_over_reviews(workspace.fork, parked)
        if difference.diverged or parked:
            followers.note_new_base(difference.recorded, difference.git, carry=not parking)
        note_caught_up(workspace)
        leave_conflicts(workspace, PERSON, head, moved.conflicts, "A sync")
        tell_of_warnings(workspace, moved.receipt)

    batch.commit(record)
    if parked:
        workspace.events.publish(ForksChanged())
    if generation:
        workspace.dependencies.start_copying(generation)
    reply = _reply(moved.receipt, workspace, difference, synced=True)
    reply.git, reply.dependencies_changed, reply.parked_fork = difference.git, difference.dependencies, parked
    reply.conflicts = [conflict.to_reply() for conflict in moved.conflicts[:PAGE_SIZE]]
    reply.conflict_count, reply.kept_snapshot_id = len(moved.conflicts), kept.snapshot_id if kept else ""
    return reply


def _stage_sync(batch: SnapshotBatch, difference: Difference, generation: int | None) -> PendingSnapshot:
    workspace = batch.workspace
    candidate = checkout_candidate(difference.checkout.tree, batch.view, generation)
    candidate.summaries.append(sync_summary(difference))
    copied = generation or checkout_generation(workspace, difference.base_id)
    provenance = Provenance(difference.git, checkout_generation=copied)
    # Work that somebody took to the checkout by hand is in the base as if it had been approved.
    has_arrived = batch.last.id != batch.last.base_id and not FileTree(batch.view).changes_from(
        difference.checkout.tree
    )
    parent = workspace.snapshot(difference.base_id)
    return batch.add_base(
        SYNC, candidate, *survey(candidate), provenance, parent, batch.last.id if has_arrived else None
    )


def _parking_name(workspace: Workspace, git: GitPosition) -> str:
    words = re.findall(r"[a-z0-9]+", (git.branch or "").lower().replace("pando", " "))
    stem = "-".join(["parked", *words])[:34]
    names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
    return next(name for name in names if workspace.store.history.head(name) is None)


def _switch_refusal(then: GitPosition, now: GitPosition) -> Refusal:
    return Refusal(
        "branch-switched",
        f"The checkout is on {branch_label(now)}, but the work here builds on {branch_label(then)}.",
        "Switch back, run `pando sync --yes` to carry the unapproved work over, or `pando sync --park` to leave it in "
        "a fork.",
        details={"branch": now.branch, "baseBranch": then.branch},
    )


def sync_summary(difference: Difference) -> str:
    parts = [first_and_more(sorted(difference.paths))] if difference.paths else []
    if difference.dependencies:
        parts.append("dependencies")
    origin = f" from {branch_label(difference.git)}" if difference.branch_switched else ""
    return f"sync {' and '.join(parts) or 'no files'}{origin}"


def _reply(receipt: Receipt, workspace: Workspace, difference: Difference, *, synced: bool) -> Synced:
    skipped = sorted(difference.checkout.scan.skipped)
    return Synced(
        **asdict(receipt),
        synced=synced,
        base_snapshot_id=str(workspace.store.history.base_id),
        skipped=[PathReason(printable(path), reason) for path, reason in skipped[:PAGE_SIZE]],
        skipped_count=len(skipped),
    )
