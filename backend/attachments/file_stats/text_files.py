"""A first pass over any file: its size, its lines and its encoding."""

import codecs
import contextlib
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO

from pando.backend.model.content import is_binary, possible_encodings, wide_encoding
from pando.backend.model.limits import MIB


@dataclass(frozen=True)
class Measures:
    """Without an `encoding` it is not text. `longest_line` counts only lines of a mebibyte or more."""

    bytes: int
    lines: int
    longest_line: int
    encoding: str | None
    is_padded: bool = False


def measure(file: IO[bytes], encoding: str | None) -> Measures:
    """Raises UnicodeError if it is not in the encoding that is given."""
    file.seek(0)
    head, size = file.read(MIB), file.seek(0, io.SEEK_END)
    if encoding:
        return Measures(size, *_count_lines(file, encoding), encoding)
    # The head may end within a character, so a wide encoding is left for the whole file to prove.
    has_nuls = not wide_encoding(head) and is_binary(head)
    if not has_nuls or _is_padded(head):
        for candidate in possible_encodings(head):
            with contextlib.suppress(UnicodeError):
                return Measures(size, *_count_lines(file, candidate), candidate, has_nuls)
    return Measures(size, *_count_lines(file, "latin-1"), None)


def lines_of(text: IO[str]) -> Iterator[str]:
    """From the beginning, without what is no part of a table: a mark of the encoding, padding, a fence of markdown."""
    text.seek(0)
    for line in chain([text.readline().removeprefix("\ufeff")], text):
        yield "\n" if line.startswith("```") else line.replace("\0", "")


def _is_padded(head: bytes) -> bool:
    """Exports of fixed width pad their text with NULs, and hold no other control character."""
    return head.count(0) <= len(head) // 2 and not re.search(rb"[\x01-\x08]", head)


def _count_lines(file: IO[bytes], encoding: str) -> tuple[int, int]:
    """A last line counts without its ending too."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    lines = longest = open_line = 0
    file.seek(0)
    while True:
        block = file.read(MIB)
        text = decoder.decode(block, not block).removeprefix("\ufeff")
        lines += (endings := text.count("\n"))
        longest = max(longest, open_line + (text.find("\n") if endings else len(text)))
        open_line = len(text) - text.rfind("\n") - 1 if endings else open_line + len(text)
        if not block:
            return lines + bool(open_line), longest
