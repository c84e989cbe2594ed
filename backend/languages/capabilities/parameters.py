"""Changing a callable's parameters together with its invocations."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.facts import Symbol
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal, invalid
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
    purpose = "change parameters"

    @abstractmethod
    def named_parameters(self, anchor: Node) -> list[dict[str, Node]]:
        """For each signature that a declaration has, in source order, its parameters by name."""

    @abstractmethod
    def plan(
        self, program: Program, symbol: Symbol, anchor: Node, final: Sequence[Node | NewParameter], *, checked: bool
    ) -> ParameterChange:
        """Give `anchor` the `final` parameters, and every tied signature and invocation the same change by position.

        Unchecked, a place that cannot follow is left alone with a warning.
        """


def foreign_anchor(symbol: Symbol, anchor: Node) -> Refusal:
    known = ", ".join(str(each.node.id) for each in symbol.declarations[:PAGE_SIZE])
    return invalid(f"signatureAnchorNodeId {anchor.id} does not declare `{symbol.name}`.", f"Use one of: {known}.")


def not_callable(symbol: Symbol, anchor: Node, constructor: str) -> Refusal:
    """`constructor` is what a class lacks, in the language's words."""
    message = f"The {symbol.kind} `{symbol.name}` has no parameter list of its own."
    hint = "Choose the declaration where the parameters are written."
    hint = f"Insert {constructor} first." if symbol.kind == "class" else hint
    return Refusal("not-callable", message, hint, places=[anchor.place(message)])


def listed_twice(parameter: Node) -> Refusal:
    return invalid(f"parameterNodeId {parameter.id} is listed twice.", "List each kept parameter once.")
