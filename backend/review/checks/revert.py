"""Taking one edit out of a review."""

from collections.abc import Callable

from pando.backend.edits.merge_snapshots import apply_snapshot
from pando.backend.edits.pipeline import Edit
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.checks import RevertedEdit
from pando.backend.model.replies.review import ReviewDecision
from pando.backend.model.snapshots import PERSON
from pando.backend.review.change_set import Unapproved
from pando.backend.review.checks.service import Checks
from pando.backend.review.restage import restage
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.descent import split
from pando.backend.workspace.workspace import Workspace


def revert_edit(
    workspace: Workspace, review_id: int, snapshot_id: int | None, is_cancelled: Callable[[], bool]
) -> RevertedEdit:
    """In its fork, and the rest is its next round. By default the edit is the one that broke a check."""
    reviews = workspace.service(Reviews)
    review = reviews.require_open(review_id)
    if snapshot_id is None:
        report = workspace.service(Checks).report(review)
        if not (named := [check.culprit for check in (report.failed if report else ()) if check.culprit]):
            raise Refusal("not-found", f"No edit is known to break a check of review {review.id}.", "Name a snapshot.")
        snapshot_id = int(named[0].snapshot_id)
    snapshot, fork = workspace.snapshot(snapshot_id), workspace.on_fork(review.fork)
    if snapshot not in split(workspace, [review.staged.snapshot_id], [review.staged.base_id]).ours:
        raise invalid(f"Snapshot {snapshot.id} is no edit of review {review.id}.", "`pando log` lists the snapshots.")
    edit = Edit(PERSON, "history", "revert-snapshot", is_cancelled=is_cancelled)
    try:
        merged = apply_snapshot(fork, edit, snapshot.id, backwards=True, conflicts=False)
    except Refusal as refusal:
        if refusal.code == "conflict":
            command = f"pando --fork {review.fork} fork revert {snapshot.id} --conflicts"
            refusal.hint = f"Later edits build on it. Request changes, or resolve that after `{command}`."
        raise
    done = f"reverted snapshot {snapshot.id} ({snapshot.summary})"
    reviews.tell(review, "review-decided", f"The person {done} in review {review.id}.")
    result = RevertedEdit(str(snapshot.id), merged.snapshot_id)
    held = {path for file in reviews.files(review) for path in file.paths}
    if any(held & change.paths for change in Unapproved.of(fork).changes):
        try:
            result.review_id = restage(workspace, review.id, is_cancelled).review_id
        except Refusal as refusal:
            refusal.message = f"The edit is reverted in the fork, but not in the review. {refusal.message}"
            raise
    else:
        with fork.writing:
            decision = ReviewDecision(message=f"Nothing was left once you had {done}.")
            reviews.conclude(reviews.require_open(review.id), "changes-requested", decision)
    return result
