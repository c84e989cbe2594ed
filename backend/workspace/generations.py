"""What each generation of dependencies holds. `dependencies.py` makes the copies.

Snapshots store no packages or ignored output. Each names a generation instead, and a new one begins at capture, at a
sync that finds other packages, after an install in the sibling, and at a merge of two installs.
"""

import contextlib
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from pathlib import Path

import msgspec
from msgspec import UNSET, UnsetType
from msgspec.structs import replace

from pando.backend.languages.interface import PythonEnvironment
from pando.backend.languages.packages import python_environment as python
from pando.backend.languages.packages.find_environments import discover_environments
from pando.backend.model.limits import MAX_DERIVED_BYTES, MAX_DERIVED_FILES, MIB
from pando.backend.model.refusal import Refusal
from pando.backend.store.database import StoreDatabase
from pando.backend.workspace.capture.scan import Scan, scan_checkout
from pando.backend.workspace.folder_copies import walk
from pando.backend.workspace.generated_code import generated_files
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.lock_files import LOCK_FILES, lock_digest

_ONCE_COPIED = "once-copied"


class Generation(msgspec.Struct, rename="camel", kw_only=True):
    # The node_modules folders.
    packages: list[str] = msgspec.field(name="dependencies")
    # Ignored output, and those paths of it that are so large that only their generated code is copied.
    derived: list[str]
    code_only: list[str] = []
    # The capture settings with which it was copied. `output` is unset if all ignored files were.
    secrets: bool
    output: list[str] | UnsetType = UNSET
    # The path, project and origin of each Python environment. Unset in a record that was made without looking for any.
    environments: list[list[str]] | UnsetType = UNSET
    # The digests of the lock files with which it was installed, by path.
    locks: dict[str, str] = {}
    # Earlier digests, of lock files that were rewritten without a change of packages. Other forks may still have them.
    former_locks: list[str] = []
    # The packages that are links: to which folder of the project, or into which folders outside it.
    links: dict[str, str] = {}
    outside: list[str] = []

    @property
    def python_environments(self) -> list[PythonEnvironment]:
        listed = self.environments or ()
        return [PythonEnvironment(path, project, Path(origin), Path(origin)) for path, project, origin in listed]

    def with_paths(self, convert: Callable[[str], str]) -> "Generation":
        def converted(paths: list[str]) -> list[str]:
            return list(map(convert, paths))

        return Generation(
            packages=converted(self.packages),
            derived=converted(self.derived),
            code_only=converted(self.code_only),
            secrets=self.secrets,
            output=self.output,
            environments=UNSET if self.environments is UNSET else list(map(converted, self.environments)),
            locks={convert(path): digest for path, digest in self.locks.items()},
            former_locks=self.former_locks,
            links={convert(link): convert(target) for link, target in self.links.items()},
            outside=converted(self.outside),
        )


class Generations:
    """They count from 1. Their paths are stored in hexadecimal, since a name need not be UTF-8."""

    def __init__(self, locations: Locations, database: StoreDatabase) -> None:
        self._locations, self._checkout, self._database = locations, locations.checkout, database

    def __getitem__(self, number: int) -> Generation:
        stored = msgspec.convert(self._database.setting(f"dependencies-{number}"), Generation)
        return stored.with_paths(lambda path: os.fsdecode(bytes.fromhex(path)))

    def __setitem__(self, number: int, generation: Generation) -> None:
        stored = generation.with_paths(lambda path: os.fsencode(path).hex())
        self._database.set_setting(f"dependencies-{number}", stored)

    @property
    def newest(self) -> int:
        return self._database.setting("dependency-generation") or 0

    @property
    def once_copied(self) -> list[str]:
        """The private files that siblings were seeded with, when all ignored files were copied."""
        return [os.fsdecode(bytes.fromhex(path)) for path in self._database.setting(_ONCE_COPIED) or ()]

    def note_once_copied(self, paths: Collection[str]) -> None:
        self._database.set_setting(
            _ONCE_COPIED, [os.fsencode(path).hex() for path in sorted({*self.once_copied, *paths})]
        )

    def set_locks(self, number: int, locks: Mapping[str, str]) -> None:
        """Without any, no lock file agrees with it."""
        with self._database.transaction():
            record = self[number]
            former = {*record.former_locks, *record.locks.values()} - set(locks.values()) if locks else set()
            self[number] = replace(record, locks=dict(locks), former_locks=sorted(former))

    def record(self, scan: Scan) -> int:
        """Begin a generation with what the checkout has now. Ignored paths past the limit are added to `skipped`."""
        whole = self._within_limits(scan)
        code_only = sorted(path for path in set(scan.derived) - set(whole) if generated_files(self._checkout, path))
        generation = Generation(
            packages=scan.dependencies,
            derived=sorted([*whole, *code_only]),
            code_only=code_only,
            secrets=scan.settings.secrets,
            output=list(scan.settings.output),
            environments=environment_paths(self.checkout_environments(scan)),
            locks=self._checkout_locks(scan, LOCK_FILES),
        )
        return self.add(generation, self._checkout)

    def add(self, generation: Generation, root: Path) -> int:
        """Its `links` and `outside` are found here, in the packages under `root`.

        A job can plant a link to anywhere, so only the places that the checkout's own links lead to are believed.
        """
        links, outside = {}, packages_outside(root, generation.packages)
        if outside:
            outside &= packages_outside(self._checkout, generation.packages)
        for link in (link for folder in generation.packages for link in _package_links(root / folder)):
            target = Path(os.path.realpath(link))
            if target.is_relative_to(root) and "node_modules" not in target.relative_to(root).parts:
                links[str(link.relative_to(root))] = "/".join(target.relative_to(root).parts)
        return self.begin(replace(generation, links=links, outside=sorted(outside)))

    def begin(self, generation: Generation) -> int:
        with self._database.transaction():
            number = self.newest + 1
            self[number] = generation
            self._database.set_setting("dependency-generation", number)
        return number

    def checkout_environments(self, scan: Scan) -> list[PythonEnvironment]:
        """The Python environments that the checkout uses now."""
        earlier = self[self.newest].python_environments if self.newest else []
        found = discover_environments(self._checkout, [each.path for each in scan.found], scan.environments, earlier)
        # The person may have started Pando with a sibling's environment active.
        ours = (*(fork.sibling for fork in self._locations.of_all_forks()), self._locations.folder)
        return [each for each in found if not any(map(each.origin.is_relative_to, ours))]

    def complete_records(self) -> None:
        """Give the checkout's environments to the generations that were recorded without looking for any."""
        lacking = [number for number in range(1, self.newest + 1) if self[number].environments is UNSET]
        if not lacking:
            return
        try:
            scan = scan_checkout(self._locations)
        except Refusal:
            return
        environments, locks = self.checkout_environments(scan), self._checkout_locks(scan, python.LOCK_FILES)
        not_derived = {*(each.path for each in environments), *scan.caches, *scan.worktrees}
        with self._database.transaction():
            for number in lacking:
                generation = self[number]
                generation.environments = environment_paths(environments)
                generation.derived = [path for path in generation.derived if path not in not_derived]
                generation.locks |= locks
                self[number] = generation

    def _checkout_locks(self, scan: Scan, names: Collection[str]) -> dict[str, str]:
        locks = {}
        for found in scan.found:
            if found.kind == "file" and found.path.rpartition("/")[2] in names:
                with contextlib.suppress(OSError):
                    locks[found.path] = lock_digest((self._checkout / found.path).read_bytes())
        return locks

    def _within_limits(self, scan: Scan) -> list[str]:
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


def environment_paths(environments: Sequence[PythonEnvironment]) -> list[list[str]]:
    return [[environment.path, environment.project, str(environment.origin)] for environment in environments]


def _measure(path: Path) -> tuple[int, int]:
    """Bytes and entries, counted no further than the limits."""
    size = count = 0
    for each in walk(path):
        with contextlib.suppress(OSError):
            size, count = size + each.lstat().st_size, count + 1
        if size > MAX_DERIVED_BYTES or count > MAX_DERIVED_FILES:
            break
    return size, count


def packages_outside(root: Path, packages: Collection[str]) -> set[str]:
    """The folders outside `root` that links in these of its node_modules lead into."""
    targets = (Path(os.path.realpath(link)) for folder in packages for link in _package_links(root / folder))
    return {
        str(next((folder for folder in reversed(target.parents) if folder.name == "node_modules"), target))
        for target in targets
        if not target.is_relative_to(root)
    }


def _package_links(folder: Path) -> list[Path]:
    """The links at the places where package managers put packages."""
    patterns = ("*", "@*/*", ".pnpm/node_modules/*", ".pnpm/node_modules/@*/*")
    candidates = [folder, *(path for pattern in patterns for path in folder.glob(pattern))]
    return [path for path in candidates if path.is_symlink() and path.is_dir()]
