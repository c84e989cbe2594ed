"""The private copy of node_modules and of derived output, by generation."""

import contextlib
import logging
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from pando.backend.languages.interface import Surroundings
from pando.backend.model.limits import MAX_DERIVED_BYTES, MAX_DERIVED_FILES, MIB
from pando.backend.model.refusal import Json
from pando.backend.program.capture.scan import Scan, is_likely_secret
from pando.backend.program.locations import Locations
from pando.backend.store.database import StoreDatabase

# Clones where the file system can, and copies otherwise. A hard link would let a job write the checkout.
_COPY = ["cp", "-Rpc"] if sys.platform == "darwin" else ["cp", "-a", "--reflink=auto"]


class Dependencies:
    """Until a generation's copy is complete, the checkout stands in for it."""

    def __init__(self, locations: Locations, database: StoreDatabase) -> None:
        self._checkout = locations.checkout
        self._folder = locations.folder / "dependencies"
        self._database = database
        self._surroundings: dict[int, Surroundings] = {}
        self._thread: threading.Thread | None = None
        self._copier: subprocess.Popen[bytes] | None = None
        self._closed = False

    @property
    def copying(self) -> bool:
        return self._thread is not None and self._thread.is_alive()

    def record(self, scan: Scan) -> int:
        """Begin a generation with what the checkout has now. Ignored paths past the limit are added to `skipped`."""
        generation: int = (self._database.setting("dependency-generation") or 0) + 1
        links, outside = {}, set()
        for link in (link for folder in scan.dependencies for link in _package_links(self._checkout / folder)):
            target = Path(os.path.realpath(link))
            if not target.is_relative_to(self._checkout):
                store = next((folder for folder in reversed(target.parents) if folder.name == "node_modules"), target)
                outside.add(str(store))
            elif "node_modules" not in target.relative_to(self._checkout).parts:
                links[str(link.relative_to(self._checkout))] = "/".join(target.relative_to(self._checkout).parts)
        record = {
            "dependencies": [os.fsencode(path).hex() for path in scan.dependencies],
            "derived": [os.fsencode(path).hex() for path in self._affordable(scan)],
            "links": {os.fsencode(link).hex(): os.fsencode(target).hex() for link, target in links.items()},
            "outside": [os.fsencode(path).hex() for path in sorted(outside)],
            "secrets": scan.takes_secrets,
        }
        self._database.set_setting(f"dependencies-{generation}", record)
        self._database.set_setting("dependency-generation", generation)
        return generation

    def surroundings(self, generation: int) -> Surroundings:
        if generation not in self._surroundings:
            record = self._record(generation)
            mounts = tuple(map(_path, (*record["dependencies"], *record["derived"])))
            private = self._folder / str(generation)
            root = private if private.is_dir() or not mounts else self._checkout
            links = {_path(link): _path(target) for link, target in record["links"].items()}
            found = Surroundings(self._checkout, root, mounts, links, tuple(map(_path, record["outside"])))
            self._surroundings.setdefault(generation, found)
        return self._surroundings[generation]

    def start_copying(self, generation: int) -> None:
        if self.surroundings(generation).root == self._checkout and self._checkout.is_dir():
            self._thread = threading.Thread(target=self._copy, args=[generation], name="dependencies", daemon=True)
            self._thread.start()

    def wait(self) -> None:
        if self._thread:
            self._thread.join()

    def close(self) -> None:
        self._closed = True
        if self._copier:
            self._copier.kill()
        self.wait()

    def _record(self, generation: int) -> Json:
        record: Json = self._database.setting(f"dependencies-{generation}")
        return record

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

    def _copy(self, generation: int) -> None:
        record, partial = self._record(generation), self._folder / f"{generation}.partial"
        packages = set(map(_path, record["dependencies"]))
        try:
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir(parents=True)
            for path in self.surroundings(generation).mounts:
                if self._closed:
                    return
                if os.path.lexists(self._checkout / path):
                    self._copy_one(path, partial, is_packages=path in packages, secrets=record["secrets"])
            partial.rename(self._folder / str(generation))
            del self._surroundings[generation]
        except OSError:
            if not self._closed:
                logging.getLogger(__name__).exception("The dependencies could not be copied; the checkout's are used")
                shutil.rmtree(partial, ignore_errors=True)

    def _copy_one(self, path: str, partial: Path, *, is_packages: bool, secrets: bool) -> None:
        origin = (self._checkout / path).resolve() if is_packages else self._checkout / path
        (partial / path).parent.mkdir(parents=True, exist_ok=True)
        self._copier = subprocess.Popen([*_COPY, origin, partial / path], stderr=subprocess.PIPE)
        complaints = [line for line in self._copier.communicate()[1].splitlines() if b"Permission denied" not in line]
        if self._copier.returncode < 0 or (self._copier.returncode and complaints):
            raise OSError(f"cp failed on {path}: {complaints[:1]}")
        for copied in _walk(partial / path):
            if copied.is_symlink():
                self._retarget(copied, origin / copied.relative_to(partial / path), partial)
            elif not (is_packages or secrets) and is_likely_secret(copied.name) and copied.is_file():
                copied.unlink()

    def _retarget(self, link: Path, original: Path, partial: Path) -> None:
        """No link of the copy may lead into the checkout, and one that left the checkout must still arrive."""
        written = os.readlink(link)
        target = Path(os.path.normpath(original.parent / written))
        if target.is_relative_to(self._checkout):
            wanted = os.path.relpath(partial / target.relative_to(self._checkout), link.parent)
        else:
            wanted = str(target) if original.is_relative_to(self._checkout) else written
        if wanted != written:
            link.unlink()
            link.symlink_to(wanted)


def _path(stored: str) -> str:
    return os.fsdecode(bytes.fromhex(stored))


def _walk(path: Path) -> Iterator[Path]:
    yield path
    if not path.is_symlink():
        for folder, folders, files in os.walk(path):
            yield from (Path(folder, name) for name in (*folders, *files))


def _measure(path: Path) -> tuple[int, int]:
    """Bytes and entries, counted no further than the limits."""
    size = count = 0
    for each in _walk(path):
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
