"""Reading code that has missing children."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from pando.backend.languages.interface import Capability, Unparsed
from pando.backend.model.syntax import Node, SyntaxTable


class Placeholders(Capability, ABC):
    purpose = "keep missing children"

    @abstractmethod
    def parse(self, text: Unparsed, offsets: Sequence[int]) -> SyntaxTable:
        """The tree of a text that lacks a child at each of these ascending offsets.

        It has a row of kind `MISSING` for each offset at which the grammar can hold one.
        """

    @abstractmethod
    def consequences(self, missing: Node) -> frozenset[int]:
        """The codes of the errors that can come from no more than this child's unknown type."""
