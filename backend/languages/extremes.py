"""Source that would take minutes and gigabytes to manage, told from its bytes before any parser sees it."""

import re

import numpy as np

from pando.backend.model.limits import MAX_LINE_MARKS, MAX_NESTING

_MARKS = b"()[]{},;.+|&?"
_ALL_BUT_MARKS = bytes(set(range(256)).difference(_MARKS + b"\r\n"))
_ALL_BUT_BRACKETS = bytes(set(range(256)).difference(b"()[]{}"))
_STEPS = bytes.maketrans(b"([{)]}", b"\1\1\1\xff\xff\xff")
# Strings and comments as most languages write them. A wrong guess only moves the limit a little.
_PROSE = re.compile(rb"""("|'|`)(?:\\.|(?!\1)[^\\\n])*+\1?|//[^\n]*|^[ \t]*[#*][^\n]*""", re.MULTILINE)


def why_extreme(content: bytes) -> str | None:
    """Brackets in strings and comments need not pair, but leaving those out is slow and seldom matters."""
    return _why(content) and _why(_PROSE.sub(b"", content))


def _why(code: bytes) -> str | None:
    marks = code.translate(None, _ALL_BUT_MARKS)
    if len(marks) > MAX_LINE_MARKS and max(map(len, marks.splitlines())) > MAX_LINE_MARKS:
        return f"It is minified: a line has more than {MAX_LINE_MARKS:,} brackets, operators and separators."
    steps = marks.translate(_STEPS, _ALL_BUT_BRACKETS)
    if len(steps) > MAX_NESTING and np.frombuffer(steps, np.int8).cumsum(dtype=np.int32).max() > MAX_NESTING:
        return f"Its brackets nest more than {MAX_NESTING:,} deep, the limit for managed source."
    return None
