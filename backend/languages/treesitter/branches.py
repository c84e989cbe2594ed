"""A tree as a reader gives it, while it can still be regrouped."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

ERROR = "ERROR"
# Text to which the grammar gives no node, such as the plain part of an interpolated string.
TEXT = "text"
# A list's value for which the grammar has several nodes and none around them.
VALUE = "list_value"
END_OF_FILE = "end_of_file"


@dataclass(slots=True, eq=False)
class Branch:
    """Keywords and punctuation are not `named`. `slot` is the field that it fills in its parent.

    A reader sets `word` on the tokens whose spelling decides how their parent is regrouped.
    """

    kind: str
    start: int
    end: int
    slot: str = ""
    named: bool = True
    children: list[Branch] = field(default_factory=list)
    word: str = ""


def joined(kind: str, children: list[Branch]) -> Branch:
    return Branch(kind, children[0].start, children[-1].end, children=children)


def unwrap(branch: Branch) -> None:
    """A node that only wraps another becomes that node, so that an argument can move to where any expression can."""
    if len(branch.children) == 1:
        branch.kind, branch.children = branch.children[0].kind, branch.children[0].children


def attach(branch: Branch, kind_of: Callable[[Branch, Branch], str | None]) -> None:
    """Join each child to the one before it where `kind_of` the two names a node for them. Chains stay flat."""
    children: list[Branch] = []
    for child in branch.children:
        if not children or not (kind := kind_of(children[-1], child)):
            children.append(child)
        elif children[-1].kind == kind:
            children[-1].children.append(child)
        else:
            first = children[-1]
            children[-1] = joined(kind, [first, child])
            children[-1].slot, first.slot = first.slot, ""
    branch.children = children
