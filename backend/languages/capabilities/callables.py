"""Describing how a declaration is called, from its syntax."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from pando.backend.languages.interface import Capability
from pando.backend.model.syntax import Node


@dataclass(frozen=True, slots=True)
class ParameterShape:
    """A pattern has no `name`. `optional` means marked so or given a default."""

    name: str | None
    optional: bool
    rest: bool
    has_initializer: bool
    type: Node | None


@dataclass(frozen=True, slots=True)
class CallableShape:
    """`flags` are among async, generator, static and abstract. `accessibility` is "none" unless it is written."""

    parameters: tuple[ParameterShape, ...]
    return_type: Node | None
    flags: frozenset[str]
    accessibility: str


class Callables(Capability, ABC):
    purpose = "read signatures"

    @abstractmethod
    def shape(self, declaration: Node) -> CallableShape | None:
        """That of a function, or of the function that a variable or property holds; None for anything else."""
