"""The state in which each top-level statement finds the values that it reads."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import takewhile

from pando.backend.languages.python.effects.expressions import Effect
from pando.backend.languages.python.effects.module_effects import StateAccess, Step, Steps
from pando.backend.languages.python.syntax.nodes import assigned_value, is_dunder, positional
from pando.backend.languages.shared.graphs import reachable
from pando.backend.model.syntax import Node


@dataclass(frozen=True)
class History:
    """How often each value that a statement reads has been bound or acted on, and what has changed its objects.

    A count is None for a value that is not there yet and that only waiting code reads: that code cannot have run.
    """

    counts: dict[int, int | None]
    changers: set[int]

    def differs_from(self, other: "History") -> bool:
        pairs = [(self.counts.get(each, 0), other.counts.get(each, 0)) for each in {*self.counts, *other.counts}]
        return self.changers != other.changers or any(None not in pair and pair[0] != pair[1] for pair in pairs)


class _State:
    """What some steps have left behind. Its sets are replaced and never changed, so that a copy can share them."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self.found: dict[int, History] = {}
        self._counts: dict[int, int] = {}
        # By variable: the statements that changed it, the variables whose objects it may hold, and its waiting code.
        self._changers = defaultdict[int, set[int]](set)
        self._held = defaultdict[int, set[int]](set)
        self._carried = defaultdict[int, set[Node]](set)

    def copy(self) -> "_State":
        other = _State(self._steps)
        other.found, other._counts, other._changers = self.found.copy(), self._counts.copy(), self._changers.copy()
        other._held, other._carried = self._held.copy(), self._carried.copy()
        return other

    def take(self, step: Step) -> None:
        state, waiting = self._run(step)
        counts, changers, reached = self._counts, self._changers, self._reach(state.objects)
        changed = reached if state.changes else set()
        guessed = state.values - step.does.state.values
        history = {each: counts.get(each, None if each in guessed else 0) for each in state.values | state.attributes}
        self.found[step.statement.id] = History(history, {changer for each in reached for changer in changers[each]})
        for each in state.binds | (step.does.state.values if step.effect is Effect.CERTAIN else set()):
            counts[each] = counts.get(each, 0) + 1
        for each in changed:
            changers[each] = changers[each] | {step.statement.id}
        # The names that one assignment binds may be one object, or an object and a closure over it.
        together = state.binds if step.statement.kind == "expression_statement" else set()
        for each in state.binds | changed:
            self._held[each] = self._held[each] | state.objects | together
            self._carried[each] = self._carried[each] | waiting

    def _reach(self, objects: set[int]) -> set[int]:
        return objects | reachable(objects, self._held)

    def _run(self, step: Step) -> tuple[StateAccess, set[Node]]:
        """A call that cannot be followed is taken to run all the waiting code that the statement can reach."""
        state, waiting, called = StateAccess(), set(step.does.waiting), set[Node]()
        state.absorb(step.does.state)
        stored = set(waiting) if _only_defines(step.statement) else set()
        while state.blind_calls:
            at_hand = (waiting - stored).union(*(self._carried[each] for each in self._reach(state.objects)))
            fresh = [each for each in at_hand - called if _answers_to(each, state.blind_calls)]
            if not fresh:
                break
            called.update(fresh)
            for reading in map(self._steps.when_run, fresh):
                state.absorb(reading.state)
                waiting.update(reading.waiting)
        return state, waiting


def _only_defines(statement: Node) -> bool:
    """A class keeps the functions that it names for later, and so does `view = guarded(view)`, like a decorator."""
    assignment = statement.children[0]
    value = assigned_value(assignment)
    is_wrapping = value is not None and [each.code for each in positional(value)] == [assignment.children[0].code]
    return is_wrapping or statement.kind == "class_definition"


def _answers_to(code: Node, names: set[str]) -> bool:
    """What waits as a method's name runs only if it is called by that name, or by the runtime."""
    return code.kind != "identifier" or (name := code.text) in names or is_dunder(name)


class Histories:
    """Most entry points begin by loading the same package. What a run shares with the one before it is kept."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self._last: list[Step] = []
        self._shared = _State(steps)

    def of(self, run: Iterable[Step]) -> dict[int, History]:
        """By the ID of each statement that meets any state."""
        stateful = [step for step in run if step.is_stateful]
        shared = len(list(takewhile(lambda pair: pair[0] is pair[1], zip(self._last, stateful, strict=False))))
        if shared < len(self._shared.found):
            self._shared = _State(self._steps)
        for step in stateful[len(self._shared.found) : shared]:
            self._shared.take(step)
        self._last, state = stateful, self._shared.copy()
        for step in stateful[shared:]:
            state.take(step)
        return state.found
