"""Making file watchers hear of changes that were made behind the mount.

inotify reports only system calls that go through the mount, and a move of the head writes the folder behind it. So
afterwards one thread of the host repeats each change through the mount, and the mount plays along without touching a
file. For `a.ts` moved to `b.ts`, that thread is told that `a.ts` is still there and `b.ts` is not. It unlinks the one
and creates the other, and the kernel sends IN_DELETE and IN_CREATE. Every other thread is told the truth.

`replay` is the host's half, and `Replay` the mount's.
"""

import contextlib
import ctypes
import errno
import os
import stat
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pando.backend.sibling.fuse.no_follow import open_folder

UTIME_NOW, UTIME_OMIT = (1 << 30) - 1, (1 << 30) - 2

_NO_FOLLOW = 0x100
_PLAYING_ALONG = errno.EALREADY
# Setting both times would be reported as IN_ATTRIB. This is IN_MODIFY.
_ONLY_MODIFIED = (ctypes.c_long * 4)(0, UTIME_OMIT, 0, UTIME_NOW)
_LIBRARY = ctypes.CDLL(None, use_errno=True)


@dataclass(frozen=True)
class Change:
    """What was at a path and what is there now."""

    path: str
    before: os.stat_result | None
    after: os.stat_result | None

    @property
    def removes(self) -> bool:
        return self.before is not None and not self._is_in_place

    @property
    def adds(self) -> bool:
        return self.after is not None and not self._is_in_place

    @property
    def _is_in_place(self) -> bool:
        """A file that is replaced keeps its node in the mount, and with it the watches on it."""
        if not (self.before and self.after) or stat.S_IFMT(self.before.st_mode) != stat.S_IFMT(self.after.st_mode):
            return False
        return not stat.S_ISDIR(self.after.st_mode) or self.before.st_ino == self.after.st_ino


def added_at_top(changes: Collection[Change]) -> set[str]:
    """A new folder is complete when it is reported, like one that was moved in, so what it holds is left out."""
    added = {change.path for change in changes if change.adds}
    return {path for path in added if path.rpartition("/")[0] not in added}


def replay(point: Path, changes: Collection[Change]) -> list[str]:
    """Repeat changes in the mount at `point`. It returns the paths where somebody else came first."""
    try:
        root = os.open(point, os.O_PATH | os.O_DIRECTORY | os.O_NOFOLLOW)
    except OSError:
        return []
    try:
        return _repeat(root, changes) if _plays_along(root) else []
    finally:
        os.close(root)


def _plays_along(root: int) -> bool:
    """If the mount has just gone, or does not know this thread, the calls would take effect."""
    try:
        os.fstatvfs(root)
    except OSError as error:
        return error.errno == _PLAYING_ALONG
    return False


def _repeat(root: int, changes: Collection[Change]) -> list[str]:
    ordered = sorted(changes, key=lambda change: change.path)
    added = added_at_top(changes)
    steps = [(_remove, change.path, change.before) for change in reversed(ordered) if change.removes]
    steps += [(_add, change.path, change.after) for change in ordered if change.path in added]
    steps += [(_modify, change.path, change.after) for change in ordered if change.after and not change.adds]
    failed = []
    for step, path, status in steps:
        assert status
        try:
            with _place(root, path) as (folder, name):
                step(folder, name, status.st_mode)
        except OSError:
            failed.append(path)
    return failed


@contextlib.contextmanager
def _place(root: int, path: str) -> Iterator[tuple[int, bytes]]:
    """No link is followed, since a job could point one out of the mount, where these calls would take effect."""
    parent, _, name = os.fsencode(path).rpartition(b"/")
    folder = open_folder(root, parent)
    try:
        yield folder, name
    finally:
        os.close(folder)


def _remove(folder: int, name: bytes, mode: int) -> None:
    # Only a call that creates makes the kernel ask again for a name that another process has just found missing.
    with contextlib.suppress(FileExistsError):
        os.mkdir(name, dir_fd=folder)
    if stat.S_ISDIR(mode):
        os.rmdir(name, dir_fd=folder)
    else:
        os.unlink(name, dir_fd=folder)


def _add(folder: int, name: bytes, mode: int) -> None:
    if stat.S_ISDIR(mode):
        os.mkdir(name, dir_fd=folder)
    elif stat.S_ISLNK(mode):
        os.symlink(b".", name, dir_fd=folder)
    else:
        os.close(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, dir_fd=folder))


def _modify(folder: int, name: bytes, mode: int) -> None:
    if stat.S_ISDIR(mode):
        return
    if _LIBRARY.utimensat(folder, name, _ONLY_MODIFIED, _NO_FOLLOW):
        raise OSError(ctypes.get_errno(), "The time cannot be set")
    # Some watchers wait for IN_CLOSE_WRITE.
    if stat.S_ISREG(mode) and mode & stat.S_IWUSR:
        os.close(os.open(name, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder))


@dataclass
class Replay:
    """What `thread` has yet to repeat: the `removed` paths with their old modes and sizes, and the `added` ones."""

    thread: int
    removed: dict[str, tuple[int, int]]
    added: set[str]

    def answer(self, really: Callable[..., Any], name: str, path: Any, *arguments: Any) -> Any:
        """Answer a call of that thread. `really` makes a call on the files, and gets none that changes them."""
        match name:
            case "getattr" if path in self.removed:
                # The kernel would cut the file to any other size, for whoever still has it open.
                mode, size = self.removed[path]
                times = dict.fromkeys(("st_atime_ns", "st_mtime_ns", "st_ctime_ns", "st_blocks"), 0)
                return os.stat_result((mode, 0, 0, 1, os.getuid(), os.getgid(), size, 0, 0, 0), times)
            case "getattr" if path in self.added:
                raise OSError(errno.ENOENT, "It is yet to be added")
            case "getattr" | "release":
                return really(name, path, *arguments)
            # The library renames a file that is open in place of unlinking it.
            case "unlink" | "rmdir" | "rename" if path in self.removed:
                del self.removed[path]
            case "mkdir" | "symlink" if path in self.added:
                self.added.remove(path)
            case "create" | "open":
                self.added.discard(path)
                arguments[-1].flags = os.O_RDONLY
                really("open", path, arguments[-1])
            case "statfs":
                raise OSError(_PLAYING_ALONG, "This thread is replaying")
            case "utimens":
                pass
            case _:
                raise OSError(errno.ENOENT, "There is no such change to repeat")
        return None

    def overtake(self, arguments: tuple[Any, ...]) -> None:
        """Another thread changes the paths among these arguments, so what is there is no longer to be removed."""
        for argument in arguments:
            if isinstance(argument, str):
                self.removed.pop(argument, None)
