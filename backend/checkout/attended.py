"""Running a program that may ask the person something, such as git with its hooks and its passphrases.

It has the real terminal as its input and as `/dev/tty`. Its output passes through a second terminal, so that it behaves
as under a shell and what it said can be kept. Only the program is waited for, never a child that it leaves running.
"""

import contextlib
import os
import pty
import re
import select
import signal
import subprocess
import termios
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import BinaryIO

from pando.backend.model.limits import GIT_COMMIT_SECONDS

_ERRORS = 2
_POLL_SECONDS = 0.02
_KEPT_BYTES = 8000
_KEPT_CHARACTERS = 2000
_ESCAPES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\))|[\x00-\x08\x0b-\x1f]")


def run_logged(
    command: Sequence[str],
    folder: Path,
    variables: Mapping[str, str],
    log: Path,
    *,
    attended: bool,
    output: BinaryIO | None = None,
) -> int:
    """Its exit status. What it prints goes to `log`, unless `output` takes the standard output.

    Unless it is `attended`, it has no input and a time limit.
    """
    with log.open("ab", buffering=0) as file, contextlib.ExitStack() as stack:
        relayed, written = None, file.fileno()
        if attended and os.isatty(_ERRORS):
            relayed, written = _second_terminal()
            stack.callback(_leave_to_children, relayed)
        try:
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=variables,
                stdin=None if attended else subprocess.DEVNULL,
                stdout=output or written,
                stderr=written,
                start_new_session=not attended,
            )
        finally:
            if relayed is not None:
                os.close(written)
        if relayed is not None:
            _relay(process, relayed, file)
        try:
            return process.wait(None if attended else GIT_COMMIT_SECONDS)
        except KeyboardInterrupt:
            # The caller's locks must last as long as the program.
            process.wait()
            raise
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGTERM)
            file.write(f"\nIt was stopped after {GIT_COMMIT_SECONDS} seconds.\n".encode())
            return process.wait()


def last_words(log: Path) -> str:
    """The end of a log, as plain text."""
    if not log.exists():
        return ""
    with log.open("rb") as file:
        file.seek(max(log.stat().st_size - _KEPT_BYTES, 0))
        lines = file.read(_KEPT_BYTES).decode(errors="replace").split("\n")
    text = "\n".join(_ESCAPES.sub("", line.rstrip("\r").rpartition("\r")[2]) for line in lines).strip()
    return text if len(text) <= _KEPT_CHARACTERS else f"…{text[-_KEPT_CHARACTERS:]}"


def _second_terminal() -> tuple[int, int]:
    outside, inside = pty.openpty()
    termios.tcsetwinsize(inside, termios.tcgetwinsize(_ERRORS))
    # The real terminal translates line ends.
    modes = termios.tcgetattr(inside)
    modes[1] &= ~termios.OPOST
    termios.tcsetattr(inside, termios.TCSANOW, modes)
    return outside, inside


def _relay(process: subprocess.Popen[bytes], relayed: int, log: BinaryIO) -> None:
    # No more than this can be waiting when the program ends, however much a child goes on to write.
    reads_left = 32
    with open(_ERRORS, "wb", closefd=False) as terminal:
        while reads_left:
            has_ended = process.poll() is not None
            try:
                is_ready = select.select([relayed], [], [], 0 if has_ended else _POLL_SECONDS)[0]
                said = os.read(relayed, 65536) if is_ready else b""
            except OSError:
                return
            except KeyboardInterrupt:
                # The program has been interrupted too.
                continue
            log.write(said)
            terminal.write(said)
            terminal.flush()
            if has_ended:
                reads_left = reads_left - 1 if said else 0


def _leave_to_children(relayed: int) -> None:
    """A child's next write would fail if nobody read it. `cat` ends when the last of them has."""
    reading = "exec 3<&0; cat <&3 >/dev/null 2>&1 &"
    subprocess.run(["sh", "-c", reading], stdin=relayed, start_new_session=True)
    os.close(relayed)
