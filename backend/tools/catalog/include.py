"""Adding to a review the ignored files that it omits."""

from typing import Annotated

from msgspec import Meta

from pando.backend.model.limits import MAX_OMITTED_FILES
from pando.backend.model.replies.changes import Committed
from pando.backend.review.include_files import include
from pando.backend.tools.catalog.change import ProjectPath
from pando.backend.tools.catalog.reviews import ReviewRequest
from pando.backend.tools.tool import Call, tool


class IncludeRequest(ReviewRequest, frozen=True):
    paths: Annotated[tuple[ProjectPath, ...], Meta(min_length=1, max_length=MAX_OMITTED_FILES)] | None = None


@tool("review-include", "Stage a review again, with files that it omits.", audience="person")
def _include(call: Call, request: IncludeRequest) -> Committed:
    return include(call.workspace, request.number, request.paths, call.cancelled.is_set)
