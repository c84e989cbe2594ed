"""Making what names a file follow it to a new path."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from pando.backend.languages.interface import Capability, Program
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.paths import Relocation
from pando.backend.model.refusal import EditWarning
from pando.backend.model.splices import Rewrite, Splice


@dataclass
class Repairs:
    """`splices` change only the inside of strings and comments; `contents` are for files without a tree.
    A language whose references are code gives a `rewrite` instead of splices, and in `repointed` the tokens
    that now spell another way to the same end.

    `obstacles` are what would break and cannot be repaired. They refuse a checked move.
    """

    splices: dict[DocumentId, list[Splice]] = field(default_factory=dict)
    contents: dict[DocumentId, bytes] = field(default_factory=dict)
    rewrite: Rewrite | None = None
    repointed: set[NodeId] = field(default_factory=set)
    count: int = 0
    warnings: list[EditWarning] = field(default_factory=list)
    obstacles: list[EditWarning] = field(default_factory=list)


class EntryMoving(Capability, ABC):
    purpose = "follow a moved file"

    @abstractmethod
    def repair_settings(self, before: Program, move: Relocation) -> Repairs:
        """The paths in configuration files. They come first, since they decide what references mean."""

    @abstractmethod
    def repair_references(self, before: Program, after: Program, move: Relocation) -> Repairs:
        """Make each reference lead where it led. `after` has the new paths and settings, and the old code."""

    def judge_loading(
        self, before: Program, after: Program, move: Relocation
    ) -> tuple[list[EditWarning], list[EditWarning]]:
        """What would go otherwise while the repaired program loads, and what might. A place alone changes nothing."""
        return [], []
