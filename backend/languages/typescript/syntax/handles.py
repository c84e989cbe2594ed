"""Translating between a source's nodes and the compiler's handles for them."""

import copy
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pando.backend.languages.typescript.syntax.grammar import KIND, KIND_CODES
from pando.backend.languages.typescript.syntax.raw_tree import RawTree, inherited
from pando.backend.model.id_arrays import pair_in_order
from pando.backend.model.syntax import LIST, MISSING, VOCABULARY, Node, Source

# The location of a component's node that has none in the generated code. Every question about it has no answer.
NOWHERE = ""
_TAGS = range(KIND["JSDocUnknownTag"], KIND["JSDocImportTag"] + 1)
_BLANKS = re.compile(rb"[\s*]")


@dataclass(frozen=True, slots=True)
class CommentName:
    """An identifier in a doc comment, and the compiler's kind for what holds it."""

    start: int
    end: int
    location: str
    holder: int


def is_respelling(old: Source, new: Source) -> bool:
    """Whether two versions have the very same nodes, and comments of the same lengths between them."""

    def gaps(source: Source) -> np.ndarray:
        table = source.table
        lengths: np.ndarray = np.append(table.token_starts, len(source.text)) - np.append(0, table.ends[table.tokens])
        return lengths

    return old.table.ids is new.table.ids and np.array_equal(gaps(old), gaps(new))


class Handles:
    def __init__(self, raw: RawTree, source: Source) -> None:
        self._suffix = f".#{raw.file_id}"
        table = source.table
        in_list = table.of_kind(LIST)[table.parents] & ~VOCABULARY.among(table.roles, ["separator"])
        own = ~VOCABULARY.among(table.fields, [""]) | in_list
        own[0] = True
        rows, raw_rows = np.flatnonzero(own), np.flatnonzero(raw.written)
        kinds, raw_kinds = table.kinds[rows], KIND_CODES[raw.kinds[raw_rows]]
        raw_kinds[np.searchsorted(raw_rows, raw.placeholders)] = VOCABULARY.code(MISSING)
        if not np.array_equal(kinds, raw_kinds):
            # Within a program a file can parse otherwise than alone, as a top-level `await` does.
            ours, theirs = pair_in_order(
                table.ends[rows].astype(np.int64) << 16 | kinds, raw.ends[raw_rows] << 16 | raw_kinds
            )
            rows, raw_rows = rows[ours], raw_rows[theirs]
        self._raw_rows = np.ones(len(table), np.int32)
        self._raw_rows[rows] = raw_rows
        self._rows = np.full(len(raw.kinds), -1, np.int32)
        self._rows[raw_rows] = rows

        named = np.flatnonzero(raw.in_comment & (raw.kinds == KIND["Identifier"]) & (raw.ends > raw.positions))
        named = named[~(np.isin(raw.kinds[raw.parents[named]], _TAGS) & (raw.parents[named] == named - 1))]
        if source.language == "ts" and b"@import" in source.text:
            # The tag means nothing in TypeScript, and the compiler crashes when asked about its names.
            named = named[~inherited(raw.kinds == KIND["JSDocImportTag"], raw.parents)[named]]
        self._comment_names = np.stack([raw.positions[named], raw.ends[named], named, raw.kinds[raw.parents[named]]])

    def respelled(self, old: Source, new: Source, file_id: str) -> "Handles":
        """The handles of a source for which `is_respelling` holds, which spares fetching its tree again."""
        twin = copy.copy(self)
        twin._suffix = f".{file_id}"
        shifts = np.append(new.table.token_starts - old.table.token_starts, len(new.text) - len(old.text))
        twin._comment_names = self._comment_names.copy()
        twin._comment_names[:2] += shifts[np.searchsorted(old.table.token_starts, self._comment_names[0])]
        return twin

    def locations(self, nodes: Sequence[Node]) -> list[str]:
        """Punctuation and lists have no handle that the compiler can use."""
        return [f"{row}{self._suffix}" for row in self._raw_rows[[node.row for node in nodes]].tolist()]

    def node(self, source: Source, raw_row: int) -> Node | None:
        row = self._rows.item(raw_row)
        return Node(source, row) if row >= 0 else None

    def comment_names(self, source: Source) -> list[CommentName]:
        names = {}
        for position, end, row, holder in self._comment_names.T.tolist():
            # A position includes the blanks and asterisks before the name.
            start = end - len(_BLANKS.split(source.text[position:end])[-1])
            names[start] = CommentName(start, end, f"{row}{self._suffix}", holder)
        return list(names.values())
