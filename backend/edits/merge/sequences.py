"""Merging the children of one node, by their IDs.

    origin  a b c      ours  a x b c      theirs  a y b      ->  a x y b, if the order of x and y cannot matter

Each side's list is read as edits of the origin's. Edits that only touch do not conflict, unlike lines: the IDs leave
no doubt about which comes first. A child that went to another parent counts as deleted here and inserted there.
"""

from collections.abc import Collection, Hashable, Iterator
from dataclasses import dataclass
from itertools import product

from pando.backend.edits.merge.clashes import Clash
from pando.backend.edits.merge.extents import lead_of, trail_of
from pando.backend.edits.merge.sides import Side, Sides
from pando.backend.languages.capabilities.merging import Placing
from pando.backend.languages.capabilities.outline import Outlining
from pando.backend.languages.capabilities.structure import Structuring
from pando.backend.languages.shared.longest_rise import longest_rise
from pando.backend.model.ids import NodeId
from pando.backend.model.syntax import Node

_POSITIONAL = ("parameters", "arguments", "type-parameters", "type-arguments")


@dataclass(frozen=True)
class Child:
    """A child of the result, as one side has it. It may stand where the origin's `first` to `last` stood."""

    node: Node
    side: Side
    first: Node | None = None
    last: Node | None = None


@dataclass(eq=False)
class _Edit:
    """`nodes` take the place of the origin's children from `start` to `stop`."""

    side: Side
    start: int
    stop: int
    nodes: list[Node]


class SequenceMerge:
    """Where there is a conflict, `children` has what the `preferred` side has.

    `disputed` are the nodes that one side changed and the other deleted. `twins` has, for each node of theirs that is
    left out because we added the same, that node of ours.
    """

    def __init__(self, sides: Sides, ours: Node, theirs: Node, preferred: Side, disputed: Collection[NodeId]) -> None:
        self._sides, self._parent, self._preferred = sides, ours, preferred
        self._merging = sides.ours.merging(ours)
        self.clashes: list[Clash] = []
        self.twins: list[tuple[Node, Node]] = []
        old = sides.origin.get(ours.id)
        self._olds = self._values(old) if old else []
        mine, other = self._values(ours), self._values(theirs)
        self._edits = [*_edits(self._olds, mine, sides.ours), *_edits(self._olds, other, sides.theirs)]
        self._drop_twins()
        self._settle(disputed)
        self.children = list(self._children({node.id: node for node in mine}, {node.id: node for node in other}))
        if not self.children and ours.is_list:
            self.children = [Child(node, sides.ours) for node in ours.values if node not in mine]
            self.children = self.children or [Child(node, sides.theirs) for node in theirs.values if node not in other]

    def _values(self, parent: Node) -> list[Node]:
        if not parent.is_list:
            return parent.children
        values, language = parent.values, self._sides.ours.view.language(parent.source)
        return [] if len(values) == 1 and language.capability(Structuring).is_filler(values[0]) else values

    def _placing(self, node: Node) -> Placing:
        return self._merging.placing(node) if self._parent.is_list else Placing.FIXED

    def _of(self, side: Side) -> list[_Edit]:
        return [edit for edit in self._edits if edit.side is side]

    def _drop_twins(self) -> None:
        """Identical additions count once: anywhere in the list if their place does not matter, or else at one place."""
        ours, theirs = self._sides.ours, self._sides.theirs
        if not (self._of(ours) and self._of(theirs)):
            return
        words = {node: edit.side.words(node) for edit in self._edits for node in edit.nodes}
        places = {(edit.start, edit.stop): edit for edit in self._of(ours)}
        for edit in self._of(theirs):
            if rival := places.get((edit.start, edit.stop)):
                shorter, longer = sorted((edit, rival), key=_fullness)
                rest = iter(longer.nodes)
                same = [next((each for each in rest if words[each] == words[node]), None) for node in shorter.nodes]
                if all(same) and (same or not longer.nodes):
                    self.twins += zip(shorter.nodes, filter(None, same), strict=True)
                    self._edits.remove(shorter)
        added = {words[node]: node for edit in self._of(ours) for node in edit.nodes}
        for edit in self._of(theirs):
            for node in [each for each in edit.nodes if words[each] in added and self._placing(each) != Placing.FIXED]:
                self.twins.append((node, added[words[node]]))
                edit.nodes.remove(node)

    def _settle(self, disputed: Collection[NodeId]) -> None:
        losers = set()
        for mine in self._of(self._sides.ours):
            for other in self._of(self._sides.theirs):
                if reason := self._why_not_both(mine, other):
                    at = next(iter([*mine.nodes, *other.nodes]), self._parent)
                    self.clashes.append(Clash("content", reason, at, tuple(mine.nodes), tuple(other.nodes)))
                    losers.add(other if mine.side is self._preferred else mine)
        for edit in self._of(self._preferred.other):
            if any(node.id in disputed for node in self._olds[edit.start : edit.stop]):
                losers.add(edit)
        self._edits = [edit for edit in self._edits if edit not in losers]

    def _why_not_both(self, mine: _Edit, other: _Edit) -> str | None:
        if names := self._keys(mine) & self._keys(other):
            return f"Both sides added `{min(map(str, names))}`, differently"
        is_positional = self._parent.role in _POSITIONAL
        if is_positional and all(self._shifts(edit) for edit in (mine, other)):
            return f"Both sides changed the {self._parent.role}"
        if mine.stop < other.start or other.stop < mine.start:
            return None
        shared = self._olds[max(mine.start, other.start) : min(mine.stop, other.stop)]
        if shared:
            are_imports = all(self._placing(node) == Placing.IMPORT for node in shared)
            are_apart = not any(self._replaces(edit, shared) for edit in (mine, other))
            if not (are_imports or are_apart):
                return "Both sides changed the same code"
        if mine.start == mine.stop == other.start == other.stop or shared:
            return "Both sides added code at one place, and its order matters" if self._interfere(mine, other) else None
        for insertion, edit in ((mine, other), (other, mine)):
            if insertion.start == insertion.stop and self._has_lost_its_place(insertion, edit):
                return f"{insertion.side.label} added code among code that {edit.side.label} moved or deleted"
        return None

    def _shifts(self, edit: _Edit) -> bool:
        """Whether it changes the positions of the values after it."""
        added, removed = (
            sum(self._placing(node) == Placing.FIXED for node in nodes)
            for nodes in (edit.nodes, self._olds[edit.start : edit.stop])
        )
        return added != removed

    def _replaces(self, edit: _Edit, olds: list[Node]) -> bool:
        """Whether its new code may be another version of these, rather than something that merely stands there."""
        return bool(edit.nodes) and any(edit.side.get(node.id) is None or not self._is_free(node) for node in olds)

    def _is_free(self, node: Node) -> bool:
        return self._placing(node) in (Placing.IMPORT, Placing.FREE)

    def _interfere(self, mine: _Edit, other: _Edit) -> bool:
        first, second = ({self._placing(node) for node in edit.nodes} for edit in (mine, other))
        if Placing.PROLOGUE in first & second:
            return True
        lower, higher = sorted(max(each, default=Placing.FREE) for each in (first, second))
        if lower >= Placing.READS and higher == Placing.FIXED:
            return True
        return any(self._merging.must_keep_order(*pair) for pair in product(mine.nodes, other.nodes))

    def _has_lost_its_place(self, insertion: _Edit, edit: _Edit) -> bool:
        """Beside a statement that went into a `try`, nobody can say whether a new one belongs in there too."""
        if not self._parent.is_list or all(map(self._is_free, insertion.nodes)):
            return False
        beside = self._olds[max(edit.start, insertion.start - 1) : min(edit.stop, insertion.start + 1)]
        bound = [node for node in beside if not self._is_free(node)]
        return len(bound) == 2 or any(edit.side.get(node.id) for node in bound)

    def _keys(self, edit: _Edit) -> set[Hashable]:
        language, keys = edit.side.view.language(self._parent.source), set[Hashable]()
        for node in edit.nodes if self._parent.is_list else ():
            declaration = language.declaration_at(node)
            if key := self._merging.key(node):
                keys.add(key.decode())
            elif declaration and declaration.kind != "alias" and self._sides.origin.get(node.id) is None:
                keys.add(language.capability(Outlining).full_name(declaration))
        return keys

    def _children(self, ours: dict[NodeId, Node], theirs: dict[NodeId, Node]) -> Iterator[Child]:
        def order(edit: _Edit) -> tuple[int, bool, int]:
            rank = min(self._placing(edit.nodes[0]), Placing.FREE) if edit.nodes else 0
            return edit.start, edit.stop > edit.start, rank

        position = 0
        for edit in [*sorted(self._edits, key=order), _Edit(self._preferred, len(self._olds), len(self._olds), [])]:
            for old in self._olds[position : edit.start]:
                if node := ours.get(old.id) or theirs.get(old.id):
                    yield Child(node, self._sides.ours if old.id in ours else self._sides.theirs)
            position, replaced = max(position, edit.stop), self._olds[edit.start : edit.stop]
            for node in edit.nodes:
                first = replaced[0] if replaced and node is edit.nodes[0] else None
                yield Child(node, edit.side, first, replaced[-1] if replaced and node is edit.nodes[-1] else None)


def _edits(olds: list[Node], news: list[Node], side: Side) -> Iterator[_Edit]:
    positions = {node.id: position for position, node in enumerate(olds)}
    staying = set(longest_rise([positions[node.id] for node in news if node.id in positions]))
    start, arrivals = 0, list[Node]()
    for node in [*news, None]:
        position = positions.get(node.id, -1) if node else len(olds)
        if node and position not in staying:
            arrivals.append(node)
            continue
        if arrivals or position > start:
            yield _Edit(side, start, position, arrivals)
        start, arrivals = position + 1, []


def _fullness(edit: _Edit) -> tuple[int, int]:
    """Of the same code, the one with comments is kept."""
    return len(edit.nodes), sum(
        len(b"".join((lead_of(each) + each.code + trail_of(each)).split())) for each in edit.nodes
    )
