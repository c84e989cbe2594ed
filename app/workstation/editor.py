"""Handing a text to the person's own editor."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from textual.app import App, SuspendNotSupported

from pando.app.pano_files import read_up_to, using
from pando.backend.model.limits import MAX_VALUE_BYTES
from pando.backend.model.refusal import Refusal

_TAKE_A_LINE = ("vi", "vim", "nvim", "nano", "emacs", "emacsclient", "micro", "kak", "joe", "mg")


class EditorFile:
    """A private file under the text's own name, which tells the editor its language. It stays until `discard`."""

    def __init__(self, name: str, content: bytes) -> None:
        self._first = content
        with using(Path(tempfile.gettempdir())):
            self.path = Path(tempfile.mkdtemp(prefix="pando-edit-"), name)
            self.path.write_bytes(content)

    @property
    def is_changed(self) -> bool:
        try:
            return self.read() != self._first
        except Refusal:
            return False

    def read(self) -> bytes:
        return read_up_to(self.path, MAX_VALUE_BYTES)

    def edit(self, app: App[Any], line: int = 1) -> bytes:
        """What the file holds once the editor has ended well."""
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        at = f" +{line}" if line > 1 and os.path.basename(editor.partition(" ")[0]) in _TAKE_A_LINE else ""
        # Textual does not come back from a suspension that ends in an exception.
        with standing_aside(app):
            try:
                status = subprocess.run(f"{editor}{at} {shlex.quote(str(self.path))}", shell=True).returncode
                trouble = {0: "", 127: "was not found"}.get(status, f"ended with status {status}")
            except OSError as error:
                trouble = f"could not be started ({error.strerror})"
        if trouble:
            hint = f"Your text is in {self.path}." if self.is_changed else "Check $EDITOR."
            raise Refusal("editor-failed", f"{editor} {trouble}, so nothing was saved.", hint)
        return self.read()

    def discard(self) -> None:
        shutil.rmtree(self.path.parent, ignore_errors=True)


@contextlib.contextmanager
def standing_aside(app: App[Any]) -> Iterator[None]:
    """The terminal is the editor's, and so is a Ctrl+C that is pressed in it."""
    with contextlib.ExitStack() as stack:
        for number in (signal.SIGINT, signal.SIGQUIT):
            # The editor would inherit SIG_IGN, but not a handler.
            stack.callback(signal.signal, number, signal.signal(number, lambda *_: None))
        with contextlib.suppress(SuspendNotSupported):
            stack.enter_context(app.suspend())
        yield
