"""Which parts of a diff's lines are shown. A row holds a bounded piece, and no changed byte is left out.

    - 5,000 bytes, then old      … 4,880 bytes … the last 120 bytes, then old
    + 5,000 bytes, then new      … 4,880 bytes … the last 120 bytes, then new

A long line that has no like partner is shown whole, in as many rows as that takes.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pando.backend.browse.coloured_lines import Listing
from pando.backend.diff.line_pairs import Span, are_alike, differing_bytes, paired
from pando.backend.diff.lines import DiffLine
from pando.backend.model.limits import MAX_SHOWN_LINE_BYTES
from pando.backend.model.replies.diffs import LineRow

_AROUND = 120


class Piece(NamedTuple):
    """Bytes of a line. `skipped` bytes before it and `rest` after it are in no piece, and `stressed` ones differ."""

    line: DiffLine
    start: int
    end: int
    skipped: int = 0
    rest: int = 0
    continued: bool = False
    stressed: Sequence[Span] = ()


def pieces_of(left: Listing | None, right: Listing | None, lines: Sequence[DiffLine]) -> Iterator[Piece]:
    for is_context, group in itertools.groupby(lines, key=lambda line: line.mark == " "):
        block = [(line, _bytes_of(left, right, line)) for line in group]
        if is_context:
            for line, text in block:
                end = _at_character(text, MAX_SHOWN_LINE_BYTES)
                yield Piece(line, 0, end, rest=len(text) - end)
            continue
        olds, news = ([each for each in block if each[0].mark == mark] for mark in "-+")
        differences: dict[DiffLine, list[Span]] = {}
        for old, new in paired([text for _, text in olds], [text for _, text in news]):
            if old is not None and new is not None and are_alike(olds[old][1], news[new][1]):
                spans = differing_bytes(olds[old][1], news[new][1])
                differences[olds[old][0]] = [span for span, _ in spans]
                differences[news[new][0]] = [span for _, span in spans]
        for line, text in block:
            yield from _changed_pieces(line, text, differences.get(line))


def line_rows(left: Listing | None, right: Listing | None, pieces: Sequence[Piece]) -> list[LineRow]:
    removed = [(piece.line.old, piece.start, piece.end) for piece in pieces if piece.line.mark == "-"]
    kept = [(piece.line.new, piece.start, piece.end) for piece in pieces if piece.line.mark != "-"]
    old_runs = iter([] if left is None else left.stretches(removed))
    new_runs = iter([] if right is None else right.stretches(kept))
    rows = []
    for piece in pieces:
        mark, old_line, new_line = piece.line
        runs = next(old_runs if mark == "-" else new_runs)
        lead = f"… {piece.skipped:,} bytes … " if piece.skipped else ""
        text = "".join(text for text, _ in runs).encode() if piece.stressed else b""
        stressed = [
            (len(lead) + len(text[:start].decode()), len(lead) + len(text[:end].decode()))
            for start, end in piece.stressed
        ]
        if lead:
            runs = [(lead, "muted"), *runs]
        if piece.rest:
            runs = [*runs, (f" … {piece.rest:,} more bytes", "muted")]
        rows.append(
            LineRow(mark, old_line if mark == "-" else new_line, new_line, runs, stressed or None, piece.continued)
        )
    return rows


def _bytes_of(left: Listing | None, right: Listing | None, line: DiffLine) -> bytes:
    listing = left if line.mark == "-" else right
    assert listing is not None
    return listing.line_bytes(line.old if line.mark == "-" else line.new)


def _at_character(text: bytes, offset: int) -> int:
    offset = max(min(offset, len(text)), 0)
    while offset < len(text) and text[offset] & 0xC0 == 0x80:
        offset -= 1
    return offset


def _changed_pieces(line: DiffLine, text: bytes, differences: list[Span] | None) -> Iterator[Piece]:
    windows = [(0, len(text))]
    if differences is not None and len(text) > MAX_SHOWN_LINE_BYTES:
        windows = [(0, _at_character(text, _AROUND))]
        for start, end in differences:
            if start - _AROUND <= windows[-1][1]:
                windows[-1] = (windows[-1][0], _at_character(text, end + _AROUND))
            else:
                windows.append((_at_character(text, start - _AROUND), _at_character(text, end + _AROUND)))
    shown, waiting = 0, (differences or [])[::-1]
    for start, window_end in windows:
        while True:
            end = min(window_end, _at_character(text, start + MAX_SHOWN_LINE_BYTES))
            stressed = []
            while waiting and waiting[-1][0] <= end:
                first, last = waiting.pop()
                stressed.append((first - start, min(last, end) - start))
                if last > end:
                    waiting.append((end, last))
                    break
            rest = len(text) - end if end == windows[-1][1] else 0
            yield Piece(line, start, end, start - shown, rest, start > 0, stressed)
            shown = start = end
            if end == window_end:
                break
