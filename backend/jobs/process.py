"""A job's processes: started as one group, which ends with the job and with the host."""

import contextlib
import json
import os
import selectors
import signal
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from pando.backend.jobs.confinement.service import Sandbox
from pando.backend.jobs.network_hint import FailureCounters, Failures
from pando.backend.model.limits import JOB_GRACE_SECONDS

if TYPE_CHECKING:
    from pando.backend.jobs.terminal.device import Terminal

# The job's input is a pipe that only the host holds open. A watcher ends the group when it closes, even by a crash.
_WATCHED = """exec 3<&0 </dev/null; ( (trap '' HUP TERM; read -r _ <&3; kill -KILL 0) >&- 2>&- 4>&- & ); exec 3<&-"""
# The command waits for a line, so that it cannot end before the host has opened its network's counters.
# One byte before any output shows that confinement was set up and the command is about to run.
_SCRIPT = f'read -r _; {_WATCHED}; printf .; exec "$@"'
_LAUNCHER = ["/bin/sh", "-c", _SCRIPT, "sh"]
# Ctrl+C and /dev/tty need a session that has taken the terminal, and bubblewrap begins its own. No shell can do this.
_TAKE_TERMINAL = """
import fcntl, os, signal, sys, termios
if os.getsid(0) != os.getpid():
    os.setsid()
if (given := int(sys.argv[1])) != 4:
    os.dup2(given, 4)
    os.close(given)
fcntl.ioctl(4, termios.TIOCSCTTY, 0)
for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGPIPE", "SIGXFSZ"):
    signal.signal(getattr(signal, name), signal.SIG_DFL)
os.execv(sys.argv[2], sys.argv[2:])
"""
_TICK_SECONDS = 0.05
_DRAIN_SECONDS = 0.5


class Process:
    """Bubblewrap dies with the thread that started it, so one thread makes this and calls `run`.

    Afterwards `failures` has the connections that failed, if it was confined without a network.
    """

    def __init__(
        self,
        command: list[str],
        folder: Path,
        variables: dict[str, str],
        sandbox: Sandbox,
        terminal: "Terminal | None" = None,
    ) -> None:
        """Raises OSError if the command cannot be launched."""
        self._terminal = terminal
        self.failures = Failures()
        # Bubblewrap fails if a mount or a socket that it has listed goes away as it starts.
        for _ in range(3):
            self._launch([*_launcher(terminal, sandbox), *command], folder, variables, sandbox)
            assert self._child.stdin and self._child.stdout
            self._counters = FailureCounters(self._group) if not sandbox.network else None
            with contextlib.suppress(BrokenPipeError):
                self._child.stdin.write(b"\n")
            if self._child.stdout.read(1):
                return
            self._close_counters()
            complaint = self._child.communicate()[1].decode(errors="replace").strip()
        raise OSError(complaint)

    def run(self, write: Callable[[str, bytes], None], should_stop: Callable[[], bool]) -> int | None:
        """Pass the output on until the command ends. Its exit code, or None if it was stopped."""
        child, kill_at = self._child, None
        assert child.stdin and child.stdout and child.stderr
        with child, selectors.DefaultSelector() as streams:
            streams.register(child.stdout, selectors.EVENT_READ, "stdout")
            streams.register(child.stderr, selectors.EVENT_READ, "stderr")
            if self._terminal:
                self._terminal.inside.close()
                streams.register(self._terminal, selectors.EVENT_READ)
            try:
                while child.poll() is None:
                    if kill_at is None and should_stop():
                        kill_at = time.monotonic() + JOB_GRACE_SECONDS
                        self._signal(signal.SIGTERM)
                    elif kill_at and time.monotonic() > kill_at:
                        break
                    self._pass_on(streams, write)
            finally:
                self._signal(signal.SIGKILL)
                child.kill()
                self._close_counters()
            # What has left the group may hold the pipes open for ever.
            deadline = time.monotonic() + _DRAIN_SECONDS
            while streams.get_map() and (self._pass_on(streams, write) or time.monotonic() < deadline):
                if time.monotonic() > deadline + JOB_GRACE_SECONDS:
                    break
        if kill_at:
            return None
        return child.returncode if child.returncode >= 0 else 128 - child.returncode

    @property
    def leader(self) -> int:
        return self._group

    def kill(self) -> None:
        """At once. `run` then returns the exit code of a killed process."""
        self._signal(signal.SIGKILL)

    def _launch(self, command: list[str], folder: Path, variables: dict[str, str], sandbox: Sandbox) -> None:
        reading, writing = os.pipe()
        passed = [self._terminal.inside.fileno()] if self._terminal else []
        with open(reading, "rb") as report:
            try:
                self._child = subprocess.Popen(
                    [*sandbox.prefix, "--info-fd", str(writing), *command] if sandbox.prefix else command,
                    bufsize=0,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.PIPE,
                    cwd="/" if sandbox.prefix else folder,
                    env=variables,
                    pass_fds=[writing, *passed] if sandbox.prefix else passed,
                    start_new_session=True,
                )
            finally:
                os.close(writing)
            # Inside bubblewrap the job has a group of its own, led by the first process there.
            self._group: int = json.loads(report.read() or "{}").get("child-pid", self._child.pid)

    def _close_counters(self) -> None:
        if self._counters:
            self.failures = self._counters.close()

    def _pass_on(self, streams: selectors.BaseSelector, write: Callable[[str, bytes], None]) -> bool:
        if not streams.get_map():
            with contextlib.suppress(subprocess.TimeoutExpired):
                self._child.wait(_TICK_SECONDS)
            return False
        if self._terminal:
            self._terminal.tick()
        ready = streams.select(_TICK_SECONDS)
        for key, _ in ready:
            if self._terminal and key.fileobj is self._terminal:
                if not self._terminal.take_output():
                    streams.unregister(key.fileobj)
            elif data := os.read(key.fd, 1 << 16):
                write(key.data, data)
            else:
                streams.unregister(key.fileobj)
        return bool(ready)

    def _signal(self, number: int) -> None:
        foreground = self._terminal and self._terminal.foreground
        for group in {self._group, foreground or self._group}:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, number)


def _launcher(terminal: "Terminal | None", sandbox: Sandbox) -> list[str]:
    if not terminal:
        return _LAUNCHER
    inside = terminal.inside.fileno()
    # The sandbox has a /dev of its own, and programs such as `tty` look for their terminal's name there.
    named = ["--dev-bind", os.ttyname(inside), "/dev/console"] if sandbox.prefix else []
    taking = [sys.executable, "-I", "-S", "-c", _TAKE_TERMINAL, str(inside)]
    return [*named, *taking, "/bin/sh", "-c", f"{_SCRIPT} <&4 >&4 2>&4 4>&-", "sh"]
