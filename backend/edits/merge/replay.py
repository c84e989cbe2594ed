"""Bringing each side's refactorings to the other side's new code.

    origin  f(a, b)        ours  f(b, a)        theirs  f(a, b); f(c, d)
    then    f(b, a)              f(b, a)                f(b, a); f(d, c)

A refactoring is planned again on the other side *and on the origin*. Then it is common ground, and the trees merge as
if the other side had started after it. That also makes a wrong guess harmless to old code: where the side did not do
what the planner does, it has changed that back, and has its way.

What a planner creates gets the ID that the same code has where it came from, so that it is not added twice.
"""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace

import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import COMPILER_TROUBLE
from pando.backend.edits.merge.refactorings import NewSignature, Refactoring, Rename, callee_names, refactorings_of
from pando.backend.edits.merge.sides import Side, Sides
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.model.id_arrays import among
from pando.backend.model.ids import NodeId
from pando.backend.model.refusal import EditWarning, Place, Refusal
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Ids, Node
from pando.backend.workspace.identity.nodes import matched_ids
from pando.backend.workspace.view import View

# A planner's word that it left a place behind, as opposed to a remark.
_OBSTACLES = ("unsafe-invocation", "name-clash", "shared-variable", "unresolvable-specifier")


@dataclass(frozen=True)
class Doubt:
    """New code, at this node, that may not mean in the merge what it meant on its side."""

    node_id: NodeId
    kind: str
    reason: str


class Replay:
    """`sides` are the three states afterwards. `doubts` are where new code could not follow."""

    def __init__(self, sides: Sides, accepted: Collection[str]) -> None:
        self.sides = sides
        self._accepted = accepted
        self.doubts: list[Doubt] = []
        self.warnings: list[EditWarning] = []
        tried: set[tuple[bool, Hashable]] = set()
        while self._replay_one(tried):
            pass

    def _replay_one(self, tried: set[tuple[bool, Hashable]]) -> bool:
        """Renames come first, so that the rest are planned with the names that they will have."""
        sides = self.sides
        steps = [(side, each) for side in (sides.ours, sides.theirs) for each in refactorings_of(side)]
        for side, refactoring in sorted(steps, key=lambda step: not isinstance(step[1], Rename)):
            if (key := (side is sides.ours, refactoring.key)) not in tried:
                tried.add(key)
                self._replay(refactoring, side)
                if self.sides is not sides:
                    return True
        return False

    def _replay(self, refactoring: Refactoring, side: Side) -> None:
        if isinstance(refactoring, NewSignature) and refactoring.has_rival:
            reason = f"Both sides changed the parameters of `{refactoring.declaration.name}`"
            return self.doubts.append(Doubt(refactoring.anchor_id, "refactoring", reason))
        other = self._on_other_side(refactoring, side)
        if other is None:
            return None
        origin = Candidate(side.origin.view, checked=False)
        try:
            refactoring.plan(origin, checked=False)
        except Refusal as refusal:
            _pass_on_trouble(refusal)
            return self._give_up(refactoring, side, refusal)
        if isinstance(refactoring, Rename) and not _agrees(origin, side):
            return None
        lent = _borrow_ids(origin, side.view, side.ids[side.new])
        _borrow_ids(other, origin.view, lent[~among(lent, side.other.ids)])
        views = (side.view, other.view) if side is self.sides.ours else (other.view, side.view)
        self.sides = Sides.of(origin.view, *views, (self.sides.ours.label, self.sides.theirs.label))
        return None

    def _on_other_side(self, refactoring: Refactoring, side: Side) -> Candidate | None:
        """None if the other side's own changes have nothing to follow, or cannot."""
        other, objected = side.other, False
        for checked in (True, False):
            candidate = Candidate(other.view, checked=False)
            try:
                refactoring.plan(candidate, checked=checked)
                break
            except Refusal as refusal:
                _pass_on_trouble(refusal)
                objected = True
                if self._doubt(refactoring, other, list(refusal.places)):
                    return None
                if not checked:
                    self._give_up(refactoring, side, refusal)
                    return None
        new = [each for each in candidate.warnings if (each.place.path, each.place.line) in other.fresh_lines]
        if self._doubt(refactoring, other, [each.place for each in new if objected or self._is_obstacle(each)]):
            return None
        self.warnings += new
        if isinstance(refactoring, NewSignature):
            calls = _reached_calls(candidate, other)
            if not refactoring.is_whole:
                reason = f"This call cannot follow {refactoring.title}: nothing tells what it should pass"
                updated = {each.owner.id for each in side.rearranged_lists("arguments")}
                self.doubts += [Doubt(call.id, "refactoring", reason) for call in calls if call.id not in updated]
                return None
            is_near = any(each.source.document_id in other.changed for each in side.rearranged_lists("arguments"))
            return candidate if calls or is_near else None
        return candidate if any(old and old.document_id in other.changed for old, _ in candidate.changes) else None

    def _is_obstacle(self, warning: EditWarning) -> bool:
        """Whoever accepted a refactoring's risks has not seen this code, so only the merge's own `accept` counts."""
        return warning.code not in self._accepted if isinstance(warning, Risk) else warning.code in _OBSTACLES

    def _doubt(self, refactoring: Refactoring, other: Side, places: list[Place]) -> bool:
        doubts = [
            Doubt(token_id, "refactoring", f"This cannot follow {refactoring.title}: {place.message.rstrip('.')}")
            for place in places
            if (token_id := other.fresh_lines.get((place.path, place.line)))
        ]
        self.doubts += doubts
        return bool(doubts)

    def _give_up(self, refactoring: Refactoring, side: Side, refusal: Refusal) -> None:
        """The check finds a name that was left behind, but not arguments that fit in their old order."""
        if isinstance(refactoring, NewSignature):
            other, names = side.other, callee_names(side, refactoring.declaration)
            reason = f"This cannot follow {refactoring.title}: {refusal.message.rstrip('.')}"
            self.doubts += [
                Doubt(each.id, "refactoring", reason) for each in other.nodes(other.fresh) if each.text in names
            ]


def _pass_on_trouble(refusal: Refusal) -> None:
    if refusal.code in (*COMPILER_TROUBLE, "host-stopped"):
        raise refusal


def _agrees(origin: Candidate, side: Side) -> bool:
    """Whether the side respelled all that the rename does. If not, it gave one place another meaning."""
    for source in NodeChanges.between(origin.base, origin.view).new:
        for token in source.nodes(among(source.table.ids, np.fromiter(origin.retouched, np.int64))):
            old, there = origin.base.source(origin.base.entry(source.document_id)).node(token.id), side.get(token.id)
            is_left = there.code == old.code if old and there else source.document_id not in side.changed
            if old and old.code != token.code and is_left:
                return False
    return True


def _reached_calls(candidate: Candidate, other: Side) -> list[Node]:
    """The calls whose arguments the candidate changes, among those that the other side wrote or touched anywhere."""
    sources = {source.document_id: source for source in NodeChanges.between(candidate.base, candidate.view).new}
    return [
        old.owner
        for old in other.lists("arguments", among(other.parents, other.ids[other.touched]))
        if (source := sources.get(old.source.document_id))
        if (new := source.node(old.id)) is None or new.code != old.code
    ]


def _borrow_ids(candidate: Candidate, lender: View, available: Ids) -> Ids:
    """Returns the IDs of all that the candidate has created."""
    changes, view = NodeChanges.between(candidate.base, candidate.view), candidate.view
    written, created = {}, [np.empty(0, np.int64)]
    for source in changes.new:
        ids, lent = source.table.ids, lender.manifest.entries.get(source.document_id)
        is_new = among(ids, changes.created)
        if lent and lent.language and is_new.any():
            found = matched_ids([lender.source(lent)], [source], view.language(source).declarations)[0]
            ids = np.where(is_new & among(found, available), found, ids)
            written[view.entry_of(source)] = replace(source, table=replace(source.table, ids=ids))
        created.append(ids[is_new])
    candidate.write({candidate.revise(entry, entry.size): source for entry, source in written.items()})
    return np.concatenate(created)
