"""Source that would take minutes and gigabytes to manage, told from its bytes before any parser sees it."""

import re

import numpy as np

from pando.backend.model.limits import MAX_LINE_MARKS, MAX_NESTING, MAX_SOURCE_BYTES
from pando.backend.model.manifest import Entry

_MINIFIED = f"It is minified: a line has more than {MAX_LINE_MARKS:,} brackets, operators and separators."
_NESTED = f"Its brackets nest more than {MAX_NESTING:,} deep, the limit for managed source."
_MARKS = b"()[]{},;.+|&?"
_ALL_BUT_MARKS = bytes(set(range(256)).difference(_MARKS + b"\r\n"))
_ALL_BUT_BRACKETS = bytes(set(range(256)).difference(b"()[]{}"))
_STEPS = bytes.maketrans(b"([{)]}", b"\1\1\1\xff\xff\xff")
# Strings and comments as most languages write them. A wrong guess only moves the limit a little.
_PROSE = re.compile(rb"""("|'|`)(?>(?:\\.|(?!\1)[^\\\n])*)\1?|//[^\n]*|^[ \t]*[#*][^\n]*""", re.MULTILINE)


def is_extreme(entry: Entry) -> bool:
    """Whether it is too much for a compiler as well. A huge file is, unless it is TypeScript, and so may hold types."""
    is_huge = entry.size > MAX_SOURCE_BYTES and not entry.path.endswith(("ts", "tsx"))
    return bool(entry.opaque_reason) and (is_huge or entry.opaque_reason in (_MINIFIED, _NESTED))


def why_extreme(content: bytes) -> str | None:
    """Brackets in strings and comments need not pair, but leaving those out is slow and seldom matters."""
    return _why(content) and _why(_PROSE.sub(b"", content))


def _why(code: bytes) -> str | None:
    marks = code.translate(None, _ALL_BUT_MARKS)
    if len(marks) > MAX_LINE_MARKS and max(map(len, marks.splitlines())) > MAX_LINE_MARKS:
        return _MINIFIED
    steps = marks.translate(_STEPS, _ALL_BUT_BRACKETS)
    if len(steps) > MAX_NESTING and np.frombuffer(steps, np.int8).cumsum(dtype=np.int32).max() > MAX_NESTING:
        return _NESTED
    return None
