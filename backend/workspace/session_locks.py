"""A lock file for each MCP session, by which a host that has just started knows who is still there.

A client reconnects only at its next call, which may be long after a crash. Front ends import this.
"""

import contextlib
import fcntl
from typing import IO

from pando.backend.workspace.locations import Locations


def hold_session(locations: Locations, key: str) -> IO[bytes] | None:
    """It is held until the file is closed or the process ends. None if it cannot be made, as on a full disk."""
    with contextlib.suppress(OSError):
        (locations.folder / "sessions").mkdir(exist_ok=True)
        lock = (locations.folder / "sessions" / key).open("ab")
        fcntl.flock(lock, fcntl.LOCK_EX)
        return lock
    return None


def is_session_held(locations: Locations, key: str) -> bool:
    try:
        with (locations.folder / "sessions" / key).open("rb") as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


def forget_session(locations: Locations, key: str) -> None:
    with contextlib.suppress(OSError):
        (locations.folder / "sessions" / key).unlink()
