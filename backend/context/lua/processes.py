"""The processes that hold one version of the scripts."""

import contextlib
import json
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pando.backend.model.limits import MAX_LUA_PROCESSES
from pando.backend.model.refusal import Json

# Starting a process takes longer than most calls, and a script's variables live in the one that it ran in.
_PATIENCE_SECONDS = 0.1


@dataclass(frozen=True)
class Script:
    name: str
    source: str


class ScriptError(Exception):
    """Its text is for the person alone, since it may quote what a filter was meant to hide."""


class Process:
    def __init__(self, setup: Json) -> None:
        self._seconds = setup["seconds"]
        self._child = subprocess.Popen(
            [sys.executable, "-P", str(Path(__file__).with_name("worker.py"))],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._send(setup)

    @property
    def is_alive(self) -> bool:
        return self._child.poll() is None

    def load(self, script: Script) -> list[str]:
        """The names of the functions that it defines."""
        try:
            reply = self.ask({"load": {"name": script.name, "source": script.source}})
        except ScriptError as error:
            raise error if str(error).startswith(script.name) else ScriptError(f"{script.name}: {error}") from None
        if "denied" in reply:
            raise ScriptError(f"{script.name}: pando_deny was called outside a filter or a hook")
        functions: list[str] = reply["functions"]
        return functions

    def ask(self, request: Json) -> Json:
        assert self._child.stdout
        self._send(request)
        if not (line := self._child.stdout.readline()).endswith(b"\n"):
            timed_out = self._child.wait() == -signal.SIGALRM
            raise ScriptError(
                f"timed out after {self._seconds:g} s" if timed_out else "Lua crashed or ran out of memory"
            )
        reply: Json = json.loads(line)
        if "error" in reply:
            if "not enough memory" in reply["error"]:
                # What the script hoards would fail the next call too.
                self.end()
            raise ScriptError(reply["error"])
        return reply

    def end(self) -> None:
        with contextlib.suppress(BrokenPipeError), self._child:
            self._child.kill()

    def _send(self, message: Json) -> None:
        assert self._child.stdin
        with contextlib.suppress(BrokenPipeError):
            self._child.stdin.write(json.dumps(message).encode() + b"\n")
            self._child.stdin.flush()


class Pool:
    """Calls share one process. While it is held up, others are started, so that a hang stops only its own call."""

    def __init__(self, setup: Json, scripts: Sequence[Script], first: Process) -> None:
        self._setup, self._scripts = setup, scripts
        self._idle: Process | None = first
        self._returned = threading.Condition()
        self._room = threading.Semaphore(MAX_LUA_PROCESSES)
        self._closed = False

    def ask(self, request: Json) -> Json:
        with self._room:
            process = self._take()
            try:
                return process.ask(request)
            finally:
                self._give_back(process)

    def close(self) -> None:
        with self._returned:
            process, self._idle, self._closed = self._idle, None, True
        if process:
            process.end()

    def _take(self) -> Process:
        with self._returned:
            self._returned.wait_for(lambda: self._idle, _PATIENCE_SECONDS)
            process, self._idle = self._idle, None
        if process and process.is_alive:
            return process
        if process:
            process.end()
        with contextlib.ExitStack() as failing:
            process = Process(self._setup)
            failing.callback(process.end)
            for script in self._scripts:
                process.load(script)
            failing.pop_all()
        return process

    def _give_back(self, process: Process) -> None:
        with self._returned:
            if process.is_alive and self._idle is None and not self._closed:
                self._idle = process
                self._returned.notify()
                return
        process.end()
