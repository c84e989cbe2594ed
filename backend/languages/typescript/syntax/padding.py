"""The compiler's view of a text with missing children, and the way back from its offsets to the stored ones."""

import numpy as np
from numpy.typing import NDArray

from pando.backend.languages.shared.padding import PLACEHOLDER_NAME, Padding
from pando.backend.languages.typescript.syntax.grammar import KIND
from pando.backend.languages.typescript.syntax.raw_tree import RawTree
from pando.backend.model.syntax import Mask, Source


class Padded(Padding):
    # A name that resolves to nothing is a value and a type alike, and the checker keeps quiet about what it flows into.
    placeholder = f" {PLACEHOLDER_NAME} ".encode()

    def ends_placeholder(self, ends: NDArray[np.integer]) -> Mask:
        return np.isin(ends, self.starts + len(self.placeholder) - 1)


def stored_raw_tree(encoded: bytes, source: Source) -> RawTree:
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
