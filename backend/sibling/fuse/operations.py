"""The file system that the mount serves. Paths arrive decoded as Latin-1, which carries any bytes."""

import contextlib
import errno
import mmap
import os
import shutil
import stat
import threading
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

from pando.backend.sibling.fuse.no_follow import open_folder
from pando.backend.sibling.fuse.notify_watchers import Replay

ENCODING = "latin-1"
# The mount's answers. After the second, the host sends the same changes again with their files' node numbers.
DONE, SOME_ARE_OPEN = b".", b"!"

_HIDDEN = b".fuse_hidden"
_OWN = b".pando~"
# The folders whose files may share their inodes with the private copy.
_SHARED = frozenset({b"node_modules", b"site-packages"})
_WRITING = os.O_WRONLY | os.O_RDWR | os.O_TRUNC
_CHANGING = frozenset(
    {"chmod", "chown", "create", "link", "mkdir", "mknod", "rename", "rmdir", "symlink", "truncate", "unlink", "write"}
)
_SPACE = ("f_bsize", "f_frsize", "f_blocks", "f_bfree", "f_bavail", "f_files", "f_ffree", "f_favail", "f_namemax")


class _Place(NamedTuple):
    """It closes the folder after a `with`. A generator would cost as much as the rest of a call."""

    folder: int
    name: bytes

    def __enter__(self) -> "_Place":
        return self

    def __exit__(self, *_: object) -> None:
        os.close(self.folder)


class Operations:
    """It passes calls on to the folder `files`, and adds three things.

    It counts changes in `counter`, so that the host need not search for drafts while the count stands. It parts a
    file of a package from the private copy, with which it shares its inode, before the first change. And it keeps
    files that were deleted while open in `limbo`, where they cannot stop their folder from being removed.

    During a `replay`, that answers the calls of its thread. `caller` gives the thread of the present call.
    """

    use_ns = True
    flag_nullpath_ok = 1
    flag_utime_omit_ok = 1

    def __init__(
        self, files: bytes, limbo: bytes, counter: mmap.mmap, on_start: Callable[[], None], caller: Callable[[], int]
    ) -> None:
        self._files = files
        self._limbo = limbo
        self._root, self._limbo_folder = (os.open(each, os.O_PATH | os.O_DIRECTORY) for each in (files, limbo))
        self._counter = memoryview(counter).cast("Q")
        self._on_start = on_start
        self._caller = caller
        self.replay: Replay | None = None
        # The inodes of shared files that were moved out of their package. The list outlasts the mount, as they do.
        self._strays_file = Path(os.fsdecode(limbo)).with_name("strays")
        self._strays = set(map(int, self._strays_file.read_text().split())) if self._strays_file.exists() else set()
        self._cached: dict[str, tuple[int, ...]] = {}
        self._readers: dict[int, str] = {}
        self._readers_lock = threading.Lock()

    def __call__(self, name: str, *arguments: Any) -> Any:
        replay = self.replay
        if replay and replay.thread == self._caller():
            return replay.answer(self._perform, name, *arguments)
        if replay and name in _CHANGING:
            replay.overtake(arguments)
        return self._perform(name, *arguments)

    def _perform(self, name: str, *arguments: Any) -> Any:
        try:
            return getattr(self, name)(*arguments)
        finally:
            if name in _CHANGING:
                self._counter[0] += 1

    def replaced(self, paths: Iterable[str]) -> bool:
        """Hand readers of these paths the new files, and say whether there were any.

        The kernel has one cache for a path, which a reader of the old file would fill with old bytes.
        """
        paths = set(paths)
        with self._readers_lock:
            readers = {handle: path for handle, path in self._readers.items() if path in paths}
            for handle, path in readers.items():
                with contextlib.suppress(OSError), self.at(path) as (folder, name):
                    fresh = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
                    os.dup2(fresh, handle, inheritable=False)
                    os.close(fresh)
        return bool(readers)

    def at(self, path: str | None, *, changing: bool = False) -> _Place:
        """A path's folder and name. This process is not confined, so it follows no link on a job's behalf."""
        if path is None:
            raise OSError(errno.ENOENT, "The file was deleted")
        parent, _, name = path.encode(ENCODING)[1:].rpartition(b"/")
        folder = os.dup(self._limbo_folder) if name.startswith(_HIDDEN) else open_folder(self._root, parent)
        try:
            if changing and (_is_in_package(parent) or self._is_stray(folder, name)):
                self._unshare(folder, name)
        except OSError:
            os.close(folder)
            raise
        return _Place(folder, name or b".")

    def _is_stray(self, folder: int, name: bytes) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return bool(self._strays) and os.lstat(name, dir_fd=folder).st_ino in self._strays
        return False

    def _note_strays(self, folder: int, name: bytes) -> None:
        """Parting them now would hold up the mount for as long as it takes to copy them all."""
        statuses = [os.lstat(name, dir_fd=folder)]
        if stat.S_ISDIR(statuses[0].st_mode):
            for _, _, files, inner in os.fwalk(name, dir_fd=folder):
                statuses += [os.lstat(file, dir_fd=inner) for file in files]
        if shared := {status.st_ino for status in statuses if stat.S_ISREG(status.st_mode) and status.st_nlink > 1}:
            self._strays |= shared
            with self._strays_file.open("a") as listed:
                listed.write("".join(f"{inode}\n" for inode in shared))

    def _unshare(self, folder: int, name: bytes) -> None:
        with contextlib.suppress(FileNotFoundError):
            status = os.lstat(name, dir_fd=folder)
            if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                copy = os.path.join(self._limbo, b"copy")
                shutil.copy2(b"/proc/self/fd/%d/%b" % (folder, name), copy, follow_symlinks=False)
                os.rename(copy, name, dst_dir_fd=folder)

    def init(self, path: str) -> None:
        self._on_start()

    def getattr(self, path: str | None, file: Any = None) -> os.stat_result:
        if file:
            return os.fstat(file.fh)
        with self.at(path) as (folder, name):
            return os.lstat(name, dir_fd=folder)

    def statfs(self, path: str) -> dict[str, int]:
        space = os.statvfs(self._files)
        return {field: getattr(space, field) for field in _SPACE}

    def readdir(self, path: str | None, handle: int) -> list[tuple[str, dict[str, int], int]]:
        with self.at(path) as (parent, name):
            folder = os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
        try:
            found = [(dots, os.lstat(dots, dir_fd=folder).st_ino, stat.S_IFDIR) for dots in (b".", b"..")]
            with os.scandir(folder) as children:
                found += [(os.fsencode(child.name), child.inode(), _type_of(child)) for child in children]
        finally:
            os.close(folder)
        return [
            (name.decode(ENCODING), {"st_ino": inode, "st_mode": kind}, 0)
            for name, inode, kind in found
            if not name.startswith(_OWN)
        ]

    def readlink(self, path: str) -> str:
        with self.at(path) as (folder, name):
            return os.readlink(name, dir_fd=folder).decode(ENCODING)

    def open(self, path: str, file: Any, mode: int = 0) -> None:
        with self.at(path, changing=bool(file.flags & _WRITING)) as (folder, name):
            file.fh = os.open(name, (file.flags | os.O_NOFOLLOW | os.O_NONBLOCK) & ~os.O_DIRECT, mode, dir_fd=folder)
        status = os.fstat(file.fh)
        stamp = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        file.keep_cache = self._cached.get(path) == stamp
        self._cached[path] = stamp
        # The kernel takes each hard link for a file of its own, and would miss a write through another.
        file.direct_io = status.st_nlink > 1 and not _is_in_package(path.encode(ENCODING))
        if not file.flags & _WRITING:
            with self._readers_lock:
                self._readers[file.fh] = path

    def create(self, path: str, mode: int, file: Any) -> None:
        self.open(path, file, mode)

    def read(self, path: str | None, size: int, offset: int, file: Any) -> bytes:
        return os.pread(file.fh, size, offset)

    def write(self, path: str | None, data: bytes, offset: int, file: Any) -> int:
        return os.pwrite(file.fh, data, offset)

    def fsync(self, path: str | None, only_data: int, file: Any) -> None:
        os.fsync(file.fh)

    def release(self, path: str | None, file: Any) -> None:
        with self._readers_lock:
            self._readers.pop(file.fh, None)
            os.close(file.fh)

    def truncate(self, path: str | None, length: int, file: Any = None) -> None:
        if file:
            os.ftruncate(file.fh, length)
            return
        with self.at(path, changing=True) as (folder, name):
            handle = os.open(name, os.O_WRONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
        try:
            os.ftruncate(handle, length)
        finally:
            os.close(handle)

    def chmod(self, path: str, mode: int) -> None:
        with self.at(path, changing=True) as (folder, name):
            if stat.S_ISLNK(os.lstat(name, dir_fd=folder).st_mode):
                raise OSError(errno.EOPNOTSUPP, "A link has no mode")
            os.chmod(name, mode, dir_fd=folder)

    def chown(self, path: str, user: int, group: int) -> None:
        with self.at(path, changing=True) as (folder, name):
            os.chown(name, user, group, dir_fd=folder, follow_symlinks=False)

    def utimens(self, path: str, accessed: int | None, modified: int | None) -> None:
        with self.at(path, changing=True) as (folder, name):
            status = os.lstat(name, dir_fd=folder)
            times = (
                status.st_atime_ns if accessed is None else accessed,
                status.st_mtime_ns if modified is None else modified,
            )
            os.utime(name, ns=times, dir_fd=folder, follow_symlinks=False)

    def mknod(self, path: str, mode: int, device: int) -> None:
        if stat.S_ISBLK(mode) or stat.S_ISCHR(mode):
            raise OSError(errno.EPERM, "The sibling holds no devices")
        with self.at(path) as (folder, name):
            os.mknod(name, mode, dir_fd=folder)

    def mkdir(self, path: str, mode: int) -> None:
        with self.at(path) as (folder, name):
            os.mkdir(name, mode, dir_fd=folder)

    def rmdir(self, path: str) -> None:
        with self.at(path) as (folder, name):
            os.rmdir(name, dir_fd=folder)

    def unlink(self, path: str) -> None:
        self._cached.pop(path, None)
        with self.at(path) as (folder, name):
            os.unlink(name, dir_fd=folder)

    def symlink(self, path: str, target: str) -> None:
        with self.at(path) as (folder, name):
            os.symlink(target.encode(ENCODING), name, dir_fd=folder)

    def rename(self, old: str, new: str) -> None:
        self._cached.pop(old, None)
        with self.at(old) as (old_folder, old_name), self.at(new) as (folder, name):
            if _is_in_package(old.encode(ENCODING)) and not _is_in_package(new.encode(ENCODING)):
                self._note_strays(old_folder, old_name)
            os.rename(old_name, name, src_dir_fd=old_folder, dst_dir_fd=folder)
        with self._readers_lock:
            self._readers |= {handle: new for handle, path in self._readers.items() if path == old}

    def link(self, new: str, old: str) -> None:
        with self.at(old, changing=True) as (old_folder, old_name), self.at(new) as (folder, name):
            os.link(old_name, name, src_dir_fd=old_folder, dst_dir_fd=folder, follow_symlinks=False)


def _is_in_package(path: bytes) -> bool:
    return not _SHARED.isdisjoint(path.split(b"/"))


def _type_of(child: os.DirEntry[str]) -> int:
    if child.is_symlink():
        return stat.S_IFLNK
    return stat.S_IFDIR if child.is_dir() else stat.S_IFREG if child.is_file() else 0
