"""Stepping through what a search has found."""

from dataclasses import dataclass, replace
from typing import Generic, Self, TypeVar

Hit = TypeVar("Hit")


@dataclass(frozen=True)
class Hits(Generic[Hit]):
    """What a search for `text` found, and the one of them that the person is at."""

    text: str
    found: list[Hit]
    index: int
    has_more: bool = False

    @property
    def current(self) -> Hit:
        return self.found[self.index]

    @property
    def caption(self) -> str:
        return f"hit {self.index + 1} of {len(self.found)}{'+' if self.has_more else ''}"

    def step(self, direction: int) -> Self:
        return replace(self, index=(self.index + direction) % len(self.found))
