"""The tools behind the history graph."""

from pando.backend.agents.assignments import Assignments
from pando.backend.agents.fork_state import read_all_forks
from pando.backend.browse.history_pages import summaries_of
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import HISTORY_PAGE_ROWS, MAX_FOLDED_FILES, PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.forks import ForkConflict, ForkConflictList, ForkHead, ForkHeads
from pando.backend.model.replies.history import HeadStep, LargeSnapshots, SnapshotSummary, Timeline
from pando.backend.model.replies.receipts import ReportedPlace
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.model.text import printable
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.descent import split
from pando.backend.workspace.workspace import Workspace


class TimelineRequest(Request, frozen=True):
    after_id: Id | None = None


class HeadRequest(Request, frozen=True):
    snapshot_id: Id | None = None


class _Undone:
    """The snapshot that a run of undos began at, which tells redo the branch to take."""

    tip: SnapshotId | None = None


@tool("pane-history", "List every branch's snapshots, oldest first.", audience="person", read_only=True)
def _timeline(call: Call, request: TimelineRequest) -> Timeline:
    workspace = call.workspace
    history = workspace.store.history
    # These are read first, so that they are always among the snapshots.
    settled, head, base, forks = history.settled_id, workspace.head, history.base_id, _fork_heads(workspace)
    snapshots = history.since(optional_id(request.after_id) or 0, HISTORY_PAGE_ROWS)
    summaries = summaries_of(workspace, snapshots)
    for summary, snapshot in zip(summaries, snapshots, strict=True):
        summary.base_id, summary.fork = str(snapshot.base_id), snapshot.fork
    return Timeline(str(head), summaries, len(snapshots) < HISTORY_PAGE_ROWS, str(settled), str(base), forks)


@tool("pane-forks", "List the head of each fork.", audience="person", read_only=True)
def _heads(call: Call, _: Request) -> ForkHeads:
    return ForkHeads(_fork_heads(call.workspace))


def _fork_heads(workspace: Workspace) -> list[ForkHead]:
    heads, assignments = workspace.store.forks.heads(), workspace.service(Assignments)
    return [ForkHead(name, str(head), assignments.agent_on(name) or "") for name, head in heads.items()]


@tool("pane-conflicts", "List the pairs of forks that would conflict.", audience="person", read_only=True)
def _conflicts(call: Call, _: Request) -> ForkConflictList:
    from pando.backend.edits.fork_conflicts import ForkConflicts

    conflicts = []
    for pair, places in read_all_forks(call.workspace, call.workspace.service(ForkConflicts).pairs).items():
        first = [ReportedPlace(printable(each.path), each.line, printable(each.message)) for each in places[:PAGE_SIZE]]
        conflicts.append(ForkConflict(pair, first, len(places)))
    return ForkConflictList(conflicts)


@tool("pane-large", "List the snapshots that are too large to fold.", audience="person", read_only=True)
def _large(call: Call, request: TimelineRequest) -> LargeSnapshots:
    after = optional_id(request.after_id) or 0
    found = call.workspace.store.history.wider_than(MAX_FOLDED_FILES, after, HISTORY_PAGE_ROWS)
    return LargeSnapshots([str(each) for each in found], len(found) < HISTORY_PAGE_ROWS)


@tool("pane-head", "Describe the head, or another snapshot.", audience="person", read_only=True)
def _head(call: Call, request: HeadRequest) -> SnapshotSummary:
    return SnapshotSummary.of(call.workspace.snapshot(optional_id(request.snapshot_id) or call.workspace.head))


@tool("undo", "Select the head's parent.", audience="person")
def _undo(call: Call, _: Request) -> HeadStep:
    workspace, undone = call.workspace, call.connection.state(_Undone)
    with workspace.writing:
        head = workspace.snapshot(workspace.head)
        if head.parent_id is None:
            raise Refusal("not-found", "There is nothing to undo.", "The head is the first snapshot.")
        if undone.tip is None or split(workspace, [head.id], [undone.tip]).ours:
            undone.tip = head.id
        # Before an approval of this fork's own work, the head stood on that work.
        approved = head.merged_id if head.is_base else None
        before = approved if approved and workspace.snapshot(approved).fork == workspace.fork else head.parent_id
        return HeadStep(str(workspace.select(before, call.author).id), head.summary)


@tool("redo", "Select the child that was undone, or else the newest.", audience="person")
def _redo(call: Call, _: Request) -> HeadStep:
    workspace, tip = call.workspace, call.connection.state(_Undone).tip
    with workspace.writing:
        children = workspace.store.history.children(workspace.head)
        if not children:
            raise Refusal("not-found", "There is nothing to redo.", "No snapshot builds on the head.")
        way_back = {each.id for each in split(workspace, [tip], [workspace.head]).ours} if tip else set()
        # Of a fork's work and the approval that followed, the work comes first.
        child = workspace.select(min(way_back.intersection(children), default=max(children)), call.author)
        return HeadStep(str(child.id), child.summary)
