"""Showing withheld files to one job, in a folder that other agents' jobs use too.

The sibling never holds their content. It gets an empty `.env`, over which the sandbox of that job alone mounts a copy.
A job that is not confined gets a link to the copy. Either goes when the last job that needs it has ended.

The copy is the fork's, so a job may write it, as a development database needs. It is made again when the checkout's
has changed. What is too large to copy is mounted from the checkout, read-only.
"""

import contextlib
import hashlib
import os
import stat
import threading
from collections import Counter
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from pando.backend.model.limits import MAX_GRANTED_COPY_BYTES, MAX_GRANTED_COPY_FILES, MAX_GRANTED_PATHS
from pando.backend.model.manifest import Manifest
from pando.backend.sibling.setup import SiblingLocation
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.capture.pandoignore import PandoIgnore
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.folder_copies import erase, walk
from pando.backend.workspace.private_files import private_files
from pando.backend.workspace.workspace import Workspace

COPIES = "granted"

_SETTING = "sibling-stand-ins"


class GrantedFile(NamedTuple):
    source: Path
    target: Path
    is_writable: bool


class GrantedFiles:
    """`stand_ins` counts the jobs that use each empty file or link. Those are no drafts."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._checkout = workspace.locations.checkout
        self._copies = workspace.locations.fork_data / COPIES
        # Announcing a path to the mount undoes what any job has mounted there, so that too is done under it.
        self._lock = threading.Lock()
        self._folders: set[str] = set()
        # Those that a crash has left count too, until the next job clears them away.
        left = workspace.settings.setting(_SETTING) or ()
        self.stand_ins = Counter({os.fsdecode(bytes.fromhex(path)): 0 for path in left})

    def make_empty_folders(self, location: SiblingLocation, paths: Collection[str]) -> None:
        """Where the checkout has folders. A project counts on its `data/`, also where it needs nothing in it."""
        tree = Tree(location.files)
        with self._lock:
            self._folders = {path for path in paths if (self._checkout / path).is_dir()}
            for path in self._folders:
                parent = path.rpartition("/")[0]
                if not tree.status(path) and tree.has_room_for(path) and (not parent or tree.status(parent)):
                    tree.put(Draft(path, "directory", 0o755))
            location.announce(tree)

    @contextlib.contextmanager
    def shown(
        self, location: SiblingLocation, manifest: Manifest, paths: Collection[str], *, confined: bool
    ) -> Iterator[list[GrantedFile]]:
        """What to mount. A file of the sibling's own stays in sight, in place of the checkout's. Raises OSError."""
        tree, used = Tree(location.files), list[str]()
        try:
            with self._lock:
                self._clear_unused(tree)
                free = (each for path in paths for each in self._free_paths(tree, manifest, path))
                used = list(dict.fromkeys(free))[:MAX_GRANTED_PATHS]
                is_alone = not self.stand_ins
                self.stand_ins.update(used)
                self._remember()
                files = [self._stand_in(tree, location, path, confined, is_alone) for path in used]
                location.announce(tree)
            yield files
        finally:
            with self._lock:
                self.stand_ins.subtract(used)
                self._clear_unused(tree)
                location.announce(tree)

    def _free_paths(self, tree: Tree, manifest: Manifest, path: str) -> Iterator[str]:
        original, status = self._checkout / path, tree.status(path)
        if not (original.is_file() or original.is_dir()) or not tree.has_room_for(path):
            return
        if self.stand_ins[path] or (path not in manifest.by_path and not status):
            yield path
        elif status and stat.S_ISDIR(status.st_mode) and original.is_dir():
            if path in manifest.by_path or os.listdir(tree.root / path):
                listed = PandoIgnore(self._checkout)
                for child in sorted(os.listdir(original))[:MAX_GRANTED_PATHS]:
                    if not listed.lists(f"{path}/{child}", is_folder=(original / child).is_dir()):
                        yield from self._free_paths(tree, manifest, f"{path}/{child}")
            else:
                yield path

    def _stand_in(
        self, tree: Tree, location: SiblingLocation, path: str, confined: bool, is_alone: bool
    ) -> GrantedFile:
        original = (self._checkout / path).resolve()
        copy = self._copy_of(path, original, is_alone)
        if not confined and self.stand_ins[path] == 1:
            tree.put(Draft(path, "symlink", 0o777, os.fsencode(copy or original)))
        elif not tree.status(path):
            tree.put(Draft(path, "directory", 0o755) if original.is_dir() else Draft(path, "file", 0o644))
        return GrantedFile(copy or original, location.path / path, copy is not None)

    def _copy_of(self, path: str, original: Path, is_alone: bool) -> Path | None:
        """Outdated copies are erased only by a job that `is_alone`, since another may have them mounted."""
        stamp, size = hashlib.sha256(), 0
        for count, each in enumerate(walk(original)):
            status = each.lstat()
            size += status.st_size
            if size > MAX_GRANTED_COPY_BYTES or count >= MAX_GRANTED_COPY_FILES:
                return None
            stamp.update(ascii((each, status.st_size, status.st_mtime_ns)).encode())
        versions = self._copies / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
        root = versions / stamp.hexdigest()[:16]
        if not root.exists():
            partial = root.with_suffix(".partial")
            erase(versions if is_alone else partial)
            self._workspace.dependencies.copy(original, partial / path)
            for private in private_files(partial, path, PandoIgnore(self._checkout), takes_secrets=True):
                erase(partial / private)
            partial.rename(root)
        return root / path

    def _clear_unused(self, tree: Tree) -> None:
        """What another job has written there meanwhile stays."""
        unused = [path for path, count in self.stand_ins.items() if count <= 0]
        for path in unused:
            status = tree.status(path)
            is_written = status and stat.S_ISREG(status.st_mode) and status.st_size
            if not (is_written or (status and stat.S_ISDIR(status.st_mode) and path in self._folders)):
                tree.remove(path)
            del self.stand_ins[path]
        if unused:
            self._remember()

    def _remember(self) -> None:
        paths = [os.fsencode(path).hex() for path in self.stand_ins]
        if paths != (self._workspace.settings.setting(_SETTING) or []):
            self._workspace.settings.set_setting(_SETTING, paths)
