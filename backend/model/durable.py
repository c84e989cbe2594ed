"""Making what was written survive a crash or a loss of power."""

import contextlib
import fcntl
import os
import sys
import uuid
from pathlib import Path

# On macOS `fsync` leaves the bytes in the drive's own cache. Elsewhere SQLite ignores `fullfsync`.
DURABLE_PRAGMAS = ("synchronous = FULL", "fullfsync = ON")


def make_durable(descriptor: int) -> None:
    os.fsync(descriptor)
    if sys.platform == "darwin":
        # Network disks do not have it.
        with contextlib.suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def replace_file(file: Path, content: bytes) -> None:
    """In one step, so that neither a reader nor a crash meets half of it."""
    partial = file.with_name(f"{uuid.uuid4().hex}.partial")
    partial.write_bytes(content)
    partial.replace(file)
