"""Deleting symbols with all that refers to them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.facts import Symbol
from pando.backend.model.refusal import Json, Place
from pando.backend.model.splices import Rewrite


@dataclass(frozen=True, slots=True)
class Blocker:
    """A place that stands in the way of a deletion. `code` is a stable kebab-case word."""

    code: str
    place: Place

    def to_wire(self) -> Json:
        return {"code": self.code, **self.place.to_wire()}


@dataclass(frozen=True)
class Deletion:
    """With any blocker, the rewrite is not to be applied. The counts are of what goes."""

    rewrite: Rewrite
    blockers: tuple[Blocker, ...]
    declaration_count: int
    reference_count: int


class Deleting(Capability, ABC):
    purpose = "delete symbols"

    @abstractmethod
    def components(self, program: Program, symbols: Sequence[Symbol]) -> list[list[Symbol]]:
        """The symbols in groups that must go together, in the order given."""

    @abstractmethod
    def plan(self, program: Program, symbols: Sequence[Symbol], *, checked: bool) -> Deletion:
        """Unchecked, references that cannot be followed are warned of and do not block."""
