"""Moving a top-level declaration to another file."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.facts import Symbol
from pando.backend.model.ids import NodeId
from pando.backend.model.refusal import EditWarning
from pando.backend.model.splices import Rewrite
from pando.backend.model.syntax import Node, Source


@dataclass(frozen=True)
class SymbolMove:
    """`code` are the roots of the code that travels. `obstacles` would break, and refuse a checked move."""

    rewrite: Rewrite
    code: frozenset[NodeId]
    obstacles: tuple[EditWarning, ...]


class SymbolMoving(Capability, ABC):
    purpose = "move symbols"

    @abstractmethod
    def plan(self, program: Program, symbol: Symbol, target: Source) -> SymbolMove:
        """What cannot be written at all is refused here."""

    @abstractmethod
    def judge_loading(
        self, before: Program, after: Program, move: SymbolMove
    ) -> tuple[list[EditWarning], list[EditWarning]]:
        """What would go otherwise while the program's modules load, and what might."""

    @abstractmethod
    def alias_ends(self, program: Program, declarations: Sequence[Node]) -> dict[int | str, frozenset[int | str]]:
        """By the ID of each of these that is an alias: what it stands for in the end, in the terms of a `Binding`."""
