"""Whose work a snapshot holds, through both parents of each merge.

    snapshot   2   3   4      5          (4 is a base, and fork ash took it in with 5)
    parents    1   2   1    3 and 4

    split([5], [2])   ours: 5, 4, 3   theirs: none   common: 2
    split([3], [4])   ours: 3, 2      theirs: 4      common: 1

Trap: format 1 stored a new base as a child of the head, with the unapproved work taken out, and put that work back in
a snapshot `unapproved`. Such a base does not hold its parent's work, so use `parents_of` and not `parent_id`.
"""

import heapq
from collections.abc import Collection
from dataclasses import dataclass, field

from pando.backend.model.ids import SnapshotId
from pando.backend.model.snapshots import Snapshot
from pando.backend.workspace.view import WorkspaceReader

_OURS, _THEIRS, _BOTH, _BELOW_COMMON = 1, 2, 3, 4


@dataclass(frozen=True)
class Split:
    """The snapshots that only one side holds, and the latest that both do. Each list has the newest first."""

    ours: list[Snapshot] = field(default_factory=list)
    theirs: list[Snapshot] = field(default_factory=list)
    common: list[Snapshot] = field(default_factory=list)


def parents_of(workspace: WorkspaceReader, snapshot: Snapshot) -> list[SnapshotId]:
    """The one whose line it continues comes first."""
    if snapshot.parent_id is None:
        return []
    if snapshot.operation == "unapproved":
        return [SnapshotId(int(workspace.store.history.provenance(snapshot.id).unapproved_from)), snapshot.parent_id]
    first = workspace.snapshot(snapshot.parent_id).base_id if snapshot.is_base else snapshot.parent_id
    return [first, snapshot.merged_id] if snapshot.merged_id else [first]


def split(workspace: WorkspaceReader, ours: Collection[SnapshotId], theirs: Collection[SnapshotId]) -> Split:
    """A child's number is above its parents', so a snapshot is visited after all that lead to it."""
    marks = {key: (_OURS if key in ours else 0) | (_THEIRS if key in theirs else 0) for key in (*ours, *theirs)}
    waiting, found = sorted(-key for key in marks), Split()
    while any(mark < _BELOW_COMMON for mark in marks.values()):
        snapshot = workspace.snapshot(-heapq.heappop(waiting))
        mark = marks.pop(snapshot.id)
        if mark < _BELOW_COMMON:
            {_OURS: found.ours, _THEIRS: found.theirs, _BOTH: found.common}[mark].append(snapshot)
        for parent in parents_of(workspace, snapshot):
            if parent not in marks:
                heapq.heappush(waiting, -parent)
            marks[parent] = marks.get(parent, 0) | mark | (_BELOW_COMMON if mark == _BOTH else 0)
    return found
