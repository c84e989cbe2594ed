"""Opening what lies beneath a folder without following any link on the way."""

import ctypes
import errno
import functools
import os
import platform
import struct

_OPENAT2 = 437
_NO_SYMLINKS, _BENEATH = 0x04, 0x08
_PASSING = os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW | os.O_CLOEXEC if hasattr(os, "O_PATH") else 0
_HOW = struct.pack("QQQ", _PASSING, 0, _NO_SYMLINKS | _BENEATH)


def open_folder(root: int, path: bytes) -> int:
    """A descriptor, for the caller to close, that serves only to name things in the folder."""
    folder = _openat2(root, path) if path and _has_openat2() else -1
    # The call fails for a path that is too long, say. The walk also gives the error that a caller expects.
    return folder if folder >= 0 else walk_to_folder(root, path)


def walk_to_folder(root: int, path: bytes) -> int:
    """The same, with two system calls for each part of the path."""
    folder = os.dup(root)
    for part in path.split(b"/") if path else ():
        outer = folder
        try:
            folder = os.open(part, _PASSING, dir_fd=outer)
        finally:
            os.close(outer)
    return folder


@functools.cache
def _system_call() -> "ctypes._NamedFuncPointer":
    call = ctypes.CDLL(None, use_errno=True).syscall
    call.argtypes = [ctypes.c_long, ctypes.c_long, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_size_t]
    return call


def _openat2(root: int, path: bytes) -> int:
    return int(_system_call()(_OPENAT2, root, path, _HOW, len(_HOW)))


@functools.cache
def _has_openat2() -> bool:
    """Linux has it from 5.6 on, under one number on these processors."""
    if platform.machine() not in ("x86_64", "aarch64"):
        return False
    return _openat2(-1, b"any") < 0 and ctypes.get_errno() == errno.EBADF
