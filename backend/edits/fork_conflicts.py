"""Which forks would conflict if they were merged now."""

import itertools

from pando.backend.diff.merge_lines import Labels
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge.plan import plan_merge
from pando.backend.edits.merge_origin import origin_of
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.model.cache import Cache
from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Place
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_Head = tuple[str, SnapshotId]


class ForkConflicts:
    """Use `workspace.service(ForkConflicts)`. It takes no lock, and sees heads but not drafts.

    Two forks are merged only if they touch one file, or one removes a declaration that the other may have come to use.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: Cache[tuple[_Head, _Head], list[Place]] = Cache(1024)

    def pairs(self) -> dict[tuple[str, str], list[Place]]:
        """The places that conflict, for each pair of forks that has some."""
        pairs = itertools.combinations(self._workspace.store.forks.heads().items(), 2)
        found = {(ours[0], theirs[0]): self._places(ours, theirs) for ours, theirs in pairs}
        return {pair: places for pair, places in found.items() if places}

    def _places(self, ours: _Head, theirs: _Head) -> list[Place]:
        known = self._known.get((ours, theirs))
        if known is None:
            labels = Labels(f"fork {ours[0]}", f"fork {theirs[0]}")
            known = self._known.put((ours, theirs), self._try(ours[1], theirs[1], labels))
        return known

    def _try(self, our_id: SnapshotId, their_id: SnapshotId, labels: Labels) -> list[Place]:
        origin = origin_of(self._workspace, [our_id], [their_id])
        ours, theirs = self._workspace.view(our_id), self._workspace.view(their_id)
        our_paths, their_paths = _touched(origin, ours), _touched(origin, theirs)
        if not (our_paths and their_paths):
            return []
        removes = any(any(NodeChanges.between(origin, side).removed_declarations()) for side in (ours, theirs))
        if not removes and our_paths.isdisjoint(their_paths):
            return []
        conflicts = plan_merge(Candidate(ours, checked=removes), origin, theirs, labels)
        return [conflict.place for conflict in conflicts]


def _touched(origin: View, side: View) -> set[str]:
    return {entry.path for pair in side.manifest.changes_since(origin.manifest) for entry in pair if entry}
