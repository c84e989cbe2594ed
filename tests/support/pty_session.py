"""A program in a terminal of its own, which is its controlling terminal, as under a shell."""

import contextlib
import os
import pty
import select
import subprocess
import sys

_TAKE_TERMINAL = "import os, sys; os.login_tty(0); os.execv(sys.argv[1], sys.argv[1:])"


class PtySession:
    def __init__(self, terminal, process):
        self._terminal, self.process = terminal, process
        self.shown, self._seen = b"", 0

    def type(self, text):
        os.write(self._terminal, text.encode())

    def read(self, seconds):
        if select.select([self._terminal], [], [], seconds)[0]:
            self.shown += os.read(self._terminal, 65536)

    def until(self, condition):
        """The limit only ends a test that has failed."""
        for _ in range(1200):
            if value := condition():
                return value
            self.read(0.1)
        raise AssertionError(f"It never happened: {self.shown[-3000:]!r}")

    def sees(self, text):
        """In what was written since the last text that was seen."""
        self._seen = self.until(lambda: self.shown.find(text.encode(), self._seen) + 1)

    def status(self):
        self.until(lambda: self.process.poll() is not None)
        self.read(0)
        return self.process.returncode


@contextlib.contextmanager
def in_terminal(*command, **variables):
    terminal, inside = pty.openpty()
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120", "LINES": "35"} | variables
    with subprocess.Popen([sys.executable, "-c", _TAKE_TERMINAL, *command], stdin=inside, env=environment) as process:
        try:
            yield PtySession(terminal, process)
        finally:
            process.kill()
            os.close(terminal)
            os.close(inside)
