"""Ghostty's terminal emulator, which turns a program's bytes into lines that scroll off and a screen that stays.

On a screen of two rows, `one\\r\\n10%\\r99%\\r\\n> ` gives the line `one`, and leaves `99%` and `> ` on the screen.
What comes out is text with colour codes and no other escape, so a program cannot command another terminal through it.

The emulator keeps no scrollback: each line is handed over once, unwrapped, as it leaves the screen. It is not safe for
several threads.
"""

import re
from collections.abc import Callable
from typing import Any, NamedTuple

from pyghostty.core import Terminal, check, ffi, init_sized, lib, read_buf

# These erase the scrollback, so what is in it must be taken first.
_BEFORE_ERASING = re.compile(rb"(?=\x1b(?:c|\[3J))")
_NO_COLOUR_CODE = re.compile(r"\x1b(?!\[[0-9;:]{0,60}m)|[\x00-\x1a\x1c-\x1f\x7f-\x9f]")
_PIECE_BYTES = 4096
_SCROLLBACK_BYTES = 16 << 20
_BRACKETED_PASTE = 2004
# CAN ends any escape that was begun.
_LEAVE_FULL_SCREEN = b"\x18\x1b[?1049l"


class ScreenRow(NamedTuple):
    """One that `wraps` goes on in the next."""

    text: str
    wraps: bool


def text_of(rows: list[ScreenRow]) -> str:
    return "".join(row.text if row.wraps else f"{row.text}\n" for row in rows)


class Emulator:
    """`reply` gets the answers to the program's questions, such as where the cursor is."""

    def __init__(self, columns: int, rows: int, reply: Callable[[bytes], None]) -> None:
        self._terminal = Terminal(columns, rows, scrollback=1 << 30)
        self._terminal.on_reply(reply)
        self.handle: Any = self._terminal._t[0]
        self._clear_scrollback()

    def close(self) -> None:
        self._terminal.close()

    @property
    def cursor(self) -> tuple[int, int] | None:
        """Its column and row, unless it is hidden."""
        return self._terminal.cursor if self._terminal.get("cursor_visible", "bool") else None

    @property
    def is_full_screen(self) -> bool:
        return bool(self._terminal.get("active_screen", "int") == lib.GHOSTTY_TERMINAL_SCREEN_ALTERNATE)

    @property
    def brackets_pastes(self) -> bool:
        return bool(self._terminal.mode(_BRACKETED_PASTE))

    def feed(self, data: bytes) -> str:
        """Returns what has scrolled off."""
        lines = []
        for start in range(0, len(data), _PIECE_BYTES):
            for piece in _BEFORE_ERASING.split(data[start : start + _PIECE_BYTES]):
                self._terminal.feed(piece)
                lines.append(self._take_scrollback())
        return "".join(lines)

    def resize(self, columns: int, rows: int) -> str:
        """Returns what no longer fits."""
        self._terminal.resize(columns, rows)
        return self._take_scrollback()

    def screen(self) -> list[ScreenRow]:
        return self._rows("active", self._terminal.size[1])

    def screen_text(self) -> str:
        """Down to the last row that holds anything. That row has no line end while the cursor is on it."""
        rows = self.screen()
        while rows and not rows[-1].text:
            rows.pop()
        text = text_of(rows)
        return text.removesuffix("\n") if self._terminal.cursor[1] == len(rows) - 1 else text

    def last_text(self) -> str:
        """All that is left at the end. A program that was killed may have left a full screen over the usual one."""
        text = self.screen_text()
        if not self.is_full_screen:
            return text
        beneath = self.feed(_LEAVE_FULL_SCREEN) + self.screen_text()
        return "\n".join(filter(None, [beneath.removesuffix("\n"), text]))

    def _take_scrollback(self) -> str:
        count = self._terminal.get("scrollback_rows", "size_t")
        if not count:
            return ""
        rows = self._rows("history", count)
        self._clear_scrollback()
        return text_of(rows)

    def _clear_scrollback(self) -> None:
        """A limit of nothing erases it. An escape would too, but might land in the middle of one of the program's."""
        for limit in (0, _SCROLLBACK_BYTES):
            option = lib.GHOSTTY_TERMINAL_OPT_SCROLLBACK_MAX_BYTES
            check(lib.ghostty_terminal_set(self.handle, option, ffi.new("size_t*", limit)), "scrollback")

    def _rows(self, area: str, count: int) -> list[ScreenRow]:
        columns = self._terminal.size[0]
        texts = [_NO_COLOUR_CODE.sub("", text) for text in self._formatted(area, columns, count).split("\r\n")]
        texts += [""] * (count - len(texts))
        # Asking costs more than all the rest, and a row that is far from full cannot wrap.
        return [ScreenRow(text, 2 * len(text) + 1 >= columns and self._wraps(area, y)) for y, text in enumerate(texts)]

    def _formatted(self, area: str, columns: int, count: int) -> str:
        selection = init_sized("GhosttySelection")
        selection.start = self._terminal.ref(0, 0, area)[0]
        selection.end = self._terminal.ref(columns - 1, count - 1, area)[0]
        options, formatter = init_sized("GhosttyFormatterTerminalOptions"), ffi.new("GhosttyFormatter*")
        options.emit, options.selection = lib.GHOSTTY_FORMATTER_FORMAT_VT, selection
        check(lib.ghostty_formatter_terminal_new(ffi.NULL, formatter, self.handle, options[0]), "formatter")
        try:
            return str(read_buf(lambda *buffer: lib.ghostty_formatter_format_buf(formatter[0], *buffer)))
        finally:
            lib.ghostty_formatter_free(formatter[0])

    def _wraps(self, area: str, y: int) -> bool:
        row, wraps = ffi.new("GhosttyRow*"), ffi.new("bool*")
        check(lib.ghostty_grid_ref_row(self._terminal.ref(0, y, area), row), "row")
        check(lib.ghostty_row_get(row[0], lib.GHOSTTY_ROW_DATA_WRAP, wraps), "wrap")
        return bool(wraps[0])
