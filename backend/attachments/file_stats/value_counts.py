"""Counting a column's values in bounded memory: by value, then by hash, and last by a sample of the hashes."""

import heapq
from collections import Counter
from collections.abc import Collection
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

_FOLLOWED_VALUES = 100
_LONGEST_FOLLOWED = 1000
# What Python takes for a string and its place in a dictionary, besides the characters.
_BYTES_PER_VALUE = 110


class Tally:
    """`counts` is complete until `spill`. From then on it follows the values that have been the most frequent."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.total = 0
        self.counted_bytes = 0
        self.is_spilled = False
        self._hashes: list[NDArray[np.int64]] = []
        self._sampling = 1
        self._has_repeats = False

    @property
    def hash_count(self) -> int:
        return sum(map(len, self._hashes))

    def add(self, counts: dict[str, int]) -> None:
        self.total += (total := sum(counts.values()))
        if not self.is_spilled:
            known = len(self.counts)
            self.counts.update(counts)
            if new := len(self.counts) - known:
                self.counted_bytes += new * (_BYTES_PER_VALUE + sum(map(len, counts)) // len(counts))
            return
        self._has_repeats |= total > len(counts)
        self._hash(counts)
        self.counts.update({value: count for value, count in counts.items() if count > 1 or value in self.counts})
        self._follow_the_frequent()

    def spill(self) -> None:
        self._has_repeats = self.total > len(self.counts)
        self._hash(self.counts)
        self._follow_the_frequent()
        self.is_spilled, self.counted_bytes = True, 0

    def compact(self) -> None:
        if len(self._hashes) > 1:
            merged = np.concatenate(self._hashes)
            self._hashes = []
            merged.sort()
            self._hashes = [np.concatenate([merged[:1], merged[1:][merged[1:] != merged[:-1]]])]
            self._has_repeats |= self.hash_count < len(merged)

    def thin(self) -> None:
        """Keep half of the hashes, from which on the number of distinct values is an estimate."""
        self._sampling *= 2
        self._hashes = [hashes[hashes % self._sampling == 0] for hashes in self._hashes]

    @property
    def is_exact(self) -> bool:
        return self._sampling == 1

    def distinct(self) -> int:
        self.compact()
        return min(self.hash_count * self._sampling, self.total) if self.is_spilled else len(self.counts)

    def is_unique(self) -> bool | None:
        """None if only a sample is known to have no repeats."""
        if self.distinct() == self.total and self.is_exact:
            return self.total > 0
        return False if self.is_exact or self._has_repeats else None

    def most_frequent(self, number: int) -> list[tuple[str, int]]:
        """Of those that are equally frequent, the first in the file."""
        return heapq.nlargest(number, self.counts.items(), key=itemgetter(1))

    def _hash(self, values: Collection[str]) -> None:
        hashes = np.fromiter(map(hash, values), np.int64, len(values))
        self._hashes.append(hashes[hashes % self._sampling == 0])

    def _follow_the_frequent(self) -> None:
        frequent = self.most_frequent(_FOLLOWED_VALUES)
        self.counts = Counter({value: count for value, count in frequent if len(value) <= _LONGEST_FOLLOWED})


def keep_within(tallies: Collection[Tally], most_bytes: int, most_hashes: int) -> None:
    """The largest give way first."""
    excess = sum(tally.counted_bytes for tally in tallies) - most_bytes
    for tally in sorted(tallies, key=lambda each: -each.counted_bytes):
        if excess > 0:
            excess -= tally.counted_bytes
            tally.spill()
    if sum(tally.hash_count for tally in tallies) <= most_hashes:
        return
    for tally in tallies:
        tally.compact()
    # With room to spare, or every batch would sort them all again.
    while (excess := sum(tally.hash_count for tally in tallies) - most_hashes * 7 // 8) > 0:
        for tally in sorted(tallies, key=lambda each: -each.hash_count):
            if excess > 0:
                excess -= tally.hash_count // 2 + 1
                tally.thin()
