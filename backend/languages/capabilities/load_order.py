"""Finding top-level code that runs before a declaration that it needs."""

from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.syntax import Node


@dataclass(frozen=True)
class EarlyRead:
    """When the module `first` is loaded first, `statement` reads a name whose declaration has yet to run.

    The same read is equal in any two states of a program.
    """

    first: DocumentId
    statement_id: NodeId
    declaration_id: NodeId
    statement: Node = field(compare=False)
    name: str = field(compare=False)


class LoadOrder(Capability, ABC):
    purpose = "judge the order of loading"

    @abstractmethod
    def early_reads(self, program: Program, changed: Collection[DocumentId]) -> list[EarlyRead]:
        """All that a change of these documents can have brought about, and maybe older ones."""

    @abstractmethod
    def shared_early_reads(self, program: Program, reads: Collection[EarlyRead]) -> set[EarlyRead]:
        """Those of another state's reads that this one has too."""
