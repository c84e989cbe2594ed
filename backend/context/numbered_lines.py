"""Pages of numbered lines."""

from collections.abc import Iterable, Sequence

from pando.backend.model.refusal import Refusal
from pando.backend.model.text import counted


def lines_of(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def numbered(index: int, line: str) -> str:
    return f"{index + 1:6}|{line}"


def fitting(rows: Iterable[str], most_bytes: int) -> list[str]:
    """The first rows that fit, and always the first one, so that paging gets on."""
    taken: list[str] = []
    for row in rows:
        most_bytes -= len(row.encode(errors="replace")) + 1
        if taken and most_bytes < 0:
            break
        taken.append(row)
    return taken


def check_offset(offset: int, lines: Sequence[object]) -> None:
    if offset and offset >= len(lines):
        message = f"offset {offset} is past the end: the text has {counted(len(lines), 'line')}."
        raise Refusal("invalid-request", message, "offset counts the lines to skip, from 0.")


def with_remainder(rows: list[str], next_offset: int, total: int) -> str:
    note = f"({counted(total - next_offset, 'more line')}. Continue with offset {next_offset}.)"
    return "\n".join([*rows, "", note] if next_offset < total else rows)
