"""One column: finding how it is spelled while counting it."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import islice, takewhile
from typing import cast

from msgspec import field

from pando.backend.attachments.file_stats.value_counts import Tally
from pando.backend.attachments.file_stats.value_formats import SPELLINGS, TEXT, Spelling, may_differ
from pando.backend.model.replies.base import Reply
from pando.backend.model.text import clip

_SAMPLES, _MOST_FREQUENT, _LONGEST_SHOWN = 5, 10, 100


@dataclass(frozen=True)
class Sighting:
    line: int
    value: str


class Frequency(Reply):
    value: str
    count: int


class ColumnStats(Reply):
    """`unique` is None if only a sample is known to be so. `approximate` names the fields that are estimates."""

    name: str
    type: str
    nulls: int
    distinct: int
    unique: bool | None
    samples: list[str]
    distribution: list[Frequency]
    approximate: list[str] = field(default_factory=list)
    ambiguity: str = ""


class Column:
    """It is counted in the first of `spellings`, from which each value strikes out those that it is not in.

    If the first goes after some values were counted in it, the column `is_stale`, and has to be counted again.
    `doubt` is the first value that the first two spellings read differently, and `misfit` the one that made it text.
    """

    def __init__(self, name: str, spellings: Sequence[Spelling]) -> None:
        self.name = name
        self.spellings = list(spellings)
        self.doubt: Sighting | None = None
        self.misfit: Sighting | None = None
        self.ambiguity = ""
        self.start()

    def start(self) -> None:
        self.tally, self.is_stale, self.nulls = Tally(), False, 0
        self._samples: dict[str, None] = {}
        self._types: set[str] = set()
        self._extremes: list[str] = []

    def add(self, cells: Sequence[str], lines: Sequence[int]) -> None:
        def sighting(value: str) -> Sighting:
            return Sighting(next(n for n, cell in zip(lines, cells, strict=True) if cell.strip() == value), value)

        values, first = Counter(map(str.strip, cells)), self.spellings[0]
        nulls = sum(values.pop(value, 0) for value in first.nulls)
        plain = self._read(values, sighting)
        self._weigh_rival(values, sighting)
        self.is_stale |= self.spellings[0] is not first and bool(self.tally.total or self.nulls)
        if self.is_stale:
            return
        if self.spellings[0].nulls != first.nulls:
            self.add(cells, lines)
            return
        self.nulls += nulls
        merged = dict(zip(plain, values.values(), strict=True))
        if len(merged) < len(values):
            merged = dict.fromkeys(plain, 0)
            for value, count in zip(plain, values.values(), strict=True):
                merged[value] += count
        self._count(merged)

    def _read(self, values: Counter[str], sighting: Callable[[str], Sighting]) -> list[str]:
        """The plain forms of these values, in the first spelling that fits them all."""
        while len(plain := list(takewhile(bool, map(self.spellings[0].plain, values)))) < len(values):
            self.spellings.pop(0)
            if self.spellings == [TEXT]:
                odd = next(islice(values, len(plain), None)) if self.tally.total else _odd_one(values)
                self.misfit = sighting(odd) if odd else None
        if values:
            self.spellings = [each for each in self.spellings if each.family in (self.spellings[0].family, "text")]
        return cast(list[str], plain)

    def _weigh_rival(self, values: Counter[str], sighting: Callable[[str], Sighting]) -> None:
        if len(self.spellings) == 3:
            first, rival, _ = self.spellings
            for value in may_differ(values):
                if (read := rival.plain(value)) is None:
                    self.spellings.remove(rival)
                    return
                if not self.doubt and read != first.plain(value):
                    self.doubt = sighting(value)

    def _count(self, counts: dict[str, int]) -> None:
        if not counts:
            return
        spelling = self.spellings[0]
        self.tally.add(counts)
        self._types.add(spelling.type_of(counts))
        if len(self._samples) < _SAMPLES:
            self._samples |= dict.fromkeys(clip(value, _LONGEST_SHOWN) for value in islice(counts, 2 * _SAMPLES))
        if spelling.family in ("number", "date") and not spelling.is_as_written:
            values = [*self._extremes, *counts]
            key = str if spelling.family == "date" else float if max(map(len, values)) < 16 else Decimal
            self._extremes = [min(values, key=key), max(values, key=key)]

    @property
    def is_in_doubt(self) -> bool:
        return self.doubt is not None and len(self.spellings) == 3

    @property
    def extremes(self) -> list[str]:
        return [clip(value, _LONGEST_SHOWN) for value in self._extremes]

    def stats(self) -> ColumnStats:
        tally, unique = self.tally, self.tally.is_unique()
        estimated = {"distinct": not tally.is_exact, "distribution": tally.is_spilled and not unique}
        return ColumnStats(
            name=clip(self.name, 200),
            # The wider type is the later in the alphabet: integer and number, date and datetime.
            type=max(self._types, default="empty"),
            nulls=self.nulls,
            distinct=tally.distinct(),
            unique=unique,
            samples=[*self._samples][:_SAMPLES],
            distribution=[
                Frequency(clip(value, _LONGEST_SHOWN), n) for value, n in tally.most_frequent(_MOST_FREQUENT)
            ],
            approximate=[name for name, is_estimated in estimated.items() if is_estimated],
            ambiguity=self.ambiguity,
        )


def _odd_one(values: Collection[str]) -> str | None:
    """The first value that is not spelled as most of the first ones are."""
    some = list(islice(values, 20))
    fits = {each: sum(each.plain(value) is not None for value in some) for each in SPELLINGS if each is not TEXT}
    best = max(fits, key=fits.__getitem__)
    return next((value for value in values if best.plain(value) is None), None) if 2 * fits[best] > len(some) else None
