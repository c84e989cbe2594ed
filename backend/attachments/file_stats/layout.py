"""Finding a table's separator and its header, from the beginning of the file."""

import contextlib
import csv
import io
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from pando.backend.attachments.file_stats.value_formats import family_of

_SAMPLE_CHARACTERS = 1 << 20
_SEPARATORS = "\t;,|"
_SAMPLE_ROWS = 200
_STATED_SEPARATOR = re.compile(r'"?sep=(.)"?\r?$', re.IGNORECASE | re.MULTILINE)
_YEAR = re.compile(r"(19|20)\d\d")


@dataclass(frozen=True)
class Row:
    """`line` is where it begins, and `cells` end with the last that is filled. `width` counts the empty ones too."""

    line: int
    cells: list[str]
    width: int


@dataclass(frozen=True)
class Layout:
    """`top` is the table's first row. `agreement` is the share of the sampled rows that are as wide as it is."""

    separator: str
    top: Row
    is_header: bool
    has_title: bool
    agreement: float


def find_layout(lines: Iterable[str], separator: str | None, header_line: int | None) -> Layout | None:
    """None if it has no rows. A `header_line` of 0 says that there is no header."""
    sample = io.StringIO(newline="")
    for line in lines:
        if sample.write(line) and sample.tell() >= _SAMPLE_CHARACTERS:
            break
    return _best_layout(sample.getvalue(), separator, header_line)


def _best_layout(sample: str, separator: str | None, header_line: int | None) -> Layout | None:
    stated = _STATED_SEPARATOR.match(sample.replace("\r", "\n"))
    candidates = separator or (stated[1] if stated else _SEPARATORS)
    first_line = header_line or (2 if stated else 1)
    layouts = [_layout(rows, each, header_line) for each in candidates if (rows := _rows(sample, each, first_line))]
    # With semicolons and decimal commas, commas split the rows evenly too, but not the header.
    split = [layout for layout in layouts if layout.top.width > 1 and layout.agreement > 0.3]
    if not split:
        return min(layouts, key=lambda each: (each.top.width > 1, each.separator != ","), default=None)
    return max(
        split,
        key=lambda each: (
            each.is_header,
            round(each.agreement, 1),
            -each.top.line,
            each.separator == "\t",
            each.top.width,
        ),
    )


def _rows(sample: str, separator: str, first_line: int) -> list[Row]:
    lines = islice(io.StringIO(sample, newline=""), first_line - 1, None)
    reader, rows, line = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " "), [], first_line
    with contextlib.suppress(csv.Error):
        for cells in reader:
            filled = [cell.strip() for cell in cells]
            while filled and not filled[-1]:
                filled.pop()
            rows += [Row(line, filled, len(cells))] if filled else []
            line = first_line + reader.line_num
            if len(rows) == _SAMPLE_ROWS:
                return rows
    return rows[:-1] if len(sample) >= _SAMPLE_CHARACTERS and len(rows) > 1 else rows


def _layout(rows: list[Row], separator: str, header_line: int | None) -> Layout:
    start = 0 if header_line is not None else _start_of(rows)
    top, below = rows[start], rows[start + 1 :]
    is_header = bool(header_line) if header_line is not None else _is_header(top, below)
    if separator == "," and not is_header and start and _is_one_column(rows):
        return Layout(";", rows[0], True, False, 0)
    fitting = sum(row.width == top.width or len(row.cells) == len(top.cells) for row in rows[start:])
    return Layout(separator, top, is_header, start > 0, fitting / (len(below) + 1))


def _is_one_column(rows: list[Row]) -> bool:
    """Numbers with a decimal comma, under one name."""
    return rows[0].width == 1 and all(row.width <= 2 and family_of(",".join(row.cells)) == "number" for row in rows[1:])


def _start_of(rows: list[Row]) -> int:
    """Past titles, which fill few cells, even where a spreadsheet has padded them, and past comments."""
    filled = Counter(len(row.cells) for row in rows)
    width = max(filled, key=lambda each: (filled[each] * (1 if each == 1 else 2), each))
    for position, row in enumerate(rows):
        count, following = sum(map(bool, row.cells)), rows[position + 1 : position + 2]
        is_full = len(row.cells) >= width and (count > 1 or width == 1 or not row.cells[0]) and 2 * count >= width
        is_comment = row.cells[0].startswith("# ") and len(row.cells) != width
        # A header that lacks the name of a column or two, as R writes it.
        heads_values = count > max(width // 2, 1) and following and not _is_header(following[0], rows[position + 2 :])
        if (is_full or heads_values) and not is_comment:
            return position
    return 0


def _is_header(top: Row, below: list[Row]) -> bool:
    """Unless it holds values as the rows below it do. Years in a row are names."""
    families = [family_of(cell) if cell else "" for cell in top.cells]
    values = [cell for cell, family in zip(top.cells, families, strict=True) if family not in ("text", "")]
    if not values or (len(set(values)) == len(values) > 1 and all(map(_YEAR.fullmatch, values))):
        return True
    for position, family in enumerate(families):
        cells = [row.cells[position] for row in below[:20] if position < len(row.cells) and row.cells[position]]
        if (
            family
            and cells
            and family not in (under := set(map(family_of, cells)))
            and (family != "text" or "text" not in under)
        ):
            return True
    return False
