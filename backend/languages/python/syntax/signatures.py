"""The parameters of a function, by kind."""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property

from pando.backend.languages.python.syntax.nodes import (
    class_of,
    decorator_names,
    defined_name,
    parameter_name,
    spelling,
    stars_of,
)
from pando.backend.model.syntax import Node


class Kind(Enum):
    POSITIONAL_ONLY = auto()
    PLAIN = auto()
    REST = auto()
    KEYWORD_ONLY = auto()
    KEYWORDS = auto()


@dataclass(frozen=True, slots=True)
class Parameter:
    node: Node
    name: str
    kind: Kind

    @property
    def is_positional(self) -> bool:
        return self.kind in (Kind.POSITIONAL_ONLY, Kind.PLAIN)

    @property
    def is_named(self) -> bool:
        return self.kind in (Kind.PLAIN, Kind.KEYWORD_ONLY)


@dataclass(frozen=True)
class Signature:
    """`nodes` include the `/` and the `*`, but not a method's receiver."""

    nodes: tuple[Node, ...]

    @cached_property
    def parameters(self) -> list[Parameter]:
        kind = Kind.POSITIONAL_ONLY if self.separator("/") else Kind.PLAIN
        found = []
        for node in self.nodes:
            if name := parameter_name(node):
                found.append(Parameter(node, spelling(name), (kind, Kind.REST, Kind.KEYWORDS)[stars_of(node)]))
            if node.code.startswith((b"*", b"/")):
                kind = Kind.PLAIN if node.code == b"/" else Kind.KEYWORD_ONLY
        return found

    @cached_property
    def positional(self) -> list[Parameter]:
        return [each for each in self.parameters if each.is_positional]

    @property
    def names(self) -> list[str]:
        return [parameter.name for parameter in self.parameters]

    def only(self, kind: Kind) -> Node | None:
        return next((each.node for each in self.parameters if each.kind is kind), None)

    def separator(self, code: str) -> Node | None:
        return next((each for each in self.nodes if each.text == code), None)

    def named(self, name: str) -> Node | None:
        return next((each.node for each in self.parameters if each.is_named and each.name == name), None)

    def of(self, node: Node) -> Parameter | None:
        return next((each for each in self.parameters if each.node == node), None)


def receiver_of(function: Node) -> list[Node]:
    """The `self` or `cls` of a method."""
    first = function.listed("parameters")[:1]
    is_bound = class_of(function) is not None and "staticmethod" not in decorator_names(function)
    is_new = defined_name(function) == "__new__"
    return [each for each in first if (is_bound or is_new) and not each.code.startswith(b"*")]


def signature_of(function: Node) -> Signature:
    return Signature(tuple(function.listed("parameters")[len(receiver_of(function)) :]))


def parameter_outline(parameter: Node, annotation: str = "", default: str = "") -> str:
    """The parameter with these stand-ins for any annotation and default that it has: `b: int = 1` gives `b=`."""
    name = parameter_name(parameter)
    if name is None:
        return parameter.text
    head = "*" * stars_of(parameter) + name.text + (annotation if parameter.child("type") else "")
    return f"{head}={default}" if parameter.child("value") else head
