"""Where the sibling goes, and telling a folder of ours from anybody else's."""

import contextlib
import os
import shutil
import uuid
from pathlib import Path

from pando.backend.sibling.tree import OWN_PREFIX
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.sibling_marks import MARKER, mark_of, put_mark


class Placement:
    """The sibling belongs `beside` the checkout, and goes to the `spare` place when it cannot be there.

    Behind a mount, the files are in `backing`. A folder is ours only if it bears this workspace's random mark.
    """

    def __init__(self, locations: Locations) -> None:
        self.folder = locations.fork_data / "sibling"
        self.beside = locations.sibling
        self.spare = self.folder / f"{locations.checkout.name[:60]}-pando"
        self.backing = self.folder / "files"
        self.folder.mkdir(parents=True, exist_ok=True)
        record = self.folder / "owner"
        if not record.exists() or not record.stat().st_size:
            record.write_text(uuid.uuid4().hex)
        self._token = record.read_bytes()
        self.mount_name = f"pando-{self._token.decode()[:12]}"

    @staticmethod
    def is_recorded(locations: Locations) -> bool:
        """Whether a folder may bear this workspace's mark. Asking makes nothing."""
        return (locations.fork_data / "sibling/owner").exists()

    def holds_files(self, folder: Path) -> bool:
        return mark_of(folder) == b"files " + self._token

    def is_mount_point(self, folder: Path) -> bool:
        return mark_of(folder) == b"mount " + self._token

    def is_foreign(self, folder: Path) -> bool:
        return os.path.lexists(folder) and not (self.holds_files(folder) or self.is_mount_point(folder))

    def files(self) -> Path | None:
        """Where an earlier host left the files."""
        return next(filter(self.holds_files, (self.beside, self.spare, self.backing)), None)

    def expected_place(self) -> Path:
        is_ours = self.holds_files(self.beside) or self.is_mount_point(self.beside) or os.path.ismount(self.beside)
        is_free = not os.path.lexists(self.beside) and os.access(self.beside.parent, os.W_OK)
        return self.beside if is_ours or is_free else self.spare

    def make_mount_point(self, folder: Path) -> None:
        if not self.is_mount_point(folder):
            self._make(folder, b"mount ")

    def remove_mount_point(self, folder: Path) -> None:
        if self.is_mount_point(folder) and set(os.listdir(folder)) <= {MARKER}:
            if (folder / MARKER).exists():
                folder = folder.rename(self._partial(folder))
                (folder / MARKER).unlink()
            folder.rmdir()

    def make_files(self, folder: Path) -> None:
        self._make(folder, b"files ")

    def adopt_files(self, origin: Path) -> None:
        """Take a folder of Pando's data for the files."""
        put_mark(origin, b"files " + self._token)
        self.move_files(origin, self.backing)

    def move_files(self, origin: Path, folder: Path) -> None:
        """Between disks the copy takes its name only once it is whole."""
        self._vacate(folder)
        if os.path.lexists(folder):
            raise FileExistsError(f"{folder} exists")
        if origin.stat().st_dev == folder.parent.stat().st_dev:
            with contextlib.suppress(OSError):
                origin.rename(folder)
                return
        partial = self._partial(folder)
        try:
            shutil.copytree(origin, partial, symlinks=True, ignore=_special_files)
            put_mark(partial, b"files " + self._token)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)
        put_mark(origin, b"moved")
        shutil.rmtree(origin)

    def _make(self, folder: Path, purpose: bytes) -> None:
        self._vacate(folder)
        if os.path.lexists(folder):
            raise FileExistsError(f"{folder} exists")
        (partial := self._partial(folder)).mkdir()
        try:
            put_mark(partial, purpose + self._token)
            partial.rename(folder)
        finally:
            shutil.rmtree(partial, ignore_errors=True)

    def _partial(self, folder: Path) -> Path:
        """A free name for the folder while it lacks its mark. Left so by a crash, it would pass for somebody else's."""
        partial = folder.with_name(f"{OWN_PREFIX}{self._token.decode()}")
        shutil.rmtree(partial, ignore_errors=True)
        return partial

    def _vacate(self, folder: Path) -> None:
        """In Pando's own data, a folder without the mark is what a crash left half made."""
        if folder.parent == self.folder and not self.holds_files(folder):
            shutil.rmtree(folder, ignore_errors=True)


def _special_files(folder: str, names: list[str]) -> list[str]:
    paths = [Path(folder, name) for name in names]
    return [path.name for path in paths if not (path.is_symlink() or path.is_dir() or path.is_file())]
