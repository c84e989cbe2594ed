"""When code runs: at once, when a function is called, or never."""

import re
from collections.abc import Iterator

from pando.backend.languages.python.syntax.nodes import FUNCTIONS, last_name
from pando.backend.model.syntax import Node, Source

_MAIN_TEST = re.compile(rb"""__name__\s*==\s*["']__main__["']|["']__main__["']\s*==\s*__name__""")


def statements_of(source: Source) -> Node:
    return source.root.children[0]


def top_statement(node: Node) -> Node:
    return next(each for each in (node, *node.ancestors()) if each.parent and each.parent.row == 1)


def is_main_guard(statement: Node) -> bool:
    condition = statement.child("condition") if statement.kind == "if_statement" else None
    return bool(condition and _MAIN_TEST.fullmatch(condition.code))


def is_typing_guard(statement: Node) -> bool:
    name = last_name(statement.child("condition")) if statement.kind == "if_statement" else None
    return bool(name and name.code == b"TYPE_CHECKING")


def is_for_typing(node: Node) -> bool:
    """Whether it stands under `if TYPE_CHECKING`."""
    return any(each.is_list and is_typing_guard(each.owner) for each in node.ancestors())


def postpones_annotations(source: Source) -> bool:
    return source.derived(_postpones)


def _postpones(source: Source) -> bool:
    return any(b"annotations" in each.code for each in source.root.descendants("future_import_statement"))


def running(root: Node) -> Iterator[Node]:
    """The nodes that run when this one does, in source order: not the bodies of the functions that it defines."""
    source, row, stop = root.source, root.row, root.row + root.size
    postpones = postpones_annotations(source)
    while row < stop:
        node = Node(source, row)
        if node != root and node.field in ("statements", "body"):
            waits = node.owner.kind in FUNCTIONS or is_typing_guard(node.owner)
        else:
            waits = postpones and node.kind == "type"
        if not waits:
            yield node
        row += node.size if waits else 1


def body_of(function: Node) -> Node:
    return function.child("statements") or function.children[-1]
