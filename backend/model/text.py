"""Turning the user's bytes and names into text that can be sent and shown."""

import re
from collections.abc import Sequence

_SURROGATE = re.compile("[\ud800-\udfff]")
# Controls but the tab, the marks that reorder or hide text, and surrogates. Joiners stay, since words need them.
UNSAFE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff\ud800-\udfff"
    "\U000e0000-\U000e007f]"
)
# A terminal's escape sequence.
ESCAPE = re.compile(rb"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(?:\x07|\x1b\\)|[ -/]*[0-~])")


def printable(text: str) -> str:
    """Spell the undecodable bytes of a file name as `\\xNN`, since JSON cannot carry a lone surrogate."""
    if text.isascii():
        return text
    return _SURROGATE.sub(lambda match: f"\\x{ord(match[0]) & 0xFF:02x}", text)


def spelled_out(text: str) -> str:
    """The text on one line, with an escape for whatever could command a terminal or mislead its reader."""
    return UNSAFE.sub(lambda match: ascii(match[0])[1:-1], text)


def clip(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def line_excerpt(content: bytes, line_start: int, offset: int) -> str:
    """A short piece of a line, which shows the byte at `offset` however long the line is."""
    start = max(line_start, offset - 60)
    piece = b"".join(content[start : start + 600].splitlines()[:1]).decode("utf-8-sig", "ignore")
    is_cut = bool(content[max(line_start, start - 200) : start].strip())
    return clip(("…" if is_cut else "") + " ".join(piece.split()), 120)


def first_and_more(paths: Sequence[str]) -> str:
    """Some files, for the summary of a snapshot."""
    return printable(paths[0]) + (f" and {len(paths) - 1:,} more" if len(paths) > 1 else "")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}" if number == 1 else f"{number} {noun}s"
