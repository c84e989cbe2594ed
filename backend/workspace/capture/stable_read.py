"""Reading one entry of a checkout that may be changing meanwhile."""

import errno
import os
import stat
from pathlib import Path

from pando.backend.model.limits import MAX_FILE_BYTES
from pando.backend.workspace.capture.scan import Found

_ATTEMPTS = 8


def read_found(checkout: Path, found: Found) -> tuple[bytes, os.stat_result]:
    """A file's bytes or a link's target, with the status that goes with them. Raises OSError if it cannot be had."""
    path = checkout / found.path
    if found.kind != "file":
        return os.readlink(os.fsencode(path)) if found.kind == "symlink" else b"", found.status
    for _ in range(_ATTEMPTS):
        # The file may have become a link or a pipe since the walk.
        with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
            before = os.fstat(file.fileno())
            if not stat.S_ISREG(before.st_mode) or before.st_size > MAX_FILE_BYTES:
                break
            content = file.read(before.st_size + 1)
        if len(content) == before.st_size and stamp_of(os.lstat(path)) == stamp_of(before):
            return content, before
    raise OSError(errno.EAGAIN, "It keeps changing")


def stamp_of(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
