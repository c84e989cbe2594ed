"""The compiler's own table of a file's nodes, with byte offsets and with what is not in the source told apart."""

import struct
from functools import cached_property

import msgspec
import numpy as np

from pando.backend.languages.typescript.syntax.grammar import FIELDS, KIND, KIND_NAMES, LIST_KIND, MOST_FIELDS
from pando.backend.model.id_arrays import ranks
from pando.backend.model.syntax import Ids, Mask

_REPARSED = 8
_CASTS = (KIND["AsExpression"], KIND["SatisfiesExpression"])
# A parent's mask has a bit for each field that is present, and its children come in the order of the bits.
_NTH_BIT = np.array(
    [([bit for bit in range(8) if mask >> bit & 1] + [MOST_FIELDS] * 9)[:9] for mask in range(256)], np.int64
)
_HAS_NO_MASK = np.array([len(FIELDS[name]) == 1 or name == "SourceFile" for name in KIND_NAMES])
# These lists are in the source even when a comment supplied all of their values.
_REQUIRED_LISTS = np.array(
    [[field in ("parameters", "members", "statements") for field in (FIELDS[n] + [""] * 9)[:9]] for n in KIND_NAMES]
)


def byte_offsets(text: bytes) -> Ids:
    """The byte offset of each UTF-16 offset, the end included."""
    data = np.frombuffer(text, np.uint8)
    starts = np.flatnonzero((data & 0xC0) != 0x80)
    return np.append(np.repeat(starts, 1 + (data[starts] >= 0xF0)), len(text))


def inherited(flags: Mask, parents: Ids) -> Mask:
    """Which rows have the flag, or an ancestor that has it."""
    flags = flags.copy()
    while parents.any():
        flags |= flags[parents]
        parents = parents[parents]
    return flags


class Encoded(msgspec.Struct):
    """A file's table as the compiler sends it."""

    data: bytes


def _in_bytes(offsets: Ids, text: bytes) -> Ids:
    """As `byte_offsets` would give them, without a number for every character."""
    data = np.frombuffer(text, np.uint8)
    leads = np.flatnonzero(data >= 0xC0)
    # A character of two bytes has one more than its units, and one of three or four has two more.
    surplus = np.append(0, np.cumsum(1 + (data[leads] >= 0xE0)))
    found: Ids = np.clip(offsets + surplus[np.searchsorted(leads - surplus[:-1], offsets)], 0, len(text))
    return found


class RawTree:
    """Row 0 is nothing and row 1 the file. `positions` include leading trivia."""

    def __init__(self, data: bytes, text: bytes) -> None:
        offset, self.file_id, self.lease = struct.unpack_from("<IQQ", data, 40)
        rows = np.frombuffer(data, "<i4", offset=offset).reshape(-1, 7).astype(np.int64)
        self.kinds: Ids = np.where(rows[:, 0] < 0, LIST_KIND, rows[:, 0])
        self.parents: Ids = rows[:, 4]
        self._masks = rows[:, 5] & 0xFF
        self._flags = rows[:, 6]
        spans = _in_bytes(rows[:, 1:3], text)
        self.positions: Ids = spans[:, 0]
        self.ends: Ids = spans[:, 1]
        # The rows that stand for missing children.
        self.placeholders: Ids = np.empty(0, np.int64)

    @cached_property
    def in_comment(self) -> Mask:
        return inherited(self.kinds == KIND["JSDoc"], self.parents)

    @cached_property
    def slots(self) -> Ids:
        """The position of each row's field among its parent's."""
        ordinals = np.minimum(ranks(self.parents), MOST_FIELDS)
        by_mask = _NTH_BIT[self._masks[self.parents], ordinals]
        return np.where(_HAS_NO_MASK[self.kinds[self.parents]], ordinals, by_mask)

    @cached_property
    def written(self) -> Mask:
        """The rows that stand in the source as code: not doc comments, nor what the parser made up from them."""
        is_list = self.kinds == LIST_KIND
        made_up = ((self._flags & _REPARSED) != 0) & ~is_list
        written = ~(self.in_comment | inherited(made_up, self.parents))
        written[0] = False
        children = np.bincount(self.parents, minlength=len(written))
        kept = np.bincount(self.parents[written], minlength=len(written))
        required = _REQUIRED_LISTS[self.kinds[self.parents], self.slots]
        emptied = is_list & (children > 0) & (kept == 0) & ~required
        result: Mask = written & ~emptied & ~(np.isin(self.kinds, _CASTS) & (kept == 1))
        return result
