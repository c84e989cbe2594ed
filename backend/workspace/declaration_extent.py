"""One piece of code to a person: a declaration with its statement and comments, and whatever replaces it."""

import contextlib
from collections.abc import Callable

from pando.backend.languages.capabilities.structure import Structuring
from pando.backend.languages.interface import Language
from pando.backend.model.facts import Declaration
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Node, Source

# The rows that modifiers and keywords can take before a statement's declaration begins.
_LEADING_ROWS = 12
_STATEMENTS = ("statement", "member")


def declaration_of(language: Language, node: Node) -> Declaration | None:
    """What a node declares, or the one declaration that a statement does no more than introduce and end."""
    found, end = language.declaration_at(node) if node.row else None, node.row + node.size
    if found or node.role not in _STATEMENTS:
        return found
    inner = (Node(node.source, row) for row in range(node.row + 1, min(node.row + _LEADING_ROWS, end)))
    first = next(filter(None, map(language.declaration_at, inner)), None)
    return first if first and first.kind != "alias" and end - first.node.row - first.node.size <= 1 else None


def whole_of(language: Language, node: Node) -> Node:
    """The statement of a declaration that has one to itself; otherwise the node."""
    statement = next((each for each in (node, *node.ancestors()) if each.role in _STATEMENTS), node)
    declaration = declaration_of(language, statement)
    return statement if declaration and declaration.node == node else node


def comment_finder(language: Language) -> Callable[[Node], int]:
    """Gives the offset at which a node begins, counting the comments that lead it."""
    with contextlib.suppress(Refusal):
        return language.capability(Structuring).comments_start
    return lambda node: node.start


def full_name(language: Language, declaration: Declaration) -> str:
    around = (language.declaration_at(each) for each in declaration.node.ancestors() if each.row)
    return ".".join(each.name for each in reversed([declaration, *filter(None, around)]))


def counterpart(language: Language, node: Node, other: Source) -> Node | None:
    """The node that stands for this one in a version that lacks it, because one was replaced with the other.

    It is a declaration of the same full name that this node's version lacks in turn.
    """
    if not (own := declaration_of(language, node)) or own.name.encode(errors="replace") not in other.text:
        return None
    name = full_name(language, own)
    found = [
        each
        for each in language.declarations(other)
        if each.name == own.name and each.node.row and each.kind != "alias"
        if not node.source.node(each.node.id) and full_name(language, each) == name
    ]
    # Of several overloads, the one that is written most alike is told by its size.
    best = min(found, key=lambda each: (each.kind != own.kind, abs(each.node.size - own.node.size)), default=None)
    if best is None:
        return None
    return best.node if node.role == "declaration" else whole_of(language, best.node)
