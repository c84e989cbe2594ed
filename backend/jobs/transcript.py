"""A job's output as rows, read anywhere at a cost that does not depend on its size."""

import os
from collections.abc import Iterator
from typing import BinaryIO

from pando.backend.jobs.colours import Painter, uncoloured
from pando.backend.model.limits import JOB_WINDOW_ROWS
from pando.backend.model.replies.jobs import OutputWindow, TerminalScreen

_BLOCK = 1024
_SEARCHED_AT_ONCE = 128 * _BLOCK
# Rows read before a window, for a colour that began there.
_LEAD_ROWS = 50


class Transcript:
    """A row is known by the offset of its first byte.

    It ends with a newline, or else with the first whole block that holds none. So where rows begin can be told from
    the bytes nearby, and no row is longer than two blocks. The rows of a terminal's `screen` follow, one offset each.
    """

    def __init__(self, file: BinaryIO, screen: TerminalScreen | None = None) -> None:
        self.screen = screen
        self._descriptor = file.fileno()
        self.size = os.fstat(self._descriptor).st_size

    def window(self, offset: int | None) -> OutputWindow:
        """The rows before and after an offset, or the last ones."""
        at, reach = self.size if offset is None else min(offset, self.size), 8 * _BLOCK
        while True:
            start, end = self._boundary(at - reach), self._boundary(at + reach)
            rows = list(self._rows(start, end))
            middle = sum(begins < at for begins, _ in rows)
            if (middle >= JOB_WINDOW_ROWS or not start) and (len(rows) - middle >= JOB_WINDOW_ROWS or end == self.size):
                break
            reach *= 2
        first, last = max(middle - JOB_WINDOW_ROWS, 0), middle + JOB_WINDOW_ROWS
        painter, lead = Painter(), min(first, _LEAD_ROWS)
        painted = [(begins, painter.runs_of(_decoded(row))) for begins, row in rows[first - lead : last]]
        at_start, at_end = not start and not first, end == self.size and last >= len(rows)
        return OutputWindow(painted[lead:], at_start, at_end, self.size)

    def find(self, text: str, offset: int, *, backward: bool) -> int | None:
        """The next row from the one at `offset` that holds the text, round the ends. Lower case matches both cases."""
        rows = enumerate(self.screen.rows if self.screen else [], self.size)
        found = [begins for begins, runs in rows if _holds("".join(part for part, _ in runs), text)]
        if (in_file := self._find_in_file(text, offset, backward)) is not None:
            found.append(in_file)
        ahead = [row for row in found if (row < offset if backward else row > offset)]
        return (max if backward else min)(ahead or found, default=None)

    def _find_in_file(self, text: str, offset: int, backward: bool) -> int | None:
        starts = range(0, self.size, _SEARCHED_AT_ONCE)
        for wrapped in (False, True):
            for start in reversed(starts) if backward else starts:
                is_behind = start - _BLOCK > offset if backward else start + _SEARCHED_AT_ONCE + _BLOCK < offset
                found = [] if is_behind and not wrapped else self._matches(text, start, start + _SEARCHED_AT_ONCE)
                ahead = [row for row in found if wrapped or (row < offset if backward else row > offset)]
                if ahead:
                    return ahead[-1 if backward else 0]
        return None

    def _matches(self, text: str, start: int, end: int) -> list[int]:
        start, end = self._boundary(start), self._boundary(end)
        if not _holds(uncoloured(_decoded(self._read(start, end))), text):
            return []
        rows = ((begins, _decoded(row)) for begins, row in self._rows(start, end))
        likely = ((begins, row) for begins, row in rows if _holds(uncoloured(row), text))
        return [begins for begins, row in likely if _holds("".join(part for part, _ in Painter().runs_of(row)), text)]

    def _boundary(self, near: int) -> int:
        """The start of a row, at most two blocks before this offset."""
        if near >= self.size:
            return self.size
        edge = near - near % _BLOCK
        if edge <= 0:
            return 0
        newline = self._read(edge - _BLOCK, edge).rfind(b"\n")
        return edge - _BLOCK + newline + 1 if newline >= 0 else self._character_at(edge)

    def _character_at(self, offset: int) -> int:
        around = self._read(offset - 3, offset + 1)
        return offset - next((back for back in range(4) if around[-1 - back] & 0xC0 != 0x80), 0)

    def _rows(self, start: int, end: int) -> Iterator[tuple[int, bytes]]:
        data, position = self._read(start, end), start
        while position < end:
            line_end = start + (data.find(b"\n", position - start, position - start + 2 * _BLOCK) + 1 or len(data))
            edge = -(-position // _BLOCK) * _BLOCK + _BLOCK
            row_end = line_end if line_end <= edge else self._character_at(edge)
            yield position, data[position - start : row_end - start]
            position = row_end

    def _read(self, start: int, end: int) -> bytes:
        return os.pread(self._descriptor, end - start, start)


def _holds(shown: str, text: str) -> bool:
    return text in (shown.lower() if text == text.lower() else shown)


def _decoded(data: bytes) -> str:
    return data.decode(errors="replace")
