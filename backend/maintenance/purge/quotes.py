"""Recognising quotations of purged files, in messages, receipts and build output.

Nobody records what a text quotes, so it goes by words and lines that no other file of the project has:

    purged    API_URL=https://shop.invalid      other files   API_URL
              PASSWORD=hunter2
    a text    "login as hunter2 failed"    ->   "login as [purged] failed"

A plain word counts only as a value, after `=` or `:`. What has been encoded since is not recognised.
"""

import re
from collections.abc import Iterable

PURGED = "[purged]"

# An escape or a colour code is no part of the word after it.
_WORD = re.compile(rb"\\[nrt]|\x1b\[[\d;]*m|([\w+-]{6,})")
_PLAIN_WORD = re.compile(rb"[A-Z]?[a-z]{1,15}")
_VALUE = re.compile(rb"""[=:][ \t"']*([\w+-]{6,})""")
_CUT_WORD = re.compile(r"[\w+-]{4,}(?=…)|(?<=…)[\w+-]{4,}")
_QUOTED_LINE = re.compile(r"[^`\n]{8,}")
# What a diff or a numbered listing puts before a line.
_MARGIN = re.compile(rb"\A(?:[+-]|\d+(?:[\t:|]|\xe2\x86\x92))\s*")


class Quotes:
    def __init__(self, purged: Iterable[bytes], others: Iterable[bytes]) -> None:
        self._words, self._lines = set[bytes](), set[bytes]()
        for content in map(_readable, purged):
            self._words.update(word for word in _WORD.findall(content) if word and not _PLAIN_WORD.fullmatch(word))
            self._words.update(_VALUE.findall(content))
            self._lines.update(line for line in map(bytes.strip, content.splitlines()) if len(line) >= 8)
        for content in map(_readable, others):
            self._words.difference_update(_WORD.findall(content))
            self._lines.difference_update(map(bytes.strip, content.splitlines()))
        self._joined = b"\n".join(self._words)

    def are_in(self, content: bytes) -> bool:
        return not self._words.isdisjoint(_WORD.findall(_readable(content)))

    def removed_from(self, text: str) -> str:
        text = _QUOTED_LINE.sub(
            lambda line: PURGED if _is_among(_bytes(line[0].strip()), self._lines) else line[0], text
        )
        text = _CUT_WORD.sub(lambda part: PURGED if _bytes(part[0]) in self._joined else part[0], text)
        cleaned = _WORD.sub(lambda word: PURGED.encode() if _is_among(word[1], self._words) else word[0], _bytes(text))
        return cleaned.decode(errors="surrogateescape")


def _is_among(piece: bytes | None, known: set[bytes]) -> bool:
    return piece is not None and (piece in known or _MARGIN.sub(b"", piece) in known)


def _readable(content: bytes) -> bytes:
    """Without its NULs, UTF-16 reads like ASCII."""
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return content.replace(b"\0", b"") if is_wide else content


def _bytes(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
