"""Texts that are shown to ty with pieces inserted, such as the placeholders of missing children."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

from pando.backend.languages.shared.padding import PLACEHOLDER_NAME, Padding
from pando.backend.model.syntax import Source

Insertion = tuple[int, str]


class Padded(Padding):
    # Brackets part it from a keyword before it, where a blank could change the indentation.
    placeholder = f"({PLACEHOLDER_NAME})".encode()


class ExtendedText:
    def __init__(self, stored: bytes, insertions: Iterable[Insertion]) -> None:
        """Insertions at one offset keep their order."""
        ordered = sorted(insertions, key=lambda insertion: insertion[0])
        pieces = [piece.encode() for _, piece in ordered]
        self._offsets = [offset for offset, _ in ordered]
        self._shifts = [0, *accumulate(map(len, pieces))]
        self._starts = [offset + shift for offset, shift in zip(self._offsets, self._shifts, strict=False)]
        kept = [stored[start:end] for start, end in zip([0, *self._offsets], [*self._offsets, None], strict=True)]
        self.text = b"".join(part + piece for part, piece in zip(kept, [*pieces, b""], strict=True))

    def shown_offset(self, stored: int) -> int:
        return stored + self._shifts[bisect_right(self._offsets, stored)]

    def stored_offset(self, shown: int) -> int:
        """Within an inserted piece, the offset at which that was inserted."""
        count = bisect_right(self._starts, shown)
        return max(shown - self._shifts[count], self._offsets[count - 1]) if count else shown


def padded_text(source: Source) -> ExtendedText:
    """With nothing inserted but the placeholders of missing children."""
    return ExtendedText(source.text, [(node.start, Padded.placeholder.decode()) for node in source.missing])
