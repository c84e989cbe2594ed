"""Reading a chain of calls, such as `StartAt("Class").Take(3).Emit()`. Its arguments are only literals."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from pando.backend.model.limits import MAX_CHAIN_CALLS, MAX_CHAIN_CHARACTERS
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip

T = TypeVar("T")

_BLANKS = re.compile(r"\s*")
_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
_NUMBER = re.compile(r"-?[0-9]+")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'""", re.DOTALL)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "\\": "\\", '"': '"', "'": "'", "/": "/"}
_LONGEST_NUMBER = 18
_FORM = 'A chain looks like StartAt("Function", "main").In("*", "call").Emit(). See `query --methods`.'


@dataclass(frozen=True, slots=True)
class Argument:
    value: str | int | tuple["Argument", ...]
    offset: int


@dataclass(frozen=True, slots=True)
class MethodCall:
    name: str
    arguments: tuple[Argument, ...]
    offset: int


class ChainFault(Exception):
    """Something is wrong at an offset of the chain."""

    def __init__(self, offset: int, message: str, hint: str = _FORM) -> None:
        super().__init__(message)
        self.offset = offset
        self.hint = hint

    def refusal(self, chain: str) -> Refusal:
        """Lines and columns count characters from 1."""
        line, start = chain.count("\n", 0, self.offset) + 1, chain.rfind("\n", 0, self.offset) + 1
        column = self.offset - start + 1
        where = f"Line {line}, column {column}" if "\n" in chain.rstrip() else f"Column {column}"
        return Refusal("invalid-request", f"{where}: {self}", self.hint, details={"line": line, "column": column})


def parse_chain(text: str) -> list[MethodCall]:
    if len(text) > MAX_CHAIN_CHARACTERS:
        raise Refusal("limit-exceeded", f"A chain has at most {MAX_CHAIN_CHARACTERS} characters.", "Shorten it.")
    return _Parser(text.rstrip()).chain()


class _Parser:
    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = 0
        self._advance(0)

    def chain(self) -> list[MethodCall]:
        calls = [self._call()]
        while self._accept("."):
            if len(calls) == MAX_CHAIN_CALLS:
                raise ChainFault(self._offset, f"a chain has at most {MAX_CHAIN_CALLS} calls.", "Shorten it.")
            calls.append(self._call())
        has_ended = self._accept(";")
        if self._offset < len(self._text):
            raise self._expected("the end" if has_ended else "`.` or the end")
        return calls

    def _call(self) -> MethodCall:
        offset = self._offset
        if not (name := self._match(_NAME)):
            raise self._expected("the name of a method")
        if not self._accept("("):
            raise self._expected("`(`")
        return MethodCall(name, self._listed(self._argument, ")"), offset)

    def _listed(self, item: Callable[[], T], closer: str) -> tuple[T, ...]:
        items = list[T]()
        while not self._accept(closer):
            if items and not self._accept(","):
                raise self._expected(f"`,` or `{closer}`")
            items.append(item())
        return tuple(items)

    def _argument(self) -> Argument:
        offset = self._offset
        return Argument(self._listed(self._scalar, "]"), offset) if self._accept("[") else self._scalar()

    def _scalar(self) -> Argument:
        offset = self._offset
        if digits := self._match(_NUMBER):
            if len(digits) > _LONGEST_NUMBER:
                raise ChainFault(offset, f"a number has at most {_LONGEST_NUMBER} digits.")
            return Argument(int(digits), offset)
        if quoted := self._match(_STRING):
            return Argument(_unescaped(quoted[1:-1], offset + 1), offset)
        if self._text.startswith(('"', "'"), offset):
            raise ChainFault(offset, "this string never ends.")
        raise self._expected("a string in quotes or a whole number")

    def _accept(self, mark: str) -> bool:
        if found := self._text.startswith(mark, self._offset):
            self._advance(self._offset + 1)
        return found

    def _match(self, pattern: re.Pattern[str]) -> str:
        if match := pattern.match(self._text, self._offset):
            self._advance(match.end())
        return match[0] if match else ""

    def _advance(self, offset: int) -> None:
        blanks = _BLANKS.match(self._text, offset)
        self._offset = blanks.end() if blanks else offset

    def _expected(self, what: str) -> ChainFault:
        word = _NAME.match(self._text, self._offset)
        found = clip(word[0], 40) if word else self._text[self._offset : self._offset + 1]
        return ChainFault(self._offset, f"expected {what}, but found {repr(found) if found else 'the end'}.")


def _unescaped(text: str, offset: int) -> str:
    def character(match: re.Match[str]) -> str:
        if len(match[1]) > 1:
            return chr(int(match[1][1:], 16))
        if match[1] not in _ESCAPES:
            raise ChainFault(offset + match.start(), "this is no escape.", r"Write a backslash as \\.")
        return _ESCAPES[match[1]]

    try:
        return _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16")
    except UnicodeDecodeError as error:
        raise ChainFault(offset - 1, "this string holds half of a surrogate pair.") from error
