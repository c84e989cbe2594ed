"""The change as positions, which any list of parameters or arguments can follow."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pando.backend.languages.capabilities.parameters import listed_twice
from pando.backend.languages.typescript.parameters.additions import Addition
from pando.backend.languages.typescript.parameters.signatures import is_this, is_variadic, may_be_omitted, positional
from pando.backend.model.refusal import invalid
from pando.backend.model.syntax import Node


@dataclass(frozen=True)
class Gap:
    """A position that the list at hand does not fill. `parameter` is the anchor's there."""

    parameter: Node


Slot = Node | Addition | Gap


class Positions:
    def __init__(self, anchor: Node, final: Sequence[Node | Addition]) -> None:
        self.anchor = anchor
        self._old = positional(anchor)
        if final and isinstance(final[0], Node) and is_this(final[0]):
            final = final[1:]
        _validate(self._old, final)
        self.additions = [each for each in final if isinstance(each, Addition)]
        self.is_unchanged = list(final) == self._old
        # Whether a call that is not rewritten still means the same.
        self.keeps_calls = list(final[: len(self._old)]) == self._old and all(
            may_be_omitted(each.parameter) for each in self.additions
        )
        has_rest = bool(self._old) and is_variadic(self._old[-1])
        self._fixed = len(self._old) - has_rest
        self._keeps_tail = not has_rest or self._old[-1] in final
        order = [self._old.index(each) if isinstance(each, Node) else each for each in final]
        self._order = [each for each in order if each != self._fixed]

    def applied_to(self, values: Sequence[Node]) -> list[Slot] | None:
        """Values past the anchor's positions stay last. None if a rest or spread covers positions that change."""
        order, known = self._order, self._fixed
        variadic = next((index for index, value in enumerate(values) if is_variadic(value)), known)
        if variadic < known:
            covered = list(range(variadic, known))
            if order[-len(covered) :] != covered or not self._keeps_tail:
                return None
            order, known = order[: -len(covered)], variadic
        slots: list[Slot] = [
            each if isinstance(each, Addition) else values[each] if each < len(values) else Gap(self._old[each])
            for each in order
        ]
        slots += values[known:] if self._keeps_tail else ()
        while slots and isinstance(slots[-1], Gap):
            slots.pop()
        return slots


def parameter_of(slot: Slot) -> Node:
    return slot if isinstance(slot, Node) else slot.parameter


def _validate(old: list[Node], final: Sequence[Node | Addition]) -> None:
    kept = [each for each in final if isinstance(each, Node)]
    for node in kept:
        if node not in old:
            known = ", ".join(f"{each.id} (`{each.preview}`)" for each in old[:20]) or "none"
            message = f"parameterNodeId {node.id} is not one of the anchor's positional parameters."
            raise invalid(message, f"Its parameters are: {known}.")
        if kept.count(node) > 1:
            raise listed_twice(node)
    for one, following in pairwise(map(parameter_of, final)):
        if is_variadic(one):
            raise invalid(f"The rest parameter `{one.preview}` must be last.", "Put the others before it.")
        if one.child("questionToken") and not may_be_omitted(following):
            message = f"The required `{following.preview}` cannot follow the optional `{one.preview}`."
            raise invalid(message, "Put it before the optional one, or make it optional or give it a default.")
