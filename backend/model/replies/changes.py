"""The replies of the `change` tool."""

from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.checks import Check
from pando.backend.model.replies.diffs import Change
from pando.backend.model.replies.receipts import Receipt
from pando.backend.model.replies.review import (
    Build,
    Comment,
    OmittedFile,
    RejectedPart,
    ReviewDecision,
    ReviewEntry,
    ReviewFacts,
)


class ChangeSetPage(Reply):
    """The head and its drafts against the base. Unless it is `exhausted`, send `nextRequest` unchanged."""

    snapshot_id: str
    base_snapshot_id: str
    exhausted: bool
    next_request: Json | None = None


class ChangedFile(Reply):
    path: str
    change: Change
    kind: str
    authors: list[str]
    draft: bool
    old_path: str = ""


class OpenReview(Reply):
    review_id: str
    author: str


class StatusPage(ChangeSetPage, kw_only=True):
    files: list[ChangedFile]
    file_count: int
    open_reviews: list[OpenReview]
    why_unconfined: str = ""


class PatchPage(ChangeSetPage, kw_only=True):
    """A comparison of two files has a `note` in the place of `fileCount`."""

    diff: str
    file_count: int | None = None
    note: str = ""


class Built(Build):
    snapshot_id: str
    base_snapshot_id: str


class Committed(ReviewFacts):
    """`superseded` are its author's open reviews that had a path in common with it. Only a forced one has a `warning`.

    `unstaged` are the first of their other files, which still differ and are now in no review. `rejected` are the first
    of its changes that the person has rejected before, which approval leaves out. `checks` now run on it.
    """

    superseded: list[str]
    build: Build
    warning: str = ""
    unstaged: list[str] = []
    omitted: list[OmittedFile] = []
    omitted_note: str = ""
    checks: list[str] = []
    rejected: list[RejectedPart] = []


class Reverted(Receipt, kw_only=True):
    reverted_file_count: int


class ReviewProgress(ReviewEntry):
    """A review as its author follows it, with a page of its threads and the first of what is `rejected` in it."""

    comments: list[Comment]
    exhausted: bool
    next_request: Json | None = None
    decision: ReviewDecision | None = None
    checks: list[Check] = []
    check_warnings: list[str] = []
    rejected: list[RejectedPart] = []
