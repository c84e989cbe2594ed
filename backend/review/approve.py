"""Approval: the one way in which the checkout is written."""

import contextlib
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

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
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.receipts import Caveats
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
    """The checkout as it is, as it will be, and the head as it will be."""

    found: FileTree
    written: FileTree
    head: FileTree
    git: GitState


def approve(workspace: Workspace, review_id: int, terms: ApprovalOptions) -> Json:
    reviews = workspace.service(Reviews)
    review = reviews.require_open(review_id)
    choice = choose(reviews, review, terms.rejections)
    outcome = {
        "fileCount": len(choice.accepted),
        "rejected": choice.rejected[: 5 * PAGE_SIZE],
        "rejectedCount": len(choice.rejected),
    }
    decision = outcome | _build_again(workspace, review, choice, terms) | {"message": terms.message}
    with workspace.writing:
        reviews.require_open(review_id)
        Journal(workspace).finish()
        series = SnapshotBatch(workspace)
        plan = _plan(series, review, choice, terms)
        decision["merged"] = bool(plan.found.changes_from(FileTree(workspace.view(review.staged.base_id))))
        if decision["merged"] and not (terms.force or review.staged.forced):
            _refuse_broken_merge(workspace, review, plan)
        if locks := [each.path for each in choice.accepted if each.path.rpartition("/")[2] in LOCK_FILES]:
            decision["lockFiles"] = [printable(path) for path in locks[:PAGE_SIZE]]
        git = None
        if terms.git_commit:
            git = GitCommit(workspace.locations.checkout, choice.accepted, terms.new_branch, terms.environment)
        if terms.dry_run:
            return reviews.entry(review) | {"status": "previewed", "decision": decision}
        review = _carry_out(
            series,
            review,
            plan,
            decision | ({"git": {"error": "The git commit has not finished."}} if git else {}),
            git,
            terms,
        )
    if git:
        review = reviews.decide(review, "approved", (review.decision or {}) | {"git": git.make(review.staged.message)})
        reviews.announce(review, "decided")
    return reviews.entry(review) | {"status": "applied", "decision": review.decision}


def _build_again(workspace: Workspace, review: Review, choice: Choice, terms: ApprovalOptions) -> Json:
    if not choice.rejected:
        return {}
    built = build(
        workspace.view(review.staged.base_id), FileTree(workspace.view(review.staged.snapshot_id)), choice.accepted
    )
    if built["errorCount"] and not terms.force:
        raise failure(built, "What you accepted", "Accept what it needs too, or approve it by force.")
    return {"build": built}


def _refuse_broken_merge(workspace: Workspace, review: Review, plan: _Plan) -> None:
    """The review built on its base, but what was pulled since may use a name that it takes away."""
    if (built := build_merge(workspace.view(), plan.found, plan.written))["errorCount"]:
        hint = (
            f"Run `pando sync`, and ask for a new commit with `pando review request-changes {review.id}`. "
            "Or approve it by force."
        )
        raise failure(built, f"Merged with the checkout's own changes, review {review.id}", hint)


def _plan(series: SnapshotBatch, review: Review, choice: Choice, terms: ApprovalOptions) -> _Plan:
    workspace, staged = series.workspace, review.staged
    base, head_base = FileTree(workspace.view(staged.base_id)), base_of(workspace)
    checkout = read_checkout(head_base)
    since = Difference(staged.base_id, checkout, False, git_of(workspace, staged.base_id))
    if since.branch_switched and not terms.any_branch:
        then, now = branch_label(since.recorded), branch_label(since.git)
        message = f"Review {review.id} is for {then}, but the checkout is on {now}."
        hint = "Switch back, or approve it for this one with --any-branch."
        raise Refusal(
            "branch-switched", message, hint, details={"branch": since.git["branch"], "baseBranch": staged.branch}
        )
    accepted = with_changes(base, choice.accepted, FileTree(workspace.view(staged.snapshot_id)))
    hint = f"`pando review conflicts {review.id}` brings them in as marked drafts, to resolve and commit again."
    merge = merge_trees(base, accepted, checkout.tree)
    if merge.conflicts and (conflicts := _not_outgrown(workspace, review, merge.conflicts, checkout.tree)):
        raise conflict_refusal(conflicts, hint)
    written = _sparing_used_folders(workspace, checkout.tree, merge.tree)

    # A head that grew out of the review has its changes already, so only what differs from it is unapproved.
    if staged.snapshot_id in workspace.store.history.ancestors(
        workspace.head, max(workspace.head - staged.snapshot_id, 0) + 1
    ):
        origin = merge_trees(base, accepted, FileTree(head_base)).tree
    else:
        origin, hint = (
            FileTree(head_base),
            f"The head is on another line of history. Select snapshot {staged.snapshot_id} first.",
        )
    stage_drafts(series, PERSON)
    if (rest := merge_trees(origin, FileTree(series.view), written)).conflicts:
        raise conflict_refusal(rest.conflicts, hint)
    return _Plan(checkout.tree, written, rest.tree, checkout.scan.git)


def _not_outgrown(workspace: Workspace, review: Review, conflicts: list[Conflict], found: FileTree) -> list[Conflict]:
    """Lines that came from an approved review do not conflict with a review that was written on top of them.

    The merged tree holds the later review's lines there already.
    """
    staged = review.staged
    line = set(workspace.store.history.ancestors(staged.snapshot_id, staged.snapshot_id - staged.base_id))
    earlier = [
        FileTree(workspace.view(each.staged.snapshot_id))
        for each in workspace.service(Reviews).newest(PAGE_SIZE, state="approved")
        if each.staged.snapshot_id in line and each.staged.snapshot_id > staged.base_id
    ]
    return [
        each
        for each in conflicts
        if each.kind not in ("content", "add-add") or all(tree[each.path] != found[each.path] for tree in earlier)
    ]


def _carry_out(
    series: SnapshotBatch, review: Review, plan: _Plan, decision: Json, git: GitCommit | None, terms: ApprovalOptions
) -> Review:
    workspace, journal = series.workspace, Journal(series.workspace)
    reviews = workspace.service(Reviews)
    state = replace(plan.git, branch=terms.new_branch or plan.git.branch)
    new = NewBase(
        plan.written,
        plan.head,
        state,
        f"approve review {review.id}: {review.to_wire()['title']}",
        review_id=str(review.id),
    )
    receipt = stage_new_base(series, SnapshotMeta(PERSON, "history", "approve"), new)
    decision = decision | {"snapshotId": receipt.snapshot_id, "baseSnapshotId": str(series.last.base_id)}
    # Changes that merge line by line may still not compile together.
    decision |= to_wire(Caveats(warnings=receipt.warnings, warning_count=receipt.warning_count))

    def record() -> None:
        reviews.decide(review, "approved", decision, _notice(review, decision))
        journal.settle()

    try:
        journal.write([(plan.found[draft.path], draft) for draft in plan.written.changes_from(plan.found)])
        if git:
            git.switch()
        series.commit(record)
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
                if any(
                    f"{draft.path}/{name}" not in found.kinds
                    for name in os.listdir(workspace.locations.checkout / draft.path)
                ):
                    spared |= {draft.path, *folders_of(draft.path)}
    return wanted.changed(found[path] for path in spared - wanted.kinds.keys())


def _notice(review: Review, decision: Json) -> str:
    text = f"The person approved review {review.id}, and the checkout has it now."
    if count := decision["rejectedCount"]:
        places = [each["path"] + (f":{each['line']}" if "line" in each else "") for each in decision["rejected"][:5]]
        text = (
            f"The person approved part of review {review.id}. They rejected {counted(count, 'change')} "
            f"({', '.join(places)}{', …' * (count > 5)}), which stay in the head until they are reverted."
        )
    if warnings := decision.get("warnings"):
        text += f" Merged with the checkout's own changes, it has {counted(decision['warningCount'], 'warning')}"
        text += f", first at {warnings[0]['path']}:{warnings[0]['line']}."
    return text + f" They said: {decision['message']}" * bool(decision["message"])
