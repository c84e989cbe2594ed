"""The sibling's dependencies and seeded output: filled from the private copy, and copied back after an install."""

import contextlib
import hashlib
import os
import posixpath
import stat
from collections.abc import Collection
from pathlib import Path

import msgspec

from pando.backend.languages.capabilities.build_output import BuildOutput
from pando.backend.languages.packages.find_environments import project_folders
from pando.backend.languages.packages.python_environment import site_packages
from pando.backend.model.manifest import Delta
from pando.backend.model.replies.events import HeadMoved, SnapshotAdded
from pando.backend.model.snapshots import Author, Snapshot
from pando.backend.sibling.old_dependencies import OldDependencies
from pando.backend.sibling.python_environments import Environments
from pando.backend.sibling.setup import SiblingLocation
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.folder_copies import unshare_outside
from pando.backend.workspace.generated_code import is_regenerated
from pando.backend.workspace.lock_files import INSTALL_RECORDS, LOCK_FILES, lock_digest
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

PACKAGES_SETTING = "sibling-packages"


class _Held(msgspec.Struct, omit_defaults=True, kw_only=True):
    """The `generation` that the sibling holds, or during a change the one that it holds `partly`.

    When its `placement` no longer holds, the Python environments must be put in order again.
    """

    seeded: int
    shared: bool
    generation: int | None = None
    partly: int | None = None
    fingerprint: str = ""
    placement: str = ""

    @property
    def any_generation(self) -> int | None:
        return self.partly if self.generation is None else self.generation


class Packages:
    """One thread at a time may use it."""

    def __init__(self, workspace: Workspace, location: SiblingLocation, tree: Tree) -> None:
        self._workspace = workspace
        self._database = workspace.store.database
        self._dependencies = workspace.dependencies
        self._location = location
        self._tree = tree

    def are_missing(self, view: View) -> bool:
        held = self._held()
        if view.surroundings.environments and held.placement != self._placement(view):
            return True
        # Without the mount nothing parts a shared file from the private copy before it is written.
        return held.generation != view.generation or (held.shared and not self._location.mount)

    def provide(self, view: View) -> None:
        """Give the sibling a snapshot's dependencies. Derived output is seeded once, and never over what is there."""
        if not self.are_missing(view):
            return
        held, shared = self._held(), self._location.mount is not None
        root, packages = (
            self._dependencies.private_copy(view.generation),
            self._dependencies.generations[view.generation].packages,
        )
        environments = self._environments(view)
        copied = [*packages, *(environment.path for environment in view.surroundings.environments)]
        if held.placement != self._placement(view):
            environments.remove_plain_copies()
        self._put_away_outdated(view, held)
        self._workspace.settings.set_setting(
            PACKAGES_SETTING, _Held(seeded=held.seeded, partly=view.generation, shared=shared)
        )
        old = OldDependencies(self._tree, self._dependencies, view.generation)
        places = {*self._places(view), *copied, *old.environments()}
        restored = {path for path in places if self._fits(view, path) and old.restore(path, shared=shared)}
        for path in view.surroundings.mounts:
            wanted = path in copied or (view.generation > held.seeded and not self._tree.status(path))
            if wanted and path not in restored and os.path.lexists(root / path) and self._fits(view, path):
                with self._tree.scratch() as scratch:
                    self._dependencies.copy(root / path, scratch, linking=shared and path in copied)
                    if path not in packages:
                        if path in copied:
                            unshare_outside(scratch, "site-packages")
                        environments.relocate_all_in(scratch, path)
                    self._tree.install(scratch, path)
        environments.relocate_moved()
        environments.spare_rebuilds()
        fingerprint = (restored and old.saved_fingerprint()) or self._fingerprint(view)
        self._remember(view, view.generation, fingerprint, max(view.generation, held.seeded))
        old.tidy()

    def _put_away_outdated(self, view: View, held: _Held) -> None:
        generation = held.any_generation
        if generation is None:
            return
        environments = [*self._environments(view).present(), *self._dependencies.surroundings(generation).environments]
        outdated = {*self._folders(view), *(each.path for each in environments if self._fits(view, each.path))}
        outdated = set(filter(self._tree.status, outdated))
        if not outdated:
            return
        old = OldDependencies(self._tree, self._dependencies, generation)
        if held.fingerprint:
            old.save_fingerprint(held.fingerprint)
        self._workspace.settings.set_setting(
            PACKAGES_SETTING, _Held(seeded=held.seeded, partly=generation, shared=held.shared)
        )
        for path in outdated:
            old.put_away(path, shared=held.shared)

    def _fits(self, view: View, path: str) -> bool:
        return path not in view.manifest.by_path and self._tree.has_room_for(path)

    def has_changed(self, view: View) -> bool:
        held = self._held()
        if held.generation != view.generation:
            return False
        return held.fingerprint != self._fingerprint(view) or self._environments(view).differ_from_snapshot()

    def state(self, view: View) -> object:
        """It changes when packages come, go or are replaced, but not when a tool writes its cache."""
        return self._fingerprint(view), self._environments(view).installed()

    def last_changed(self, view: View) -> str:
        """The folder of packages that has, or else the place of one."""
        environments = (self._tree.root / each.path for each in self._environments(view).present())
        inner = (str(each.relative_to(self._tree.root)) for each in map(site_packages, environments) if each)
        times = {
            path: status.st_ctime for path in (*self._folders(view), *inner) if (status := self._tree.status(path))
        }
        return max(times, key=times.__getitem__, default="node_modules")

    def _fingerprint(self, view: View) -> str:
        """Of the node_modules folders."""
        digest = hashlib.sha256()
        for folder in self._folders(view):
            for name in _package_names(self._tree.root / folder):
                path = self._tree.root / folder / name
                with contextlib.suppress(OSError):
                    status = None if path.is_symlink() else (path / "package.json").stat()
                    mark = (status.st_size, status.st_mtime_ns) if status else os.readlink(path)
                    digest.update(ascii((folder, name, mark)).encode())
            for name in INSTALL_RECORDS:
                with contextlib.suppress(OSError):
                    digest.update(self._tree.read(f"{folder}/{name}").content)
        return digest.hexdigest()

    def regenerated(self, view: View, ignored: Collection[str]) -> list[str]:
        """The ignored paths at which the sibling has newer generated code than the checker has."""
        copy = self._dependencies.private_copy(view.generation)
        paths = {path for path in ignored if is_regenerated(self._tree.root, copy, path)}
        languages = self._workspace.languages.used_in(view.manifest) if paths else []
        readers = [language.capability(BuildOutput) for language in languages if language.offers(BuildOutput)]
        return sorted({path for reader in readers for path in paths - reader.among(view, paths)})

    def record_install(
        self, view: View, author: Author, regenerated: Collection[str] = (), *, installed: bool = True
    ) -> None:
        """Make what is installed and generated a new generation, and a snapshot on the head that is checked with it."""
        workspace, location = self._workspace, self._location
        if not workspace.is_stored:
            return
        fingerprint, environments = self._fingerprint(view), self._environments(view)
        environments.note_homes()
        location.announce(self._tree)
        locks = self._locks(view) if installed else self._dependencies.generations[view.generation].locks
        contents = (self._folders(view), environments.present(), locks)
        generation = self._dependencies.record_install(
            view.generation,
            location.files,
            location.path,
            *contents,
            linking=bool(location.mount),
            regenerated=regenerated,
        )
        with workspace.writing:
            parent = workspace.snapshot(workspace.head)
            if parent.dependency_generation != view.generation:
                return
            operation, summary = (
                ("install", "install dependencies") if installed else ("generate", "update generated code")
            )
            place, when = (workspace.writing.take_number(), parent.id, parent.base_id), workspace.now()
            snapshot = Snapshot(
                *place, "indexing", operation, summary, author.name, when, "unchecked", generation, workspace.fork
            )
            receipt = {"status": "applied", "snapshotId": str(snapshot.id), "previousSnapshotId": str(parent.id)}
            with self._database.transaction():
                workspace.store.history.add(snapshot, Delta(reindex=None), receipt | {"changedFileCount": 0})
                workspace.store.agents.tell_head_moved(
                    workspace.fork, author, f"made snapshot {snapshot.id} ({summary})"
                )
                self._remember(view, generation, fingerprint, generation)
            workspace.events.publish(SnapshotAdded.of(snapshot))
            workspace.events.publish(HeadMoved(str(snapshot.id), author.name))

    def accept_locks(self, view: View) -> None:
        """A package manager has found nothing to do, so the lock files agree with what is installed."""
        self._dependencies.generations.set_locks(view.generation, self._locks(view))

    def drifted_locks(self, view: View) -> list[str]:
        """The lock files, drafts included, that are not those with which the dependencies were installed."""
        installed = self._dependencies.generations[view.generation]
        return sorted(
            path
            for path, digest in self._locks(view).items()
            if path in view.manifest.by_path and digest not in (installed.locks.get(path), *installed.former_locks)
        )

    def _locks(self, view: View) -> dict[str, str]:
        found = {}
        folders = {*_package_folders(view), *project_folders(view.manifest.by_path)}
        for path in {posixpath.join(folder, name) for folder in folders for name in LOCK_FILES}:
            with contextlib.suppress(OSError):
                if (file := self._tree.read(path)).kind == "file":
                    found[path] = lock_digest(file.content)
        return found

    def _placement(self, view: View) -> str:
        """Where the sibling is, and which environments' places are taken by the snapshot's own files."""
        taken = [each.path for each in view.surroundings.environments if each.path in view.manifest.by_path]
        return ascii((str(self._location.path), taken))

    def _environments(self, view: View) -> Environments:
        return Environments(view, self._location, self._tree)

    def _places(self, view: View) -> list[str]:
        """Where node_modules may be."""
        known = {f"{folder}node_modules" for folder in _package_folders(view)}
        for generation in {view.generation, self._held().any_generation}:
            if generation is not None:
                known.update(self._dependencies.generations[generation].packages)
        return sorted(path for path in known if path not in view.manifest.by_path)

    def _folders(self, view: View) -> list[str]:
        statuses = {path: self._tree.status(path) for path in self._places(view)}
        return [path for path, status in statuses.items() if status and stat.S_ISDIR(status.st_mode)]

    def _remember(self, view: View, generation: int, fingerprint: str, seeded: int) -> None:
        shared, placement = self._location.mount is not None, self._placement(view)
        held = _Held(seeded=seeded, shared=shared, generation=generation, fingerprint=fingerprint, placement=placement)
        self._workspace.settings.set_setting(PACKAGES_SETTING, held)

    def _held(self) -> _Held:
        stored = self._workspace.settings.setting(PACKAGES_SETTING)
        return msgspec.convert(stored, _Held) if stored else _Held(seeded=0, shared=False)


def _package_folders(view: View) -> set[str]:
    """Each ends in a slash, unless it is the root."""
    described = (path for path in view.manifest.by_path if path.endswith("/package.json"))
    return {"", *(path.removesuffix("package.json") for path in described if "node_modules/" not in path)}


def _package_names(folder: Path) -> list[str]:
    found = (*folder.glob("[!.@]*"), *folder.glob("@*/*"))
    return sorted(str(path.relative_to(folder)) for path in found)
