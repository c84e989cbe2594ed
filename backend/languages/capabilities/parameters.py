"""Changing a callable's parameters together with its invocations."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.facts import Symbol
from pando.backend.model.splices import Rewrite
from pando.backend.model.syntax import Node


@dataclass(frozen=True)
class NewParameter:
    """Without an `argument`, invocations leave it out."""

    code: str
    argument: str | None


@dataclass(frozen=True)
class ParameterChange:
    """The counts are of the signatures and invocations that `rewrite` changes."""

    rewrite: Rewrite
    signature_count: int
    invocation_count: int


class Parameters(Capability, ABC):
    module = "parameters"
    purpose = "change parameters"

    @abstractmethod
    def plan(
        self, program: Program, symbol: Symbol, anchor: Node, final: Sequence[Node | NewParameter], *, checked: bool
    ) -> ParameterChange:
        """Give `anchor` the `final` parameters, and every tied signature and invocation the same change by position.

        Unchecked, a place that cannot follow is left alone with a warning.
        """
