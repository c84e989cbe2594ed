"""Renames that destroy nothing, where the system and the disk have them. Each end is a folder's handle and a name."""

import contextlib
import ctypes
import errno
import os
import sys

_RENAME = getattr(ctypes.CDLL(None, use_errno=True), "renameatx_np" if sys.platform == "darwin" else "renameat2", None)
_EXCLUSIVE, _EXCHANGE = 4 if sys.platform == "darwin" else 1, 2

End = tuple[int, str]


def rename_to_vacant(origin: End, target: End) -> bool:
    """False if something is at the target."""
    try:
        if not _rename(origin, target, _EXCLUSIVE):
            with contextlib.suppress(FileNotFoundError):
                os.lstat(target[1], dir_fd=target[0])
                return False
            os.rename(origin[1], target[1], src_dir_fd=origin[0], dst_dir_fd=target[0])
    except FileExistsError:
        return False
    return True


def replace_into(origin: End, target: End, slot: End) -> None:
    """Replace the target, in one step if the disk can swap or link. What it was is then at `slot`."""
    os.rename(origin[1], slot[1], src_dir_fd=origin[0], dst_dir_fd=slot[0])
    with contextlib.suppress(FileNotFoundError):
        # Watchers hear of the first path leaving, then arriving. The other way round they would take it for deleted.
        if _rename(target, slot, _EXCHANGE):
            return
    os.rename(slot[1], origin[1], src_dir_fd=slot[0], dst_dir_fd=origin[0])
    try:
        os.link(target[1], slot[1], src_dir_fd=target[0], dst_dir_fd=slot[0], follow_symlinks=False)
    except OSError:
        with contextlib.suppress(FileNotFoundError):
            os.rename(target[1], slot[1], src_dir_fd=target[0], dst_dir_fd=slot[0])
    os.rename(origin[1], target[1], src_dir_fd=origin[0], dst_dir_fd=target[0])


def _rename(origin: End, target: End, flags: int) -> bool:
    """False if there is no such rename here."""
    if _RENAME is None:
        return False
    if _RENAME(origin[0], os.fsencode(origin[1]), target[0], os.fsencode(target[1]), flags) == 0:
        return True
    if (code := ctypes.get_errno()) in (errno.EINVAL, errno.ENOSYS, errno.ENOTSUP):
        return False
    raise OSError(code, os.strerror(code), target[1])
