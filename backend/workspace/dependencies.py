"""The private copies of node_modules, of Python environments and of derived output: a folder for each generation.

Checks and jobs use a copy, so that no job writes the checkout and no `npm install` there changes an old snapshot.

    the checkout's   node_modules/ui -> /home/ada/shop/packages/ui      .venv/bin/pytest  #!/home/ada/shop/.venv/...
    generation 3     node_modules/ui -> ../packages/ui                  .venv/bin/pytest  names dependencies/3/.venv

Nothing in a copy may lead back to the checkout, so links are retargeted and environments relocated. Nor may it share a
hard link with the checkout; with the sibling and other generations it may. A copy is filled as `N.partial` and renamed
when whole. Until then, and after `gc` has deleted it, the checkout stands in for it.
"""

import contextlib
import itertools
import logging
import os
import subprocess
import sys
import threading
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
from msgspec import UNSET

from pando.backend.languages.interface import PythonEnvironment, Surroundings
from pando.backend.languages.packages import python_environment as python
from pando.backend.languages.packages.python_environment import Home
from pando.backend.languages.packages.relocate_environment import relocate
from pando.backend.store.database import StoreDatabase
from pando.backend.workspace.capture.pandoignore import PandoIgnore
from pando.backend.workspace.capture.scan import CaptureSettings
from pando.backend.workspace.capture.worktrees import is_worktree
from pando.backend.workspace.folder_copies import erase, retarget, unshare_outside, walk_unlocking
from pando.backend.workspace.generated_code import copy_generated
from pando.backend.workspace.generations import Generation, Generations, environment_paths
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.merge_packages import changed_by_them
from pando.backend.workspace.private_files import private_files

# Clones where the file system can, and copies otherwise. A hard link would let a job write the checkout.
_COPY = ["cp", "-Rpc"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]
_LINK = ["cp", "-al"]


class Dependencies:
    def __init__(self, locations: Locations, database: StoreDatabase) -> None:
        self._checkout = locations.checkout
        self._folder = locations.folder / "dependencies"
        self._database = database
        self.generations = Generations(locations, database)
        self._surroundings: dict[int, Surroundings] = {}
        self._thread: threading.Thread | None = None
        self._copying = threading.Lock()
        self._copiers: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    @property
    def copying(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def record_install(
        self,
        previous: int,
        files: Path,
        seen: Path,
        folders: list[str],
        environments: Sequence[PythonEnvironment],
        locks: Mapping[str, str],
        *,
        linking: bool,
        regenerated: Collection[str] = (),
    ) -> int:
        """Make a whole generation of the sibling's node_modules `folders` and `environments`.

        They are in `files` and seen in `seen`. Its derived output is that of the `previous` one, with the sibling's
        generated code at the `regenerated` paths.
        """
        older, older_root = self.generations[previous], self.private_copy(previous)
        paths = [environment.path for environment in environments]
        derived = [path for path in older.derived if path not in paths]
        added = [path for path in regenerated if path not in derived]
        record = Generation(
            packages=folders,
            derived=[*derived, *added],
            code_only=[*older.code_only, *added],
            secrets=older.secrets,
            output=older.output,
            environments=environment_paths(environments),
            locks=dict(locks),
        )
        generation = self.generations.add(record, seen)
        private = self._folder / str(generation)
        with self._filling(generation) as partial:
            for path in (*folders, *paths):
                self.copy(files / path, partial / path, linking=linking)
                for link in filter(Path.is_symlink, walk_unlocking(partial / path)):
                    retarget(link, seen / link.relative_to(partial), seen, partial)
            for path in paths:
                unshare_outside(partial / path, "site-packages")
                relocate(partial / path, Home(seen / path, seen), Home(private / path, private))
            for path in derived:
                if os.path.lexists(older_root / path):
                    self.copy(older_root / path, partial / path, linking=True)
            for path in regenerated:
                copy_generated(files, partial, path)
        return generation

    def merged(self, origin: int, ours: int, theirs: int) -> int:
        """The generation with what both have installed since `origin`. Ours, if a copy is gone or unreadable."""
        if theirs in (origin, ours) or ours == origin:
            return theirs if ours == origin else ours
        key = f"dependencies-merged-{origin}-{ours}-{theirs}"
        with self._copying:
            known: int | None = self._database.setting(key)
            if known and (self._folder / str(known)).is_dir():
                return known
            if any(self.surroundings(each).root == self._checkout for each in (origin, ours, theirs)):
                return ours
            try:
                generation = self._merge(origin, ours, theirs)
            except OSError as error:
                logging.getLogger(__name__).warning("Two installs could not be merged: %s", error)
                return ours
            self._database.set_setting(key, generation)
        return generation

    def _merge(self, origin: int, ours: int, theirs: int) -> int:
        own, other = self.generations[ours], self.generations[theirs]
        before, our_root, their_root = [self._folder / str(each) for each in (origin, ours, theirs)]
        environments = {each.path: each for each in own.python_environments}
        environments |= {each.path: each for each in other.python_environments if each.path not in environments}
        packages = sorted({*own.packages, *other.packages})
        places = (*packages, *environments)
        taken = [inner for path in places for inner in changed_by_them(before, our_root, their_root, path)]
        if not (taken and our_root.is_dir()):
            return theirs if taken else ours
        record = msgspec.structs.replace(
            own,
            packages=packages,
            environments=environment_paths(list(environments.values())),
            links=other.links | own.links,
            outside=sorted({*own.outside, *other.outside}),
        )
        generation = self.generations.begin(record)
        private = self._folder / str(generation)
        with self._filling(generation) as partial:
            for child in our_root.iterdir():
                self.copy(child, partial / child.name, linking=True)
            for path in taken:
                if (partial / path).is_symlink() or (partial / path).is_file():
                    (partial / path).unlink()
                elif (partial / path).is_dir():
                    erase(partial / path)
                if os.path.lexists(their_root / path):
                    self.copy(their_root / path, partial / path, linking=True)
            for path, root in itertools.product(environments, (our_root, their_root)):
                if python.is_environment(partial / path):
                    (partial / path / python.HOME_FILE).unlink(missing_ok=True)
                    relocate(partial / path, Home(root / path, root), Home(private / path, private))
        return generation

    def private_copy(self, generation: int) -> Path:
        """The folder of a generation, once it is complete. Raises OSError if it cannot be."""
        with self._copying:
            if not (self._folder / str(generation)).is_dir():
                self._copy_checkout(generation)
            for environment in self._uncopied_environments(generation):
                self._copy_environment(environment, generation)
        return self._folder / str(generation)

    @contextlib.contextmanager
    def giving_up_all_but(self, kept: Collection[int]) -> Iterator[list[Path]]:
        """The folders of other generations and of unfinished copies, for the block to delete.

        The checkout stands in for what is given up, and no lock file is said to agree with that.
        """
        with self._copying:
            for folder in self._folder.glob("*"):
                if folder.name.isdecimal() and (generation := int(folder.name)) not in kept:
                    self.generations.set_locks(generation, {})
                    folder.rename(folder.with_name(f"{generation}.{uuid.uuid4().hex}.partial"))
                    self._surroundings.pop(generation, None)
            yield list(self._folder.glob("*.partial"))

    def copy(self, origin: Path, destination: Path, *, linking: bool = False) -> None:
        """Raises OSError. With `linking` files share their inodes, so `origin` must not be the checkout's."""
        destination.parent.mkdir(parents=True, exist_ok=True)
        command = [*(_LINK if linking and sys.platform == "linux" else _COPY), str(origin), str(destination)]
        with subprocess.Popen(command, stderr=subprocess.PIPE, env=os.environ | {"LC_ALL": "C"}) as copier:
            self._copiers.add(copier)
            if self._closed:
                copier.kill()
            complaints = [line for line in copier.communicate()[1].splitlines() if b"Permission denied" not in line]
        self._copiers.discard(copier)
        if linking and copier.returncode > 0 and complaints:
            # Not every disk has hard links.
            erase(destination)
            self.copy(origin, destination)
        elif copier.returncode < 0 or (copier.returncode and complaints):
            raise OSError(f"cp failed on {origin}: {complaints[:1]}")

    def surroundings(self, generation: int) -> Surroundings:
        found = self._surroundings.get(generation)
        if found is None:
            record, private = self.generations[generation], self._folder / str(generation)
            environments = tuple(
                replace(environment, folder=private / environment.path)
                if Home.noted_in(private / environment.path)
                else environment
                for environment in record.python_environments
            )
            mounts = (*record.packages, *record.derived, *(environment.path for environment in environments))
            root = private if private.is_dir() or not mounts else self._checkout
            found = Surroundings(self._checkout, root, mounts, record.links, tuple(record.outside), environments)
            found = self._surroundings.setdefault(generation, found)
        return found

    def start_copying(self, generation: int) -> None:
        is_due = self.surroundings(generation).root == self._checkout or self._uncopied_environments(generation)
        if is_due and self._checkout.is_dir():
            self._thread = threading.Thread(
                target=self._copy_in_background, args=[generation], name="dependencies", daemon=True
            )
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def close(self) -> None:
        self._closed = True
        for copier in list(self._copiers):
            copier.kill()
        self.wait()

    def _copy_in_background(self, generation: int) -> None:
        try:
            self.private_copy(generation)
        except OSError as error:
            if not self._closed:
                logging.getLogger(__name__).warning("The checkout's dependencies are used, not a copy: %s", error)

    @contextlib.contextmanager
    def _filling(self, generation: int) -> Iterator[Path]:
        partial = self._folder / f"{generation}.partial"
        erase(partial)
        try:
            partial.mkdir(parents=True)
            yield partial
            partial.rename(self._folder / str(generation))
            self._surroundings.pop(generation, None)
        except OSError:
            if not self._closed:
                erase(partial)
            raise

    def _copy_checkout(self, generation: int) -> None:
        record = self.generations[generation]
        if not self.surroundings(generation).mounts:
            return
        with self._filling(generation) as partial:
            for path in (*record.packages, *record.derived):
                if path in record.code_only:
                    copy_generated(self._checkout, partial, path)
                elif os.path.lexists(self._checkout / path):
                    self._copy_one(path, partial, is_packages=path in record.packages)
            for path in self._private_output(record, partial):
                erase(partial / path)

    def _private_output(self, record: Generation, copy: Path) -> list[str]:
        listed = PandoIgnore(self._checkout)
        return [
            each for path in record.derived for each in private_files(copy, path, listed, takes_secrets=record.secrets)
        ]

    def withdraw_private_copies(self) -> None:
        """From the generations that hold all ignored files. Each sibling then gives up its own copies of them."""
        for number in range(1, self.generations.newest + 1):
            record, copy = self.generations[number], self._folder / str(number)
            if record.output is not UNSET:
                continue
            settings, root = CaptureSettings(record.secrets), copy if copy.is_dir() else self._checkout
            allowed = [
                path for path in record.derived if any(settings.allows(each, path) for each in (root, self._checkout))
            ]
            private = [path for path in record.derived if path not in allowed]
            record.derived, record.output = allowed, []
            private += self._private_output(record, root)
            self.generations.note_once_copied(private)
            for path in private:
                erase(copy / path)
            self.generations[number] = record

    def _uncopied_environments(self, generation: int) -> list[PythonEnvironment]:
        environments = self.surroundings(generation).environments
        return [each for each in environments if each.folder == each.origin and python.is_environment(each.origin)]

    def _copy_environment(self, environment: PythonEnvironment, generation: int) -> None:
        private, path, origin = self._folder / str(generation), environment.path, environment.origin
        partial = self._folder / f"{generation}.environment.partial"
        erase(partial)
        try:
            self.copy(origin, partial / path)
            for link in filter(Path.is_symlink, walk_unlocking(partial / path)):
                retarget(link, origin / link.relative_to(partial / path), origin, partial / path)
                retarget(link, self._checkout / link.relative_to(partial), self._checkout, partial)
            relocate(partial / path, Home(origin, self._checkout), Home(private / path, private))
            erase(private / path)
            (private / path).parent.mkdir(parents=True, exist_ok=True)
            (partial / path).rename(private / path)
            self._surroundings.pop(generation, None)
        finally:
            if not self._closed:
                erase(partial)

    def _copy_one(self, path: str, partial: Path, *, is_packages: bool) -> None:
        origin = (self._checkout / path).resolve() if is_packages else self._checkout / path
        self.copy(origin, partial / path)
        for copied in walk_unlocking(partial / path):
            if copied.is_symlink():
                retarget(copied, origin / copied.relative_to(partial / path), self._checkout, partial)
            elif not is_packages and is_worktree(copied):
                erase(copied)
