"""The names that appear in some folders over a time, also those that are gone again. Only Linux tells."""

import contextlib
import ctypes
import logging
import os
import struct
import sys
import threading
from collections.abc import Iterable
from pathlib import Path

_LIBRARY = ctypes.CDLL(None, use_errno=True)
_MOVED_TO, _CREATE, _ONLY_FOLDER, _NO_FOLLOW = 0x80, 0x100, 0x1000000, 0x2000000
_EVENT = struct.Struct("iIII")


class NewNames:
    """It asks inotify itself, since a library's thread cannot say that it has passed on all that has happened."""

    def __init__(self, root: Path, folders: Iterable[str]) -> None:
        self._paths: set[str] = set()
        self._folders: dict[int, str] = {}
        self._queue = -1
        if sys.platform == "linux":
            self._queue = _LIBRARY.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
            wanted = _MOVED_TO | _CREATE | _ONLY_FOLDER | _NO_FOLLOW
            for folder in folders:
                self._folders[_LIBRARY.inotify_add_watch(self._queue, os.fsencode(root / folder), wanted)] = folder
            if self._folders.pop(-1, None) is not None:
                reason = os.strerror(ctypes.get_errno())
                logging.getLogger(__name__).warning("A folder of the sibling cannot be watched: %s", reason)

    def collect(self) -> set[str]:
        """The paths so far. Call it now and then, since the kernel keeps only so many."""
        with contextlib.suppress(BlockingIOError):
            while self._queue >= 0:
                self._add(os.read(self._queue, 1 << 16))
        return self._paths

    def close(self) -> None:
        """The kernel takes over 10 ms to let go of a queue, which the job's end need not wait for."""
        if self._queue >= 0:
            threading.Thread(target=os.close, args=[self._queue], name="close-inotify", daemon=True).start()
            self._queue = -1

    def _add(self, events: bytes) -> None:
        end = 0
        while end < len(events):
            watch, _, _, length = _EVENT.unpack_from(events, end)
            end += _EVENT.size + length
            if length and watch in self._folders:
                name = os.fsdecode(events[end - length : end].rstrip(b"\0"))
                self._paths.add(os.path.join(self._folders[watch], name))
