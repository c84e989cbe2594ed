"""The private copy of node_modules, of Python environments and of derived output, by generation."""

import contextlib
import hashlib
import logging
import os
import subprocess
import sys
import threading
import uuid
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pando.backend.languages.interface import PythonEnvironment, Surroundings
from pando.backend.languages.packages import python_environment as python
from pando.backend.languages.packages.find_environments import discover_environments
from pando.backend.languages.packages.python_environment import Home
from pando.backend.languages.packages.relocate_environment import relocate
from pando.backend.model.limits import MAX_DERIVED_BYTES, MAX_DERIVED_FILES, MIB
from pando.backend.model.refusal import Json, Refusal
from pando.backend.store.database import StoreDatabase
from pando.backend.workspace.capture.scan import Scan, is_likely_secret, scan_checkout
from pando.backend.workspace.capture.worktrees import is_worktree
from pando.backend.workspace.folder_copies import erase, retarget, unshare_outside, walk, walk_unlocking
from pando.backend.workspace.generated_code import copy_generated, generated_files
from pando.backend.workspace.locations import Locations

# Clones where the file system can, and copies otherwise. A hard link would let a job write the checkout.
_COPY = ["cp", "-Rpc"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]
_LINK = ["cp", "-al"]

LOCK_FILES = (
    *("package-lock.json", "npm-shrinkwrap.json", "pnpm-lock.yaml", "yarn.lock", "bun.lock", "bun.lockb"),
    *python.LOCK_FILES,
)
# In node_modules: what package managers write about an install, and a client that is generated there.
INSTALL_RECORDS = (
    *(".package-lock.json", ".pnpm/lock.yaml", ".yarn-integrity", ".yarn-state.yml"),
    ".prisma/client/index.d.ts",
)


class Dependencies:
    """Until a generation's copy is complete, the checkout stands in for it.

    Each copy of a Python environment is relocated to where it lies, so none of them leads back to the checkout.
    """

    def __init__(self, locations: Locations, database: StoreDatabase) -> None:
        self._locations = locations
        self._checkout = locations.checkout
        self._folder = locations.folder / "dependencies"
        self._database = database
        self._surroundings: dict[int, Surroundings] = {}
        self._thread: threading.Thread | None = None
        self._copying = threading.Lock()
        self._copiers: set[subprocess.Popen[bytes]] = set()
        self._closed = False

    @property
    def copying(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def record(self, scan: Scan) -> int:
        """Begin a generation with what the checkout has now. Ignored paths past the limit are added to `skipped`."""
        whole = self._affordable(scan)
        code_only = [path for path in set(scan.derived) - set(whole) if generated_files(self._checkout, path)]
        rest = {
            "derived": [_stored(path) for path in sorted([*whole, *code_only])],
            "codeOnly": [_stored(path) for path in sorted(code_only)],
            "secrets": scan.takes_secrets,
            "environments": _stored_environments(self.checkout_environments(scan)),
        }
        return self._add(self._checkout, scan.dependencies, self._checkout_locks(scan, LOCK_FILES), rest)

    def checkout_environments(self, scan: Scan) -> list[PythonEnvironment]:
        """The Python environments that the checkout uses now."""
        newest = self._database.setting("dependency-generation")
        earlier = self.surroundings(newest).environments if newest else ()
        found = discover_environments(self._checkout, [each.path for each in scan.found], scan.environments, earlier)
        # The person may have started Pando with a sibling's environment active.
        ours = (self._locations.sibling, self._locations.folder)
        return [each for each in found if not any(map(each.origin.is_relative_to, ours))]

    def complete_records(self) -> None:
        """Give the checkout's environments to the generations that were recorded without looking for any."""
        generations = range(1, self._database.setting("dependency-generation") + 1)
        lacking = [generation for generation in generations if "environments" not in self._record(generation)]
        if not lacking:
            return
        try:
            scan = scan_checkout(self._locations)
        except Refusal:
            return
        environments, locks = self.checkout_environments(scan), self._checkout_locks(scan, python.LOCK_FILES)
        not_derived = {*(each.path for each in environments), *scan.caches, *scan.worktrees}
        with self._database.transaction():
            for generation in lacking:
                record = self._record(generation)
                record["environments"] = _stored_environments(environments)
                record["derived"] = [path for path in record["derived"] if _path(path) not in not_derived]
                self._database.set_setting(f"dependencies-{generation}", record)
                self.set_locks(generation, self.locks(generation) | locks)
        self._surroundings.clear()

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
        older, older_root = self._record(previous), self.private_copy(previous)
        paths = [environment.path for environment in environments]
        derived = [path for path in older["derived"] if _path(path) not in paths]
        added = [stored for stored in map(_stored, regenerated) if stored not in derived]
        rest = {
            "derived": [*derived, *added],
            "codeOnly": [*older.get("codeOnly", ()), *added],
            "secrets": older["secrets"],
            "environments": _stored_environments(environments),
        }
        generation = self._add(seen, folders, locks, rest)
        private = self._folder / str(generation)
        with self._filling(generation) as partial:
            for path in (*folders, *paths):
                self.copy(files / path, partial / path, linking=linking)
                for link in filter(Path.is_symlink, walk_unlocking(partial / path)):
                    retarget(link, seen / link.relative_to(partial), seen, partial)
            for path in paths:
                unshare_outside(partial / path, "site-packages")
                relocate(partial / path, Home(seen / path, seen), Home(private / path, private))
            for path in map(_path, derived):
                if os.path.lexists(older_root / path):
                    self.copy(older_root / path, partial / path, linking=True)
            for path in regenerated:
                copy_generated(files, partial, path)
        return generation

    def packages(self, generation: int) -> list[str]:
        """The node_modules folders."""
        return [_path(path) for path in self._record(generation)["dependencies"]]

    def locks(self, generation: int) -> dict[str, str]:
        """The digests of the lock files with which this generation was installed, by path."""
        return {_path(path): digest for path, digest in self._record(generation).get("locks", {}).items()}

    def set_locks(self, generation: int, locks: Mapping[str, str]) -> None:
        stored = {_stored(path): digest for path, digest in locks.items()}
        self._database.set_setting(f"dependencies-{generation}", self._record(generation) | {"locks": stored})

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
                    self.set_locks(generation, {})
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
            record = self._record(generation)
            private = self._folder / str(generation)
            environments = tuple(_environment(stored, private) for stored in record.get("environments", ()))
            mounts = (*map(_path, (*record["dependencies"], *record["derived"])), *(e.path for e in environments))
            root = private if private.is_dir() or not mounts else self._checkout
            links = {_path(link): _path(target) for link, target in record["links"].items()}
            outside = tuple(map(_path, record["outside"]))
            found = Surroundings(self._checkout, root, mounts, links, outside, environments)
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

    def _record(self, generation: int) -> Json:
        record: Json = self._database.setting(f"dependencies-{generation}")
        return record

    def _checkout_locks(self, scan: Scan, names: Collection[str]) -> dict[str, str]:
        locks = {}
        for found in scan.found:
            if found.kind == "file" and found.path.rpartition("/")[2] in names:
                with contextlib.suppress(OSError):
                    locks[found.path] = lock_digest((self._checkout / found.path).read_bytes())
        return locks

    def _affordable(self, scan: Scan) -> list[str]:
        """The smallest first, so that one huge cache does not crowd out generated code."""
        taken, files, size = [], 0, 0
        for (bytes_, count), path in sorted((_measure(self._checkout / path), path) for path in scan.derived):
            if size + bytes_ > MAX_DERIVED_BYTES or files + count > MAX_DERIVED_FILES:
                limit = f"{MAX_DERIVED_BYTES // MIB} MiB or {MAX_DERIVED_FILES:,} files"
                scan.skipped.append((path, f"It is ignored output past the limit of {limit}."))
            else:
                taken.append(path)
                files, size = files + count, size + bytes_
        return sorted(taken)

    def _add(self, root: Path, folders: list[str], locks: Mapping[str, str], rest: Json) -> int:
        links, outside = {}, set()
        for link in (link for folder in folders for link in _package_links(root / folder)):
            target = Path(os.path.realpath(link))
            if not target.is_relative_to(root):
                store = next((folder for folder in reversed(target.parents) if folder.name == "node_modules"), target)
                outside.add(str(store))
            elif "node_modules" not in target.relative_to(root).parts:
                links[str(link.relative_to(root))] = "/".join(target.relative_to(root).parts)
        record = rest | {
            "dependencies": [_stored(path) for path in folders],
            "links": {_stored(link): _stored(target) for link, target in links.items()},
            "outside": [_stored(path) for path in sorted(outside)],
            "locks": {_stored(path): digest for path, digest in locks.items()},
        }
        with self._database.transaction():
            generation: int = (self._database.setting("dependency-generation") or 0) + 1
            self._database.set_setting(f"dependencies-{generation}", record)
            self._database.set_setting("dependency-generation", generation)
        return generation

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
        packages, secrets = self.packages(generation), self._record(generation)["secrets"]
        surroundings = self.surroundings(generation)
        if not surroundings.mounts:
            return
        environments = [environment.path for environment in surroundings.environments]
        code_only = set(map(_path, self._record(generation).get("codeOnly", ())))
        with self._filling(generation) as partial:
            for path in surroundings.mounts:
                if path in code_only:
                    copy_generated(self._checkout, partial, path)
                elif path not in environments and os.path.lexists(self._checkout / path):
                    self._copy_one(path, partial, is_packages=path in packages, secrets=secrets)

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

    def _copy_one(self, path: str, partial: Path, *, is_packages: bool, secrets: bool) -> None:
        origin = (self._checkout / path).resolve() if is_packages else self._checkout / path
        self.copy(origin, partial / path)
        for copied in walk_unlocking(partial / path):
            if copied.is_symlink():
                retarget(copied, origin / copied.relative_to(partial / path), self._checkout, partial)
            elif not (is_packages or secrets) and is_likely_secret(copied.name) and copied.is_file():
                copied.unlink()
            elif not is_packages and is_worktree(copied):
                erase(copied)


def lock_digest(content: bytes) -> str:
    return hashlib.sha256(content.replace(b"\r\n", b"\n")).hexdigest()


def _stored(path: str) -> str:
    return os.fsencode(path).hex()


def _path(stored: str) -> str:
    return os.fsdecode(bytes.fromhex(stored))


def _stored_environments(environments: Sequence[PythonEnvironment]) -> list[list[str]]:
    return [[_stored(each.path), _stored(each.project), _stored(str(each.origin))] for each in environments]


def _environment(stored: list[str], private: Path) -> PythonEnvironment:
    path, project, origin = map(_path, stored)
    environment = PythonEnvironment(path, project, Path(origin), Path(origin))
    return replace(environment, folder=private / path) if Home.noted_in(private / path) else environment


def _measure(path: Path) -> tuple[int, int]:
    """Bytes and entries, counted no further than the limits."""
    size = count = 0
    for each in walk(path):
        with contextlib.suppress(OSError):
            size, count = size + each.lstat().st_size, count + 1
        if size > MAX_DERIVED_BYTES or count > MAX_DERIVED_FILES:
            break
    return size, count


def _package_links(folder: Path) -> list[Path]:
    """The links at the places where package managers put packages."""
    patterns = ("*", "@*/*", ".pnpm/node_modules/*", ".pnpm/node_modules/@*/*")
    candidates = [folder, *(path for pattern in patterns for path in folder.glob(pattern))]
    return [path for path in candidates if path.is_symlink() and path.is_dir()]
