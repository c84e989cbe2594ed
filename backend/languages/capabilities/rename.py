"""Renaming a symbol wherever it is spelled."""

from abc import ABC, abstractmethod

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.facts import Symbol
from pando.backend.model.splices import Rewrite


class Renaming(Capability, ABC):
    purpose = "rename symbols"

    @abstractmethod
    def plan(self, program: Program, symbol: Symbol, new_name: str, *, checked: bool) -> Rewrite:
        """Respell the symbol and all that is coupled to it. Unchecked, only what cannot be written is refused."""

    def replan(
        self, before: Program, after: Program, symbol: Symbol, new_name: str, *, checked: bool
    ) -> Rewrite | None:
        """A fuller plan for `before`, if the result of the first shows that it left out places which must follow."""
        return None
