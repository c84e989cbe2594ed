"""Describing a file. A clean table is read once, and again only for columns that turn out other than they began."""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import islice, zip_longest
from pathlib import PurePath
from typing import IO

from pando.backend.attachments.file_stats.columns import Column
from pando.backend.attachments.file_stats.layout import Layout, find_layout
from pando.backend.attachments.file_stats.text_files import Measures, lines_of, measure
from pando.backend.attachments.file_stats.value_counts import keep_within
from pando.backend.attachments.file_stats.value_formats import SPELLINGS, TEXT
from pando.backend.model.limits import (
    MAX_COUNTED_BYTES,
    MAX_HASHED_VALUES,
    MAX_ROW_CHARACTERS,
    MAX_TABLE_COLUMNS,
    MIB,
)
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.text import clip, counted

_TABLES, _PERHAPS_TABLES = (".csv", ".tsv", ".tab", ".psv"), ("", ".txt", ".dat")
_DOCUMENTS = (".pdf", ".docx", ".xlsx", ".pptx")
_BATCH_BYTES, _BYTES_PER_CELL = 16 * MIB, 64
_CHOICES = {"number": "--decimal point or --decimal comma", "date": "--dates day-first or --dates month-first"}
_TOTAL = re.compile(r"(grand )?totals?:?|sum(me)?:?|gesamt\w*:?|totaa?le?:?", re.IGNORECASE)

_Batch = tuple[list[list[str]], list[int]]


@dataclass(frozen=True)
class Hints:
    """What the caller knows, and need not be guessed. `choices` are those of spellings."""

    separator: str | None = None
    encoding: str | None = None
    header_line: int | None = None
    choices: frozenset[str] = frozenset()
    counted_bytes: int = MAX_COUNTED_BYTES
    hashed_values: int = MAX_HASHED_VALUES

    @property
    def mean_a_table(self) -> bool:
        return bool(self.separator or self.choices) or self.header_line is not None


@dataclass
class Description:
    """`notes` say what was assumed, passed over, or could not be decided."""

    measures: Measures
    layout: Layout | None = None
    rows: int = 0
    columns: list[Column] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def to_wire(self) -> Json:
        sizes = {"bytes": self.measures.bytes, "lines": self.measures.lines}
        if self.layout is None:
            return sizes
        columns = [to_wire(column.stats()) for column in self.columns]
        return sizes | {"separator": self.layout.separator, "rows": self.rows, "columns": columns}


def describe(file: IO[bytes], name: str, hints: Hints) -> Description:
    """`file` must be able to seek."""
    try:
        measures = measure(file, hints.encoding)
    except UnicodeError as error:
        raise Refusal("invalid-encoding", f"{name} is not in {hints.encoding}.", "Check --encoding.") from error
    suffix, found = PurePath(name).suffix.lower(), Description(measures)
    is_table = suffix in _TABLES or hints.mean_a_table
    if measures.encoding is None:
        found.notes.append("It is not text. `extract` reads it." if suffix in _DOCUMENTS else "It is not text.")
    elif measures.longest_line > MAX_ROW_CHARACTERS:
        if is_table:
            message = f"{name} has a line of more than {MAX_ROW_CHARACTERS:,} characters."
            raise Refusal("limit-exceeded", message, "Check that it is a table.")
    elif is_table or suffix in _PERHAPS_TABLES:
        csv.field_size_limit(MAX_ROW_CHARACTERS)
        text = io.TextIOWrapper(file, measures.encoding, newline="")
        try:
            layout = find_layout(lines_of(text), hints.separator, hints.header_line)
            if layout and (is_table or _looks_like_a_table(layout, measures)):
                _Table(text, layout, hints, found).read()
        finally:
            text.detach()
    if measures.is_padded:
        found.notes.append("Its NUL bytes were left out. If it is UTF-16 without a mark, give --encoding utf-16-le.")
    elif measures.encoding in ("cp1252", "latin-1") and not hints.encoding:
        found.notes.append("It is not UTF-8, and was read as Western European. --encoding names another.")
    return found


def _looks_like_a_table(layout: Layout, measures: Measures) -> bool:
    is_json = layout.top.cells[0].startswith(("{", "["))
    return layout.top.width > 1 and layout.agreement >= 0.9 and measures.lines > layout.top.line and not is_json


class _Table:
    def __init__(self, text: IO[str], layout: Layout, hints: Hints, found: Description) -> None:
        self._text, self._layout, self._hints, self._found = text, layout, hints, found
        chosen = {spelling.family for spelling in SPELLINGS if spelling.choice in hints.choices}
        self._spellings = [each for each in SPELLINGS if each.family not in chosen or each.choice in hints.choices]
        self._columns: list[Column] = []
        self._ragged: dict[str, tuple[int, int]] = {}
        self._quoting = csv.QUOTE_MINIMAL
        self._is_strict = True
        self._last: tuple[list[str], int] = ([], 0)

    def read(self) -> None:
        found = self._found
        while not self._first_pass():
            self._columns, self._ragged = [], {}
        self._settle_doubts()
        if stale := {position: each for position, each in enumerate(self._columns) if each.is_stale}:
            for column in stale.values():
                column.start()
            for batch in self._batches():
                self._count(batch, stale)
        named = len(self._layout.top.cells)
        found.layout = self._layout
        found.columns = [each for position, each in enumerate(self._columns) if position < named or each.tally.total]
        found.notes += self._notes()

    def _first_pass(self) -> bool:
        """False if it has to begin again, with another idea of quotes."""
        self._found.rows = 0
        self._widen(len(self._layout.top.cells))
        try:
            for rows, lines in self._batches():
                self._note_ragged(rows, lines)
                self._widen(max(map(len, rows)))
                self._count((rows, lines), dict(enumerate(self._columns)))
                self._found.rows += len(rows)
                self._last = rows[-1], lines[-1]
        except _StrayQuote as stray:
            self._found.notes.append(f"The row at line {stray.line} has a quote that is part of a value.")
            self._is_strict = False
            self._quoting = csv.QUOTE_NONE if self._layout.separator == "\t" else self._quoting
            return False
        return True

    def _widen(self, width: int) -> None:
        if width > MAX_TABLE_COLUMNS:
            raise Refusal("limit-exceeded", f"It has more than {MAX_TABLE_COLUMNS:,} columns.", "Check --separator.")
        names = self._layout.top.cells if self._layout.is_header else []
        for position in range(len(self._columns), width):
            name = " ".join(names[position].split()) if position < len(names) else ""
            self._columns.append(column := Column(name or f"column {position + 1}", self._spellings))
            column.is_stale = self._found.rows > 0

    def _batches(self) -> Iterator[_Batch]:
        """Rows that are not blank, with the lines at which they begin."""
        layout, before = self._layout, self._layout.top.line - 1
        spaces = layout.separator != " "
        dialect = {"delimiter": layout.separator, "quoting": self._quoting, "skipinitialspace": spaces}
        reader = csv.reader(islice(lines_of(self._text), before, None), strict=self._is_strict, **dialect)  # type: ignore[arg-type]
        rows, lines, size, line = list[list[str]](), list[int](), 0, before + 1
        try:
            for row in reader:
                if (text := "".join(row)).strip() and (line > before + 1 or not layout.is_header):
                    rows.append(row)
                    lines.append(line)
                    size += len(text) + _BYTES_PER_CELL * max(len(row), len(self._columns))
                    if size > _BATCH_BYTES:
                        yield rows, lines
                        rows, lines, size = [], [], 0
                line = before + reader.line_num + 1
        except csv.Error as error:
            if "expected after" in str(error) and before + reader.line_num == line:
                raise _StrayQuote(line) from error
            message = f"A quote in the row at line {line} is not closed."
            raise Refusal("invalid-syntax", message, 'Close it. Within quotes, a quote is written "".') from error
        if rows:
            yield rows, lines

    def _count(self, batch: _Batch, columns: dict[int, Column]) -> None:
        rows, lines = batch
        cells = list(zip_longest(*rows, fillvalue=""))
        for position, column in columns.items():
            column.add(cells[position] if position < len(cells) else [""] * len(rows), lines)
        keep_within([column.tally for column in self._columns], self._hints.counted_bytes, self._hints.hashed_values)

    def _note_ragged(self, rows: list[list[str]], lines: list[int]) -> None:
        top = self._layout.top
        if set(map(len, rows)) != {top.width}:
            for row, line in zip(rows, lines, strict=True):
                how = "fewer" if len(row) < len(top.cells) else "more" if "".join(row[top.width :]).strip() else ""
                first, count = self._ragged.get(how, (line, 0))
                self._ragged |= {how: (first, count + 1)} if how else {}

    def _settle_doubts(self) -> None:
        """A column that fits two spellings goes by those that fit only one. If none does, it is left as written."""
        sure = {each.spellings[0].choice for each in self._columns if len(each.spellings) == 2 and each.tally.total}
        for column in self._columns:
            if not (column.is_in_doubt and (doubt := column.doubt)):
                continue
            first, second, _ = column.spellings
            fitting = [spelling for spelling in (first, second) if spelling.choice in sure]
            # Where commas separate, a bare point is no mark of thousands.
            if not fitting and self._layout.separator == "," and first.choice == "point" and "," not in doubt.value:
                fitting = [first]
            if len(fitting) != 1:
                fitting = [replace(first, plain=TEXT.plain, is_as_written=True)]
                column.ambiguity = (
                    f"{doubt.value!r} at line {doubt.line} may be {first.plain(doubt.value)} or "
                    f"{second.plain(doubt.value)}, so the column is left as written. Give {_CHOICES[first.family]}."
                )
            column.is_stale |= fitting[0] is not first
            column.spellings = [*fitting, TEXT]

    def _notes(self) -> Iterator[str]:
        layout = self._layout
        if layout.has_title:
            yield f"The table begins at line {layout.top.line}. --header-line names another."
        if not layout.is_header and self._hints.header_line is None:
            yield f"Line {layout.top.line} holds values, so there is no header. --header-line says otherwise."
        cells, line = self._last
        if _TOTAL.fullmatch(next(filter(None, map(str.strip, cells)), "")):
            yield f"Line {line} may hold the totals, and is counted as a row. If so, take it off."
        for how, (first, count) in self._ragged.items():
            yield f"There are {how} cells than in the first row in {counted(count, 'row')}, first at line {first}."
        for column in self._found.columns:
            name = clip(column.name, 60)
            if column.ambiguity:
                yield f"{name} is ambiguous: {column.ambiguity}"
            elif _may_be_serial_dates(column):
                yield f"{name} may be dates that a spreadsheet saved as days since 1900. It is read as numbers."
            elif column.misfit:
                yield f"{name} is text because of {clip(column.misfit.value, 60)!r} at line {column.misfit.line}."


def _may_be_serial_dates(column: Column) -> bool:
    is_named_so = re.search(r"(?i)dat[eu]|day|time|ed$|[_ ](at|on)$", column.name) and column.extremes
    return bool(is_named_so) and all(re.fullmatch(r"[345]\d{4}(\.\d+)?", value) for value in column.extremes)


class _StrayQuote(Exception):
    def __init__(self, line: int) -> None:
        self.line = line
