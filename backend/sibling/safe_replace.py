"""Changing the sibling's files while others write them, and destroying only what the store holds.

An editor can save between any look at a file and its replacement. So a file is checked once it has been swapped out,
when no further save can reach it. One that is still open for writing is waited for briefly, and then kept. For a crash
in between, see `swap_note`.

What is in the way and not in the store is renamed:

    `dist/` is ignored output, and the head has a file `dist`    dist.pando-rescued/, which returns when there is room
    a job holds `a.ts` open and the head changes it              a.ts.pando-rescued-3fa9c1, see `late_saves`
"""

import contextlib
import fcntl
import hashlib
import os
import signal
import stat
import sys
import time
import uuid
from collections.abc import Callable, Iterator
from dataclasses import replace

from pando.backend.sibling.atomic_rename import End, rename_to_vacant, replace_into
from pando.backend.sibling.find_drafts import RESCUED
from pando.backend.sibling.is_stored import StoredFiles
from pando.backend.sibling.late_saves import LateSave, LateSaves
from pando.backend.sibling.swap_note import DISPLACED, NOTE, SwapNote, identity_of
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft

# For saves that are under way, in all of one move. The mount also hears of a close only after it has returned.
_WAIT_SECONDS = 0.25


class SafeTree(Tree):
    """`rescued` has the new name of each path that was in the way. A project file goes to `late_saves`, if given."""

    def __init__(self, tree: Tree, stored_files: StoredFiles, late_saves: LateSaves | None = None) -> None:
        super().__init__(tree.root)
        self.touched = tree.touched
        self.rescued: dict[str, str] = {}
        self._stored_files = stored_files
        self._wait_left = _WAIT_SECONDS
        self._late_saves = late_saves
        self._written: Draft | None = None
        # A late save that the next file holds. It goes in the same swap, so that no crash has it merged twice.
        self.merged_spare = ""

    def put(self, wanted: Draft, twin: str | None = None) -> os.stat_result:
        self._written = wanted
        return super().put(wanted, twin)

    def _replace(self, folder: int, scratch: str, path: str) -> None:
        place = (folder, path.rpartition("/")[2])
        while not rename_to_vacant((folder, scratch), place):
            if self._may_be_destroyed(place, path):
                with self._swapping(path, os.lstat(scratch, dir_fd=folder)) as displaced:
                    replace_into((folder, scratch), place, displaced)
                    if self.merged_spare:
                        self.erase(self.merged_spare)
                    self._check_again(displaced, folder, path)
                return

    def _unlink(self, folder: int, path: str) -> None:
        place = (folder, path.rpartition("/")[2])
        if self._may_be_destroyed(place, path):
            with self._swapping(path, None) as displaced, contextlib.suppress(FileNotFoundError):
                os.rename(place[1], DISPLACED, src_dir_fd=folder, dst_dir_fd=displaced[0])
                self._check_again(displaced, folder, path)

    @contextlib.contextmanager
    def _swapping(self, path: str, new: os.stat_result | None) -> Iterator[End]:
        with self._parent(DISPLACED) as displaced:
            texts = (
                (self._stored_files.basis(path), self._written)
                if self._written and self._is_merged_later(path)
                else None
            )
            names = os.fsencode(path), os.fsencode(_unique(rescued_path(path)))
            SwapNote(*names, identity_of(new), os.fsencode(self.merged_spare), texts).write(displaced[0])
            yield displaced
            with contextlib.suppress(FileNotFoundError):
                os.unlink(NOTE, dir_fd=displaced[0])

    def _is_merged_later(self, path: str) -> bool:
        is_replaced = self._written is not None and self._written.path == path
        return self._late_saves is not None and is_replaced and self._stored_files.is_project_file(path)

    def _may_be_destroyed(self, place: End, path: str) -> bool:
        """If not, the path is vacant afterwards."""
        folder, name = place
        with contextlib.suppress(FileNotFoundError):
            status = os.lstat(name, dir_fd=folder)
            if stat.S_ISDIR(status.st_mode):
                try:
                    os.rmdir(name, dir_fd=folder)
                except OSError:
                    self._move_aside(place, folder, path, returning=True)
            # A writer that found the path vacant would begin a second file.
            elif self._is_merged_later(path) or self._stored_files.ensure_stored(path, status, lambda: self.read(path)):
                return True
            else:
                self._move_aside(place, folder, path, returning=not self._stored_files.is_project_file(path))
        return False

    def _check_again(self, displaced: End, folder: int, path: str) -> None:
        is_stored = False
        try:
            if not self._stays_open(displaced):
                status = os.lstat(DISPLACED, dir_fd=displaced[0])
                is_stored = not stat.S_ISDIR(status.st_mode) and self._stored_files.ensure_stored(
                    path, status, lambda: replace(self.read(DISPLACED), path=path)
                )
        except FileNotFoundError:
            pass
        finally:
            with contextlib.suppress(FileNotFoundError):
                if is_stored:
                    os.unlink(DISPLACED, dir_fd=displaced[0])
                else:
                    self._move_aside(displaced, folder, path, returning=False)

    def is_open(self, path: str, *, waiting: bool) -> bool:
        with self._parent(path) as place:
            return self._stays_open(place) if waiting else _is_open_for_writing(place)

    def _stays_open(self, displaced: End) -> bool:
        while _is_open_for_writing(displaced):
            if self._wait_left <= 0:
                return True
            time.sleep(pause := 0.005)
            self._wait_left -= pause
        return False

    def _move_aside(self, found: End, folder: int, path: str, *, returning: bool) -> None:
        spare = rescued_path(path)
        if not (returning and rename_to_vacant(found, (folder, spare.rpartition("/")[2]))):
            spare = _unique(spare)
            if not returning and self._late_saves and self._written and self._is_merged_later(path):
                self._late_saves.add(LateSave(spare, self._stored_files.basis(path), self._written))
            os.rename(found[1], spare.rpartition("/")[2], src_dir_fd=found[0], dst_dir_fd=folder)
        self.touched.setdefault(spare, None)
        self.rescued[path] = spare


def _unique(spare: str) -> str:
    return f"{spare}-{uuid.uuid4().hex[:6]}"


def rescued_path(path: str) -> str:
    """Where derived output waits while the head needs its path."""
    folder, slash, name = path.rpartition("/")
    if len(spelling := os.fsencode(name)) > 200:
        name = name[:40] + hashlib.sha256(spelling).hexdigest()[:16]
    return f"{folder}{slash}{name}{RESCUED}"


def bring_back(tree: Tree, spare: str, path: str, before_moving: Callable[[str], None]) -> None:
    """Undo a rescue as far as there is room. A folder is merged into one that has its path."""
    if not (waiting := tree.status(spare)):
        return
    if not (present := tree.status(path)):
        before_moving(path)
        tree.move(spare, path)
    elif stat.S_ISDIR(waiting.st_mode) and stat.S_ISDIR(present.st_mode):
        for name in os.listdir(tree.root / spare):
            bring_back(tree, f"{spare}/{name}", f"{path}/{name}", before_moving)
        tree.remove(spare)


def _is_open_for_writing(place: End) -> bool:
    """Linux refuses a lease on such a file. Other systems do not tell."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            file = os.open(place[1], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=place[0])
            try:
                # A lease that is broken sends a signal, and the usual one would end the host.
                fcntl.fcntl(file, fcntl.F_SETSIG, signal.SIGURG)
                fcntl.fcntl(file, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            except BlockingIOError:
                return True
            finally:
                os.close(file)
    return False
