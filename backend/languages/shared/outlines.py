"""What the outlines of all languages share. Each language says which of its lists are bodies."""

from collections.abc import Callable, Iterable, Iterator

from pando.backend.model.syntax import Node
from pando.backend.model.text import clip

_SIGNATURE_LENGTH = 240
_SHORT_BYTES = 60


def tokens_and_bodies(root: Node, is_body: Callable[[Node, Node], bool]) -> Iterator[tuple[Node, bool]]:
    """The tokens of a subtree, with each body standing in for its own. `is_body` is asked of a list and the root."""
    row, stop = root.row, root.row + root.size
    while row < stop:
        node = Node(root.source, row)
        stands_in = node.size > 1 and node.is_list and is_body(node, root)
        if stands_in or node.size == 1:
            yield node, stands_in
        row += node.size if stands_in else 1


def bodies(root: Node, is_body: Callable[[Node, Node], bool]) -> list[Node]:
    return [node for node, stands_in in tokens_and_bodies(root, is_body) if stands_in]


def is_spelled_out(literal: Node, root: Node) -> bool:
    """A short literal says more than an ellipsis would, unless it is the very thing that is outlined."""
    return root not in (literal, literal.owner) and literal.end - literal.start <= _SHORT_BYTES


def signature_line(walked: Iterable[tuple[Node, bool]]) -> str:
    """Tokens on one short line, with an ellipsis for each body."""
    pieces, position, length = list[bytes](), 0, 0
    for node, is_body in walked:
        if node.start == node.end:
            continue
        if node.start > position:
            pieces.append(b" ")
        pieces.append("…".encode() if is_body else node.source.text[node.start : min(node.end, node.start + 1000)])
        position, length = node.end, length + len(pieces[-1])
        if length > 4 * _SIGNATURE_LENGTH:
            break
    return clip(" ".join(b"".join(pieces).decode(errors="ignore").split()), _SIGNATURE_LENGTH)
