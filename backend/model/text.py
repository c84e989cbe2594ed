"""Turning the user's bytes and names into text that can be sent and shown."""

import re

_SURROGATE = re.compile("[\ud800-\udfff]")


def printable(text: str) -> str:
    """Spell the undecodable bytes of a file name as `\\xNN`, since JSON cannot carry a lone surrogate."""
    if text.isascii():
        return text
    return _SURROGATE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def line_excerpt(content: bytes, line_start: int, offset: int) -> str:
    """A short piece of a line, which shows the byte at `offset` however long the line is."""
    start = max(line_start, offset - 60)
    piece = b"".join(content[start : start + 600].splitlines()[:1]).decode("utf-8-sig", "ignore")
    is_cut = bool(content[max(line_start, start - 200) : start].strip())
    return clip(("…" if is_cut else "") + " ".join(piece.split()), 120)


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
