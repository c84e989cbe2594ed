"""Finding top-level code that runs before a declaration that it needs."""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, field

from pando.backend.languages.capabilities.merging import Merging, Placing
from pando.backend.languages.interface import Capability, Program
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.syntax import Node, Source

_LOADING = re.compile(rb"import|require|from|mock|URL")
_WORD = re.compile(rb"[\w$\x80-\xff]+")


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

    @property
    def is_own(self) -> bool:
        return self.statement.source.node(self.declaration_id) is not None


class LoadOrder(Capability, ABC):
    purpose = "judge the order of loading"

    @abstractmethod
    def imports(self, source: Source) -> Sequence[Hashable]:
        """Equal for two versions of a file only if they load the same modules in the same order.

        No item is true for a file that loads none.
        """

    def touches_imports(self, old: Source, tokens: Collection[Node]) -> bool:
        """A quick test: whether a token that came or went is an imported name, or in a statement that may load."""
        merging = self.language.capability(Merging)
        found = (old.token_at(match.start()) for match in re.finditer(rb"\bimport\b", old.text))
        statements = {up for token in found for up in token.ancestors() if up.role == "statement"}
        imports = (each for each in statements if merging.placing(each) == Placing.IMPORT)
        names = {word for each in imports for word in _WORD.findall(each.code)}
        holders = {
            next((up for up in token.ancestors() if up.role == "statement"), token.source.root) for token in tokens
        }
        return any(token.code in names for token in tokens) or any(_LOADING.search(each.code) for each in holders)

    @abstractmethod
    def may_lead_to(self, program: Program, code: Collection[Node], others: Collection[Node]) -> bool:
        """Whether running some of this code may run one of the others. It reads only what the code calls."""

    @abstractmethod
    def early_reads(self, program: Program, changed: Collection[DocumentId], *, only_imported: bool) -> list[EarlyRead]:
        """All that a change of these documents can have brought about, and maybe older ones. It reads all modules.

        `only_imported` leaves out what a module reads of its own, which no order of modules can change.
        """

    @abstractmethod
    def shared_early_reads(self, program: Program, reads: Collection[EarlyRead]) -> set[EarlyRead]:
        """Those of another state's reads that this one has too."""
