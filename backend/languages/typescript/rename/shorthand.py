"""Writing a key and a value as shorthand again, once a rename has made them equal.

    const { isFinished: done } = props;      rename `done` to `isFinished`  ->  const { isFinished } = props;

The value keeps its token's ID, as it does when shorthand is expanded.
"""

from collections.abc import Collection
from dataclasses import dataclass

from pando.backend.languages.typescript.semantics.occurrences import is_assignment_target
from pando.backend.model.splices import Respelled, Splice
from pando.backend.model.syntax import Node

_SIDES = {
    **dict.fromkeys(("BindingElement", "ImportSpecifier", "ExportSpecifier"), ("propertyName", "name")),
    "PropertyAssignment": ("name", "initializer"),
}


@dataclass(frozen=True)
class Collapse:
    holder: Node
    splice: Splice
    removed: list[Node]
    moved: list[Node]


def collapse_at(token: Node, new: bytes, renamed: Collection[Node]) -> Collapse | None:
    """None unless the token is one side of a pair whose other side is spelled `new` already."""
    holder = token.owner.owner if _is_default(token.owner) else token.owner
    # As a key, `__proto__` sets the prototype; as shorthand, it does not.
    if holder.kind not in _SIDES or new == b"__proto__":
        return None
    key, whole = map(holder.child, _SIDES[holder.kind])
    value = whole.child("left") if whole and _is_default(whole) else whole
    if not (key and whole and value) or token not in (key, value) or {key.kind, value.kind} != {"Identifier"}:
        return None
    other = value if token == key else key
    has_comment = token.source.text[key.end : value.start].strip() not in (b":", b"as")
    if other in renamed or other.code != new or has_comment:
        return None
    removed = [each for each in holder.children if key.row <= each.row < value.row]
    splice = Splice(key.start, value.end, (Respelled(value, new),))
    return Collapse(holder, splice, removed, whole.children)


def _is_default(node: Node) -> bool:
    """Whether it is the `a = 1` of `({ key: a = 1 } = value)`."""
    if node.kind != "BinaryExpression" or node.owner.kind != "PropertyAssignment":
        return False
    operator = node.child("operatorToken")
    return operator is not None and operator.kind == "EqualsToken" and is_assignment_target(node.owner.owner)
