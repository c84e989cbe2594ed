"""The checkout's git repository."""

from pando.backend.model.replies.base import Reply


class GitStatus(Reply):
    """A detached HEAD has no `branch`. `waitingReviewIds` were approved, and their git commit with `message` failed."""

    is_repository: bool
    branch: str = ""
    waiting_review_ids: list[str] = []
    message: str = ""
