"""Reaching into a folder by descriptors, one name at a time, so that no symbolic link is ever followed."""

import contextlib
import errno
import os
from collections.abc import Callable, Iterator
from pathlib import Path

# The errors for a path that is missing, or has a file or a link in the place of one of its folders.
ABSENT = (errno.ENOENT, errno.ENOTDIR, errno.ELOOP)

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW


def open_child(parent: int, path: str) -> int:
    """The folder that the last name of `path` has in `parent`."""
    return os.open(path.rpartition("/")[2], _FOLDER, dir_fd=parent)


@contextlib.contextmanager
def open_folder(root: Path, path: str, enter: Callable[[int, str], int] = open_child) -> Iterator[int]:
    """Raises OSError if any part of the path is a link. `enter` takes each step, and gets the path so far."""
    names, folder = path.split("/") if path else [], os.open(root, _FOLDER)
    try:
        for depth in range(1, len(names) + 1):
            outer, folder = folder, enter(folder, "/".join(names[:depth]))
            os.close(outer)
        yield folder
    finally:
        os.close(folder)


@contextlib.contextmanager
def unless_absent() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in ABSENT:
            raise
