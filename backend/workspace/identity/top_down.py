"""Matching downwards: given an old and a new node that match, which of their children surely do.

    old   log('a'); let n = 1; save(n);
    new   let n = 2; if (n) { save(n); } log("a");

`log` matches by essence (see `forest.py`), `let n` by name, `save(n)` as wrapped, and `1` with `2` by slot. Only the
`if` is new. Children that none of these rules take are last compared by likeness.

The rules run from the surest to the least sure, and a pair is never undone. A wrong pair is worse than none, since an
agent's ID would then edit other code. So what is in doubt stays free, for `moves.py` and `renames.py`.
Throughout, `left` is a row of the old forest and `right` a row of the new.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator

import numpy as np

from pando.backend.model.syntax import VOCABULARY
from pando.backend.workspace.identity.forest import Forest

ALIKE = 0.5
# Code with this many different names and literals is not written twice by chance.
DISTINCTIVE = 6

_NO_FIELD = VOCABULARY.code("")
# A value is compared only with its neighbours on each side of its relative place: with fewer, the longer the list.
_WIDEST_WINDOW = 24
_COMPARISONS = 40_000

Score = Callable[[int, int], float]


def likeness(left: frozenset[int], right: frozenset[int]) -> float:
    return 2 * len(left & right) / (len(left) + len(right)) if left or right else 1.0


class Aligner:
    """Only free rows of one kind are ever paired, so no ID goes to two nodes.

    `unsettled` are matched parents that still have free children on both sides. `respellings` are the pairs of words
    that matched tokens changed between.
    """

    def __init__(self, old: Forest, new: Forest) -> None:
        self.old, self.new = old, new
        self.unsettled: list[tuple[int, int]] = []
        self.respellings: set[tuple[int, int]] = set()
        self._pending: list[tuple[int, int]] = []

    def pair(self, left: int, right: int) -> None:
        """Match two nodes. `descend` goes on to their children."""
        old, new, size = self.old, self.new, self.old.sizes[left]
        if size > 1 and self._are_twins(left, right, size):
            np.asarray(old.partners)[left : left + size] = np.arange(right, right + size)
            np.asarray(new.partners)[right : right + size] = np.arange(left, left + size)
            old.taken[left : left + size] = new.taken[right : right + size] = b"\1" * size
            return
        old.partners[left], new.partners[right] = right, left
        old.taken[left] = new.taken[right] = 1
        if size > 1:
            self._pending.append((left, right))
        elif old.words[left] != new.words[right]:
            self.respellings.add((old.words[left], new.words[right]))

    def descend(self) -> None:
        steps = (self._by_essence, self._by_name, self._by_wrapping, self._by_slot, self._by_likeness)
        while self._pending:
            left, right = self._pending.pop()
            lefts, rights = self.old.children(left), self.new.children(right)
            for step in (*steps, None):
                lefts = [row for row in lefts if not self.old.taken[row]]
                rights = [row for row in rights if not self.new.taken[row]]
                if not (lefts and rights):
                    break
                if step:
                    step(lefts, rights)
                else:
                    self.unsettled.append((left, right))

    def pair_best(self, lefts: list[int], rights: list[int], score: Score) -> None:
        """The highest scores first, and none that is 0."""
        scored = [
            (-value, distance, left, right)
            for distance, left, right in _neighbours(lefts, rights)
            if self.old.kinds[left] == self.new.kinds[right] and (value := score(left, right))
        ]
        for _, _, left, right in sorted(scored):
            if not (self.old.taken[left] or self.new.taken[right]):
                self.pair(left, right)

    def likeness(self, left: int, right: int) -> float:
        return likeness(self.old.content(left), self.new.content(right))

    def in_same_scope(self, left: int, right: int) -> bool:
        return self.old.partners[self.old.scope(left)] == self.new.scope(right)

    def _are_twins(self, left: int, right: int, size: int) -> bool:
        old, new = self.old, self.new
        return (
            old.essences[left] == new.essences[right]
            and old.sizes[left : left + size] == new.sizes[right : right + size]
            and old.kinds[left : left + size] == new.kinds[right : right + size]
            and old.taken.find(1, left, left + size) == new.taken.find(1, right, right + size) == -1
        )

    def _by_essence(self, lefts: list[int], rights: list[int]) -> None:
        """The common beginning and end go first, so that of equal siblings the right one is taken for removed."""
        old, new = self.old, self.new
        for order in (zip(lefts, rights, strict=False), zip(lefts[::-1], rights[::-1], strict=False)):
            for left, right in order:
                if old.taken[left] or new.taken[right] or _place(old, left) != _place(new, right):
                    break
                self._pair_cores(left, right)
        for some, others in self._grouped(lefts, rights, _place):
            for left, right in zip(some, others, strict=False):
                self._pair_cores(left, right)

    def _pair_cores(self, left: int, right: int) -> None:
        """Nodes of one essence may differ by parentheses around either."""
        old, new = self.old, self.new
        if old.kinds[left] == new.kinds[right]:
            return self.pair(left, right)
        for inner_left in _cores(old, left):
            for inner_right in _cores(new, right):
                if old.kinds[inner_left] == new.kinds[inner_right]:
                    return self.pair(inner_left, inner_right)
        return None

    def _by_name(self, lefts: list[int], rights: list[int]) -> None:
        for some, others in self._grouped(lefts, rights, _named):
            if len(some) == len(others) == 1 and self._is_declared_here(some[0]):
                self.pair(some[0], others[0])
            else:
                self.pair_best(some, others, self._namesake_score)

    def _is_declared_here(self, left: int) -> bool:
        """Not so the parameter of a callback, or the first key of an object, which merely stand first in it."""
        subject = self.old.subject(left)
        return subject is not None and (subject == left or self.old.declared[subject].kind in ("variable", "alias"))

    def _namesake_score(self, left: int, right: int) -> float:
        value = self.likeness(left, right)
        return 1 + value if left in self.old.declared or value >= ALIKE else 0

    def _by_wrapping(self, lefts: list[int], rights: list[int]) -> None:
        """A child that has sunk into a sibling on the other side, or has risen out of one."""
        old, new = self.old, self.new
        left_parent, right_parent = old.parents[lefts[0]], new.parents[rights[0]]
        keys = [old.keys[row] for row in lefts if old.sizes[row] > 1 and old.essences[row]]
        keys += [new.keys[row] for row in rights if new.sizes[row] > 1 and new.essences[row]]
        for key in keys:
            others = new.rows_with(key, right_parent)
            if len(others) == 1 and len(some := old.rows_with(key, left_parent)) == 1:
                left, right = some[0], others[0]
                if old.taken[left] or new.taken[right] or old.is_list[left] or old.kinds[left] != new.kinds[right]:
                    continue
                beside = old.parents[left] == left_parent, new.parents[right] == right_parent
                depths = old.scope(left) > left_parent, new.scope(right) > right_parent
                if not all(beside) and (not any(depths) or len(old.content(left)) >= DISTINCTIVE):
                    self.pair(left, right)

    def _by_slot(self, lefts: list[int], rights: list[int]) -> None:
        for some, others in self._grouped(lefts, rights, _slot):
            for left, right in zip(some, others, strict=False):
                if not (self._wraps(self.old, left, self.new) or self._wraps(self.new, right, self.old)):
                    self.pair(left, right)

    @staticmethod
    def _wraps(forest: Forest, row: int, other: Forest) -> bool:
        """Whether it holds what was just matched with a child of its parent's partner, in whose place it stands."""
        partner = forest.partners[forest.parents[row]]
        if forest.is_list[row] or forest.sizes[row] == 1:
            return False
        return any(
            row < other.partners[child] < row + forest.sizes[row] and other.fields[child] == forest.fields[row]
            for child in other.children(partner)
        )

    def _by_likeness(self, lefts: list[int], rights: list[int]) -> None:
        def score(left: int, right: int) -> float:
            value = self.likeness(left, right)
            return value if value >= ALIKE else 0

        for some, others in self._grouped(lefts, rights, _unnamed):
            self.pair_best(some, others, score)

    def _grouped(
        self, lefts: list[int], rights: list[int], key: Callable[[Forest, int], Hashable]
    ) -> list[tuple[list[int], list[int]]]:
        """The free rows that share a key. None is no key."""
        groups: defaultdict[Hashable, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        for side, (forest, rows) in enumerate(((self.old, lefts), (self.new, rights))):
            for row in rows:
                if not forest.taken[row]:
                    groups[key(forest, row)][side].append(row)
        return [group for shared, group in groups.items() if shared is not None and all(group)]


def _place(forest: Forest, row: int) -> Hashable:
    # A key of another kind is another symbol, however it is spelled.
    is_fixed = not forest.essences[row] or row in forest.declared
    return forest.fields[row], forest.essences[row], forest.kinds[row] if is_fixed else None


def _named(forest: Forest, row: int) -> Hashable:
    name = forest.name(row) if row in forest.declared or _slot(forest, row) is None else None
    return None if name is None else (forest.kinds[row], name)


def _slot(forest: Forest, row: int) -> Hashable:
    is_value = forest.fields[row] == _NO_FIELD and not forest.is_list[row]
    return None if is_value or row in forest.declared else (forest.fields[row], forest.kinds[row])


def _unnamed(forest: Forest, row: int) -> Hashable:
    return forest.kinds[row] if forest.sizes[row] > 1 and forest.subject(row) is None else None


def _cores(forest: Forest, row: int | None) -> Iterator[int]:
    """A node, and those below it that hold all of its words."""
    while row is not None and not forest.taken[row]:
        yield row
        essence = forest.essences[row]
        inner = (each for each in forest.children(row) if forest.essences[each] == essence)
        row = next((each for each in inner if each not in forest.declared), None)


def _neighbours(lefts: list[int], rights: list[int]) -> Iterator[tuple[int, int, int]]:
    """Pairs to compare, each after how far apart its two stand."""
    swapped = len(lefts) < len(rights)
    longer, shorter = (rights, lefts) if swapped else (lefts, rights)
    window = min(_WIDEST_WINDOW, 1 + _COMPARISONS // (2 * len(longer)))
    for position, row in enumerate(longer):
        middle = position * len(shorter) // len(longer)
        for other in range(max(middle - window, 0), min(middle + window + 1, len(shorter))):
            yield (abs(position - other), *((shorter[other], row) if swapped else (row, shorter[other])))
