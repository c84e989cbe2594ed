"""A name in an open folder of the checkout, and what a journal does with one. No link is followed."""

import contextlib
import errno
import hashlib
import os
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.no_follow import open_folder

_NO_HARD_LINKS = (errno.EPERM, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EMLINK, errno.ENOSYS)


def fingerprint(draft: Draft) -> str | None:
    """What `Slot.fingerprint` gives where this draft is."""
    if draft.kind == "file":
        return f"file {draft.mode:o} {hashlib.sha256(draft.content).hexdigest()}"
    if draft.kind == "symlink":
        return f"symlink {draft.content.hex()}"
    return draft.kind


@dataclass(frozen=True, slots=True)
class Slot:
    folder: int
    name: str

    def status(self) -> os.stat_result | None:
        with contextlib.suppress(FileNotFoundError):
            return os.stat(self.name, dir_fd=self.folder, follow_symlinks=False)
        return None

    def fingerprint(self) -> str | None:
        if (status := self.status()) is None:
            return None
        if stat.S_ISLNK(status.st_mode):
            return f"symlink {os.readlink(os.fsencode(self.name), dir_fd=self.folder).hex()}"
        if not stat.S_ISREG(status.st_mode):
            return "directory" if stat.S_ISDIR(status.st_mode) else "other"
        with open(os.open(self.name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=self.folder), "rb") as file:
            return f"file {stat.S_IMODE(status.st_mode):o} {hashlib.file_digest(file, 'sha256').hexdigest()}"

    def create(self, draft: Draft) -> None:
        """A file or a link, which is on the disk when this returns."""
        if draft.kind == "symlink":
            os.symlink(draft.content, os.fsencode(self.name), dir_fd=self.folder)
            return
        with open(os.open(self.name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=self.folder), "wb") as file:
            file.write(draft.content)
            file.flush()
            os.fchmod(file.fileno(), draft.mode)
            os.fsync(file.fileno())

    def rename(self, to: "Slot") -> None:
        os.rename(self.name, to.name, src_dir_fd=self.folder, dst_dir_fd=to.folder)

    def move_if_free(self, to: "Slot") -> None:
        """Raises FileExistsError rather than replace anything."""
        try:
            os.link(self.name, to.name, src_dir_fd=self.folder, dst_dir_fd=to.folder, follow_symlinks=False)
        except OSError as error:
            if error.errno not in _NO_HARD_LINKS:
                raise
            if to.status():
                raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST)) from error
            self.rename(to)
        else:
            os.unlink(self.name, dir_fd=self.folder)

    def is_same_as(self, other: "Slot") -> bool:
        mine, theirs = self.status(), other.status()
        return bool(mine and theirs and os.path.samestat(mine, theirs))


@contextlib.contextmanager
def open_slot(checkout: Path, path: str) -> Iterator[Slot]:
    around, _, name = path.rpartition("/")
    with open_folder(checkout, around) as folder:
        yield Slot(folder, name)
