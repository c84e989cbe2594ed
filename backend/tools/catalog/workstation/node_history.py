"""The tools behind the history of a node or a file. Their work is imported on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import run_edit
from pando.backend.model.cache import Cache
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import LIFE_PAGE_ROWS, LIFE_PAGE_SECONDS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.code import TouchDiff, TouchPage
from pando.backend.model.requests import Count, Id, Request
from pando.backend.tools.mutation import MutationRequest, edit_for
from pando.backend.tools.tool import Call, tool

if TYPE_CHECKING:
    from pando.backend.panes.node_history import NodeHistory, Touch


class SubjectIds(Request, frozen=True):
    """With `node_id` the node, wherever it has been; without it the file."""

    document_id: Id
    node_id: Id | None = None


class TouchesRequest(Request, frozen=True):
    of: SubjectIds
    offset: Count = 0


class TouchRequest(Request, frozen=True):
    of: SubjectIds
    snapshot_id: Id


class RestoreRequest(MutationRequest, frozen=True):
    of: SubjectIds
    snapshot_id: Id
    keep_names: bool = False


class _Histories(Cache[str, "NodeHistory"]):
    def __init__(self) -> None:
        super().__init__(8)


def _history_of(call: Call, subject: SubjectIds) -> NodeHistory:
    from pando.backend.panes.node_history import NodeHistory

    cache, key = call.connection.state(_Histories), subject.node_id or subject.document_id
    return cache.get(key) or cache.put(key, NodeHistory(call.workspace, parse_id(key), is_file=not subject.node_id))


def _touch(history: NodeHistory, snapshot_id: str) -> Touch:
    def known() -> Touch | None:
        return next((each for each in history.touches if each.snapshot_id == parse_id(snapshot_id)), None)

    if not known():
        history.explore()
    if not (touch := known()):
        raise Refusal("not-found", f"Snapshot {snapshot_id} did not touch it.", "Choose a snapshot of its life.")
    return touch


@tool("pane-life", "List the snapshots that touched a node or a file.", audience="person", read_only=True)
def _touches(call: Call, request: TouchesRequest) -> TouchPage:
    """Touches come in the order of discovery, so asking again from `nextOffset` also brings those of new snapshots."""
    from pando.backend.panes.node_history_rows import touch_row

    workspace, history = call.workspace, _history_of(call, request.of)
    waiting = history.explore(LIFE_PAGE_SECONDS)
    rows = [touch_row(workspace, touch) for touch in history.touches[request.offset : request.offset + LIFE_PAGE_ROWS]]
    following = request.offset + len(rows)
    return TouchPage(rows, following, waiting + len(history.touches) - following)


@tool("pane-life-change", "Give what one snapshot did to it, as rows.", audience="person", read_only=True)
def _change(call: Call, request: TouchRequest) -> TouchDiff:
    from pando.backend.panes.node_history_rows import touch_diff

    workspace, touch = call.workspace, _touch(_history_of(call, request.of), request.snapshot_id)
    parent_id = workspace.snapshot(touch.snapshot_id).parent_id
    before = workspace.view(parent_id) if parent_id else None
    return TouchDiff(touch_diff(before, workspace.view(touch.snapshot_id), touch))


@tool("restore", "Restore one node or file from a snapshot of its life.", audience="person")
def _restore(call: Call, request: RestoreRequest) -> Json:
    from pando.backend.edits.planners.restore import plan_file_restoration, plan_node_restoration

    workspace, history = call.workspace, _history_of(call, request.of)
    touch = _touch(history, request.snapshot_id)
    state = touch.state
    past = workspace.view(touch.snapshot_id if touch.after else workspace.snapshot(touch.snapshot_id).parent_id)
    if request.keep_names and not state.node_id:
        raise Refusal("not-applicable", "A file is restored with the names that it had.", "Restore it as it was.")

    def plan(candidate: Candidate) -> None:
        if not state.node_id:
            return plan_file_restoration(candidate, past, state.entry)
        if not (now := candidate.view.find_node(state.node_id)):
            history.explore()
            now = next(filter(None, map(candidate.view.find_node, history.node_ids)), None)
        return plan_node_restoration(candidate, past, past.node(state.node_id), now, keep_names=request.keep_names)

    return run_edit(workspace, edit_for(call, request, "node" if state.node_id else "entry", "restore"), plan)
