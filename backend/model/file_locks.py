"""Locks on files, between processes and between threads.

Closing a file does not end its lock at once: a child that another thread is just starting has a copy of every
descriptor until it runs its program. Whoever asks in that moment finds the lock taken. So it is ended explicitly.
"""

import contextlib
import fcntl
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO


@contextlib.contextmanager
def locked(path: Path, *, waiting: bool = True) -> Iterator[BinaryIO]:
    """Raises BlockingIOError if another has it, and one is not `waiting`."""
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_EX | (0 if waiting else fcntl.LOCK_NB))
        try:
            yield file
        finally:
            fcntl.flock(file, fcntl.LOCK_UN)


def is_locked(path: Path) -> bool:
    """Those who only ask do not stand in each other's way."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            fcntl.flock(file, fcntl.LOCK_UN)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False
