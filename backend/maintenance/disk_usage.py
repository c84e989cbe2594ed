"""Measuring and deleting what is on disk."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable
from pathlib import Path

from pando.backend.workspace.folder_copies import erase, walk
from pando.backend.workspace.locations import changing


def freeable_bytes(paths: Iterable[Path]) -> int:
    """The bytes that deleting all these would free. A file that has a hard link elsewhere frees none."""
    total, seen = 0, dict[tuple[int, int], int]()
    for path in (each for top in paths for each in walk(top)):
        with contextlib.suppress(OSError):
            status = path.lstat()
            key = (status.st_dev, status.st_ino)
            seen[key] = seen.get(key, 0) + 1
            if not stat.S_ISDIR(status.st_mode) and seen[key] == status.st_nlink:
                total += status.st_size
    return total


def delete(paths: Iterable[Path]) -> int:
    """Delete files and folders, following no link, and return the bytes freed."""
    listed = list(paths)
    room = freeable_bytes(listed)
    for path in listed:
        with changing(path):
            if path.is_dir() and not path.is_symlink():
                erase(path)
                # What is left says why.
                if os.path.lexists(path):
                    shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
    return room
