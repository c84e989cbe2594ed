"""Telling a nested git worktree, which is another copy of the project, from the project's own folders."""

import contextlib
import os
import re
from pathlib import Path


def is_worktree(folder: str | Path) -> bool:
    """A submodule has a .git file too, which leads into `modules`."""
    with contextlib.suppress(OSError):
        if os.path.isfile(f"{folder}/.git"):
            with open(f"{folder}/.git", "rb") as pointer:
                target = pointer.read(4096).strip()
            return re.fullmatch(rb"gitdir: .*(?<!/modules)/worktrees/[^/]+", target) is not None
    return False
