"""Telling what a project compiles its own source into from other ignored code."""

from abc import ABC, abstractmethod
from collections.abc import Collection

from pando.backend.languages.interface import Capability, Program


class BuildOutput(Capability, ABC):
    purpose = "tell build output from generated code"

    @abstractmethod
    def among(self, program: Program, paths: Collection[str]) -> set[str]:
        """Those of these ignored files and folders that hold compiled source, which the checker need not read."""
