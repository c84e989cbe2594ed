"""The browse-code tool."""

import time
from importlib.resources import files
from typing import Annotated, ClassVar

from msgspec import Meta

from pando.backend.browse.query.context import Deadline
from pando.backend.browse.query.request import Query
from pando.backend.browse.query.run import answer
from pando.backend.model.limits import DEFAULT_BROWSE_BYTES, INDEX_WAIT_SECONDS, MAX_BROWSE_BYTES, MAX_QUERIES
from pando.backend.model.refusal import Json
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.tools.tool import Call, tool

GUIDE = files(__package__).joinpath("browse_code.md").read_text(encoding="utf-8")


class BrowseRequest(Request, frozen=True):
    nullable: ClassVar[frozenset[str]] = frozenset({"continuation"})

    queries: Annotated[list[Query], Meta(min_length=1, max_length=MAX_QUERIES)]
    snapshot: Id | None = None
    max_bytes: Annotated[int, Meta(ge=1024, le=MAX_BROWSE_BYTES)] = DEFAULT_BROWSE_BYTES


@tool(
    "browse-code",
    "Find files, symbols, nodes, references, diagnostics, text and tests, with their IDs. Follow nextRequest.",
    read_only=True,
    guide=GUIDE,
)
def _browse(call: Call, request: BrowseRequest) -> Json:
    deadline = Deadline(time.monotonic() + INDEX_WAIT_SECONDS, call.cancelled)
    return answer(call.workspace, request.queries, optional_id(request.snapshot), request.max_bytes, deadline)
