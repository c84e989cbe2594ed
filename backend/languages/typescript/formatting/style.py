"""How a file's author writes, as far as the file shows it."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from pando.backend.model.syntax import Node, Source

# The statements and class members that end in a semicolon, which may be left out.
SEMICOLON_KINDS = (
    "VariableStatement",
    "ExpressionStatement",
    "ReturnStatement",
    "ThrowStatement",
    "BreakStatement",
    "ContinueStatement",
    "DebuggerStatement",
    "ImportDeclaration",
    "ImportEqualsDeclaration",
    "ExportDeclaration",
    "ExportAssignment",
    "NamespaceExportDeclaration",
    "TypeAliasDeclaration",
    "PropertyDeclaration",
)
_BLANKS = re.compile(rb"[ \t]*")
_SAMPLE = 200


@dataclass(frozen=True, slots=True)
class Style:
    """`trailing_commas` is about lists with a value on each line. `shown` names the habits that the file shows."""

    newline: bytes = b"\n"
    indent: bytes = b"  "
    semicolons: bool = True
    quote: bytes = b'"'
    trailing_commas: bool = True
    shown: frozenset[str] = frozenset()

    @property
    def semicolon(self) -> bytes:
        return b";" if self.semicolons else b""


def style_of(source: Source) -> Style:
    return source.derived(_read_style)


def _read_style(source: Source) -> Style:
    """Each habit is that of the majority."""
    newline, indent, quote = _newline(source.text), _indent(source), _quote(source)
    semicolons, commas = _semicolons(source), _trailing_commas(source)
    found = {"newline": newline, "indent": indent, "semicolons": semicolons, "quote": quote, "commas": commas}
    shown = frozenset(name for name, habit in found.items() if habit is not None)
    return Style(newline or b"\n", indent or b"  ", semicolons is not False, quote or b'"', commas is not False, shown)


def line_start(source: Source, offset: int) -> int:
    start = int(source.line_starts[source.line_of(offset) - 1])
    return min(offset, 3) if start == 0 and source.text.startswith(b"\xef\xbb\xbf") else start


def indent_at(source: Source, offset: int) -> bytes:
    """The indentation of the line that holds this offset."""
    found = _BLANKS.match(source.text, line_start(source, offset))
    return found[0] if found else b""


def begins_line(source: Source, offset: int) -> bool:
    return line_start(source, offset) + len(indent_at(source, offset)) >= offset


def has_break(text: bytes) -> bool:
    return b"\n" in text or b"\r" in text


def _newline(text: bytes) -> bytes | None:
    pairs = text.count(b"\r\n")
    counts = {b"\n": text.count(b"\n") - pairs, b"\r\n": pairs, b"\r": text.count(b"\r") - pairs}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else None


def _indent(source: Source) -> bytes | None:
    """The commonest step between lines that begin with code."""
    starts = source.table.token_starts
    lines = np.searchsorted(source.line_starts, starts, "right")
    firsts = starts[np.flatnonzero(np.diff(lines, prepend=0))][: 5 * _SAMPLE].tolist()
    indents = [indent_at(source, start) for start in firsts if begins_line(source, start)]
    steps = Counter(
        inner[len(outer) :] for outer, inner in pairwise(indents) if inner != outer and inner.startswith(outer)
    )
    return steps.most_common(1)[0][0] if steps else None


def _sample(source: Source, *kinds: str) -> list[Node]:
    return [Node(source, row) for row in np.flatnonzero(source.table.of_kind(*kinds))[:_SAMPLE].tolist()]


def _majority(votes: list[bool]) -> bool | None:
    return 2 * sum(votes) >= len(votes) if votes else None


def _semicolons(source: Source) -> bool | None:
    return _majority([source.text[node.end - 1] == ord(";") for node in _sample(source, *SEMICOLON_KINDS)])


def _quote(source: Source) -> bytes | None:
    strings = [node for node in _sample(source, "StringLiteral") if node.owner.kind != "JsxAttribute"]
    double = _majority([source.text[node.start] == ord('"') for node in strings])
    return None if double is None else b'"' if double else b"'"


def _trailing_commas(source: Source) -> bool | None:
    kinds = ("ObjectLiteralExpression", "ArrayLiteralExpression", "NamedImports", "NamedExports", "EnumDeclaration")
    lists = [child for owner in _sample(source, *kinds) for child in owner.children[-2:-1] if child.size > 1]
    return _majority(
        [source.text[each.end - 1] == ord(",") for each in lists if has_break(source.text[each.end : each.owner.end])]
    )
