"""Freeing room. It deletes what jobs have built, so it is the person's alone."""

from pando.backend.model.replies.maintenance import Collected
from pando.backend.model.requests import Request
from pando.backend.tools.tool import Call, tool


@tool("gc", "Free caches and derived output.", audience="person", destructive=True)
def _gc(call: Call, _: Request) -> Collected:
    from pando.backend.maintenance.gc import collect

    return collect(call.workspace)
