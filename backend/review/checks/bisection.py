"""Finding the snapshot at which a command began to fail.

    snapshot   2      3       4       5     6
    finds      good   other   other   bad   bad       3 does not build, and 5 repairs that

Halving ends at 5, with 3 and 4 as suspects. So each of the three is taken out of the last tree in turn, and the one
without which the command is good again is named. That also catches an early failure that was mended before the
present one came, and it is just what the person is then offered.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from pando.backend.diff.merge_lines import CHECKOUT
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge_origin import merge_into
from pando.backend.model.replies.checks import Culprit
from pando.backend.model.snapshots import Snapshot
from pando.backend.review.checks.failures import Failures
from pando.backend.review.checks.runs import Run
from pando.backend.workspace.descent import parents_of, split
from pando.backend.workspace.view import View, WorkspaceReader

Finding = Literal["good", "bad", "other"]
Probe = Callable[[View], Finding]

_MOST_PROBES = 30
_MOST_SUSPECTS = 8
# As for `git bisect run`.
_CANNOT_BE_TESTED = 125


@dataclass(frozen=True)
class Symptom:
    """The `new` failures that `run` has beyond the `old` ones. `moves` leads from old paths to new."""

    run: Run
    new: Sequence[str]
    old: Failures
    moves: Mapping[str, str]

    def look(self, attempt: Callable[[int], Run]) -> Finding:
        """A failure counts only if a second run has it too."""
        first = self._finding(run := attempt(0))
        if first == "good" or run.exit_code is None or self._is_unbuilt(run):
            return first
        second = self._finding(attempt(1))
        return second if second != "other" else first

    def _finding(self, run: Run) -> Finding:
        if run.interruption or run.obstacle or run.exit_code == _CANNOT_BE_TESTED:
            return "bad" if run.obstacle and run.obstacle == self.run.obstacle else "other"
        if run.passed or not run.failures.beyond(self.old, {}):
            return "good"
        if self._is_unbuilt(run):
            return "other"
        return "bad" if run.failures.show_any(self.new, self.old, self.moves) else "other"

    def _is_unbuilt(self, run: Run) -> bool:
        return not set(run.failures.unbuilt) <= {*self.run.failures.unbuilt, *self.old.unbuilt}


class Bisection:
    """`view_at` gives what to test for a snapshot, or None if there is nothing. `last` is known to be bad."""

    def __init__(self, last: View, view_at: Callable[[Snapshot], View | None], probe: Probe) -> None:
        self._workspace, self._last, self._view_at, self._probe = last.workspace, last, view_at, probe
        self._found: dict[int, Finding] = {}

    def culprit(self, line: Sequence[Snapshot]) -> Culprit | None:
        """`line` starts just after a good state. None if its last snapshot is not bad."""
        if not line or self._at(line[-1]) != "bad":
            return None
        suspects = self._halved(line)
        cause = self._mending(suspects)
        if cause is None and (later := self._after_last_good(line[line.index(suspects[-1]) :])):
            suspects = self._halved(later)
            cause = self._mending(suspects)
        named = cause or suspects[-1]
        if named.merged_id and named.parent_id and not named.is_base and (cause or len(suspects) == 1):
            brought = line_to(self._workspace, named.merged_id, named.parent_id)
            if inner := self.culprit([each for each in brought if not each.is_base]):
                return inner
        others = [] if cause else [str(each.id) for each in suspects[-1 - _MOST_SUSPECTS : -1]]
        return Culprit(str(named.id), named.summary, named.author, others, mends=bool(cause))

    def _on(self, view: View | None) -> Finding:
        return self._probe(view) if view else "other"

    def _at(self, snapshot: Snapshot) -> Finding:
        if snapshot.id not in self._found:
            self._found[snapshot.id] = self._on(self._view_at(snapshot))
        return self._found[snapshot.id]

    def _halved(self, line: Sequence[Snapshot]) -> Sequence[Snapshot]:
        """From after a good snapshot up to the next that is known to be bad."""
        good, bad, tried = -1, len(line) - 1, set[int]()
        while (left := set(range(good + 1, bad)) - tried) and len(tried) < _MOST_PROBES:
            tried.add(middle := min(sorted(left), key=lambda index: abs(2 * index - good - bad)))
            finding = self._at(line[middle])
            good, bad = middle if finding == "good" else good, middle if finding == "bad" else bad
        return line[good + 1 : bad + 1]

    def _after_last_good(self, line: Sequence[Snapshot]) -> Sequence[Snapshot]:
        for index in range(len(line) - 2, 0, -1)[:_MOST_SUSPECTS]:
            if self._at(line[index]) == "good":
                return line[index + 1 :]
        return []

    def _mending(self, suspects: Sequence[Snapshot]) -> Snapshot | None:
        newest = reversed(suspects[-_MOST_SUSPECTS:])
        return next((each for each in newest if self._on(self._without(each)) == "good"), None)

    def _without(self, snapshot: Snapshot) -> View | None:
        workspace, candidate = self._workspace, Candidate(self._last, checked=False)
        after, before = workspace.view(snapshot.id), workspace.view(parents_of(workspace, snapshot)[0])
        generation = before.generation if snapshot.operation == "install" else self._last.generation
        return None if merge_into(candidate, after, before, CHECKOUT, generation) else candidate.view


def line_to(workspace: WorkspaceReader, last_id: int, good_id: int) -> list[Snapshot]:
    """The snapshots on the way to one that the other does not hold, oldest first."""
    last, good = workspace.snapshot(last_id), workspace.snapshot(good_id)
    own = {snapshot.id: snapshot for snapshot in split(workspace, [last.id], [good.id]).ours}
    line, key = [], last.id
    while key in own:
        line.append(own[key])
        key = parents_of(workspace, own[key])[0]
    return line[::-1]


def moves_between(before: View, after: View) -> dict[str, str]:
    pairs = after.manifest.changes_since(before.manifest)
    return {old.path: new.path for old, new in pairs if old and new and old.path != new.path}
