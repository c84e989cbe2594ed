"""Reading JSON that may have comments and trailing commas, with the place of each value."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

# Blanks and comments, and then a string, a number, a word, any other character, or nothing at the end.
_TOKEN = re.compile(
    r"(?>(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*)"
    r'("(?>(?:[^"\\\n]++|\\.)*)"|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null|.?)',
    re.DOTALL,
)
_CLOSERS = {"{": "}", "[": "]"}


@dataclass(slots=True)
class JsonValue:
    """`last` is where the last item starts and ends, and `comma` where a comma after it ends."""

    data: Any
    start: int
    end: int = 0
    members: dict[str, "JsonValue"] = field(default_factory=dict)
    items: list["JsonItem"] = field(default_factory=list)
    last: tuple[int, int] | None = None
    comma: int | None = None


@dataclass(frozen=True, slots=True)
class JsonItem:
    """A member with its name, or an element. `comma` is where the comma after it is."""

    name: str | None
    value: JsonValue
    start: int
    comma: int | None


@dataclass(frozen=True, slots=True)
class JsonString:
    """`keys` lead to it through objects; arrays add none. The offsets count bytes, and take in its quotes."""

    keys: tuple[str, ...]
    value: str
    start: int
    end: int


class _Scanner:
    """`token` is empty at the end of the text."""

    def __init__(self, text: str) -> None:
        self._text, self._matches = text, _TOKEN.finditer(text)
        self.advance()

    def advance(self) -> None:
        match = next(self._matches)
        self.token, (self.start, self.end) = match[1], match.span(1)

    def error(self, message: str, offset: int = 0) -> json.JSONDecodeError:
        return json.JSONDecodeError(message, self._text, self.start + offset)


def parse(text: str) -> JsonValue | None:
    """None for a text of nothing but comments. It raises ValueError, with the place."""
    scanner = _Scanner(text)
    root = _value(scanner) if scanner.token else None
    if scanner.token:
        raise scanner.error("Expected the end of the file")
    return root


def read(text: str) -> Any:
    """A text of nothing but comments is an empty object."""
    root = parse(text)
    return root.data if root else {}


def json_strings(content: bytes) -> Iterator[JsonString]:
    """The values that are strings and not empty. The file need not be valid."""
    # For each open object its current key, which is None while one is awaited. An array has an empty one.
    keys: list[str | None] = []
    in_object: list[bool] = []
    scanner = _Scanner(content.decode("latin-1"))
    while token := scanner.token:
        if token[0] == '"' and len(token) > 1:
            try:
                value = json.loads(token.encode("latin-1"), strict=False)
            except ValueError:
                value = ""
            if keys and keys[-1] is None:
                keys[-1] = value
            elif value:
                yield JsonString(tuple(filter(None, keys)), value, scanner.start, scanner.end)
        elif token in _CLOSERS:
            in_object.append(token == "{")
            keys.append(None if in_object[-1] else "")
        elif token in _CLOSERS.values() and keys:
            del keys[-1], in_object[-1]
        elif token == "," and keys and in_object[-1]:
            keys[-1] = None
        scanner.advance()


def _value(scanner: _Scanner) -> JsonValue:
    if scanner.token in _CLOSERS:
        value = _container(scanner)
    else:
        try:
            value = JsonValue(json.loads(scanner.token), scanner.start)
        except json.JSONDecodeError as error:
            message = error.msg.removesuffix(" at") if len(scanner.token) > 1 else "Expected a value"
            raise scanner.error(message, error.pos) from error
    value.end = scanner.end
    scanner.advance()
    return value


def _container(scanner: _Scanner) -> JsonValue:
    closer = _CLOSERS[scanner.token]
    whole = JsonValue({} if closer == "}" else [], scanner.start)
    scanner.advance()
    while scanner.token != closer:
        if whole.last and whole.comma is None:
            raise scanner.error(f"Expected , or {closer}")
        first = item = _value(scanner)
        if closer == "]":
            whole.data.append(item.data)
        elif isinstance(first.data, str) and scanner.token == ":":
            scanner.advance()
            item = whole.members[first.data] = _value(scanner)
            whole.data[first.data] = item.data
        else:
            raise scanner.error("Expected a quoted name and a colon", first.start - scanner.start)
        whole.last, whole.comma = (first.start, item.end), None
        if scanner.token == ",":
            whole.comma = scanner.end
            scanner.advance()
        name = first.data if closer == "}" else None
        whole.items.append(JsonItem(name, item, first.start, whole.comma and whole.comma - 1))
    return whole
