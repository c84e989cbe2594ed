"""The installed `pando` in a real terminal, which is a tmux server of its own."""

import contextlib
import os
import shlex
import shutil
import subprocess
import tempfile
import time

import pytest

from support.processes import PANDO

NEEDS_TMUX = pytest.mark.skipif(
    not (shutil.which("tmux") or os.environ.get("PANDO_TEST_EVERYTHING")), reason="tmux is not installed"
)


class Terminal:
    def __init__(self, socket):
        self.socket = socket

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", os.devnull, "-S", self.socket, *arguments]
        return subprocess.run(command, check=True, capture_output=True, encoding="utf-8").stdout

    def open(self, project, columns, rows):
        command = shlex.join(["env", "-u", "COLUMNS", "-u", "LINES", str(PANDO), str(project)])
        self.tmux("set", "-g", "status", "off", ";", "new", "-d", "-x", str(columns), "-y", str(rows), command)

    def press(self, *keys):
        """By tmux's names, such as `Enter`."""
        self.tmux("send-keys", "--", *keys)

    def answer(self, key, title, text):
        """Open a dialog, fill it and accept."""
        self.press(key)
        self.sees(title)
        self.tmux("send-keys", "-l", "--", text)
        self.press("Enter")

    def text(self):
        return self.tmux("capture-pane", "-p")

    def sees(self, *texts, gone=()):
        """The screen, once it shows them all. The limit only ends a test that has failed."""
        deadline = time.monotonic() + 90
        while True:
            shown = self.text()
            if all(text in shown for text in texts) and not any(text in shown for text in gone):
                return shown
            assert time.monotonic() < deadline, f"Waited for {texts}, without {gone}:\n{shown}"
            time.sleep(0.1)


@contextlib.contextmanager
def terminal_on(project, columns=120, rows=35):
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory(prefix="tmux-", dir="/tmp") as folder:
        terminal = Terminal(f"{folder}/socket")
        terminal.open(project, columns, rows)
        try:
            yield terminal
        finally:
            with contextlib.suppress(subprocess.CalledProcessError):
                terminal.tmux("kill-server")
