"""What tokens spell."""

import re
from collections.abc import Collection

import numpy as np

from pando.backend.model.syntax import Node, Source

IDENTIFIERS = ("Identifier", "PrivateIdentifier")
STRINGS = ("StringLiteral", "NoSubstitutionTemplateLiteral")
_ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,6})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(\r\n|.))", re.DOTALL)
_SIMPLE_ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": "", "\r\n": ""}
_IDENTIFIER_ESCAPE = re.compile(rb"\\(?:u00[2-7]|u\{|x[2-7])")


def _unescape(match: re.Match[str]) -> str:
    if match[4] is not None:
        return _SIMPLE_ESCAPES.get(match[4], match[4])
    return chr(min(int(match[1] or match[2] or match[3], 16), 0x10FFFF))


def spelling(token: Node) -> str:
    """The name that an identifier or a literal stands for, without quotes or escapes."""
    text = token.text
    if token.kind in STRINGS:
        text = text[1:-1]
    if "\\" not in text:
        return text
    return _ESCAPE.sub(_unescape, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def is_identifier(name: str) -> bool:
    plain = name.replace("$", "_")
    return plain[:1].isidentifier() and plain.replace("\u200c", "").replace("\u200d", "").isidentifier()


def may_spell(content: bytes, name: str) -> bool:
    """A quick test of a file's bytes, which escapes cannot fool."""
    if name.encode() in content:
        return True
    return b"\\" in content and (not name.isascii() or _IDENTIFIER_ESCAPE.search(content) is not None)


def tokens_spelling(source: Source, names: Collection[str]) -> list[Node]:
    """The identifiers and strings that spell one of these names, in source order."""
    table = source.table
    rows = np.flatnonzero(table.of_kind(*IDENTIFIERS, *STRINGS))
    quotes = table.of_kind(*STRINGS)[rows]
    starts, ends = table.starts[rows] + quotes, table.ends[rows] - quotes
    wanted = {name.encode() for name in names}
    likely = np.isin(ends - starts, [len(name) for name in wanted])
    if b"\\" in source.text:
        backslashes = np.flatnonzero(np.frombuffer(source.text, np.uint8) == ord("\\"))
        likely |= np.searchsorted(backslashes, starts) < np.searchsorted(backslashes, ends)
    return [
        Node(source, row)
        for row, start, end in zip(rows[likely].tolist(), starts[likely].tolist(), ends[likely].tolist(), strict=True)
        if (text := source.text[start:end]) in wanted or (b"\\" in text and spelling(Node(source, row)) in names)
    ]
