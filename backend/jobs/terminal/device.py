"""A job's pseudo-terminal. The host holds it, so it outlasts the workstation.

The program's own bytes are never kept. The job's output is what scrolls off the emulator's screen, and at the end the
screen itself: as plain text in the usual streams, and with its colours in one more file for the Jobs screen.
"""

import contextlib
import os
import re
import sys
import termios
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

from pando.backend.jobs.colours import Painter, uncoloured
from pando.backend.jobs.output import OutputFile
from pando.backend.jobs.terminal.emulator import Emulator
from pando.backend.jobs.terminal.keys import key_bytes, paste_bytes
from pando.backend.jobs.terminal.service import COLOURED, SAVED_SCREEN, has_ended
from pando.backend.model.limits import MAX_UNREAD_INPUT_BYTES
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.jobs import TerminalScreen

# Unless a program reads key by key, the kernel silently cuts a line to this.
_LONGEST_LINE = 4095 if sys.platform == "linux" else 1023
_IUTF8 = 0x4000
_SAVE_SECONDS = 0.5


class Terminal:
    """Any thread may call it. `write` gets the plain text, and a file in `folder` the same with its colours.

    `inside` is the program's end. `changes` counts what may have changed the screen, and `active_at` is the last
    time, by the monotonic clock, that the program wrote.
    """

    def __init__(self, size: tuple[int, int], folder: Path, write: Callable[[bytes], None]) -> None:
        self._coloured, self._write = OutputFile(folder / COLOURED), write
        self._saved_screen = folder / SAVED_SCREEN
        self._saved = (0.0, 0)
        self._is_on_disk = False
        self._outside, inside = os.openpty()
        self.inside = open(inside, "rb", buffering=0)  # noqa: SIM115
        os.set_blocking(self._outside, False)
        settings = termios.tcgetattr(inside)
        # Backspace then erases a whole character.
        settings[0] |= _IUTF8
        termios.tcsetattr(inside, termios.TCSANOW, settings)
        termios.tcsetwinsize(inside, size[::-1])
        self._emulator = Emulator(*size, self._answer)
        self._unsent = bytearray()
        self._lock = threading.RLock()
        self._is_open = True
        self.changes = 0
        self.active_at = 0.0

    def fileno(self) -> int:
        return self._outside

    def take_output(self) -> bool:
        """For when there is something to read. False once no process has the terminal open."""
        try:
            data = os.read(self._outside, 1 << 16)
        except BlockingIOError:
            return True
        except OSError:
            return False
        with self._lock:
            self._keep(self._emulator.feed(data))
            self.active_at = time.monotonic()
        return bool(data)

    def tick(self) -> None:
        """For several times a second. It saves the screen now and then, which a crash of the host would lose."""
        with self._lock, contextlib.suppress(OSError):
            self._pass_input()
            (at, changes), now = self._saved, time.monotonic()
            if changes != self.changes and now - at > _SAVE_SECONDS:
                self._saved, self._is_on_disk = (now, self.changes), True
                self._saved_screen.write_text(self._emulator.screen_text(), "utf-8")

    @property
    def foreground(self) -> int | None:
        """The process group that has the terminal."""
        with contextlib.suppress(OSError):
            return os.tcgetpgrp(self._outside) or None
        return None

    def send(self, data: bytes) -> None:
        with self._while_open():
            if len(self._unsent) + len(data) > MAX_UNREAD_INPUT_BYTES:
                hint = "Wait until it reads, or put the text in a file."
                raise Refusal("limit-exceeded", "The job has not read its earlier input.", hint)
            reads_lines = termios.tcgetattr(self._outside)[3] & termios.ICANON
            if reads_lines and max(map(len, re.split(rb"[\r\n\x04]", data))) > _LONGEST_LINE:
                message = f"A terminal takes lines of at most {_LONGEST_LINE} bytes."
                raise Refusal("limit-exceeded", message, "Put the text in a file.")
            self._unsent += data
            self._pass_input()

    def press(self, keys: list[str]) -> None:
        with self._while_open():
            self.send(b"".join(key_bytes(self._emulator, key) for key in keys))

    def paste(self, text: str) -> None:
        with self._while_open():
            self.send(paste_bytes(self._emulator, text))

    def resize(self, size: tuple[int, int]) -> None:
        with self._lock:
            if self._is_open and termios.tcgetwinsize(self._outside) != size[::-1]:
                self._keep(self._emulator.resize(*size))
                termios.tcsetwinsize(self._outside, size[::-1])

    def held(self) -> contextlib.AbstractContextManager[bool]:
        """Meanwhile nothing scrolls, so the files and the screen fit together."""
        return self._lock

    def screen(self) -> TerminalScreen | None:
        """None once the files have it all."""
        with self._lock:
            if not self._is_open:
                return None
            rows, painter = self._emulator.screen(), Painter()
            return TerminalScreen(
                rows=[painter.runs_of(row.text) for row in rows],
                wrapping=[y for y, row in enumerate(rows) if row.wraps],
                cursor=self._emulator.cursor,
                is_full_screen=self._emulator.is_full_screen,
            )

    def screen_text(self) -> str:
        with self._lock:
            return uncoloured(self._emulator.screen_text()) if self._is_open else ""

    def close(self) -> None:
        with self._lock:
            self._keep(self._emulator.last_text())
            self._drop_saved_screen()
            self._is_open = False
            self._unsent.clear()
            self._emulator.close()
            self._coloured.close()
            self.inside.close()
            os.close(self._outside)

    @contextlib.contextmanager
    def _while_open(self) -> Iterator[None]:
        with self._lock:
            if not self._is_open:
                raise has_ended()
            yield

    def _keep(self, text: str) -> None:
        self.changes += 1
        if text:
            self._drop_saved_screen()
            self._coloured.write(text.encode())
            self._write(uncoloured(text).encode())

    def _drop_saved_screen(self) -> None:
        if self._is_on_disk:
            self._is_on_disk = False
            with contextlib.suppress(OSError):
                self._saved_screen.unlink()

    def _pass_input(self) -> None:
        """The kernel takes a few kilobytes at a time."""
        if self._unsent:
            with contextlib.suppress(OSError):
                del self._unsent[: os.write(self._outside, self._unsent)]

    def _answer(self, data: bytes) -> None:
        """A program that asks without ever reading gets no more answers."""
        if len(self._unsent) < MAX_UNREAD_INPUT_BYTES:
            self._unsent += data
