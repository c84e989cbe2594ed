"""A job's output as an agent reads it: what a terminal would show in the end, and of a long one the head and tail.

Whatever is left out is named with its offset, from which `read` gives the exact bytes.
"""

import os
import re
from collections.abc import Iterable
from typing import BinaryIO, NamedTuple

from pando.backend.model.limits import JOB_EXCERPT_HEAD_BYTES, JOB_EXCERPT_LINE_BYTES, JOB_EXCERPT_TAIL_BYTES
from pando.backend.model.text import ESCAPE

# Read at each end. Much of it may be redraws, which take no room in the excerpt.
_WINDOW_BYTES = 256 * 1024
_RETURN = re.compile(rb"\r|\x1b\[[01]?G")
_UP = re.compile(rb"\x1b\[(\d{0,4})[AF]")
_CONTROL = re.compile(rb"[\x00-\x08\x0a-\x1f\x7f]")


class _Line(NamedTuple):
    start: int
    end: int
    text: str


def excerpt(file: BinaryIO) -> str:
    size = os.fstat(file.fileno()).st_size
    if size <= 2 * _WINDOW_BYTES:
        first = last = _lines(file, 0, size)
        if len(_fitting(first, JOB_EXCERPT_HEAD_BYTES + JOB_EXCERPT_TAIL_BYTES)) == len(first):
            return "".join(line.text for line in first)
    else:
        first, last = _lines(file, 0, _WINDOW_BYTES), _lines(file, size - _WINDOW_BYTES, size)
    head = _fitting(first, JOB_EXCERPT_HEAD_BYTES)
    tail = _fitting(reversed(last), JOB_EXCERPT_TAIL_BYTES)[::-1]
    gap = _left_out(head[-1].end, tail[0].start - head[-1].end)
    beginning = "".join(line.text for line in head).removesuffix("\n")
    return f"{beginning}\n{gap}\n" + "".join(line.text for line in tail)


def _lines(file: BinaryIO, start: int, end: int) -> list[_Line]:
    lines: list[_Line] = []
    for raw in re.findall(rb"[^\n]*\n|[^\n]+", os.pread(file.fileno(), end - start, start)):
        if redrawn := sum(int(count or 1) for count in _UP.findall(raw)):
            del lines[-redrawn:]
        lines.append(_Line(start, start + len(raw), _shown(raw, start)))
        start += len(raw)
    return lines


def _shown(raw: bytes, start: int) -> str:
    versions = (_CONTROL.sub(b"", ESCAPE.sub(b"", version)) for version in reversed(_RETURN.split(raw)))
    shown, ending = next(filter(None, versions), b""), "\n" if raw.endswith(b"\n") else ""
    if len(shown) <= JOB_EXCERPT_LINE_BYTES:
        return shown.decode(errors="replace") + ending
    half = JOB_EXCERPT_LINE_BYTES // 2
    gap = f'[this line has {len(raw)} bytes: read stream "both" at offset {start}]'
    return f"{shown[:half].decode(errors='ignore')} {gap} {shown[-half:].decode(errors='ignore')}{ending}"


def _fitting(lines: Iterable[_Line], room: int) -> list[_Line]:
    """At least one, if there is one."""
    taken: list[_Line] = []
    for line in lines:
        room -= len(line.text.encode())
        if room < 0 and taken:
            break
        taken.append(line)
    return taken


def _left_out(offset: int, size: int) -> str:
    return f'[{size} bytes left out: read stream "both" at offset {offset}]'
