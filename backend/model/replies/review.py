"""Reviews: their queue, their contents and the decisions on them."""

from typing import Literal

from pando.backend.model.replies.base import Reply

ReviewState = Literal["open", "approved", "rejected", "changes-requested", "superseded", "conflicted"]


class ReviewFacts(Reply):
    """A `forced` review was staged although its build failed. `added` and `removed` count lines."""

    review_id: str
    state: ReviewState
    title: str
    author: str
    created_at: str
    snapshot_id: str
    base_snapshot_id: str
    branch: str | None
    forced: bool
    file_count: int
    added: int
    removed: int


class ReviewEntry(ReviewFacts):
    comment_count: int


class ReviewList(Reply):
    """Newest first."""

    reviews: list[ReviewEntry]
    open_count: int
    exhausted: bool
