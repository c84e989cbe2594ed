"""A compiler's view of a text with missing children, and the way between its offsets and the stored ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from numpy.typing import NDArray

from pando.backend.model.syntax import MISSING, VOCABULARY, Ids, Source, SyntaxTable

PLACEHOLDER_NAME = "__missing_child__"


@dataclass(frozen=True)
class Padding:
    """`text` has placeholders, and `starts` says where in it each one begins. A language says how one is written."""

    placeholder: ClassVar[bytes]
    text: bytes
    starts: Ids

    @classmethod
    def at(cls, text: bytes, offsets: Sequence[int]) -> Self:
        parts = [text[start:end] for start, end in zip([0, *offsets], [*offsets, len(text)], strict=True)]
        starts = np.array(offsets, np.int64) + np.arange(len(offsets)) * len(cls.placeholder)
        return cls(cls.placeholder.join(parts), starts)

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls.at(source.text, [node.start for node in source.missing])

    def stored(self, offsets: NDArray[np.integer]) -> Ids:
        """Offsets of the padded text as offsets of the stored one."""
        given, width = offsets.astype(np.int64), len(self.placeholder)
        if not len(self.starts):
            return given
        before = np.maximum(np.searchsorted(self.starts, given, "right") - 1, 0)
        shifted: Ids = given - before * width - np.clip(given - self.starts[before], 0, width)
        return shifted

    def stored_table(self, table: SyntaxTable, missing: Ids, within: Ids) -> SyntaxTable:
        """The padded text's table with these rows as missing children, and without the rows `within` them."""
        kinds, kept = table.kinds.copy(), np.ones(len(table), np.bool_)
        kinds[missing], kept[within] = VOCABULARY.code(MISSING), False
        rows, places = np.flatnonzero(kept), np.concatenate(([0], np.cumsum(kept)))
        return SyntaxTable(
            kinds=kinds[rows],
            roles=table.roles[rows],
            fields=table.fields[rows],
            starts=self.stored(table.starts[rows]).astype(np.int32),
            ends=self.stored(table.ends[rows]).astype(np.int32),
            parents=np.where(rows > 0, places[table.parents[rows]], -1).astype(np.int32),
            sizes=(places[rows + table.sizes[rows]] - places[rows]).astype(np.int32),
            ids=table.ids[rows],
        )
