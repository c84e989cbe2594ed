"""Saying in few words what a node is and what it holds."""

from abc import ABC, abstractmethod

from pando.backend.languages.interface import Capability
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node


class Outlining(Capability, ABC):
    purpose = "outline code"

    @abstractmethod
    def signature(self, node: Node) -> str:
        """The node on one short line, with its bodies left out."""

    @abstractmethod
    def parts(self, node: Node) -> list[Node]:
        """The outermost statements, members and the like that the signature leaves out, in source order."""

    @abstractmethod
    def is_container(self, node: Node) -> bool:
        """Whether its parts belong in the outline of what holds it, as a class's do and a function's do not."""

    @abstractmethod
    def is_callable(self, node: Node) -> bool: ...

    def full_name(self, declaration: Declaration) -> str:
        """With the name of the type that it belongs to, where that is declared elsewhere, as for a method in Go."""
        return declaration.name
