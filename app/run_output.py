"""Passing a run's output on until it ends. It is read from the run's folder, which spares the host many calls."""

import contextlib
import re
import signal
import sys
import time
from pathlib import Path
from typing import BinaryIO, TextIO

from pando.app.change_loop import ChangeLoop
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.jobs import RunState

_TICK_SECONDS = 0.05
# A host that has crashed writes no status, so it is asked now and then.
_ASK_SECONDS = 10
_COLOUR = re.compile(rb"\x1b\[[0-9;]*m")
_CONTROL = re.compile(rb"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f]|\xc2[\x80-\x9f]")


def follow(loop: ChangeLoop, run: RunState, *, quietly: bool) -> RunState:
    """The run as it has ended. Whatever stops this command, short of SIGKILL, cancels the run."""
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    folder, asked = Path(run.folder), time.monotonic()
    try:
        with (folder / ".stdout").open("rb") as output, (folder / ".stderr").open("rb") as errors:
            while True:
                if not quietly:
                    _pass_on(errors, sys.stderr)
                    _pass_on(output, sys.stdout)
                if run.run_status != "running":
                    return run
                time.sleep(_TICK_SECONDS)
                if not _says_running(folder) or time.monotonic() > asked + _ASK_SECONDS:
                    run = read_reply(RunState, loop.require("runs", {"action": "status", "runId": run.run_id}))
                    asked = time.monotonic()
    finally:
        if run.run_status == "running":
            loop.require("runs", {"action": "cancel", "runId": run.run_id})


def _says_running(folder: Path) -> bool:
    with contextlib.suppress(OSError):
        return (folder / "status").read_bytes() == b"running\n"
    return True


def _pass_on(source: BinaryIO, stream: TextIO) -> None:
    """The person's jobs are told to use colours, which a pipe does not want. Nothing may command a terminal."""
    while data := source.readline(1 << 16):
        data = _COLOUR.sub(b"", data)
        stream.buffer.write(_CONTROL.sub(b"?", data) if stream.isatty() else data)
    stream.flush()
