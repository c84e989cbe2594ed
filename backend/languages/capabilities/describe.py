"""Saying what a symbol is: its signatures, documentation and members."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.syntax import Node


@dataclass(frozen=True, slots=True)
class Member:
    name: str
    signatures: tuple[str, ...]
    documentation: str = ""


@dataclass(frozen=True, slots=True)
class Description:
    """A symbol of the project has a `declaration`. Any other has only the `path` of the file that declares it.

    `members` are the first MAX_DESCRIBED_MEMBERS of `member_count`.
    """

    name: str
    signatures: tuple[str, ...]
    documentation: str
    members: tuple[Member, ...]
    member_count: int
    path: str
    declaration: Node | None


class Describing(Capability, ABC):
    """Imports are followed to what they stand for. `members` lead on from a symbol, as in `symbol.first.second`."""

    purpose = "describe symbols"

    @abstractmethod
    def at(self, program: Program, nodes: Sequence[Node], members: Sequence[str] = ()) -> list[Description]:
        """What declarations declare, or names stand for. A file's root stands for its module.

        Each symbol comes once, and there need be no more than one past MAX_DESCRIPTIONS.
        """

    @abstractmethod
    def outside(self, program: Program, name: str, members: Sequence[str]) -> list[Description]:
        """The global of this name or else, of the dependencies that the project uses, the exports that have it."""

    @abstractmethod
    def in_module(self, program: Program, module: str, members: Sequence[str]) -> Description | None:
        """Start from a module by the name under which it would be imported, even if no file does."""
