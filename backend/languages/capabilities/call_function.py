"""Calling an exported function. That runs the project's code, so the caller does it in a job."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.manifest import Entry


@dataclass(frozen=True)
class Caller:
    """Put `files` into a folder. At the top of the sibling, run `command` with that folder's `script` and a descriptor.

    It reads the argument as JSON from its input, where nothing means none, and writes the result to the descriptor.
    """

    command: list[str]
    script: str
    files: Mapping[str, str]


class Calling(Capability, ABC):
    purpose = "call an exported function"

    @abstractmethod
    def caller(self, program: Program, entry: Entry, name: str) -> Caller:
        """Type errors do not stand in its way."""
