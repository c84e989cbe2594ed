"""A first pass over any file: its size, its lines and its encoding."""

import codecs
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from typing import IO

from pando.backend.model.limits import MIB

_MARKS = (
    *((mark, "utf-32") for mark in (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE)),
    *((mark, "utf-16") for mark in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)),
)


@dataclass(frozen=True)
class Measures:
    """Without an `encoding` it is not text. `longest_line` counts only lines of a mebibyte or more."""

    bytes: int
    lines: int
    longest_line: int
    encoding: str | None


def measure(file: IO[bytes], encoding: str | None) -> Measures:
    """Raises UnicodeError if it is not in the encoding that is given."""
    file.seek(0)
    head, size = file.read(4096), file.seek(0, io.SEEK_END)
    for each in [encoding] if encoding else _likely_encodings(head):
        try:
            return Measures(size, *_count_lines(file, each), each)
        except UnicodeError:
            if encoding:
                raise
    return Measures(size, *_count_lines(file, "latin-1"), None if b"\0" in head else "latin-1")


def lines_of(text: IO[str]) -> Iterator[str]:
    """From the beginning, without what is no part of a table: a mark of the encoding, padding, a fence of markdown."""
    text.seek(0)
    for line in chain([text.readline().removeprefix("\ufeff")], text):
        yield "\n" if line.startswith("```") else line.replace("\0", "")


def _likely_encodings(head: bytes) -> list[str]:
    if marked := [name for mark, name in _MARKS if head.startswith(mark)]:
        return marked[:1]
    if b"\0" not in head:
        return ["utf-8-sig", "cp1252"]
    even, odd = head[::2].count(0), head[1::2].count(0)
    is_wide = max(even, odd) > len(head) // 4 and min(even, odd) < len(head) // 50 + 1
    if is_wide:
        return ["utf-16-be" if even > odd else "utf-16-le"]
    # Exports of fixed width pad their text so.
    return ["utf-8-sig"] if even + odd < len(head) // 4 and not re.search(rb"[\x01-\x08]", head) else []


def _count_lines(file: IO[bytes], encoding: str) -> tuple[int, int]:
    """A last line counts without its ending too."""
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    lines = longest = open_line = 0
    file.seek(0)
    while True:
        block = file.read(MIB)
        text = decoder.decode(block, not block)
        lines += (endings := text.count("\n"))
        longest = max(longest, open_line + (text.find("\n") if endings else len(text)))
        open_line = len(text) - text.rfind("\n") - 1 if endings else open_line + len(text)
        if not block:
            return lines + bool(open_line), longest
