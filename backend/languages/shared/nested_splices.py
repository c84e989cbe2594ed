"""One set of splices out of edits that lie inside each other."""

from collections.abc import Iterable
from dataclasses import replace

from pando.backend.model.splices import Kept, Piece, Splice
from pando.backend.model.syntax import Source


def nested(source: Source, splices: Iterable[Splice]) -> list[Splice]:
    """Splices that were planned apart, as for both calls of `f(f(a, b), c)`, in a form that does not overlap.

    One that lies inside another goes into the `Kept` piece that carries its text, or is dropped with that text.
    An insertion at the very edge of another splice counts as outside it.
    """
    groups: list[tuple[Splice, list[Splice]]] = []
    for each in sorted(splices, key=lambda each: (each.start, each.end > each.start, -each.end)):
        if groups and each.start < groups[-1][0].end and each.end <= groups[-1][0].end:
            groups[-1][1].append(each)
        else:
            groups.append((each, []))
    return [
        replace(outer, pieces=tuple(_holding(source, piece, inner) for piece in outer.pieces)) if inner else outer
        for outer, inner in groups
    ]


def _holding(source: Source, piece: Piece, splices: list[Splice]) -> Piece:
    if not isinstance(piece, Kept) or piece.source is not source:
        return piece
    inner = [each for each in splices if piece.start <= each.start and each.end <= piece.end]
    # The piece's own splices only indent, so they give way.
    own = [one for one in piece.splices if not any(one.start < each.end and each.start < one.end for each in inner)]
    return replace(piece, splices=tuple(nested(source, [*own, *inner])))
