"""Finding what frameworks make of ordinary code: tests and HTTP routes."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Literal

from pando.backend.languages.interface import Capability
from pando.backend.model.syntax import Node, Source


@dataclass(frozen=True, slots=True)
class CodeConstruct:
    """A route is named by its method and path, as in `GET /users`. `modifiers` are words such as `skip`."""

    node: Node
    kind: Literal["test-suite", "test-case", "http-route"]
    name: str
    modifiers: tuple[str, ...] = ()


class Constructs(Capability, ABC):
    purpose = "find tests and routes"

    @abstractmethod
    def find(self, source: Source) -> list[CodeConstruct]:
        """In source order, and at most one for a node."""
