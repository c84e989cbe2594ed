"""The code that one of ty's findings is about. ty gives only a range."""

from pando.backend.languages.python.syntax.mentions import module_named_by, statement_of
from pando.backend.languages.python.syntax.nodes import dotted, enclosing
from pando.backend.model.syntax import Node, Source

MISSING_ATTRIBUTE = ("missing-attribute", "missing-union-attribute")
WRONG_ARGUMENTS = (
    "missing-argument",
    "too-many-positional-arguments",
    "unknown-argument",
    "parameter-already-assigned",
    "positional-only-parameter-as-kwarg",
)


def node_at(source: Source, start: int, end: int) -> Node:
    """The smallest that covers the range."""
    token = source.token_at(start)
    return next((each for each in (token, *token.ancestors()) if each.end >= end), source.root)


def call_of(node: Node, code: str) -> Node | None:
    """Some findings mark the call, and the others one of its arguments. None for a call that is not written."""
    if code in ("missing-argument", "no-matching-overload", "not-callable", "abstract-class-instantiation"):
        return node if node.kind == "call" else None
    return enclosing(node, "call")


def module_at(node: Node) -> str:
    """The name of the module that is not found."""
    statement = statement_of(node)
    return dotted(node) if statement.kind == "import_statement" else module_named_by(statement)
