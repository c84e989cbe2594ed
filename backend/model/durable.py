"""Making what was written survive a loss of power."""

import contextlib
import fcntl
import os
import sys

# On macOS `fsync` leaves the bytes in the drive's own cache. Elsewhere SQLite ignores `fullfsync`.
DURABLE_PRAGMAS = ("synchronous = FULL", "fullfsync = ON")


def make_durable(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        # Network disks do not have it.
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
