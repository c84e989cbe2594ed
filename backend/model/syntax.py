"""The concrete syntax tree of one document version, as columns in preorder. A `Node` is a handle on one row.

    f(x);    row 3  CallExpression  bytes 0-4  size 6     row 6  SyntaxList       bytes 2-3  size 2  parent 3
             row 4  Identifier      bytes 0-1  size 1     row 7  Identifier       bytes 2-3  size 1  parent 6
             row 5  OpenParenToken  bytes 1-2  size 1     row 8  CloseParenToken  bytes 3-4  size 1  parent 3

A subtree is a run of rows, so a question about a whole file is one numpy operation and makes no objects.

Offsets count bytes, not characters. Comments and blanks have no rows: they are what lies between tokens. A list is a
node of its own, so the `parent` of `x` is the list and its `owner` is the call. A row holds only in this version,
whereas an ID follows its node through edits.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.refusal import Place
from pando.backend.model.text import clip

Codes = NDArray[np.uint16]
Offsets = NDArray[np.int32]
Ids = NDArray[np.int64]
Mask = NDArray[np.bool_]

LIST = "SyntaxList"
MISSING = "MissingChild"


class _Vocabulary:
    """Small numbers for the names of kinds, roles and fields. They hold in this process only: the store keeps names."""

    def __init__(self) -> None:
        self.names: list[str] = []
        self._codes: dict[str, int] = {}
        self._lock = threading.Lock()

    def code(self, name: str) -> int:
        if name not in self._codes:
            with self._lock:
                if name not in self._codes:
                    self.names.append(name)
                    self._codes[name] = len(self.names) - 1
        return self._codes[name]

    def among(self, column: Codes, names: Iterable[str]) -> Mask:
        """Which rows of a column hold one of these names. Unknown names match nothing and are not remembered."""
        wanted = [self._codes[name] for name in names if name in self._codes]
        lookup = np.zeros(len(self.names), np.bool_)
        lookup[wanted] = True
        return lookup[column]


VOCABULARY = _Vocabulary()


@dataclass(frozen=True, slots=True)
class Predecessor:
    """What stood where a child is now missing. `label` is the beginning of its code."""

    node_id: NodeId
    kind: str
    label: str

    @staticmethod
    def of(node: Node) -> Predecessor:
        return Predecessor(node.id, node.kind, node.preview)


@dataclass(frozen=True, eq=False)
class SyntaxTable:
    """One row per node, tokens and lists included. Row 0 is the root, whose parent is -1.

    `starts` and `ends` are byte offsets without trivia. A node's subtree is the `sizes[row]` rows from its own.
    `roles` are the public words of the tools; `fields` are the grammar's own names for the same slots.
    A fresh parse has zeros for `ids`. Rows of kind `MISSING` have no width, and one each of `predecessors`.
    """

    kinds: Codes
    roles: Codes
    fields: Codes
    starts: Offsets
    ends: Offsets
    parents: Offsets
    sizes: Offsets
    ids: Ids
    predecessors: tuple[Predecessor, ...] = ()

    def __len__(self) -> int:
        return len(self.kinds)

    def of_kind(self, *kinds: str) -> Mask:
        return VOCABULARY.among(self.kinds, kinds)

    @cached_property
    def tokens(self) -> Offsets:
        """The rows that hold text, in order."""
        return np.flatnonzero((self.sizes == 1) & (self.ends > self.starts)).astype(np.int32)

    @cached_property
    def token_starts(self) -> Offsets:
        return self.starts[self.tokens]

    @cached_property
    def _id_order(self) -> Ids:
        # Here and below, a search whose operands differ in width would first copy the whole column.
        return np.argsort(self.ids, kind="stable")

    def row_of(self, node_id: int) -> int:
        """The row of an ID, or -1 if the table does not hold it."""
        order = self._id_order
        row = order.item(min(int(self.ids.searchsorted(node_id, sorter=order)), len(order) - 1))
        return row if self.ids.item(row) == node_id else -1

    def rows_of(self, ids: Ids) -> Offsets:
        """The row of each ID, or -1 where the table does not hold it."""
        order = self._id_order
        rows = order[np.minimum(np.searchsorted(self.ids, ids, sorter=order), len(order) - 1)]
        return np.where(self.ids[rows] == ids, rows, -1).astype(np.int32)


_T = TypeVar("_T")


@dataclass(frozen=True, eq=False)
class Source:
    """A managed document: its exact bytes, which are valid UTF-8, and their tree."""

    document_id: DocumentId
    path: str
    language: str
    text: bytes
    table: SyntaxTable

    @property
    def root(self) -> Node:
        return Node(self, 0)

    @property
    def missing(self) -> list[Node]:
        return self.nodes(self.table.of_kind(MISSING)) if self.table.predecessors else []

    def derived(self, derive: Callable[[Source], _T]) -> _T:
        """What a function makes of this source alone, worked out once and kept for as long as the source is."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        return cast(_T, self._derived[derive])

    @cached_property
    def _derived(self) -> dict[object, object]:
        return {}

    def node(self, node_id: int) -> Node | None:
        row = self.table.row_of(node_id)
        return Node(self, row) if row >= 0 else None

    def nodes(self, mask: Mask) -> list[Node]:
        return [Node(self, row) for row in np.flatnonzero(mask).tolist()]

    def token_at(self, offset: int) -> Node:
        """The token that holds this offset or, from within trivia, the next one; past the last token, the root."""
        table = self.table
        position = int(table.token_starts.searchsorted(np.int32(offset), "right")) - 1
        if position < 0 or table.ends[table.tokens[position]] <= offset:
            position += 1
        return Node(self, int(table.tokens[position])) if position < len(table.tokens) else self.root

    @cached_property
    def line_starts(self) -> Offsets:
        return line_starts(self.text)

    def line_of(self, offset: int) -> int:
        return int(self.line_starts.searchsorted(np.int32(offset), "right"))

    def place(self, offset: int, message: str) -> Place:
        return Place(self.path, self.line_of(offset), message)


def line_starts(text: bytes) -> Offsets:
    """Where each line begins. LF, CRLF and a lone CR each end a line."""
    data = np.frombuffer(text, np.uint8)
    ends = data == 10
    if b"\r" in text:
        ends |= (data == 13) & ~np.append(ends[1:], False)
    return np.concatenate(([0], np.flatnonzero(ends) + 1)).astype(np.int32)


class Node:
    """One row of a source's table. Cheap to make, and equal to any handle on the same node at the same row."""

    __slots__ = ("row", "source")

    def __init__(self, source: Source, row: int) -> None:
        self.source = source
        self.row = row

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Node) and self.row == other.row and (self.source is other.source or self.id == other.id)
        )

    def __hash__(self) -> int:
        return self.source.table.ids.item(self.row)

    @property
    def id(self) -> NodeId:
        return NodeId(self.source.table.ids.item(self.row))

    @property
    def kind(self) -> str:
        return VOCABULARY.names[self.source.table.kinds.item(self.row)]

    @property
    def role(self) -> str:
        return VOCABULARY.names[self.source.table.roles.item(self.row)]

    @property
    def field(self) -> str:
        """The grammar's name for the slot that this node fills; empty for list values and plain tokens."""
        return VOCABULARY.names[self.source.table.fields.item(self.row)]

    @property
    def start(self) -> int:
        return self.source.table.starts.item(self.row)

    @property
    def end(self) -> int:
        return self.source.table.ends.item(self.row)

    @property
    def size(self) -> int:
        return self.source.table.sizes.item(self.row)

    @property
    def full_start(self) -> int:
        """Where the leading trivia begins: the end of the token before."""
        table = self.source.table
        position = int(table.tokens.searchsorted(np.int32(self.row)))
        return table.ends.item(table.tokens.item(position - 1)) if position else 0

    @property
    def line(self) -> int:
        return self.source.line_of(self.start)

    @property
    def code(self) -> bytes:
        table = self.source.table
        return self.source.text[table.starts.item(self.row) : table.ends.item(self.row)]

    @property
    def text(self) -> str:
        return self.code.decode()

    @property
    def preview(self) -> str:
        start = self.start
        head = self.source.text[start : min(self.end, start + 400)].decode(errors="ignore")
        return clip(" ".join(head.split()), 80)

    @property
    def is_list(self) -> bool:
        return self.kind == LIST

    @property
    def parent(self) -> Node | None:
        row = self.source.table.parents.item(self.row)
        return Node(self.source, row) if row >= 0 else None

    @property
    def owner(self) -> Node:
        """The parent, looking through a list. The root owns itself."""
        table = self.source.table
        row = self.row and table.parents.item(self.row)
        if row and VOCABULARY.names[table.kinds.item(row)] == LIST:
            row = table.parents.item(row)
        return Node(self.source, row)

    @property
    def children(self) -> list[Node]:
        sizes = self.source.table.sizes
        children = []
        row, stop = self.row + 1, self.row + self.size
        while row < stop:
            children.append(Node(self.source, row))
            row += sizes.item(row)
        return children

    @property
    def values(self) -> list[Node]:
        """A list's children without their separators."""
        return [child for child in self.children if child.role != "separator"]

    def child(self, field: str) -> Node | None:
        table = self.source.table
        row, stop = self.row + 1, self.row + self.size
        while row < stop:
            if VOCABULARY.names[table.fields.item(row)] == field:
                return Node(self.source, row)
            row += table.sizes.item(row)
        return None

    def listed(self, field: str) -> list[Node]:
        """The values of the list in this field; none if the list is absent."""
        sequence = self.child(field)
        return sequence.values if sequence else []

    def ancestors(self) -> Iterator[Node]:
        node = self.parent
        while node:
            yield node
            node = node.parent

    def descendants(self, *kinds: str) -> list[Node]:
        """The nodes of these kinds in this subtree, itself included, in source order."""
        mask = VOCABULARY.among(self.source.table.kinds[self.row : self.row + self.size], kinds)
        return [Node(self.source, self.row + offset) for offset in np.flatnonzero(mask).tolist()]

    def contains(self, other: Node) -> bool:
        """Whether a node of the same snapshot is this one or lies below it."""
        return other.source.document_id == self.source.document_id and self.row <= other.row < self.row + self.size

    def place(self, message: str) -> Place:
        return self.source.place(self.start, message)

    def __repr__(self) -> str:
        return f"<{self.kind} #{self.id} {self.source.path}:{self.line}>"
