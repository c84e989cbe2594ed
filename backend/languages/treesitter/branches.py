"""A tree as a reader gives it, while it can still be regrouped."""

from __future__ import annotations

from dataclasses import dataclass, field

ERROR = "ERROR"
# Text to which the grammar gives no node, such as the plain part of an interpolated string.
TEXT = "text"
END_OF_FILE = "end_of_file"


@dataclass(slots=True)
class Branch:
    """Keywords and punctuation are not `named`. `slot` is the field that it fills in its parent."""

    kind: str
    start: int
    end: int
    slot: str = ""
    named: bool = True
    children: list[Branch] = field(default_factory=list)


def joined(kind: str, children: list[Branch]) -> Branch:
    return Branch(kind, children[0].start, children[-1].end, children=children)
