"""The way on for a review that conflicts with the checkout."""

from pando.backend.checkout.new_base import BaseLock
from pando.backend.checkout.sync import sync
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.review import DecidedReview, ReviewDecision
from pando.backend.review.approve import ApprovalOptions, approve
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.workspace import Workspace


def bring_conflicts_in(workspace: Workspace, review_id: int, *, any_branch: bool) -> DecidedReview:
    """Sync its fork, leaving marked drafts, and close the review: what resolves them has to be reviewed itself."""
    reviews = workspace.service(Reviews)
    with workspace.service(BaseLock).held:
        try:
            approve(workspace, review_id, ApprovalOptions(any_branch=any_branch, dry_run=True))
        except Refusal as refusal:
            if refusal.code not in ("conflict", "new-diagnostics"):
                raise
        else:
            raise invalid(f"Review {review_id} has no conflict.", "Approve it, or reject it.")
        fork = reviews.fork_of(reviews.get(review_id))
        synced = sync(fork, conflicts=True, switch=any_branch)
        decision = ReviewDecision(conflicts=synced.conflicts or [], conflict_count=synced.conflict_count or 0)
        notice = (
            f"Review {review_id} conflicts with the checkout, which is now synced. "
            "Resolve the marked drafts, if there are any, and commit again."
        )
        with fork.writing:
            return reviews.conclude(reviews.require_open(review_id), "conflicted", decision, notice)
