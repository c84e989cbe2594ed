"""The most items of a list that are already in order, and so need not move."""

from bisect import bisect_left
from collections.abc import Iterable
from typing import TypeVar

T = TypeVar("T", int, tuple[int, int])


def longest_rise(items: Iterable[T]) -> list[T]:
    """By patience sorting. No item may come twice."""
    tops: list[T] = []
    before: dict[T, T | None] = {}
    for item in items:
        pile = bisect_left(tops, item)
        before[item] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [item]
    rise, last = [], tops[-1] if tops else None
    while last is not None:
        rise.append(last)
        last = before[last]
    return rise[::-1]
