"""The person's tools for checks and for bisecting."""

from typing import Annotated

from msgspec import Meta

from pando.backend.model.limits import CHECK_SECONDS, MAX_JOB_SECONDS
from pando.backend.model.replies.checks import Bisected, RevertedEdit
from pando.backend.model.replies.review import ReviewOverview
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.review.checks.any_command import bisect
from pando.backend.review.checks.revert import revert_edit
from pando.backend.review.checks.service import Checks
from pando.backend.review.pages import overview
from pando.backend.review.reviews import Reviews
from pando.backend.tools.catalog.reviews import ReviewRequest
from pando.backend.tools.tool import Call, tool


class RevertRequest(ReviewRequest, frozen=True):
    """Without `snapshotId`, the edit that broke a check."""

    snapshot_id: Id | None = None


class BisectRequest(Request, frozen=True):
    """`bad` is the head by default, and `good` its base. The timeout is for each run."""

    command: Annotated[str, Meta(pattern=r"\S", max_length=65_536)]
    good: Id | None = None
    bad: Id | None = None
    timeout_seconds: Annotated[int, Meta(ge=1, le=MAX_JOB_SECONDS)] = CHECK_SECONDS

    is_idle = True

    def __post_init__(self) -> None:
        if "\0" in self.command:
            raise ValueError("`command` holds a NUL character")


@tool("review-check", "Run a review's checks again.", audience="person")
def _check(call: Call, request: ReviewRequest) -> ReviewOverview:
    review = call.workspace.service(Reviews).require_open(request.number)
    call.workspace.service(Checks).run_again(review)
    return overview(call.workspace, review)


@tool("review-revert", "Take one edit out of a review, and stage the rest.", audience="person")
def _revert(call: Call, request: RevertRequest) -> RevertedEdit:
    return revert_edit(call.workspace, request.number, optional_id(request.snapshot_id), call.cancelled.is_set)


@tool("bisect", "Find the snapshot at which a command began to fail.", audience="person")
def _bisect(call: Call, request: BisectRequest) -> Bisected:
    ends = (optional_id(request.good), optional_id(request.bad))
    return bisect(call.workspace, request.command, *ends, request.timeout_seconds, call.cancelled.is_set)
