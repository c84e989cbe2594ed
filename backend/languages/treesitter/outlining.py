"""Signatures and outlines, from the roles of lists."""

from collections.abc import Iterator

from pando.backend.languages.capabilities.outlining import Outlining
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip

_SIGNATURE_LENGTH = 240
# A literal this short says more than an ellipsis would.
_SHORT_BYTES = 60
_BODIES = ("statements", "members", "clauses", "declarations")
_LITERALS = ("elements", "properties")


class DescribedOutlining(Outlining):
    language: DescribedLanguage

    def signature(self, node: Node) -> str:
        text, line, position = node.source.text, bytearray(), node.start
        for each, is_body in _walk(node):
            if each.start < each.end and each.field != "documentation":
                line += b" " * (each.start > position)
                line += "…".encode() if is_body else text[each.start : min(each.end, each.start + 1000)]
                position = each.end
            if len(line) > 4 * _SIGNATURE_LENGTH:
                break
        return clip(" ".join(line.decode(errors="ignore").split()), _SIGNATURE_LENGTH)

    def parts(self, node: Node) -> list[Node]:
        return [part for body, is_body in _walk(node) if is_body for part in body.values]

    def is_container(self, node: Node) -> bool:
        roles = {body.role for body, is_body in _walk(node) if is_body}
        return not self.is_callable(node) and "statements" not in roles and not roles.isdisjoint(_BODIES)

    def is_callable(self, node: Node) -> bool:
        return node.kind in self.language.description.callables


def _walk(root: Node) -> Iterator[tuple[Node, bool]]:
    """The tokens of a subtree, with each body standing in for its own."""
    row, stop = root.row, root.row + root.size
    while row < stop:
        node = Node(root.source, row)
        is_body = node.size > 1 and node.is_list and _is_body(node, root)
        if is_body or node.size == 1:
            yield node, is_body
        row += node.size if is_body else 1


def _is_body(sequence: Node, root: Node) -> bool:
    if sequence.role in _LITERALS:
        return root in (sequence, sequence.owner) or sequence.end - sequence.start > _SHORT_BYTES
    return sequence.role in _BODIES


IMPLEMENTATION = DescribedOutlining
