"""A text with pieces inserted, and the way between its offsets and the stored ones."""

from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate

# The modules that inserted code uses, under names that no program has.
TYPING = "_pando_typing"
EXTENSIONS = "_pando_ty"
IMPORTS = f"import typing as {TYPING}, ty_extensions._internal as {EXTENSIONS}"
ANY = f"{TYPING}.Any"

Insertion = tuple[int, str]


def type_of(expression: str) -> str:
    return f"{EXTENSIONS}.TypeOf[{expression}]"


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
