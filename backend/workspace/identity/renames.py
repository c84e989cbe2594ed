"""Matching the siblings that nothing else has claimed: declarations that were renamed, and code that was reworded."""

from collections import Counter
from functools import partial

from pando.backend.workspace.identity.forest import Forest, Spellings
from pando.backend.workspace.identity.top_down import ALIKE, DISTINCTIVE, Aligner, likeness

# One rename can be the evidence for another, as a function's is for that of its import.
_ROUNDS = 3
_REMOTELY_ALIKE = 0.3
_NEARLY_THE_SAME = 0.75


class Renames:
    """A declaration under another name is the same one only on evidence.

    Either it stands in the same place and nothing but the name differs; or it is alike and its uses changed name with
    it; or it is distinctive and nearly the same. An alias follows only what it stands for.
    """

    def __init__(self, aligner: Aligner, spellings: Spellings) -> None:
        self._aligner, self._old, self._new = aligner, aligner.old, aligner.new
        self._spellings = spellings
        self._renamed: set[tuple[int, int]] = set()

    def match(self) -> None:
        aligner = self._aligner
        for _ in range(_ROUNDS):
            evidence = len(self._renamed), len(aligner.respellings)
            # The list grows meanwhile, with what lies below each new pair.
            for parents in aligner.unsettled:
                self._settle(*parents)
                aligner.descend()
            if evidence == (len(self._renamed), len(aligner.respellings)):
                return

    def _settle(self, left_parent: int, right_parent: int) -> None:
        old, new = self._old, self._new
        lefts, rights = _gaps(old, left_parent, new, is_old=True), _gaps(new, right_parent, old, is_old=False)
        if not (lefts and rights):
            return
        rivals = Counter((gap, old.kinds[row]) for row, gap in lefts.items())
        rivals.subtract((gap, new.kinds[row]) for row, gap in rights.items())
        self._aligner.pair_best(list(lefts), list(rights), partial(self._score, lefts, rights, rivals))
        for left in lefts:
            if left in old.declared and (right := old.partners[left]) >= 0:
                self._renamed.add(self._names(left, right))

    def _score(
        self, lefts: dict[int, int], rights: dict[int, int], surplus: Counter[tuple[int, int]], left: int, right: int
    ) -> float:
        old, new, in_place = self._old, self._new, lefts[left] == rights[right]
        if left in old.declared or right in new.declared:
            return self._rename_score(left, right, in_place) if left in old.declared and right in new.declared else 0
        subject, other = old.subject(left), new.subject(right)
        if subject is not None and other is not None and (score := self._rename_score(subject, other, in_place)):
            return score
        value = self._aligner.likeness(left, right)
        if value >= ALIKE or not in_place:
            return value if value >= ALIKE else 0
        if old.first_declaration(left) is not None:
            return value if value >= _REMOTELY_ALIKE else 0
        return 0 if surplus[lefts[left], old.kinds[left]] else value + 0.01

    def _rename_score(self, left: int, right: int, in_place: bool) -> float:
        old, new, names = self._old, self._new, self._names(left, right)
        if old.kinds[left] != new.kinds[right]:
            return 0
        if old.declared[left].kind == "alias":
            return 3 if names in self._renamed else 0
        content, other = old.content(left) - {names[0]}, new.content(right) - {names[1]}
        value, is_followed = likeness(content, other), names in self._aligner.respellings or names in self._renamed
        if in_place and old.sizes[left] < 2 * new.sizes[right] and self._differ_by_name_alone(left, right, names):
            return 2 + is_followed
        if is_followed and value >= ALIKE:
            return 1 + value
        return value if value >= _NEARLY_THE_SAME and len(content & other) >= DISTINCTIVE else 0

    def _differ_by_name_alone(self, left: int, right: int, names: tuple[int, int]) -> bool:
        """A search and replace also reaches into longer names and into strings."""
        words, before, after = self._spellings.words, self._old.words_of(left), self._new.words_of(right)
        old_name, new_name = words[names[0]], words[names[1]]
        return len(before) == len(after) and all(
            then == now or (then, now) in self._renamed or words[then].replace(old_name, new_name) == words[now]
            for then, now in zip(before, after, strict=True)
        )

    def _names(self, left: int, right: int) -> tuple[int, int]:
        return self._spellings.of_name(self._old.declared[left]), self._spellings.of_name(self._new.declared[right])


def _gaps(forest: Forest, parent: int, other: Forest, *, is_old: bool) -> dict[int, int]:
    """Each free child, with the old row of the last sibling before it that stayed in this parent."""
    gaps, gap = {}, -1
    for child in forest.children(parent):
        partner = forest.partners[child]
        if not forest.taken[child]:
            gaps[child] = gap
        elif partner >= 0 and forest.essences[child] and other.parents[partner] == forest.partners[parent]:
            gap = child if is_old else partner
    return gaps
