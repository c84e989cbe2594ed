"""Hiding a sibling from a repository that it lies in, as it does when the project is a folder of one.

Git offers no way for a folder to hide itself if it is a repository too. So this adds a line to `info/exclude`, which is
private to the clone, and is all that Pando writes there unasked.
"""

import contextlib
import errno
import os
import re
import threading
from pathlib import Path

from pando.backend.model.durable import replace_file
from pando.backend.sibling.git.scratch import content_of
from pando.backend.workspace.capture.git import ask_git

_LOCK = threading.Lock()


def hide_from_git(folder: Path) -> None:
    """It need not exist yet. Raises OSError if git would show it all the same."""
    found = _exclusion(folder)
    if found is None or _is_ignored(folder):
        return
    file, lines = found
    with _LOCK:
        if lines not in (present := content_of(file)):
            file.parent.mkdir(exist_ok=True)
            with open(file, "ab") as excluded:
                excluded.write(lines if present[-1:] in (b"", b"\n") else b"\n" + lines)
    if not _is_ignored(folder):
        raise OSError(errno.EPERM, "the repository around it cannot be told to ignore it")


def stop_hiding(folder: Path) -> None:
    """For a sibling that is gone."""
    if found := _exclusion(folder):
        file, lines = found
        with _LOCK, contextlib.suppress(OSError):
            if lines in (present := file.read_bytes()):
                replace_file(file.resolve(), present.replace(lines, b""))


def _exclusion(folder: Path) -> tuple[Path, bytes] | None:
    answer = ask_git(folder.parent, "rev-parse", "--is-inside-work-tree", "--git-path", "info/exclude", "--show-prefix")
    if not answer or not answer.startswith("true\n"):
        return None
    _, file, prefix = answer.split("\n", 2)
    return folder.parent / file, os.fsencode(f"# A folder of Pando's\n{rule_for(prefix + folder.name)}")


def rule_for(path: str) -> str:
    """The line of an ignore file that matches just this path."""
    pattern = re.sub(r"[\\*?\[]", r"\\\g<0>", path).replace("\n", "?")
    return f"/{pattern}\n"


def _is_ignored(folder: Path) -> bool:
    return ask_git(folder.parent, "check-ignore", "-q", "--no-index", f"./{folder.name}") is not None
