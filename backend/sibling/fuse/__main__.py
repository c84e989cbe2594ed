"""`python -m pando.backend.sibling.fuse FILES POINT STATE NAME`: serve the folder FILES at POINT.

It answers with one byte once it is mounted, and again after each line that the host sends. It unmounts
when its input ends, so it never outlives the host. It must never touch its own mount: that can deadlock beyond SIGKILL.
"""

import contextlib
import ctypes
import fcntl
import json
import mmap
import os
import shutil
import subprocess
import sys
import threading
import time
from typing import Any

import fuse

from pando.backend.sibling.fuse.handshake import allow_shared_maps
from pando.backend.sibling.fuse.notify_watchers import UTIME_NOW, UTIME_OMIT, Replay
from pando.backend.sibling.fuse.operations import DONE, ENCODING, SOME_ARE_OPEN, Operations

# The host reports what it changes, so the kernel may keep names for long. Status is asked again for hard links' sake.
_CACHING = {"entry_timeout": 86_400, "negative_timeout": 86_400, "attr_timeout": 1}


class _Binding(fuse.FUSE):  # type: ignore[misc]
    def init(self, connection: int) -> None:
        allow_shared_maps(fuse._libfuse.fuse_chan_fd(_channel()), connection)
        super().init(connection)

    def fgetattr(self, path: bytes | None, buffer: Any, file: Any) -> None:
        """Half of all calls are this one, and fusepy's way through a dictionary doubles its cost."""
        status = self.operations("getattr", path and path.decode(ENCODING), file.contents if file else None)
        ctypes.memset(buffer, 0, ctypes.sizeof(fuse.c_stat))
        out = buffer.contents
        out.st_mode, out.st_ino, _, out.st_nlink, out.st_uid, out.st_gid, out.st_size = status[:7]
        out.st_blocks = status.st_blocks
        for field, nanoseconds in (
            (out.st_atimespec, status.st_atime_ns),
            (out.st_mtimespec, status.st_mtime_ns),
            (out.st_ctimespec, status.st_ctime_ns),
        ):
            field.tv_sec, field.tv_nsec = divmod(nanoseconds, 10**9)

    def utimens(self, path: bytes, times: Any) -> Any:
        """fusepy would take "now" and "leave as it is" for times in 1970."""
        given = [
            {UTIME_NOW: time.time_ns(), UTIME_OMIT: None}.get(each.tv_nsec, each.tv_sec * 10**9 + each.tv_nsec)
            for each in (times.contents.actime, times.contents.modtime)
        ]
        return self.operations("utimens", path.decode(ENCODING), *given)


def _channel() -> ctypes.c_void_p:
    """The library's line to the kernel. Only a file system call can find it."""
    library = fuse._libfuse
    library.fuse_get_session.restype = library.fuse_session_next_chan.restype = ctypes.c_void_p
    session = library.fuse_get_session(ctypes.c_void_p(library.fuse_get_context().contents.fuse))
    return ctypes.c_void_p(library.fuse_session_next_chan(ctypes.c_void_p(session), None))


class _KernelCache:
    """fusepy cannot invalidate, but the library under it can. It is made inside a file system call."""

    def __init__(self) -> None:
        self._library, self._channel = fuse._libfuse, _channel()

    def forget_name(self, folder: int, name: bytes) -> None:
        arguments = (ctypes.c_ulong(folder), name, ctypes.c_size_t(len(name)))
        self._library.fuse_lowlevel_notify_inval_entry(self._channel, *arguments)

    def forget_content(self, node: int) -> None:
        whole = ctypes.c_int64(0)
        self._library.fuse_lowlevel_notify_inval_inode(self._channel, ctypes.c_ulong(node), whole, whole)


def _forget(operations: Operations, cache: _KernelCache, changes: list[tuple[str, int, int]]) -> bytes:
    some_are_open = operations.replaced(path for path, _, _ in changes)
    for path, folder, node in changes:
        if node:
            cache.forget_content(node)
        cache.forget_name(folder, path.rpartition("/")[2].encode(ENCODING))
    return SOME_ARE_OPEN if some_are_open else DONE


def _calling_thread() -> int:
    return int(fuse.fuse_get_context()[2])


def _obey(operations: Operations, cache: _KernelCache, point: bytes) -> None:
    try:
        os.write(1, DONE)
        for line in sys.stdin.buffer:
            answer = DONE
            match json.loads(line):
                case ["forget", changes]:
                    answer = _forget(operations, cache, changes)
                case ["begin-replay", thread, removed, added]:
                    operations.replay = Replay(thread, removed, set(added))
                case ["end-replay"]:
                    operations.replay = None
            os.write(1, answer)
    finally:
        subprocess.run([shutil.which("fusermount3") or "fusermount", "-uzq", "--", point])
        with contextlib.suppress(OSError):
            os.rmdir(point)
        os._exit(0)


def main() -> None:
    files, point, state, name = map(os.fsencode, sys.argv[1:])
    os.umask(0)
    counter = os.open(state + b"/changes", os.O_RDWR)
    fcntl.flock(counter, fcntl.LOCK_EX)
    shutil.rmtree(state + b"/limbo", ignore_errors=True)
    os.mkdir(state + b"/limbo", 0o700)

    def start_obeying() -> None:
        threading.Thread(target=_obey, args=[operations, _KernelCache(), point], daemon=True).start()

    operations = Operations(files, state + b"/limbo", mmap.mmap(counter, 8), start_obeying, _calling_thread)
    options = dict.fromkeys(("auto_unmount", "big_writes", "default_permissions", "use_ino"), True) | _CACHING
    running = {"raw_fi": True, "encoding": ENCODING, "foreground": True, "nothreads": True}
    try:
        _Binding(operations, point.decode(ENCODING), fsname=name.decode(), **running, **options)
    except RuntimeError:
        sys.exit(1)
    os._exit(0)


if __name__ == "__main__":
    main()
