"""A job's processes: started as one group, which ends with the job and with the host."""

import contextlib
import json
import os
import selectors
import signal
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

from pando.backend.jobs.confinement.service import Sandbox
from pando.backend.jobs.network_hint import FailureCounters, Failures
from pando.backend.model.limits import JOB_GRACE_SECONDS

# The job's input is a pipe that only the host holds open. A watcher ends the group when it closes, even by a crash.
_WATCHED = """exec 3<&0 </dev/null; ( (trap '' TERM; read -r _ <&3; kill -KILL 0) >/dev/null 2>&1 & ); exec 3<&-"""
# The command waits for a line, so that it cannot end before the host has opened its network's counters.
# One byte before any output shows that confinement was set up and the command is about to run.
_LAUNCHER = ["/bin/sh", "-c", f'read -r _; {_WATCHED}; printf .; exec "$@"', "sh"]
_TICK_SECONDS = 0.05
_DRAIN_SECONDS = 0.5


class Process:
    """Bubblewrap dies with the thread that started it, so one thread makes this and calls `run`.

    Afterwards `failures` has the connections that failed, if it was confined without a network.
    """

    def __init__(self, command: list[str], folder: Path, variables: dict[str, str], sandbox: Sandbox) -> None:
        """Raises OSError if the command cannot be launched."""
        self.failures = Failures()
        # Bubblewrap fails if a mount or a socket that it has listed goes away as it starts.
        for _ in range(3):
            self._launch([*_LAUNCHER, *command], folder, variables, sandbox)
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
                    pass_fds=[writing] if sandbox.prefix else [],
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
        ready = streams.select(_TICK_SECONDS)
        for key, _ in ready:
            if data := os.read(key.fd, 1 << 16):
                write(key.data, data)
            else:
                streams.unregister(key.fileobj)
        return bool(ready)

    def _signal(self, number: int) -> None:
        with contextlib.suppress(ProcessLookupError, PermissionError):
            os.killpg(self._group, number)
