"""Whether one type can be taken for another, judged by the names of their members alone."""

from typing import NamedTuple

from pando.backend.languages.typescript.compiler.checker import Checker
from pando.backend.model.syntax import Node

_OPTIONAL = 0x1000000


class MemberNames(NamedTuple):
    all: frozenset[str]
    required: frozenset[str]

    def fits(self, wanted: "MemberNames") -> bool:
        return wanted.required <= self.all


def member_names(checker: Checker, node: Node) -> list[MemberNames]:
    """For each object type that a value or a type may be."""
    [alternatives] = checker.constituents([checker.type_at(node)])
    return [
        MemberNames(frozenset(m.name for m in some), frozenset(m.name for m in some if not m.flags & _OPTIONAL))
        for some in checker.members(alternatives)
    ]


def names_around(checker: Checker, member: Node) -> list[MemberNames]:
    """Of the type that declares it."""
    return member_names(checker, member.owner.owner if member.kind == "Parameter" else member.owner)
