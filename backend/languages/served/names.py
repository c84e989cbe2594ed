"""Where names are spelled, and what a server says that they stand for."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pando.backend.languages.lsp.client import Client, Location
from pando.backend.model.refusal import Place
from pando.backend.model.syntax import Node, Source

_UNICODE_WORD = re.compile(r"[\w$]+")


@dataclass(frozen=True, slots=True)
class Mention:
    """A name at `start`. That is all of its `token`, unless it lies in a macro's body or a format string."""

    token: Node
    start: int
    name: str

    @staticmethod
    def of(token: Node) -> "Mention":
        return Mention(token, token.start, token.text)

    @property
    def source(self) -> Source:
        return self.token.source

    @property
    def end(self) -> int:
        return self.start + len(self.name.encode())

    def place(self, message: str) -> Place:
        return self.source.place(self.start, message)


@dataclass(frozen=True, slots=True)
class Answer:
    """One thing that a name stands for. Most servers tell only where it is declared.

    Where a thing can be declared many times, a `key` is the same for all its declarations. With `is_linked` these may
    be in any file, and otherwise only in those that use its first. Things of one `family` are renamed together.
    `is_member` says that it belongs to a type, where the grammar cannot be trusted to see that.
    `is_defined` says that its definition is in this file or in those that it includes.
    """

    locations: tuple[Location, ...]
    key: str = ""
    is_linked: bool = False
    family: str = ""
    is_member: bool = False
    is_defined: bool = False


@dataclass(frozen=True, slots=True)
class Target:
    """An answer in the project's terms. `homes` are paths with offsets, and `outside` names a place elsewhere."""

    homes: tuple[tuple[str, int], ...]
    outside: str
    key: str
    is_linked: bool
    family: str
    is_member: bool
    is_defined: bool


def answer_at(client: Client, path: Path, name: Node) -> Answer:
    """For a name in an open file, where the server would not point at it."""
    return Answer((Location(str(path), **client.positions(path).position(name.start)),))


def words_in(text: bytes) -> frozenset[str]:
    return frozenset(_UNICODE_WORD.findall(text.decode(errors="replace")))


def offsets_of(name: str, text: bytes, start: int = 0, end: int | None = None) -> Iterator[int]:
    """Of each whole word. A character beyond ASCII may be part of a longer name, which its token then shows."""
    pattern = re.compile(rb"%b(?![\w$])" % re.escape(name.encode(errors="replace")))
    for match in pattern.finditer(text, start, len(text) if end is None else end):
        before = text[max(match.start() - 1, 0) : match.start()]
        if not (before.isalnum() or before in (b"_", b"$")):
            yield match.start()
