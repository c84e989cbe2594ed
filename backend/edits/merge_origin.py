"""The state from which two snapshots went apart, which a merge compares both with.

It need not be a snapshot. A fork commits, takes in another fork's approval, and then has its own review approved: now
it shares two latest snapshots with the base, and the origin is their merge. And where a review was approved in part,
both sides have that part although no snapshot holds just it.
"""

from collections.abc import Collection
from dataclasses import replace

from pando.backend.diff.merge_lines import CHECKOUT, Labels
from pando.backend.diff.merge_trees import Conflict
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge.plan import plan_merge
from pando.backend.model.ids import SnapshotId
from pando.backend.workspace.descent import parents_of, split
from pando.backend.workspace.view import View, WorkspaceReader


def origin_of(workspace: WorkspaceReader, ours: Collection[SnapshotId], theirs: Collection[SnapshotId]) -> View:
    sides = split(workspace, ours, theirs)
    # Bases come last, so that what both added stands in the order that a fork's own merges give.
    first, *others = (snapshot.id for snapshot in sorted(sides.common, key=lambda snapshot: snapshot.is_base))
    origin, included = workspace.view(first), [first]
    for other in others:
        origin = _merged(origin, origin_of(workspace, included, [other]), workspace.view(other))
        included.append(other)
    for here, there in ((sides.ours, sides.theirs), (sides.theirs, sides.ours)):
        held = {snapshot.id for snapshot in here}
        for snapshot in reversed(there):
            if workspace.store.history.reviewed_for(snapshot) in held:
                previous = workspace.view(parents_of(workspace, snapshot)[0])
                origin = _merged(origin, previous, workspace.view(snapshot.id))
    return origin


def merge_into(candidate: Candidate, origin: View, theirs: View, labels: Labels, generation: int) -> list[Conflict]:
    """`plan_merge`, with this generation of dependencies. A side that changed nothing gets the other's very entries."""
    if generation != candidate.view.generation:
        candidate.write({})
        candidate.view = replace(candidate.view, generation=generation)
    return plan_merge(candidate, origin, theirs, labels)


def merged_generation(origin: View, ours: View, theirs: View) -> int:
    return ours.workspace.dependencies.merged(origin.generation, ours.generation, theirs.generation)


def _merged(ours: View, origin: View, theirs: View) -> View:
    candidate = Candidate(ours, checked=False)
    merge_into(candidate, origin, theirs, CHECKOUT, merged_generation(origin, ours, theirs))
    return candidate.view
