"""Walking a graph that is given by its edges."""

from collections.abc import Iterable, Mapping
from typing import TypeVar

T = TypeVar("T")


def reachable(starts: Iterable[T], edges: Mapping[T, set[T]]) -> set[T]:
    """Those that are one step away or more."""
    found, pending = set[T](), list(starts)
    while pending:
        new = edges.get(pending.pop(), set()) - found
        found |= new
        pending += new
    return found
