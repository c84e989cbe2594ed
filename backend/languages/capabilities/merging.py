"""What a merge needs to know of a language: where order matters, and what is only layout."""

import re
from abc import ABC, abstractmethod
from enum import IntEnum

from pando.backend.languages.interface import Capability
from pando.backend.model.syntax import Node

_QUOTED = re.compile(rb"""([a-zA-Z]*)(['"])(?:((?s:.*))\2)?""")
_ESCAPE = re.compile(rb"""\\(['"])|(\\.)""")


def with_double_quotes(code: bytes) -> bytes:
    """A string literal, or its opening or closing quote alone, as if a formatter had chosen the other quote."""
    found = _QUOTED.fullmatch(code)
    if found is None:
        return code
    prefix, body = found[1].lower(), found[3] or b""
    return b'%s"%s"' % (prefix, body if b"r" in prefix else _ESCAPE.sub(lambda each: each[1] or each[2], body))


class Placing(IntEnum):
    """How a value of a list depends on its place. Of two that arrive at one place, the lower goes first."""

    # It must lead its list, as a docstring does.
    PROLOGUE = 0
    IMPORT = 1
    # It means the same anywhere, as the declaration of a function does.
    FREE = 2
    # It changes nothing, but it would see what a neighbour changes.
    READS = 3
    # It has effects, or its position is its meaning.
    FIXED = 4


class Merging(Capability, ABC):
    purpose = "merge by identity"

    @abstractmethod
    def placing(self, value: Node) -> Placing:
        """FIXED wherever there is doubt."""

    @abstractmethod
    def is_grouping(self, node: Node) -> bool:
        """Whether it is only a pair of brackets around its middle child."""

    def must_keep_order(self, one: Node, other: Node) -> bool:
        """Whether these two values depend on each other, although their placing would let them go in any order."""
        return False

    def is_layout(self, node: Node) -> bool:
        """Whether it is a token that a formatter may add or drop."""
        return node.size == 1 and (node.role == "separator" or node.code.strip() in (b"", b";"))

    def spelling(self, token: Node) -> bytes:
        """The same for two tokens that differ only as a formatter would have it."""
        return token.code.replace(b"\r\n", b"\n")

    def separator(self, sequence: Node) -> bytes:
        """What parts the values of a list that is too short to show it."""
        return b"," if sequence.role in ("elements", "properties", "arguments") else b""

    def key(self, value: Node) -> bytes | None:
        """What no two values of a list should share, for those that declare no name."""
        return None
