"""The history tool."""

from pando.backend.model.ids import parse_id
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json
from pando.backend.tools.requests import Id, Request
from pando.backend.tools.tool import Call, Tool


class HistoryRequest(Request, frozen=True):
    select: Id | None = None


def _history(call: Call, request: HistoryRequest) -> Json:
    workspace = call.workspace
    if request.select:
        return {"head": str(workspace.select(parse_id(request.select), call.author).id)}
    history, head = workspace.store.history, workspace.head
    return {
        "head": str(head),
        "entries": [workspace.snapshot(each).to_wire() for each in history.ancestors(head, PAGE_SIZE)],
        "branchTips": [tip.to_wire() for tip in history.tips(PAGE_SIZE)],
    }


TOOLS = [Tool("history", "List snapshots, or select one as the head.", HistoryRequest, _history)]
