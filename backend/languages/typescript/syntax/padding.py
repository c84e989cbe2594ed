"""The compiler's view of a text with missing children, and the way back from its offsets to the stored ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pando.backend.languages.typescript.syntax.grammar import KIND
from pando.backend.languages.typescript.syntax.raw_tree import RawTree
from pando.backend.model.syntax import Ids, Mask, Source

# A name that resolves to nothing is a value and a type alike, and the checker keeps quiet about what it flows into.
PLACEHOLDER_NAME = "__missing_child__"
_PLACEHOLDER = f" {PLACEHOLDER_NAME} ".encode()


@dataclass(frozen=True)
class Padded:
    """`text` has placeholders, and `starts` says where in it each one begins."""

    text: bytes
    starts: Ids

    @staticmethod
    def at(text: bytes, offsets: Sequence[int]) -> "Padded":
        parts = [text[start:end] for start, end in zip([0, *offsets], [*offsets, len(text)], strict=True)]
        return Padded(
            _PLACEHOLDER.join(parts), np.array(offsets, np.int64) + np.arange(len(offsets)) * len(_PLACEHOLDER)
        )

    @staticmethod
    def of(source: Source) -> "Padded":
        return Padded.at(source.text, [node.start for node in source.missing])

    def stored(self, offsets: NDArray[np.integer]) -> Ids:
        """Offsets of the padded text as offsets of the stored one."""
        given = offsets.astype(np.int64)
        if not len(self.starts):
            return given
        before = np.maximum(np.searchsorted(self.starts, given, "right") - 1, 0)
        shifted: Ids = given - before * len(_PLACEHOLDER) - np.clip(given - self.starts[before], 0, len(_PLACEHOLDER))
        return shifted

    def ends_placeholder(self, ends: NDArray[np.integer]) -> Mask:
        return np.isin(ends, self.starts + len(_PLACEHOLDER) - 1)


def stored_raw_tree(encoded: str, source: Source) -> RawTree:
    """The compiler's table of a source at the stored offsets, with one row for each placeholder."""
    if not source.missing:
        return RawTree(encoded, source.text)
    padded = Padded.of(source)
    raw = RawTree(encoded, padded.text)
    names = np.flatnonzero(padded.ends_placeholder(raw.ends) & (raw.kinds == KIND["Identifier"]))
    of_types = raw.kinds[raw.parents[names]] == KIND["TypeReference"]
    raw.written[names[of_types]] = False
    raw.positions, raw.ends = padded.stored(raw.positions), padded.stored(raw.ends)
    raw.placeholders = np.where(of_types, raw.parents[names], names)
    return raw
