"""Many edits in one request, each published as soon as it is sound.

An edit that the check refuses may only be waiting for later ones, as a call waits for its function. Then it is
published together with the fewest of them that make it pass, and whatever else fails leaves it alone.

    [insert `helper();`, insert `const x = 1;`, insert `function helper() {}`]
    -> steps 0 and 2 in one snapshot, then step 1 in another

The steps between wait only if the code comes out the same as in request order. A problem that is still there with
every later step applied is *lasting*: no search is made for it, and a step that brings one never joins a group. Lines
shift between trials, so a problem is known by the text of its line. Each trial is a check, so their number is bounded.
"""

import contextlib
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.check import rebindings
from pando.backend.edits.check.report_only import reach_of
from pando.backend.edits.commit import SnapshotBatch
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.edits.pipeline import Edit, EditResult, begin, check_candidate, continue_with
from pando.backend.edits.planners.structural_receipt import Effect, describe
from pando.backend.model.limits import MAX_FRUITLESS_TRIALS, MAX_GROUP_TRIALS
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.replies.receipts import Receipt
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

Step = Callable[[Candidate], Effect]
# The path, the message and the text of the line, which tell a problem apart while lines shift.
_Problem = tuple[str, str, bytes]

_REPAIRABLE = ("new-diagnostics", "binding-changed")
_LINE_NUMBER = re.compile(r":\d+\)")
# How far a search still looks once too many have come to nothing.
_NEIGHBOURS = 2


@dataclass(frozen=True)
class Outcome:
    """A step was refused, or had an `effect` as part of a `group` of steps that share a `receipt`."""

    refusal: Refusal | None = None
    effect: Effect | None = None
    group: tuple[int, ...] = ()
    receipt: Receipt | None = None


@dataclass(frozen=True)
class BatchResult:
    """`outcomes` are in request order, and `results` in the order of their snapshots."""

    before: View
    after: View
    outcomes: list[Outcome]
    results: list[EditResult]


def run_batch(workspace: Workspace, edit: Edit, steps: Sequence[Step]) -> BatchResult:
    """A dry run goes the same way on candidates, and has one receipt for all that would apply."""
    with workspace.writing:
        snapshots = begin(workspace, edit)
        before, first = snapshots.view, snapshots.last.id
        batch = _Batch(snapshots, edit, steps)
        batch.run()
        outcomes = [batch.outcomes[index] for index in range(len(steps))]
        accepted = [steps[index] for index, outcome in batch.outcomes.items() if outcome.effect]
        if edit.dry_run and accepted:
            preview = continue_with(snapshots, edit, lambda candidate: plan_all(candidate, accepted))
            return BatchResult(before, before, outcomes, [preview])
        if not before.committed and workspace.head != before.snapshot_id:
            before = workspace.view(first)
        return BatchResult(before, batch.view, outcomes, batch.results)


def plan_all(candidate: Candidate, steps: Sequence[Step]) -> None:
    """All of the steps or none."""
    before, effects = candidate.view, []
    for index, step in enumerate(steps):
        try:
            effects.append(step(candidate))
        except Refusal as refusal:
            if len(steps) > 1:
                refusal.details["index"] = index
            raise
    describe(candidate, before, effects)


class _Batch:
    def __init__(self, snapshots: SnapshotBatch, edit: Edit, steps: Sequence[Step]) -> None:
        self.view = snapshots.view
        self._snapshots = snapshots
        self.outcomes: dict[int, Outcome] = {}
        self.results: list[EditResult] = []
        self._edit = edit
        self._steps = steps
        self._trials = MAX_GROUP_TRIALS
        self._fruitless = 0
        self._lasting: set[_Problem] | None = None

    def run(self) -> None:
        for index in range(len(self._steps)):
            if index in self.outcomes:
                continue
            try:
                self._publish([index])
            except Refusal as refusal:
                if refusal.code in _REPAIRABLE:
                    with contextlib.suppress(Refusal):
                        if group := self._group_for(index):
                            self._publish(group)
                self.outcomes.setdefault(index, Outcome(refusal))

    def _publish(self, group: list[int]) -> None:
        if self._edit.is_cancelled():
            raise Refusal("cancelled", "The call was cancelled before this edit.", "Earlier edits stay applied.")
        effects: list[Effect] = []

        def plan(candidate: Candidate) -> None:
            effects.extend(self._steps[index](candidate) for index in group)
            describe(candidate, candidate.base, effects)

        receipt = None
        if self._edit.dry_run:
            candidate = self._candidate([])
            plan(candidate)
            check_candidate(candidate)
            self.view = candidate.view
        else:
            self.results.append(continue_with(self._snapshots, self._edit, plan))
            self.view, receipt = self._snapshots.view, self.results[-1].receipt
        for index, effect in zip(group, effects, strict=True):
            self.outcomes[index] = Outcome(None, effect, tuple(group), receipt)

    def _group_for(self, first: int) -> list[int] | None:
        """Later steps join in order until the problems are gone, except those that bring lasting ones."""
        later = [index for index in range(first + 1, len(self._steps)) if index not in self.outcomes]
        if not later:
            return None
        candidate = self._candidate([first])
        problems = self._problems(candidate)
        if self._lasting is None:
            self._lasting = self._all_problems(self._candidate([first, *later], leniently=True))
        if problems & self._lasting:
            return None
        later = later if self._fruitless < MAX_FRUITLESS_TRIALS else later[:_NEIGHBOURS]
        group, needed = [first], [first]
        for index in later:
            trial = candidate.fork()
            try:
                self._steps[index](trial)
            except Refusal:
                continue
            left = self._problems(trial)
            if left & self._lasting:
                # The fault may lie with a step between, which this one only brings to light.
                if needed != group and problems - left and self._passes([*needed, index]):
                    return [*needed, index]
                continue
            group.append(index)
            if _messages(left) != _messages(problems):
                needed.append(index)
            candidate, problems = trial, left
            if not problems:
                return needed if self._may_go_first(needed, group, candidate) else group
        self._fruitless += len(later)
        return None

    def _passes(self, group: list[int]) -> bool:
        try:
            return not self._problems(self._candidate(group))
        except Refusal:
            return False

    def _may_go_first(self, needed: list[int], group: list[int], in_order: Candidate) -> bool:
        """Whether the steps between can wait, which they cannot if that would put any code in another order."""
        if needed == group:
            return True
        reordered = self._candidate([*needed, *sorted(set(group) - set(needed))], leniently=True)
        return _contents(reordered) == _contents(in_order) and self._passes(needed)

    def _candidate(self, group: list[int], *, leniently: bool = False) -> Candidate:
        candidate = self._edit.candidate_on(self.view)
        for index in group:
            with contextlib.suppress(Refusal) if leniently else contextlib.nullcontext():
                trial = candidate.fork()
                self._steps[index](trial)
                candidate = trial
        return candidate

    def _problems(self, candidate: Candidate) -> set[_Problem]:
        self._trials -= 1
        if self._trials < 0 or self._edit.is_cancelled():
            raise Refusal("limit-exceeded", "The search for edits that belong together was given up.", "")
        try:
            check_candidate(candidate)
        except Refusal as refusal:
            if refusal.code not in _REPAIRABLE:
                raise
            return {_problem(candidate.view, place) for place in refusal.places}
        return set()

    def _all_problems(self, candidate: Candidate) -> set[_Problem]:
        """With the changes of binding, which a check that finds an error does not go on to look for."""
        node_changes = NodeChanges.between(candidate.base, candidate.view)
        places = rebindings(candidate, node_changes, reach_of(node_changes).recheck)
        return self._problems(candidate) | {_problem(candidate.view, place) for place in places}


def _problem(view: View, place: Place) -> _Problem:
    return place.path, _LINE_NUMBER.sub(")", place.message), _line(view, place)


def _messages(problems: set[_Problem]) -> list[tuple[str, str]]:
    return sorted((path, message) for path, message, _ in problems)


def _line(view: View, place: Place) -> bytes:
    entry = view.manifest.by_path.get(place.path)
    if not (entry and entry.language):
        return b""
    source = view.source(entry)
    starts = [*source.line_starts[place.line - 1 : place.line + 1].tolist(), len(source.text)]
    return source.text[starts[0] : starts[1]].strip()


def _contents(candidate: Candidate) -> dict[str, bytes]:
    return {new.path: candidate.view.content(new) for _, new in candidate.changes if new}
