"""The tools behind the life of a node or a file. Their work is imported on first use."""

from __future__ import annotations

from typing import TYPE_CHECKING

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.pipeline import run_edit
from pando.backend.model.cache import Cache
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import LIFE_PAGE_ROWS, LIFE_PAGE_SECONDS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.receipts import Provenance
from pando.backend.tools.mutation import MutationRequest, edit_for
from pando.backend.tools.requests import Count, Id, Request
from pando.backend.tools.tool import Call, Tool

if TYPE_CHECKING:
    from pando.backend.panes.node_history import Life, Touch


class Subject(Request, frozen=True):
    """With `node_id` the node, wherever it has been; without it the file."""

    document_id: Id
    node_id: Id | None = None


class LifeRequest(Request, frozen=True):
    of: Subject
    offset: Count = 0


class TouchRequest(Request, frozen=True):
    of: Subject
    snapshot_id: Id


class RestoreRequest(MutationRequest, frozen=True):
    of: Subject
    snapshot_id: Id
    keep_names: bool = False


class _Lives:
    def __init__(self) -> None:
        self.cache: Cache[str, Life] = Cache(8)


def _life_of(call: Call, subject: Subject) -> Life:
    from pando.backend.panes.node_history import Life

    cache, key = call.connection.state(_Lives).cache, subject.node_id or subject.document_id
    return cache.get(key) or cache.put(key, Life(call.workspace, parse_id(key), is_file=not subject.node_id))


def _touch(life: Life, snapshot_id: str) -> Touch:
    def known() -> Touch | None:
        return next((each for each in life.touches if each.snapshot_id == parse_id(snapshot_id)), None)

    if not known():
        life.explore()
    if not (touch := known()):
        raise Refusal("not-found", f"Snapshot {snapshot_id} did not touch it.", "Choose a snapshot of its life.")
    return touch


def _life(call: Call, request: LifeRequest) -> Json:
    """Touches come in the order of discovery, so asking again from `nextOffset` also brings those of new snapshots."""
    from pando.backend.panes.node_history_rows import touch_row

    workspace, life = call.workspace, _life_of(call, request.of)
    waiting = life.explore(LIFE_PAGE_SECONDS)
    touches, rows = life.touches[request.offset : request.offset + LIFE_PAGE_ROWS], []
    for touch in touches:
        row, snapshot = touch_row(touch), workspace.snapshot(touch.snapshot_id)
        provenance = workspace.store.history.provenance(snapshot.id) if snapshot.operation == "keep" else Provenance()
        writer = provenance.writer_of(int(row["documentId"]))
        rows.append(row | {"author": writer or snapshot.author})
    following = request.offset + len(touches)
    return {"touches": rows, "nextOffset": following, "waitingCount": waiting + len(life.touches) - following}


def _change(call: Call, request: TouchRequest) -> Json:
    from pando.backend.panes.node_history_rows import touch_diff

    workspace, touch = call.workspace, _touch(_life_of(call, request.of), request.snapshot_id)
    parent_id = workspace.snapshot(touch.snapshot_id).parent_id
    before = workspace.view(parent_id) if parent_id else None
    return {"rows": touch_diff(before, workspace.view(touch.snapshot_id), touch)}


def _restore(call: Call, request: RestoreRequest) -> Json:
    """To what a snapshot made of it or, from one that deleted it, to what it was just before."""
    from pando.backend.edits.planners.restore import plan_file_restoration, plan_node_restoration

    workspace, life = call.workspace, _life_of(call, request.of)
    touch = _touch(life, request.snapshot_id)
    standing = touch.after or touch.before
    assert standing
    past = workspace.view(touch.snapshot_id if touch.after else workspace.snapshot(touch.snapshot_id).parent_id)
    if request.keep_names and not standing.node_id:
        raise Refusal("not-applicable", "A file is restored with the names that it had.", "Restore it as it was.")

    def plan(candidate: Candidate) -> None:
        if not standing.node_id:
            return plan_file_restoration(candidate, past, standing.entry)
        if not (now := candidate.view.find_node(standing.node_id)):
            life.explore()
            now = next(filter(None, map(candidate.view.find_node, life.node_ids)), None)
        return plan_node_restoration(candidate, past, past.node(standing.node_id), now, keep_names=request.keep_names)

    return run_edit(workspace, edit_for(call, request, "node" if standing.node_id else "entry", "restore"), plan)


TOOLS = [
    Tool("pane-life", "List the snapshots that touched a node or a file.", LifeRequest, _life, "person", True),
    Tool("pane-life-change", "Give what one snapshot did to it, as rows.", TouchRequest, _change, "person", True),
    Tool("restore", "Restore one node or file from a snapshot of its life.", RestoreRequest, _restore, "person"),
]
