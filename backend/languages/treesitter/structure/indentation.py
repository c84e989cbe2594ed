"""Moving code from one indentation to another, without touching what a string holds."""

import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from pando.backend.languages.treesitter.description import Description
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Source

_LINE = re.compile(rb"(\r?\n)([ \t]*)(?=([^\r\n]?))")
_OPENING = re.compile(rb"^([ \t]*)[^\s*/#][^\n]*[{:]\r?\n(?:\r?\n)*\1([ \t]+)\S", re.MULTILINE)


@dataclass(frozen=True)
class Margin:
    """Where code stands: the indentation that its lines share, that of one level more, and the line ending."""

    indent: bytes
    unit: bytes
    newline: bytes


def newline_of(source: Source) -> bytes:
    return source.derived(_newline)


def _newline(source: Source) -> bytes:
    return b"\r\n" if source.text.count(b"\r\n") * 2 > source.text.count(b"\n") else b"\n"


def with_newline(text: bytes, newline: bytes) -> bytes:
    return re.sub(rb"\r\n|\r|\n", newline, text)


def steps_in(text: bytes) -> Counter[bytes]:
    """By how much each line is indented from the line before it that opens a block."""
    lines = (match.start() for match in re.finditer(rb"^", text[:100_000], re.MULTILINE))
    return Counter(found[2] for start in lines if (found := _OPENING.match(text, start)))


def _steps(source: Source) -> Counter[bytes]:
    return steps_in(source.text.removeprefix(BOM_UTF8))


def unit_of(description: Description, source: Source) -> bytes:
    common = [] if description.aligns else source.derived(_steps).most_common(1)
    return common[0][0] if common else description.indent


def line_before(text: bytes, offset: int) -> bytes:
    return text[text.rfind(b"\n", 0, offset) + 1 : offset].removeprefix(BOM_UTF8)


def indent_of(line: bytes) -> bytes:
    return line[: len(line) - len(line.lstrip(b" \t"))]


def indent_after(description: Description, line: bytes) -> bytes:
    """The indentation of code that begins where this line has got to."""
    indent = indent_of(line)
    return indent + b" " * len(line[len(indent) :].decode()) if description.aligns else indent


def margin_at(description: Description, source: Source, offset: int) -> Margin:
    indent = indent_after(description, line_before(source.text, offset))
    return Margin(indent, unit_of(description, source), newline_of(source))


def free_lines(description: Description, source: Source, start: int, end: int) -> Iterator[re.Match[bytes]]:
    """The line breaks within a stretch, each with the indentation after it, but for those in a token or a string."""
    table = source.table
    closed = (table.of_kind(*description.strings) | (table.sizes == 1)) & (table.starts < end) & (table.ends > start)
    starts, reaches = table.starts[closed], np.maximum.accumulate(table.ends[closed])
    for line in _LINE.finditer(source.text, start, end):
        index = int(starts.searchsorted(np.int32(line.start()), "right")) - 1
        if index < 0 or reaches[index] <= line.start():
            yield line


def shifts(description: Description, source: Source, start: int, end: int, old: Margin, new: Margin) -> list[Splice]:
    """The splices that take the later lines of a stretch to a new margin. One that is left of the old margin stays."""
    if old == new or source.text.find(b"\n", start, end) < 0:
        return []
    # Levels of uneven depth could change their order if they were converted.
    converts = old.unit != new.unit and set(steps_in(old.indent + source.text[start:end])) <= {old.unit}
    splices = []
    for line in free_lines(description, source, start, end):
        indent = line[2]
        if line[3] and indent.startswith(old.indent):
            rest, levels = indent[len(old.indent) :], 0
            while converts and rest.startswith(old.unit):
                rest, levels = rest[len(old.unit) :], levels + 1
            indent = new.indent + new.unit * levels + rest
        if new.newline + indent != line[0]:
            splices.append(Splice(*line.span(), (new.newline + indent,)))
    return splices


def shifted(text: bytes, start: int, end: int, splices: list[Splice]) -> bytes:
    """A stretch as its `shifts` leave it."""
    parts = []
    for each in splices:
        parts += [text[start : each.start], *(piece for piece in each.pieces if isinstance(piece, bytes))]
        start = each.end
    return b"".join((*parts, text[start:end]))
