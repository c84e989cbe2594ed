"""Which forks would conflict if they were merged now, with their drafts."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass

from pando.backend.diff.merge_lines import Labels
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge.plan import plan_merge
from pando.backend.edits.merge_origin import origin_of
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Place
from pando.backend.workspace.drafts import Draft, Drafts
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True, eq=False)
class _State:
    """A fork's head, and `view` with its drafts. It is the same object for as long as neither changes."""

    fork: str
    head: SnapshotId
    drafts: list[Draft]
    view: View


class ForkConflicts:
    """Use `workspace.service(ForkConflicts)`. It takes no write lock.

    Two forks are merged only if they touch one file, or one removes a declaration that the other may have come to use.
    """

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._states: dict[str, _State] = {}
        self._known: dict[tuple[_State, _State], list[Place]] = {}

    def pairs(self, forks: Iterable[Workspace]) -> dict[tuple[str, str], list[Place]]:
        """The places that conflict, for each pair of these forks that has some."""
        self._states = states = {fork.fork: self._state_of(fork) for fork in forks}
        known, pairs = self._known, itertools.combinations(states.values(), 2)
        self._known = found = {pair: known[pair] if pair in known else self._try(*pair) for pair in pairs}
        return {(ours.fork, theirs.fork): places for (ours, theirs), places in found.items() if places}

    def _state_of(self, fork: Workspace) -> _State:
        head, drafts, known = fork.head, fork.service(Drafts).read(), self._states.get(fork.fork)
        if known and (known.head, known.drafts) == (head, drafts):
            return known
        candidate = Candidate(fork.view(head), checked=False)
        if drafts:
            apply_text_changes(candidate, drafts)
        return _State(fork.fork, head, drafts, candidate.view)

    def _try(self, our_state: _State, their_state: _State) -> list[Place]:
        origin = origin_of(self._workspace, [our_state.head], [their_state.head])
        ours, theirs = our_state.view, their_state.view
        labels = Labels(f"fork {our_state.fork}", f"fork {their_state.fork}")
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
