"""A folder that jobs write too. Nothing here follows a link, which a job could point at the checkout."""

import contextlib
import errno
import hashlib
import os
import shutil
import stat
import time
import uuid
from collections.abc import Iterator
from pathlib import Path

from pando.backend.model.limits import MAX_FILE_BYTES
from pando.backend.model.manifest import EntryKind, folders_of
from pando.backend.sibling.atomic_rename import rename_to_vacant
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.no_follow import ABSENT, open_child, open_folder, unless_absent

OWN_PREFIX = ".pando~"
_STAGING_PREFIX = f"{OWN_PREFIX}staging-"
KINDS: dict[int, EntryKind] = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "symlink"}


class Tree:
    """Paths are relative. `touched` has what was at those that were changed, for whoever caches or watches them."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.touched: dict[str, os.stat_result | None] = {}

    def touch(self, path: str) -> None:
        """Note that this path is about to change."""
        if path not in self.touched:
            self.touched[path] = self.status(path)

    def status(self, path: str) -> os.stat_result | None:
        with unless_absent(), self._parent(path) as (folder, name):
            return os.lstat(name, dir_fd=folder)
        return None

    def read(self, path: str) -> Draft:
        """Raises OSError for what no snapshot could hold: an unreadable or huge file, a pipe, a socket."""
        with unless_absent(), self._parent(path) as (folder, name):
            status = os.lstat(name, dir_fd=folder)
            kind, mode = KINDS.get(stat.S_IFMT(status.st_mode)), stat.S_IMODE(status.st_mode)
            if kind is None or status.st_size > MAX_FILE_BYTES:
                raise OSError(errno.EFBIG, "It cannot be a draft", path)
            if kind != "file":
                target = os.readlink(os.fsencode(name), dir_fd=folder) if kind == "symlink" else b""
                return Draft(path, kind, mode, target)
            with open(os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder), "rb") as file:
                return Draft(path, kind, mode, file.read())
        return Draft(path)

    def put(self, wanted: Draft, twin: str | None = None) -> os.stat_result:
        """Replace whatever is at the path in one step. A file with a `twin` is a hard link to that one."""
        with self._parent(wanted.path, making=True) as (folder, name):
            self.touch(wanted.path)
            if wanted.kind == "directory":
                os.close(self._enter(folder, wanted.path, mode=wanted.mode))
                return os.lstat(name, dir_fd=folder)
            # The same for each write of a name, so that what a crash has left goes when the write is made again.
            scratch = OWN_PREFIX + hashlib.sha256(os.fsencode(name)).hexdigest()[:32]
            _erase(folder, scratch)
            try:
                if wanted.kind == "symlink":
                    os.symlink(wanted.content, os.fsencode(scratch), dir_fd=folder)
                elif twin:
                    with self._parent(twin) as (other, twin_name):
                        os.link(twin_name, scratch, src_dir_fd=other, dst_dir_fd=folder, follow_symlinks=False)
                else:
                    _write_file(folder, scratch, wanted)
                self._replace(folder, scratch, wanted.path)
            except OSError:
                _erase(folder, scratch)
                raise
            return os.lstat(name, dir_fd=folder)

    def remove(self, path: str) -> None:
        """A folder that still holds something, such as derived output, stays."""
        if status := self.status(path):
            self.touch(path)
            with self._parent(path, making=True) as (folder, name):
                try:
                    if stat.S_ISDIR(status.st_mode):
                        os.rmdir(name, dir_fd=folder)
                    else:
                        self._unlink(folder, path)
                except OSError as error:
                    if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT):
                        raise

    def erase(self, path: str) -> None:
        """Remove a path with all that it holds."""
        if self.status(path):
            self.touch(path)
            with self._parent(path, making=True) as (folder, name):
                _erase(folder, name)

    @contextlib.contextmanager
    def scratch(self) -> Iterator[Path]:
        """An unused path on the tree's disk, for something that `install` then moves into place."""
        name = _STAGING_PREFIX + uuid.uuid4().hex
        try:
            yield self.root / name
        finally:
            self.erase(name)

    def install(self, scratch: Path, path: str) -> None:
        self.erase(path)
        with self._parent(path, making=True) as (folder, name):
            self.touch(path)
            os.rename(scratch, name, dst_dir_fd=folder)

    def move(self, origin: str, path: str) -> bool:
        """False if something is at the path."""
        with self._parent(origin, making=True) as source, self._parent(path, making=True) as target:
            self.touch(origin)
            self.touch(path)
            return rename_to_vacant(source, target)

    def has_room_for(self, path: str) -> bool:
        """Whether no file or link stands where one of the path's folders would."""
        return all(stat.S_ISDIR(status.st_mode) for status in map(self.status, folders_of(path)) if status)

    def _replace(self, folder: int, scratch: str, path: str) -> None:
        name = path.rpartition("/")[2]
        try:
            os.rename(scratch, name, src_dir_fd=folder, dst_dir_fd=folder)
        except IsADirectoryError:
            shutil.rmtree(name, dir_fd=folder)
            os.rename(scratch, name, src_dir_fd=folder, dst_dir_fd=folder)

    def _unlink(self, folder: int, path: str) -> None:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(path.rpartition("/")[2], dir_fd=folder)

    @contextlib.contextmanager
    def _parent(self, path: str, *, making: bool = False) -> Iterator[tuple[int, str]]:
        *folders, name = path.split("/")
        if not {"", ".", ".."}.isdisjoint([*folders, name]):
            raise ValueError(f"{path!r} is no path in the sibling")
        with open_folder(self.root, "/".join(folders), self._enter if making else open_child) as folder:
            yield folder, name

    def _enter(self, parent: int, path: str, mode: int | None = None) -> int:
        """Open a folder that can be written, making it in place of anything else."""
        try:
            folder = open_child(parent, path)
        except OSError as error:
            if error.errno not in ABSENT:
                raise
            self.touch(path)
            # Another thread may be making the same folder.
            if error.errno != errno.ENOENT:
                self._unlink(parent, path)
            with contextlib.suppress(FileExistsError):
                os.mkdir(path.rpartition("/")[2], dir_fd=parent)
            folder = open_child(parent, path)
        present = stat.S_IMODE(os.fstat(folder).st_mode)
        if (wanted := (present if mode is None else mode) | stat.S_IRWXU) != present:
            os.fchmod(folder, wanted)
        return folder


def is_scratch(name: str) -> bool:
    return name.startswith(_STAGING_PREFIX)


def _write_file(folder: int, name: str, wanted: Draft) -> None:
    with open(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
        file.write(wanted.content)
        file.flush()
        os.fchmod(file.fileno(), wanted.mode)
        # The kernel's clock ticks coarsely. A finer time is later than any output built so far, and differs from
        # that of the next write, however soon it comes.
        now = time.time_ns()
        os.utime(file.fileno(), ns=(now, now))


def _erase(folder: int, name: str) -> None:
    with contextlib.suppress(FileNotFoundError):
        if stat.S_ISDIR(os.lstat(name, dir_fd=folder).st_mode):
            shutil.rmtree(name, dir_fd=folder)
        else:
            os.unlink(name, dir_fd=folder)
