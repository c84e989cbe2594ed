"""The next round of a review, after the person has edited its files or added some."""

from collections.abc import Callable, Sequence

from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.changes import Committed
from pando.backend.model.text import printable
from pando.backend.review.change_set import Unapproved
from pando.backend.review.commit_and_revert import commit
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.workspace import Workspace


def restage(
    workspace: Workspace, review_id: int, is_cancelled: Callable[[], bool], also: Sequence[str] = ()
) -> Committed:
    """Its files, and `also` these, as its fork has them now. It stays its author's, who goes on hearing of it."""
    reviews = workspace.service(Reviews)
    review = reviews.require_open(review_id)
    fork, staged = workspace.on_fork(review.fork), review.staged
    held = {path for file in reviews.files(review) for path in file.paths}
    paths = [printable(change.path) for change in Unapproved.of(fork).changes if held & change.paths]
    paths += also
    if not paths:
        raise Refusal("nothing-to-commit", f"No file of review {review.id} differs any more.", "Reject the review.")
    committed = commit(fork, staged.author, staged.message, paths, force=staged.forced, is_cancelled=is_cancelled)
    notice = f"The person changed the files of review {review.id}, which goes on as review {committed.review_id}."
    reviews.tell(review, "review-changed", notice)
    return committed
