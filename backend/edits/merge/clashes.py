"""Changes that could be put together token by token, and must not be.

    origin  return x * 2;      ours  return x * 3;      theirs  return x + 2;

Nobody wrote `x + 3`. So each change is charged to its *cell*, and a cell that both sides changed is a conflict. A cell
is a statement or the like, each direct part of one, and each value of a list that has a line to itself or whose place
does not matter. Layout and renames are charged to nothing.

Likewise a change is never dropped with code that the other side deleted.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pando.backend.edits.merge.extents import begins_line
from pando.backend.edits.merge.sides import Side, Sides
from pando.backend.languages.capabilities.merging import Placing
from pando.backend.model.id_arrays import among
from pando.backend.model.ids import NodeId
from pando.backend.model.syntax import Node

_WHOLES = (
    "root",
    "statement",
    "member",
    "property",
    "clause",
    "parameter",
    "type-parameter",
    "declaration",
    "modifier",
)


@dataclass(frozen=True)
class Clash:
    """A conflict in source. `ours` and `theirs` are what each side has there, and `at` is where it is shown."""

    kind: str
    reason: str
    at: Node
    ours: tuple[Node, ...]
    theirs: tuple[Node, ...]
    # What the two sides have instead, if it is comments around the node that conflict.
    comments: tuple[bytes, bytes] | None = None


def clash_over(sides: Sides, node_id: NodeId, kind: str, reason: str) -> Clash:
    old, ours, theirs = sides.versions(node_id)
    at = ours or theirs or old
    assert at
    return Clash(kind, reason, at, (ours,) if ours else (), (theirs,) if theirs else ())


def twice_changed(sides: Sides) -> list[Clash]:
    if not (sides.ours.contested & sides.ours.touched).any():
        return []
    cells = sorted(set(_changed_cells(sides.ours)) & set(_changed_cells(sides.theirs)))
    return [
        clash_over(sides, cell, "content", "Both sides changed the same expression")
        for cell in cells
        if (ours := sides.ours.get(cell)) and (theirs := sides.theirs.get(cell))
        if sides.ours.words(ours) != sides.theirs.words(theirs)
    ]


def changed_and_deleted(sides: Sides) -> list[Clash]:
    """Each is at the outermost node that was deleted."""
    clashes = {}
    for side, kind in ((sides.ours, "modify-delete"), (sides.theirs, "delete-modify")):
        doomed = side.touched & ~side.new & ~among(side.ids, side.other.ids)
        for node in side.nodes(doomed):
            old = side.origin.get(node.id)
            assert old
            is_token = node.size == old.size == 1
            if (side.rewords(old, node) or side.recomments(old, node)) if is_token else _regrouped(side, old, node):
                while (parent := old.parent) and side.other.get(parent.id) is None:
                    old = parent
                reason = f"{side.label} changed code that {side.other.label} deleted"
                clashes[old.id] = clash_over(sides, old.id, kind, reason)
    return list(clashes.values())


def _changed_cells(side: Side) -> Iterator[NodeId]:
    parents = among(side.ids, side.parents[side.new | side.reshaped])
    for node in side.nodes((side.respelled | side.reshaped | parents) & ~side.new & side.with_files(side.contested)):
        old = side.origin.get(node.id)
        assert old
        if node.size == old.size == 1:
            if side.rewords(old, node):
                yield _cell_of(side, old)
            continue
        for child in _regrouped(side, old, node):
            if not _is_cell(side, child):
                yield _cell_of(side, old)
            elif child.role not in _WHOLES and child.source is old.source and _is_absorbed(side, child):
                yield child.id


def _is_absorbed(side: Side, old: Node) -> bool:
    """Whether an expression has become part of a larger one, rather than all the value of a new variable."""
    node = side.get(old.id)
    return node is not None and not side.view.language(node.source).declaration_at(node.owner)


def _regrouped(side: Side, old: Node, node: Node) -> list[Node]:
    """The children that came, went or changed places."""
    if np.array_equal(*(each.source.table.ids[each.source.table.parents == each.row] for each in (old, node))):
        return []
    then, now = _parts(side, old), _parts(side, node)
    shared = then.keys() & now.keys()
    if [key for key in then if key in shared] != [key for key in now if key in shared]:
        shared = set()
    return [child for children in (then, now) for key, child in children.items() if key not in shared]


def _parts(side: Side, node: Node) -> dict[NodeId, Node]:
    merging, parts = side.merging(node), {}
    for child in node.children:
        inner = child
        while merging.is_grouping(inner):
            inner = inner.children[1]
        if not merging.is_layout(inner):
            parts[inner.id] = child
    return parts


def _cell_of(side: Side, node: Node) -> NodeId:
    return next(each.id for each in (node, *node.ancestors()) if _is_cell(side, each))


def _is_cell(side: Side, node: Node) -> bool:
    parent = node.parent
    if parent is None or node.role in _WHOLES or parent.role in _WHOLES:
        return True
    return parent.is_list and (begins_line(node) or side.merging(node).placing(node) <= Placing.FREE)
