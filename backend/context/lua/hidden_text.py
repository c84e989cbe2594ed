"""What an output filter hides of a whole text, and hiding the same in any piece of it.

A pattern cannot match a secret that a preview or a page's edge has cut. So the filter is run on the whole text, and
the two are compared:

    the file       key = "ghp_AbCdEfGh1234"       hidden: ghp_AbCdEfGh1234, by [redacted]
    a preview      key = "ghp_AbCdEfG…            key = "[redacted]…

Where the piece's place is known, as of a page of bytes, that is exact. Elsewhere a piece is known by any eight
characters of a hidden word that the rest of its text lacks, or by four beside a `…`.
"""

import bisect
import itertools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from pando.backend.diff.lines import find_hunks
from pando.backend.model.limits import MAX_HIDDEN_BYTES, WHOLE_TEXT_BYTES
from pando.backend.model.text import ESCAPE

_TOKEN = re.compile(rb"[\w\x80-\xff-]+|\s+|.", re.DOTALL)
_WINDOW, _SHORTEST = 8, 4
_WORD = re.compile(rf"\S{{{_SHORTEST},}}")


class Span(NamedTuple):
    """Bytes of a text, and what the filter shows in their place."""

    start: int
    end: int
    shown: bytes


def hidden_spans(content: bytes, run_filter: Callable[[str], str]) -> list[Span]:
    """The filter gets the text without colour codes, and a long one in parts that overlap."""
    # After each code, the offset in the plain text and how many bytes have been left out before it.
    offsets, shifts = [0], [0]
    for code in ESCAPE.finditer(content):
        offsets.append(code.start() - shifts[-1])
        shifts.append(shifts[-1] + len(code[0]))
    plain, spans = ESCAPE.sub(b"", content), list[Span]()
    for first in range(0, len(plain), WHOLE_TEXT_BYTES):
        # Each byte that is no UTF-8 becomes one question mark, so offsets hold.
        part = (
            plain[first : first + WHOLE_TEXT_BYTES + MAX_HIDDEN_BYTES]
            .decode(errors="surrogateescape")
            .encode(errors="replace")
        )
        for start, end, shown in _changes(part, run_filter(part.decode()).encode(errors="replace")):
            # More than that is no secret, but a filter that shortens replies.
            is_new = start < WHOLE_TEXT_BYTES and not (spans and first + start < spans[-1].end)
            if is_new and 0 < end - start <= MAX_HIDDEN_BYTES:
                spans.append(Span(first + start, first + end, shown))

    def in_content(offset: int) -> int:
        return offset + shifts[bisect.bisect_right(offsets, offset) - 1]

    return [Span(in_content(start), in_content(end - 1) + 1, shown) for start, end, shown in spans]


def page_without(content: bytes, start: int, end: int, spans: Sequence[Span]) -> bytes:
    pieces = []
    for span in spans:
        if span.start < end and span.end > start:
            pieces += [content[start : max(span.start, start)], span.shown]
            start = min(span.end, end)
    return b"".join([*pieces, content[start:end]])


class Fragments:
    """The pieces by which hidden text is known, each with what is shown for it."""

    def __init__(self) -> None:
        self._windows: dict[str, str] = {}
        self._ends: dict[str, str] = {}

    def __bool__(self) -> bool:
        return bool(self._windows or self._ends)

    def learn(self, content: bytes, spans: Sequence[Span]) -> None:
        rest = page_without(content, 0, len(content), [Span(start, end, b" ") for start, end, _ in spans])
        visible = rest.decode(errors="replace")
        for hidden, shown in {
            content[start:end]: shown.decode(errors="replace") for start, end, shown in spans
        }.items():
            for word in _WORD.findall(ESCAPE.sub(b"", hidden).decode(errors="replace")):
                windows = (word[at : at + _WINDOW] for at in range(len(word) - _WINDOW + 1))
                ends = (end for size in range(_SHORTEST, _WINDOW) for end in (f"{word[:size]}…", f"…{word[-size:]}"))
                self._windows.update((each, shown) for each in windows if each not in visible)
                self._ends.update((each, shown) for each in ends if each.strip("…") not in visible)

    def removed_from(self, text: str) -> str:
        return _WORD.sub(lambda word: self._without(word[0]), text)

    def _without(self, word: str) -> str:
        marks: list[str | None] = [None] * len(word)
        for at in range(len(word) - _WINDOW + 1):
            if (shown := self._windows.get(word[at : at + _WINDOW])) is not None:
                marks[at : at + _WINDOW] = [shown] * _WINDOW
        for cut in (found.start() for found in re.finditer("…", word)):
            for size in range(_SHORTEST, _WINDOW):
                if cut >= size and (shown := self._ends.get(word[cut - size : cut + 1])) is not None:
                    marks[cut - size : cut] = [shown] * size
                if (shown := self._ends.get(word[cut : cut + size + 1])) is not None and cut + size < len(word):
                    marks[cut + 1 : cut + size + 1] = [shown] * size
        runs = itertools.groupby(zip(marks, word, strict=True), key=lambda pair: pair[0])
        return "".join("".join(letter for _, letter in run) if shown is None else shown for shown, run in runs)


def _changes(old: bytes, new: bytes) -> Iterator[Span]:
    """By lines, and then by words within the lines that differ."""
    if old == new:
        return
    for block in _differing(old.splitlines(keepends=True), new.splitlines(keepends=True)):
        for start, end, shown in _differing(_TOKEN.findall(old[block.start : block.end]), _TOKEN.findall(block.shown)):
            yield Span(block.start + start, block.start + end, shown)


def _differing(old: list[bytes], new: list[bytes]) -> Iterator[Span]:
    offsets = [0, *itertools.accumulate(map(len, old))]
    # The diff takes lines, and these pieces may hold line ends anywhere.
    numbers: dict[bytes, bytes] = {}
    lines = [[numbers.setdefault(piece, b"%d\n" % len(numbers)) for piece in pieces] for pieces in (old, new)]
    for edit in (edit for hunk in find_hunks(*lines) for edit in hunk.edits):
        yield Span(offsets[edit.old_start], offsets[edit.old_end], b"".join(new[edit.new_start : edit.new_end]))
