"""Starting the child that reads a document, and holding it to its limits."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable

from pando.backend.model.limits import EXTRACT_MEMORY_MIB, EXTRACT_SECONDS, MAX_DOCUMENT_BYTES, MIB
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip, printable

# With this exit code the child prints a refusal's code, its reason and its hint, one to a line.
REFUSED = 3

_TICK_SECONDS = 0.2


def require_small(name: str, size: int) -> None:
    if size > MAX_DOCUMENT_BYTES:
        message = f"{printable(name)} is larger than {MAX_DOCUMENT_BYTES // MIB} MiB."
        raise Refusal("limit-exceeded", message, "Split it, or save it without its images.")


def extract(name: str, content: bytes, *, as_text: bool, is_cancelled: Callable[[], bool] = bool) -> str:
    """Markdown, or plain text. The content says what kind of document it is; `name` only helps with text files."""
    require_small(name, len(content))
    name = clip(printable(name), 200)
    operands = ["text" if as_text else "markdown", name.replace("\0", ""), str(EXTRACT_MEMORY_MIB)]
    command = [sys.executable, "-E", "-P", "-m", __package__, *operands]
    with tempfile.TemporaryFile() as given:
        given.write(content)
        given.seek(0)
        with subprocess.Popen(command, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as child:
            try:
                said = _output(child, name, is_cancelled).decode(errors="replace")
            finally:
                child.kill()
    if child.returncode == REFUSED:
        code, reason, hint = said.splitlines()
        raise Refusal(code, f"{name} {reason}", hint)
    if child.returncode:
        hint = "It may be damaged, or need more time or memory than it gets. Save it anew, or split it."
        raise Refusal("unreadable-document", f"The reader of {name} ended with code {child.returncode}.", hint)
    return said


def _output(child: subprocess.Popen[bytes], name: str, is_cancelled: Callable[[], bool]) -> bytes:
    deadline = time.monotonic() + EXTRACT_SECONDS
    while time.monotonic() < deadline:
        if is_cancelled():
            raise Refusal("cancelled", f"Reading {name} was cancelled.", "Nothing was changed.")
        try:
            return child.communicate(timeout=_TICK_SECONDS)[0]
        except subprocess.TimeoutExpired:
            continue
    raise Refusal("limit-exceeded", f"Reading {name} takes more than {EXTRACT_SECONDS} s.", "Split it.")
