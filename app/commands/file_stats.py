"""pando file-stats"""

import contextlib
import json
import shutil
import tempfile
from collections.abc import Iterator
from typing import IO

import click

from pando.app.output import json_option, print_json, say
from pando.backend.attachments.file_stats.columns import ColumnStats
from pando.backend.attachments.file_stats.describe import Description, Hints, describe
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip, counted

_SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "bar": "|", "space": " "}
_SHOWN_FREQUENCIES = 5


@click.command("file-stats")
@click.argument("file")
@click.option("--separator", metavar="CHARACTER", help="One character, or tab.")
@click.option("--encoding", metavar="NAME", help="Such as cp1251 or shift-jis.")
@click.option("--header-line", type=click.IntRange(0, 10_000), metavar="N", help="Where the header is; 0 for none.")
@click.option("--decimal", type=click.Choice(["point", "comma"]), help="The mark before the fraction.")
@click.option("--dates", type=click.Choice(["day-first", "month-first"]), help="How to read 01/02/2024.")
@json_option
def command(
    file: str,
    separator: str | None,
    encoding: str | None,
    header_line: int | None,
    decimal: str | None,
    dates: str | None,
    as_json: bool,
) -> None:
    """Say what is in a file, or with - in the input: its size and lines, and for a CSV or TSV each of its columns.

    The options are for a file that is ambiguous. A note then says so, and names the one to give.
    """
    choices = frozenset(filter(None, (decimal, dates)))
    hints = Hints(_separator(separator), _encoding(encoding), header_line, choices)
    try:
        with _opened(file) as stream:
            found = describe(stream, file, hints)
    except OSError as error:
        raise Refusal("not-found", f"{file} cannot be read: {error.strerror}.", "Check the path.") from error
    if as_json:
        print_json(found.to_wire())
    else:
        say(*_lines(found))
    for note in found.notes:
        say(f"note: {note}", to_errors=True)


def _separator(given: str | None) -> str | None:
    separator = given and _SEPARATORS.get(given, given.replace("\\t", "\t"))
    if separator is not None and (len(separator) != 1 or separator in '"\r\n'):
        raise click.BadParameter("Give one character, other than a quote or a line break.", param_hint="--separator")
    return separator


def _encoding(given: str | None) -> str | None:
    try:
        "".encode(given if given is not None else "utf-8")
    except (LookupError, ValueError) as error:
        raise click.BadParameter("There is no such encoding.", param_hint="--encoding") from error
    return given


@contextlib.contextmanager
def _opened(file: str) -> Iterator[IO[bytes]]:
    """A pipe is copied to the disk, since it may have to be read again."""
    with open(0 if file == "-" else file, "rb") as stream:
        if stream.seekable():
            yield stream
            return
        with tempfile.TemporaryFile() as copy:
            shutil.copyfileobj(stream, copy)
            yield copy


def _lines(found: Description) -> Iterator[str]:
    measures, layout = found.measures, found.layout
    encoding = f", {measures.encoding}" if measures.encoding else ""
    yield f"{counted(measures.bytes, 'byte')}, {counted(measures.lines, 'line')}{encoding}"
    if layout:
        separator = next((name for name, each in _SEPARATORS.items() if each == layout.separator), layout.separator)
        yield f"{counted(found.rows, 'row')}, {counted(len(found.columns), 'column')}, separator: {separator}"
        names = ", ".join(clip(column.name, 200) for column in found.columns)
        yield f"header, line {layout.top.line}: {names}" if layout.is_header else "no header"
    for column in found.columns:
        yield from _column_lines(column.stats(), column.extremes)


def _column_lines(column: ColumnStats, extremes: list[str]) -> Iterator[str]:
    def shown(value: str) -> str:
        return json.dumps(value, ensure_ascii=False) if column.type == "text" or "," in value else value

    uniqueness = {True: "unique", False: "not unique", None: "perhaps unique"}[column.unique]
    distinct = f"{'about ' if 'distinct' in column.approximate else ''}{column.distinct} distinct"
    yield ""
    yield f"{column.name}: {column.type}, {counted(column.nulls, 'null')}, {distinct}, {uniqueness}"
    if extremes:
        yield f"  range: {' to '.join(extremes)}"
    if column.samples:
        yield f"  samples: {', '.join(map(shown, column.samples))}"
    if column.distribution and not column.unique:
        counts = (f"{shown(frequent.value)} ×{frequent.count}" for frequent in column.distribution[:_SHOWN_FREQUENCIES])
        yield f"  most frequent{', at least' if 'distribution' in column.approximate else ''}: {', '.join(counts)}"
