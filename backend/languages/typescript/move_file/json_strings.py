"""The string values of a JSON file with comments, each with its keys and its offsets."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass

_TOKEN = re.compile(rb'//[^\n]*|/\*.*?\*/|("(?>(?:[^"\\\n]++|\\.)*)")|([][{}:,])', re.DOTALL)


@dataclass(frozen=True, slots=True)
class JsonString:
    """`keys` lead to it through objects; arrays add none. The offsets take in its quotes."""

    keys: tuple[str, ...]
    value: str
    start: int
    end: int


def json_strings(content: bytes) -> Iterator[JsonString]:
    # For each open object its current key, which is None while one is awaited. An array has an empty one.
    keys: list[str | None] = []
    in_object: list[bool] = []
    for match in _TOKEN.finditer(content):
        if match[1]:
            try:
                value = json.loads(match[1], strict=False)
            except ValueError:
                value = ""
            if keys and keys[-1] is None:
                keys[-1] = value
            elif value:
                yield JsonString(tuple(filter(None, keys)), value, *match.span())
        elif match[2] in (b"{", b"["):
            in_object.append(match[2] == b"{")
            keys.append(None if in_object[-1] else "")
        elif match[2] in (b"}", b"]") and keys:
            del keys[-1], in_object[-1]
        elif match[2] == b"," and keys and in_object[-1]:
            keys[-1] = None
