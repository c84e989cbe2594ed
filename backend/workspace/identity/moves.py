"""Matching the nodes that went to another parent, in any of the files. It takes what `top_down.py` left free.

    old a.ts   function tax(n) { return n * RATE }  function f() { log(x) }
    new b.ts   function g() { log(x) }  function tax(n) { return n * RATE }

`tax` keeps its IDs, as it went from one top level to another. `log(x)` gets new ones: small code is written twice by
chance, so it is followed only within its scope.

A node is found by equal code, and a declaration also by its name if much of its content is the same. Imports and
parameters repeat everywhere, so an import never leaves its scope and a parameter never moves by itself.
"""

from collections import defaultdict
from collections.abc import Hashable

import numpy as np

from pando.backend.workspace.identity.forest import Forest, Spellings
from pando.backend.workspace.identity.top_down import ALIKE, DISTINCTIVE, Aligner, likeness

# Past this many equal candidates the code is boilerplate, and there is no telling which one moved.
_MOST_CANDIDATES = 8
_PART_OF_A_SIGNATURE = ("parameter", "type-parameter")


class Moves:
    def __init__(self, aligner: Aligner, spellings: Spellings) -> None:
        self._aligner, self._old, self._new = aligner, aligner.old, aligner.new
        self._spellings = spellings

    def match(self) -> None:
        """The outermost first, so that what it holds comes along."""
        old, new = self._old, self._new
        lefts, rights = _movable(old), _movable(new)
        equals = np.isin(np.asarray(old.keys)[lefts], np.asarray(new.keys)[rights]).tolist()
        namesakes: defaultdict[Hashable, list[int]] = defaultdict(list)
        for right in rights:
            if right in new.declared:
                namesakes[new.kinds[right], new.declared[right].name].append(right)
        for left, has_equal in zip(lefts, equals, strict=True):
            if has_equal and not old.taken[left]:
                self._match_equal(left)
            if left in old.declared and not old.taken[left]:
                self._match_namesake(left, namesakes.get((old.kinds[left], old.declared[left].name), []))

    def _match_equal(self, left: int) -> None:
        old, new = self._old, self._new
        equals = new.rows_with(old.keys[left])
        if len(equals) > _MOST_CANDIDATES:
            return
        rights = [row for row in equals if not new.taken[row] and new.kinds[row] == old.kinds[left]]
        nearby = [row for row in rights if self._aligner.in_same_scope(left, row)]
        if nearby and (len(old.content(left)) > 1 or old.subject(left) is not None):
            self._pair(left, nearby[0])
        elif rights and self._may_go_far(left, rights[0], len(old.content(left))):
            rivals = old.rows_with(old.keys[left])[: _MOST_CANDIDATES + 1]
            is_alone = len(rights) == 1 and sum(not old.taken[row] for row in rivals) == 1
            if is_alone or old.is_top_level(left):
                self._pair(left, rights[0])

    def _match_namesake(self, left: int, namesakes: list[int]) -> None:
        old, new = self._old, self._new
        name = {self._spellings.of_name(old.declared[left])}
        content, scored = old.content(left) - name, []
        for right in namesakes if len(namesakes) <= _MOST_CANDIDATES else ():
            other = new.content(right) - name
            if not new.taken[right] and (value := likeness(content, other)) >= ALIKE:
                is_near = self._aligner.in_same_scope(left, right)
                if is_near or self._may_go_far(left, right, len(content & other)):
                    scored.append((is_near, value, -right))
        if scored:
            self._pair(left, -max(scored)[2])

    def _may_go_far(self, left: int, right: int, shared: int) -> bool:
        subject = self._old.subject(left)
        # Files import the same things all the time.
        if subject is not None and self._old.declared[subject].kind == "alias":
            return False
        return shared >= DISTINCTIVE or (self._old.is_top_level(left) and self._new.is_top_level(right))

    def _pair(self, left: int, right: int) -> None:
        """With the nodes that only introduce them, such as a variable's statement."""
        old, new, subject = self._old, self._new, self._old.subject(left)
        pairs = [(left, right)]
        while subject is not None and old.declared[subject].kind == "variable":
            left, right = old.parents[left], new.parents[right]
            if old.taken[left] or new.taken[right] or old.kinds[left] != new.kinds[right]:
                break
            if left in old.declared or old.subject(left) != subject or new.name(right) != old.name(left):
                break
            pairs.append((left, right))
            if not old.is_list[left] and old.is_list[old.parents[left]]:
                break
        for pair in pairs:
            self._aligner.pair(*pair)
        self._aligner.descend()


def _movable(forest: Forest) -> list[int]:
    mask = (
        forest.free & (np.asarray(forest.sizes) > 1) & ~np.asarray(forest.is_list) & (np.asarray(forest.parents) >= 0)
    )
    declared = forest.declared
    rows = np.flatnonzero(mask).tolist()
    return [row for row in rows if row not in declared or declared[row].kind not in _PART_OF_A_SIGNATURE]
