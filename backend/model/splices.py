"""Changes to a source's bytes, said in a way that lets node IDs follow them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node, Source


@dataclass(frozen=True, slots=True)
class Kept:
    """Old text that appears at a new spot, in this document or another, with the IDs of its nodes.

    `splices` change the text on its way, in the offsets of its own source.
    """

    source: Source
    start: int
    end: int
    splices: tuple["Splice", ...] = ()


@dataclass(frozen=True, slots=True)
class Respelled:
    """A new spelling for a token, which keeps its ID."""

    token: Node
    text: bytes


@dataclass(frozen=True, slots=True)
class Missing:
    """A missing child in the place of a node, which the rewrite must name as `removed`."""

    predecessor: Node


Piece = bytes | Kept | Respelled | Missing


@dataclass(frozen=True, slots=True)
class Splice:
    """Put `pieces` in place of the bytes from `start` to `end`."""

    start: int
    end: int
    pieces: tuple[Piece, ...] = ()


def respell(token: Node, text: bytes) -> Splice:
    return Splice(token.start, token.end, (Respelled(token, text),))


def insertion(offset: int, *pieces: Piece) -> Splice:
    return Splice(offset, offset, pieces)


def keep(node: Node, *splices: Splice) -> Kept:
    return Kept(node.source, node.start, node.end, splices)


@dataclass(frozen=True)
class Rewrite:
    """Splices, and the shape that their result must have.

    Every token outside the splices, or within a `Kept`, must come out as the same token under the same parent, in
    the same slot. These sets name the exceptions:

    - `removed`: roots of subtrees whose IDs end here, even if new code of the same kind takes their place.
    - `moved`: roots of subtrees that get another parent.
    - `reshaped`: nodes that may change their kind, and whose children may change slots.

    `same_shape` promises that only comments and plain identifiers change, so that spans shift without a parse.
    `witnesses` promises that it only respells, and that if every name keeps its meaning, no document can tell but
    these, and those of its own that are not `bystanders`. `contents` are the new texts of files without a tree that
    follow the change, and `paths` the new ones of documents that do.
    """

    splices: Mapping[DocumentId, Sequence[Splice]] = field(default_factory=dict)
    removed: frozenset[NodeId] = frozenset()
    moved: frozenset[NodeId] = frozenset()
    reshaped: frozenset[NodeId] = frozenset()
    same_shape: bool = False
    witnesses: frozenset[DocumentId] | None = None
    bystanders: frozenset[DocumentId] = frozenset()
    warnings: tuple[EditWarning, ...] = ()
    contents: Mapping[DocumentId, bytes] = field(default_factory=dict)
    paths: Mapping[DocumentId, str] = field(default_factory=dict)
