"""Saying what each stretch of source is, so that a front end can colour it."""

from abc import ABC, abstractmethod

from pando.backend.languages.interface import Capability
from pando.backend.model.syntax import Source

Span = tuple[int, int, str]


class Colouring(Capability, ABC):
    purpose = "colour source"

    @abstractmethod
    def spans(self, source: Source, start: int, end: int) -> list[Span]:
        """The stretches within these bytes that have a meaning, in order.

        The meanings are keyword, string, constant, comment, function, type and punctuation.
        """
