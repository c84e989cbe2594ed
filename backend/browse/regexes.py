"""Running a client's regular expressions where a runaway one can do no harm."""

import contextlib
import subprocess
import sys
import threading
from pathlib import Path

import msgspec

from pando.backend.model.limits import REGEX_SECONDS
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.text import clip, printable
from pando.backend.workspace.workspace import Workspace

_FLAGS = "dgimsuvy"
_Worker = subprocess.Popen[bytes]


class Regexes:
    """Each caller has a child process to itself, and one is kept for the next."""

    def __init__(self, _: Workspace) -> None:
        self._lock = threading.Lock()
        self._idle: _Worker | None = None
        self._closed = False

    def test(
        self, pattern: str, flags: str, texts: list[str], field_name: str, seconds: float = REGEX_SECONDS
    ) -> tuple[list[bool], float]:
        """Whether the pattern matches somewhere in each text, and how much of the processor time that took."""
        if not set(flags) <= set(_FLAGS) or len(set(flags)) < len(flags) or {"u", "v"} <= set(flags):
            message = f"{field_name}.flags {clip(flags, 20)!r} are not flags of a JavaScript regular expression."
            raise invalid(message, f"Use each of {_FLAGS} at most once, and not u with v.")
        reply = self._exchange(msgspec.json.encode([seconds, pattern, flags, [printable(text) for text in texts]]))
        if not reply:
            raise Refusal(
                "limit-exceeded",
                f"{field_name}.matches was stopped: it takes too much time or memory.",
                "Simplify it. A repeat within a repeat, such as (a+)+, takes exponential time.",
            )
        answer, spent = msgspec.json.decode(reply)
        if isinstance(answer, str):
            message = f"{field_name}.matches is not a JavaScript regular expression: {clip(answer, 200)}."
            raise invalid(message, "Escape punctuation with a backslash, or use `exact`.")
        return answer, spent

    def close(self) -> None:
        with self._lock:
            worker, self._idle, self._closed = self._idle, None, True
        if worker:
            _end(worker)

    def _exchange(self, request: bytes) -> bytes:
        with self._lock:
            worker, self._idle = self._idle, None
        if worker and worker.poll() is not None:
            _end(worker)
            worker = None
        worker = worker or subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("regex_worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        assert worker.stdin and worker.stdout
        with contextlib.suppress(BrokenPipeError):
            worker.stdin.write(request + b"\n")
            worker.stdin.flush()
        reply: bytes = worker.stdout.readline()
        with self._lock:
            if reply and self._idle is None and not self._closed:
                self._idle = worker
                return reply
        _end(worker)
        return reply


def _end(worker: _Worker) -> None:
    with contextlib.suppress(BrokenPipeError), worker:
        worker.kill()
