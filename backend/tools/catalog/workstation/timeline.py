"""The tools behind the history graph."""

from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import HISTORY_PAGE_ROWS, MAX_FOLDED_FILES
from pando.backend.model.refusal import Json, Refusal
from pando.backend.tools.requests import Id, Request, optional_id
from pando.backend.tools.tool import Call, Tool


class TimelineRequest(Request, frozen=True):
    after_id: Id | None = None


class _Undone:
    """The snapshot that a run of undos began at, which tells redo the branch to take."""

    tip: SnapshotId | None = None


def _timeline(call: Call, request: TimelineRequest) -> Json:
    workspace = call.workspace
    # The head is read first, so that it is always among the snapshots.
    head = workspace.head
    snapshots = workspace.store.history.since(optional_id(request.after_id) or 0, HISTORY_PAGE_ROWS)
    annotations = workspace.store.annotations.of(each.id for each in snapshots)
    return {
        "head": str(head),
        "snapshots": [
            each.to_wire() | annotations[each.id].to_wire() | {"baseId": str(each.base_id)} for each in snapshots
        ],
        "exhausted": len(snapshots) < HISTORY_PAGE_ROWS,
    }


def _large(call: Call, request: TimelineRequest) -> Json:
    after = optional_id(request.after_id) or 0
    found = call.workspace.store.history.wider_than(MAX_FOLDED_FILES, after, HISTORY_PAGE_ROWS)
    return {"snapshotIds": [str(each) for each in found], "exhausted": len(found) < HISTORY_PAGE_ROWS}


def _head(call: Call, _: Request) -> Json:
    return call.workspace.snapshot(call.workspace.head).to_wire()


def _undo(call: Call, _: Request) -> Json:
    workspace, undone = call.workspace, call.connection.state(_Undone)
    with workspace.writing:
        head = workspace.snapshot(workspace.head)
        if head.parent_id is None:
            raise Refusal("not-found", "There is nothing to undo.", "The head is the first snapshot.")
        if undone.tip is None or head.id not in workspace.store.history.ancestors(undone.tip):
            undone.tip = head.id
        return {"head": str(workspace.select(head.parent_id, call.author).id), "summary": head.summary}


def _redo(call: Call, _: Request) -> Json:
    workspace, tip = call.workspace, call.connection.state(_Undone).tip
    with workspace.writing:
        children = workspace.store.history.children(workspace.head)
        if not children:
            raise Refusal("not-found", "There is nothing to redo.", "No snapshot builds on the head.")
        way_back = set(workspace.store.history.ancestors(tip)) if tip else set()
        child = workspace.select(max(children, key=lambda each: (each in way_back, each)), call.author)
        return {"head": str(child.id), "summary": child.summary}


TOOLS = [
    Tool("pane-history", "List every branch's snapshots, oldest first.", TimelineRequest, _timeline, "person", True),
    Tool("pane-large", "List the snapshots that are too large to fold.", TimelineRequest, _large, "person", True),
    Tool("pane-head", "Describe the head.", Request, _head, "person", True),
    Tool("undo", "Select the head's parent.", Request, _undo, "person"),
    Tool("redo", "Select the child that was undone, or else the newest.", Request, _redo, "person"),
]
