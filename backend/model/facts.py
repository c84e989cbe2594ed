"""What the compiler knows about a document."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pando.backend.model.ids import NodeId, SymbolId
from pando.backend.model.refusal import Json, Place
from pando.backend.model.syntax import Ids, Mask, Node, Source
from pando.backend.model.text import clip, printable

# Stored by position: append, never reorder.
RELATIONSHIP_KINDS = (
    "alias",
    "call",
    "construct",
    "declaration",
    "export",
    "extends",
    "implements",
    "implements-member",
    "import",
    "module-target",
    "overrides",
    "reference",
)
RELATIONSHIP_CODE = {kind: code for code, kind in enumerate(RELATIONSHIP_KINDS)}

SYMBOL_KINDS = (
    *("function", "class", "interface", "type", "enum", "enum-member", "namespace", "variable", "parameter"),
    *("type-parameter", "property", "method", "accessor", "constructor", "alias"),
)

FactRow = tuple[int, int, int, int, int]
MEMBER_KINDS = ("method", "property", "accessor")


@dataclass(frozen=True, eq=False)
class Facts:
    """The relationships that start in one document, in source order.

    They hold IDs only, so they outlive a rename. `targets` are symbols with aliases followed to the end, and `vias`
    the alias that the name itself stands for, or 0. A mention in a doc comment has no node: its source is the token
    after the comment, and `comment_lines` is 1 more than the number of lines that it stands above that token.
    `merged` pairs each symbol declared here with its declarations in other documents.
    They are provisional if the machine lacked a tool that would have told more.
    """

    kinds: Ids
    sources: Ids
    targets: Ids
    vias: Ids
    comment_lines: Ids
    merged: Ids
    is_provisional: bool = False

    @staticmethod
    def of(rows: list[FactRow], merged: list[tuple[int, int]]) -> Facts:
        kinds, sources, targets, vias, lines = np.array(rows, np.int64).reshape(-1, 5).T.copy()
        return Facts(kinds, sources, targets, vias, lines, np.array(merged, np.int64).reshape(-1, 2))

    def __len__(self) -> int:
        return len(self.kinds)

    def of_kind(self, kinds: Iterable[str]) -> Mask:
        wanted = np.zeros(len(RELATIONSHIP_KINDS), np.bool_)
        wanted[[RELATIONSHIP_CODE[kind] for kind in kinds]] = True
        return wanted[self.kinds]

    def about(self, symbol_id: int) -> Mask:
        mask: Mask = (self.targets == symbol_id) | (self.vias == symbol_id)
        return mask

    @cached_property
    def declared(self) -> dict[int, SymbolId]:
        """The symbol that each declaring node declares. Where programs disagree, it is the oldest."""
        chosen = np.flatnonzero(self.kinds == RELATIONSHIP_CODE["declaration"])[::-1]
        return dict(zip(self.sources[chosen].tolist(), self.targets[chosen].tolist(), strict=True))

    def declared_elsewhere(self, symbol_id: int) -> list[NodeId]:
        """The nodes in other documents that also declare a symbol that is declared here."""
        return self.merged[self.merged[:, 0] == symbol_id, 1].tolist() if len(self.merged) else []


@dataclass(frozen=True, slots=True)
class Declaration:
    """A node that declares a symbol. A constructor or an anonymous default export has no `name_node`."""

    node: Node
    name: str
    kind: str
    name_node: Node | None

    @property
    def line(self) -> int:
        return (self.name_node or self.node).line


@dataclass(frozen=True)
class DeclaredNames:
    """A document's declarations as columns, in source order. They hold no tree, so they are cheap to keep."""

    rows: Ids
    names: list[str]
    kinds: list[str]

    @staticmethod
    def of(declarations: Sequence[Declaration]) -> DeclaredNames:
        rows = np.array([each.node.row for each in declarations], np.int64)
        return DeclaredNames(rows, [each.name for each in declarations], [each.kind for each in declarations])

    @cached_property
    def positions(self) -> dict[str, list[int]]:
        """Where in the columns each name is."""
        positions: dict[str, list[int]] = {}
        for position, name in enumerate(self.names):
            positions.setdefault(name, []).append(position)
        return positions


@dataclass(frozen=True, slots=True)
class Symbol:
    """`declarations` are in path and source order."""

    id: SymbolId
    declarations: tuple[Declaration, ...]

    @property
    def name(self) -> str:
        return self.declarations[0].name

    @property
    def kind(self) -> str:
        return self.declarations[0].kind

    @property
    def source(self) -> Source:
        return self.declarations[0].node.source


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """`start` and `end` are byte offsets; lines and columns count from 1. A problem of no one file has no path."""

    path: str
    start: int
    end: int
    line: int
    column: int
    code: int | str
    severity: str
    message: str
    node_id: NodeId | None = None

    @property
    def place(self) -> Place:
        return Place(self.path, self.line, clip(self.message, 400))

    def to_wire(self) -> Json:
        wire: Json = {
            "path": printable(self.path),
            "line": self.line,
            "column": self.column,
            "code": self.code,
            "severity": self.severity,
            "message": clip(self.message, 400),
        }
        if self.node_id:
            wire["nodeId"] = str(self.node_id)
        return wire
