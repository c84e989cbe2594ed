"""Carrying missing children through a rewrite. Having no text, they are placed by the text around them."""

from dataclasses import dataclass, replace

import numpy as np

from pando.backend.edits.apply.carry_ids import carried_ids
from pando.backend.edits.apply.splices import Spliced, Stretch
from pando.backend.languages.capabilities.placeholders import Placeholders
from pando.backend.languages.interface import Language, Unparsed
from pando.backend.model.refusal import Refusal
from pando.backend.model.splices import Kept, Rewrite
from pando.backend.model.syntax import MISSING, Node, Predecessor, SyntaxTable

# New text that begins so continues what stands before it.
_CONTINUING = tuple(bytes([each]) for each in b",;:)]}")


@dataclass(frozen=True, slots=True)
class EmptySlot:
    """A missing child at an offset of the new text. `node` is the old missing child, or what a new one replaces."""

    at: int
    node: Node
    predecessor: Predecessor


def empty_slots_in(spliced: Spliced, rewrite: Rewrite) -> list[EmptySlot]:
    found = [EmptySlot(at, node, Predecessor.of(node)) for node, at in spliced.emptied]
    for source in dict.fromkeys([spliced.old, *(piece.source for piece, _, _ in spliced.touched)]):
        for node, predecessor in zip(source.missing, source.table.predecessors, strict=True):
            if not _is_removed(node, rewrite) and (at := _new_offset(spliced, node, rewrite)) is not None:
                found.append(EmptySlot(at, node, predecessor))
    return sorted(found, key=lambda slot: slot.at)


def tree_with(language: Language, spliced: Spliced, slots: list[EmptySlot], rewrite: Rewrite) -> SyntaxTable:
    """The new text's tree with its missing children. Its IDs are the carried ones, and 0 for what is new."""
    text = Unparsed(spliced.old.path, spliced.old.language, bytes(spliced.text))
    table = language.capability(Placeholders).parse(text, [slot.at for slot in slots])
    rows = np.flatnonzero(table.of_kind(MISSING)).tolist()
    if len(rows) != len(slots):
        offsets = table.starts[rows].tolist()
        lost = next((each for each in slots if each.at not in offsets), slots[0])
        place = lost.node.place(f"the missing {lost.node.role} would lose its place")
        message = f"The edit would change code that it does not name: {place.message} at {place}."
        raise Refusal("shape-changed", message, "Fill the missing child first.", places=[place])
    pins = {row: each.node for row, each in zip(rows, slots, strict=True) if not _is_removed(each.node, rewrite)}
    predecessors = tuple(slot.predecessor for slot in slots)
    return replace(table, ids=carried_ids(spliced, table, rewrite, pins), predecessors=predecessors)


def _is_removed(node: Node, rewrite: Rewrite) -> bool:
    named = (each.id for each in (node, *node.ancestors()) if each.id in rewrite.removed or each.id in rewrite.moved)
    return next(named, None) in rewrite.removed


def _new_offset(spliced: Spliced, node: Node, rewrite: Rewrite) -> int | None:
    """Where the child goes: with a piece that keeps nothing else, or among the surviving tokens of its owner."""
    point, root = node.start, node.source.root
    touching = [(piece, at) for piece, each, at in spliced.touched if each == node]
    own = [(piece, at) for piece, at in touching if node.id in rewrite.moved or _holds_no_value(piece)]
    if own or node.id in rewrite.moved:
        # A piece that ends here may be that of the value before.
        return min(own, key=lambda each: each[0].start < each[0].end == point)[1] if own else None
    owner = next((each for each in node.ancestors() if not each.is_list and each.code.strip()), root)
    around = [each for each in spliced.stretches if each.source is node.source and _holds_token(each, owner)]
    return _among(spliced, around, point)


def _holds_no_value(piece: Kept) -> bool:
    table = piece.source.table
    first, stop = np.searchsorted(table.token_starts, [piece.start, piece.end])
    return all(Node(piece.source, row).role == "separator" for row in table.tokens[first:stop].tolist())


def _holds_token(stretch: Stretch, within: Node) -> bool:
    bounds = [max(stretch.start, within.start), min(stretch.end, within.end)]
    first, stop = np.searchsorted(stretch.source.table.token_starts, bounds)
    return bool(first < stop)


def _among(spliced: Spliced, stretches: list[Stretch], point: int) -> int | None:
    left = max((each for each in stretches if each.start < point), key=lambda each: each.start, default=None)
    right = min((each for each in stretches if each.end > point), key=lambda each: each.start, default=None)
    after_left = left.at + min(point, left.end) - left.start if left else None
    before_right = right.at + max(point, right.start) - right.start if right else None
    if left is None or right is None:
        return before_right if left is None else after_left
    if (left.end >= point) != (right.start <= point):
        return after_left if left.end >= point else before_right
    return after_left if spliced.text[after_left:before_right].lstrip().startswith(_CONTINUING) else before_right
