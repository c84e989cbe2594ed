"""Applying splices to a source's bytes, while noting where each old stretch went."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from pando.backend.model.splices import Kept, Missing, Respelled, Splice
from pando.backend.model.syntax import Node, Source


@dataclass(frozen=True, slots=True)
class Stretch:
    """The bytes from `start` to `end` of an old source, which now begin at `at`."""

    source: Source
    start: int
    end: int
    at: int


@dataclass
class Spliced:
    """`respelled` has each token with its new start and end, and `emptied` each node whose place is left missing.

    `touched` has each old missing child that a `Kept` piece holds or borders on, and its offset if it goes along.
    """

    old: Source
    text: bytearray = field(default_factory=bytearray)
    stretches: list[Stretch] = field(default_factory=list)
    respelled: list[tuple[Node, int, int]] = field(default_factory=list)
    emptied: list[tuple[Node, int]] = field(default_factory=list)
    touched: list[tuple[Kept, Node, int]] = field(default_factory=list)


def splice(source: Source, splices: Sequence[Splice]) -> Spliced:
    """Splices may not overlap. Insertions at one offset keep their order, and precede a replacement there."""
    result = Spliced(source)
    _copy(result, Kept(source, 0, len(source.text), tuple(splices)))
    return result


def _copy(result: Spliced, kept: Kept, missing: Sequence[Node] = ()) -> None:
    cursor = kept.start
    for change in (*sorted(kept.splices, key=lambda change: (change.start, change.end)), Splice(kept.end, kept.end)):
        if not cursor <= change.start <= change.end <= kept.end:
            raise ValueError(f"Splices overlap at byte {change.start} of {kept.source.path}")
        reached = (node for node in missing if cursor <= node.start <= change.start)
        result.touched += [(kept, node, len(result.text) + node.start - cursor) for node in reached]
        if change.start > cursor:
            last = result.stretches[-1] if result.stretches else None
            joins = last and last.source is kept.source and last.end == cursor
            if last and joins and last.at + last.end - last.start == len(result.text):
                result.stretches[-1] = Stretch(kept.source, last.start, change.start, last.at)
            else:
                result.stretches.append(Stretch(kept.source, cursor, change.start, len(result.text)))
            result.text += kept.source.text[cursor : change.start]
        for piece in change.pieces:
            if isinstance(piece, Kept):
                _copy(result, piece, piece.source.missing)
            elif isinstance(piece, Missing):
                result.emptied.append((piece.predecessor, len(result.text)))
            elif isinstance(piece, Respelled):
                result.respelled.append((piece.token, len(result.text), len(result.text) + len(piece.text)))
                result.text += piece.text
            else:
                result.text += piece
        cursor = change.end
