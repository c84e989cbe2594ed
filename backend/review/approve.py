"""Approval: the one way in which the checkout is written. It takes two three-way merges.

    the review's base, what was accepted, the checkout now   →  what is written, which is the new base
    what was accepted, the head with its drafts, the above   →  the new head, with the work that is still unapproved

If a review edits lines 1 and 40, the person rejects the second hunk, and the checkout has gained line 20 meanwhile,
then the checkout ends with lines 1 and 20, and the head with all three.

Traps:
- Whatever can refuse does so before the first byte is written. The decision is stored with the journal's `settle`.
- The git commit comes last and outside the lock, since hooks can take minutes. Its failure undoes nothing.
- The head may have grown out of the review, or lie on another line of history. `_plan` merges each differently.
"""

import contextlib
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from msgspec.structs import asdict

from pando.backend.checkout.divergence import Difference, branch_label
from pando.backend.checkout.git_commit import GitCommit
from pando.backend.checkout.journal import Journal
from pando.backend.checkout.new_base import NewBase, base_of, git_of, stage_new_base
from pando.backend.diff.file_changes import with_changes
from pando.backend.diff.merge_trees import Conflict, conflict_refusal, merge_trees
from pando.backend.edits.commit import SnapshotBatch, SnapshotMeta
from pando.backend.edits.keep_drafts import stage_drafts
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.review import Build, DecidedReview, GitOutcome, ReviewDecision
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import counted, printable
from pando.backend.review.build import build, build_merge, failure
from pando.backend.review.partial_approval import Choice, choose
from pando.backend.review.records import Review
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.capture.checkout import read_checkout
from pando.backend.workspace.capture.git import GitState
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.lock_files import LOCK_FILES
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class ApprovalOptions:
    """`force` lets through a partial choice or a merge that does not build, and `any_branch` a switched checkout."""

    rejections: Collection[str] = ()
    message: str | None = None
    force: bool = False
    any_branch: bool = False
    git_commit: bool = False
    new_branch: str | None = None
    environment: Mapping[str, str] | None = None
    dry_run: bool = False


@dataclass(frozen=True)
class _Plan:
    """The checkout as it is; and the checkout, the head and git as they will be."""

    found: FileTree
    written: FileTree
    head: FileTree
    git: GitState


def approve(workspace: Workspace, review_id: int, options: ApprovalOptions) -> DecidedReview:
    reviews = workspace.service(Reviews)
    review = reviews.require_open(review_id)
    choice = choose(reviews, review, options.rejections)
    locks = [change.path for change in choice.accepted if change.path.rpartition("/")[2] in LOCK_FILES]
    decision = ReviewDecision(
        message=options.message,
        file_count=len(choice.accepted),
        rejected=choice.rejected[: 5 * PAGE_SIZE],
        rejected_count=len(choice.rejected),
        build=_build_again(workspace, review, choice, options) if choice.rejected else None,
        lock_files=[printable(path) for path in locks[:PAGE_SIZE]],
    )
    with workspace.writing:
        reviews.require_open(review_id)
        Journal(workspace).finish()
        batch = SnapshotBatch(workspace)
        plan = _plan(batch, review, choice, options)
        decision.merged = bool(plan.found.changes_from(FileTree(workspace.view(review.staged.base_id))))
        if decision.merged and not (options.force or review.staged.forced):
            _refuse_broken_merge(workspace, review, plan)
        git = None
        if options.git_commit:
            git = GitCommit(workspace.locations.checkout, choice.accepted, options.new_branch, options.environment)
        if options.dry_run:
            return DecidedReview(**asdict(reviews.entry(review)), decision=decision, status="previewed")
        review = _carry_out(batch, review, plan, decision, git)
    if git:
        decision.git = git.make(review.staged.message)
        reviews.conclude(review, "approved", decision)
    return DecidedReview(**asdict(reviews.entry(review)), decision=decision, status="applied")


def _build_again(workspace: Workspace, review: Review, choice: Choice, options: ApprovalOptions) -> Build:
    staged = review.staged
    built = build(workspace.view(staged.base_id), FileTree(workspace.view(staged.snapshot_id)), choice.accepted)
    if built.error_count and not options.force:
        raise failure(built, "What you accepted", "Accept what it needs too, or approve it by force.")
    return built


def _refuse_broken_merge(workspace: Workspace, review: Review, plan: _Plan) -> None:
    """The review built on its base, but what was pulled since may use a name that it takes away."""
    built = build_merge(workspace.view(), plan.found, plan.written)
    if built.error_count:
        hint = (
            f"Run `pando sync`, and ask for a new commit with `pando review request-changes {review.id}`. "
            "Or approve it by force."
        )
        raise failure(built, f"Merged with the checkout's own changes, review {review.id}", hint)


def _plan(batch: SnapshotBatch, review: Review, choice: Choice, options: ApprovalOptions) -> _Plan:
    workspace, staged = batch.workspace, review.staged
    base, head_base = FileTree(workspace.view(staged.base_id)), base_of(workspace)
    checkout = read_checkout(head_base)
    since = Difference(staged.base_id, checkout, False, git_of(workspace, staged.base_id))
    if since.branch_switched and not options.any_branch:
        then, now = branch_label(since.recorded), branch_label(since.git)
        message = f"Review {review.id} is for {then}, but the checkout is on {now}."
        hint = "Switch back, or approve it for this one with --any-branch."
        details = {"branch": since.git.branch, "baseBranch": staged.branch}
        raise Refusal("branch-switched", message, hint, details=details)
    accepted = with_changes(base, choice.accepted, FileTree(workspace.view(staged.snapshot_id)))
    hint = f"`pando review conflicts {review.id}` brings them in as marked drafts, to resolve and commit again."
    merge = merge_trees(base, accepted, checkout.tree)
    if merge.conflicts and (conflicts := _not_outgrown(workspace, review, merge.conflicts, checkout.tree)):
        raise conflict_refusal(conflicts, hint)
    written = _sparing_used_folders(workspace, checkout.tree, merge.tree)

    # A head that grew out of the review has its changes already, so only what differs from it is unapproved.
    recent = workspace.store.history.ancestors(workspace.head, max(workspace.head - staged.snapshot_id, 0) + 1)
    if staged.snapshot_id in recent:
        origin = merge_trees(base, accepted, FileTree(head_base)).tree
    else:
        origin = FileTree(head_base)
        hint = f"The head is on another line of history. Select snapshot {staged.snapshot_id} first."
    stage_drafts(batch, PERSON)
    if (rest := merge_trees(origin, FileTree(batch.view), written)).conflicts:
        raise conflict_refusal(rest.conflicts, hint)
    git = replace(checkout.scan.git, branch=options.new_branch or checkout.scan.git.branch)
    return _Plan(checkout.tree, written, rest.tree, git)


def _not_outgrown(workspace: Workspace, review: Review, conflicts: list[Conflict], found: FileTree) -> list[Conflict]:
    """Lines that came from an approved review do not conflict with a review that was written on top of them.

    The merged tree holds the later review's lines there already.
    """
    staged = review.staged
    line = set(workspace.store.history.ancestors(staged.snapshot_id, staged.snapshot_id - staged.base_id))
    earlier = [
        FileTree(workspace.view(approved.staged.snapshot_id))
        for approved in workspace.service(Reviews).newest(PAGE_SIZE, state="approved")
        if approved.staged.snapshot_id in line and approved.staged.snapshot_id > staged.base_id
    ]

    def is_outgrown(conflict: Conflict) -> bool:
        is_of_lines = conflict.kind in ("content", "add-add")
        return is_of_lines and any(tree[conflict.path] == found[conflict.path] for tree in earlier)

    return [conflict for conflict in conflicts if not is_outgrown(conflict)]


def _carry_out(
    batch: SnapshotBatch, review: Review, plan: _Plan, decision: ReviewDecision, git: GitCommit | None
) -> Review:
    reviews, journal = batch.workspace.service(Reviews), Journal(batch.workspace)
    summary = f"approve review {review.id}: {review.title}"
    new = NewBase(plan.written, plan.head, plan.git, summary, review_id=str(review.id))
    receipt = stage_new_base(batch, SnapshotMeta(PERSON, "history", "approve"), new)
    decision.snapshot_id, decision.base_snapshot_id = receipt.snapshot_id, str(batch.last.base_id)
    # Changes that merge line by line may still not compile together.
    decision.warnings, decision.warning_count = receipt.warnings, receipt.warning_count
    decision.git = GitOutcome(error="The git commit has not finished.") if git else None

    def record() -> None:
        reviews.decide(review, "approved", decision, _notice(review, decision))
        journal.settle()

    try:
        journal.write([(plan.found[draft.path], draft) for draft in plan.written.changes_from(plan.found)])
        if git:
            git.switch()
        batch.commit(record)
    except BaseException:
        journal.finish()
        raise
    # The approval stands. What cannot be cleared up now is cleared up before the next one.
    with contextlib.suppress(Refusal):
        journal.finish()
    reviews.announce(approved := reviews.get(review.id), "decided")
    return approved


def _sparing_used_folders(workspace: Workspace, found: FileTree, wanted: FileTree) -> FileTree:
    """A folder stays while it holds what Pando does not know, such as ignored files."""
    spared: set[str] = set()
    for draft in wanted.changes_from(found):
        if draft.deleted and found.kinds[draft.path] == "directory":
            with contextlib.suppress(OSError):
                names = os.listdir(workspace.locations.checkout / draft.path)
                if any(f"{draft.path}/{name}" not in found.kinds for name in names):
                    spared |= {draft.path, *folders_of(draft.path)}
    return wanted.changed(found[path] for path in spared - wanted.kinds.keys())


def _notice(review: Review, decision: ReviewDecision) -> str:
    text = f"The person approved review {review.id}, and the checkout has it now."
    if count := decision.rejected_count:
        places = [f"{part.path}:{part.line}" if part.line else part.path for part in decision.rejected or ()]
        text = (
            f"The person approved part of review {review.id}. They rejected {counted(count, 'change')} "
            f"({', '.join(places[:5])}{', …' if count > 5 else ''}), which stay in the head until they are reverted."
        )
    if decision.warnings:
        text += f" Merged with the checkout's own changes, it has {counted(decision.warning_count, 'warning')}"
        text += f", first at {decision.warnings[0].path}:{decision.warnings[0].line}."
    return f"{text} They said: {decision.message}" if decision.message else text
