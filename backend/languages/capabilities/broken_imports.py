"""Following imports, also in code whose errors the compiler does not report."""

from abc import ABC, abstractmethod

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.refusal import Place


class Importing(Capability, ABC):
    purpose = "follow imports"

    @abstractmethod
    def stranded(self, before: Program, after: Program) -> list[Place]:
        """The imports of `after` that led to a file of the project in `before`, and now lead nowhere."""
