"""The state in which each top-level statement finds the values that it reads."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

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


class _Heap:
    """By variable: the variables whose objects it may hold, and the waiting code that it may carry."""

    def __init__(self, steps: Steps) -> None:
        self._steps = steps
        self.held = defaultdict[int, set[int]](set)
        self.carried = defaultdict[int, set[Node]](set)

    def reach(self, objects: set[int]) -> set[int]:
        return objects | reachable(objects, self.held)

    def run(self, step: Step) -> tuple[StateAccess, set[Node]]:
        """A call that cannot be followed is taken to run all the waiting code that the statement can reach."""
        state, waiting, called = StateAccess(), set(step.does.waiting), set[Node]()
        state.absorb(step.does.state)
        stored = set(waiting) if _only_defines(step.statement) else set()
        while state.blind_calls:
            at_hand = (waiting - stored).union(*(self.carried[each] for each in self.reach(state.objects)))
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
    return code.kind != "identifier" or code.text in names or is_dunder(code.text)


def histories(steps: Steps, run: Iterable[Step]) -> dict[int, History]:
    """By the ID of each statement."""
    heap, counts, changers = _Heap(steps), dict[int, int](), defaultdict[int, set[int]](set)
    found: dict[int, History] = {}
    for step in run:
        state, waiting = heap.run(step)
        reached = heap.reach(state.objects)
        changed = reached if state.changes else set()
        guessed = state.values - step.does.state.values
        history = {each: counts.get(each, None if each in guessed else 0) for each in state.values | state.attributes}
        found[step.statement.id] = History(history, {changer for each in reached for changer in changers[each]})
        for each in state.binds | (step.does.state.values if step.effect is Effect.CERTAIN else set()):
            counts[each] = counts.get(each, 0) + 1
        for each in changed:
            changers[each].add(step.statement.id)
        # The names that one assignment binds may be one object, or an object and a closure over it.
        together = state.binds if step.statement.kind == "expression_statement" else set()
        for each in state.binds | changed:
            heap.held[each] |= state.objects | together
            heap.carried[each] |= waiting
    return found
