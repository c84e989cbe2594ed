"""Asking the compiler that a project brings along. It is the project's code, so the caller runs it, confined."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.facts import Diagnostic
from pando.backend.model.manifest import Entry


@dataclass(frozen=True)
class CompilerRun:
    """Run `command` in a folder that holds `files`. It judges the entries in `judged`, with these `compilers`."""

    command: list[str]
    files: Mapping[str, bytes]
    judged: frozenset[Entry]
    compilers: list[str]


class OwnCompiling(Capability, ABC):
    purpose = "run a project's own compiler"

    @abstractmethod
    def plan_run(self, program: Program, entries: Sequence[Entry]) -> CompilerRun | None:
        """None if the project has no compiler of its own for any of these entries."""

    @abstractmethod
    def diagnostics(self, program: Program, output: bytes) -> list[Diagnostic]:
        """From what the run printed. Raises ValueError if that is not what it should print."""
