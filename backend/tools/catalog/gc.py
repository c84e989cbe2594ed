"""Freeing room. It deletes what jobs have built, so it is the person's alone."""

from pando.backend.model.refusal import Json
from pando.backend.tools.requests import Request
from pando.backend.tools.tool import Call, Tool


class GcRequest(Request, frozen=True):
    pass


def _gc(call: Call, _: GcRequest) -> Json:
    from pando.backend.maintenance.gc import collect

    return collect(call.workspace)


TOOLS = [Tool("gc", "Free caches and derived output.", GcRequest, _gc, audience="person", destructive=True)]
