"""The changes of one edit, gathered in any order and turned into a rewrite."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from pando.backend.languages.capabilities.structure import Refill
from pando.backend.languages.interface import Program
from pando.backend.languages.shared.nested_splices import nested
from pando.backend.languages.treesitter.grammars.python import DESCRIPTION
from pando.backend.languages.treesitter.structure.lists import Arrangement
from pando.backend.languages.treesitter.tables import table_of
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import EditWarning
from pando.backend.model.splices import Kept, Missing, Piece, Respelled, Rewrite, Splice, keep
from pando.backend.model.syntax import Node, Source

_DRAFT = DocumentId(0)
_FRAMES = {"arguments": "f({})", "parameters": "def f({}): pass", "statements": "{}\n", "elements": "[{}]"}
_numbers = itertools.count(1)


def draft(code: str, role: str) -> list[Node]:
    """New values for a list of this role. Their IDs only tell them apart, and they are written as plain text."""
    text = _FRAMES[role].format(code).encode()
    table = table_of(text, DESCRIPTION)
    ids = -np.fromiter(itertools.islice(_numbers, len(table)), np.int64)
    root = Source(_DRAFT, "", "python", text, replace(table, ids=ids)).root
    return next((each.values for each in root.descendants("SyntaxList") if each.role == role), [])


def is_draft(node: Node) -> bool:
    return node.source.document_id == _DRAFT


class Changes:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._lists: dict[Node, list[Node]] = {}
        self._splices: defaultdict[Source, list[Splice]] = defaultdict(list)
        self._departed: set[Node] = set()
        self._replaced: set[Node] = set()
        self.removed: set[Node] = set()
        self.moved: set[Node] = set()
        self.warnings: list[EditWarning] = []
        self.contents: dict[DocumentId, bytes] = {}
        # Statements that become neighbours get a blank line between them if they are of different groups.
        self.groups: dict[Node, int] = {}

    def is_gone(self, node: Node) -> bool:
        named = (each for each in (node, *node.ancestors()) if each in self.removed or each in self.moved)
        return next(named, None) in self.removed

    def has_left(self, node: Node) -> bool:
        """Whether it is gone, or goes to another file."""
        return self.is_gone(node) or not self._departed.isdisjoint((node, *node.ancestors()))

    def values(self, sequence: Node) -> list[Node]:
        """What a list will hold."""
        planned = self._lists.get(sequence, sequence.values)
        present = (each for each in planned if each not in self.removed or each in self._replaced)
        return [each for each in present if not (each in self._departed and each.parent == sequence)]

    def arrange(self, sequence: Node, values: Sequence[Node]) -> None:
        self.removed.update(each for each in sequence.values if each not in values)
        self._lists[sequence] = list(values)

    def reorder(self, sequence: Node, old: Sequence[Node], new: Sequence[Node]) -> None:
        """Put some of the values that a list will hold in another order."""
        successors = iter(new)
        self._lists[sequence] = [
            next(successors) if e in old else e for e in self._lists.get(sequence, sequence.values)
        ]

    def drop(self, value: Node) -> None:
        """Take a value out of its list, with its comments."""
        assert value.parent
        self._lists.setdefault(value.parent, value.parent.values)
        self.removed.add(value)
        self._replaced.discard(value)

    def add(self, sequence: Node, values: Iterable[Node], *, before: Node | None = None) -> None:
        """Put drafts, or statements of another file, in a list: by default at its end."""
        planned, values = self._lists.setdefault(sequence, sequence.values), list(values)
        index = planned.index(before) if before else len(planned)
        planned[index:index] = values
        for value in values:
            if value.parent and not is_draft(value):
                self._lists.setdefault(value.parent, value.parent.values)
                self._departed.add(value)
                self.moved.add(value)

    def add_after(self, value: Node, values: Iterable[Node]) -> None:
        assert value.parent
        later = (each for each in value.parent.values if each.row > value.row)
        self.add(value.parent, values, before=next(later, None))

    def replace(self, node: Node, *parts: bytes | Node | Missing) -> None:
        """The nodes among the parts live on in their new place, and may include the node itself."""
        self.removed.update({node} - set(parts))
        self._replaced.add(node)
        self.moved.update(each for each in parts if isinstance(each, Node))
        pieces = tuple(keep(self._own(each)) if isinstance(each, Node) else each for each in parts)
        self.splice(node, node.start, node.end, *pieces)

    def respell(self, token: Node, text: bytes) -> None:
        self.splice(token, token.start, token.end, Respelled(self._own(token), text))

    def splice(self, within: Node, start: int, end: int, *pieces: Piece) -> None:
        self._splices[self._own(within).source].append(Splice(start, end, pieces))

    def rewrite(self) -> Rewrite:
        splices = defaultdict(list, {source: list(some) for source, some in self._splices.items()})
        changed = [each for each in self._lists if not self.is_gone(each) and self.values(each) != each.values]
        # Of two splices with one span, the outer must come first.
        for sequence in sorted((each for each in changed if each.row > 1), key=lambda each: -each.row):
            splices[self._own(sequence).source].insert(0, self._refilled(sequence, {}))
        whole = {self._own(each).source: self._refilled(each, splices) for each in changed if each.row == 1}
        for source, splice in whole.items():
            splices[source].insert(0, splice)
        removed, moved = (frozenset(each.id for each in some) for some in (self.removed, self.moved))
        by_document = {source.document_id: nested(source, some) for source, some in splices.items()}
        return Rewrite(
            by_document, removed, moved, warnings=tuple(dict.fromkeys(self.warnings)), contents=self.contents
        )

    def _own(self, node: Node) -> Node:
        """An analysis may have read the same tree through another view, and splices go by the source's identity."""
        if is_draft(node):
            return node
        return Node(self._program.source(self._program.manifest.entries[node.source.document_id]), node.row)

    def _refilled(self, sequence: Node, inner: dict[Source, list[Splice]]) -> Splice:
        own = self._own(sequence)
        refill = Refill(own, tuple(map(self._own, self.values(sequence))), groups=self.groups)
        splice = Arrangement(DESCRIPTION, refill, {}, False).splice()
        return replace(splice, pieces=tuple(_settled(each, own.source, inner) for each in splice.pieces))


def _settled(piece: Piece, home: Source, inner: dict[Source, list[Splice]]) -> Piece:
    """A draft becomes text, and code from another file takes in the changes that were planned within it."""
    if not isinstance(piece, Kept) or piece.source is home:
        return piece
    if piece.source.document_id == _DRAFT:
        return _text(piece)
    [kept] = piece.splices[0].pieces
    assert isinstance(kept, Kept)
    within = [each for each in inner.get(kept.source, ()) if kept.start <= each.start and each.end <= kept.end]
    [carried] = nested(kept.source, [Splice(kept.start, kept.end, (kept,)), *within])[0].pieces
    return carried


def _text(piece: Piece) -> bytes:
    if isinstance(piece, bytes):
        return piece
    assert isinstance(piece, Kept)
    text, reached = b"", piece.start
    for each in piece.splices:
        text, reached = text + piece.source.text[reached : each.start] + b"".join(map(_text, each.pieces)), each.end
    return text + piece.source.text[reached : piece.end]
