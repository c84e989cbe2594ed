"""Which file an import leads to."""

import os
import posixpath
import sys
from dataclasses import dataclass, field
from pathlib import Path

from pando.backend.languages.python.project.layout import Layout
from pando.backend.model.manifest import Entry, folders_of


@dataclass(frozen=True, slots=True)
class Module:
    """A file of the project or, with no `entry`, a folder that is a namespace package. `name` is how it was found."""

    place: str
    entry: Entry | None = field(compare=False)
    name: str = field(default="", compare=False)

    @property
    def folder(self) -> str | None:
        """Where its submodules are, if it is a package."""
        if self.entry is None:
            return self.place
        return posixpath.dirname(self.place) if self.entry.name.startswith("__init__.") else None


class Modules:
    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._found: dict[tuple[str, str], Module | None] = {}

    def of(self, entry: Entry) -> Module:
        return Module(self._layout.place_of(entry.path), entry)

    def find(self, name: str, importer: str) -> Module | None:
        """A dotted name, relative if it begins with a dot, as the file at that path would import it."""
        place = self._layout.place_of(importer)
        key = (name, posixpath.dirname(place))
        if key not in self._found:
            self._found[key] = self._find(name, place)
        return self._found[key]

    def submodule(self, package: Module, name: str, importer: str) -> Module | None:
        found = None if package.folder is None else self._at(posixpath.join(package.folder, name), "")
        # A namespace package may have portions under several roots.
        if package.entry is None and package.name and not (found and found.entry):
            return self.find(f"{package.name}.{name}", importer) or found
        return found

    def twin(self, entry: Entry) -> Entry | None:
        """A module's stub, or a stub's module."""
        place = self._layout.place_of(entry.path)
        return self._layout.files.get(place[:-1] if place.endswith(".pyi") else f"{place}i")

    def _find(self, name: str, place: str) -> Module | None:
        around = ["", *folders_of(place)]
        bare = name.lstrip(".")
        if level := len(name) - len(bare):
            return self._at(posixpath.join(around[-level], *bare.split(".")), "") if level <= len(around) else None
        roots = self._layout.roots_for(place)
        # A script, or a test that pytest collects, also imports from the folder that it or its package is in.
        if not is_standard(bare):
            plain = [folder for folder in reversed(around) if not self._layout.is_package(folder)]
            roots = [*(plain[:1] if plain[:1] == around[-1:] else ()), *roots, *plain, around[-1]]
        found = [module for root in roots if (module := self._at(posixpath.join(root, *bare.split(".")), name))]
        return next((module for module in found if module.entry), found[0] if found else None)

    def _at(self, stem: str, name: str) -> Module | None:
        stem = stem.rstrip("/")
        package = posixpath.join(stem, "__init__")
        for place in (f"{package}.py", f"{package}.pyi", f"{stem}.py", f"{stem}.pyi"):
            if entry := self._layout.files.get(place):
                return Module(self._layout.place_of(entry.path), entry, name)
        return Module(stem, None, name) if stem in self._layout.folders else None


def short_name(path: str) -> str:
    """The last part of a module's name: `cart` for `shop/cart.py` and for `shop/cart/__init__.py`."""
    folder, name = posixpath.split(path)
    return posixpath.basename(folder) if name.startswith("__init__.") else name.partition(".")[0]


def is_standard(module: str) -> bool:
    return module.partition(".")[0] in sys.stdlib_module_names


def prefixes_of(name: str) -> list[str]:
    """The packages of a module, and then itself: `.`, `.a` and `.a.b` for `.a.b`."""
    dots = name[: len(name) - len(name.lstrip("."))]
    parts = name[len(dots) :].split(".")
    return [prefix for count in range(len(parts) + 1) if (prefix := dots + ".".join(parts[:count]))]


def library_file(folders: tuple[str, ...], module: str) -> Path | None:
    parts = module.split(".")
    if not all(part.isidentifier() for part in parts):
        return None
    stems = [Path(folder, *parts) for folder in folders]
    paths = (path for stem in stems for path in (stem / "__init__.py", stem.with_suffix(".py")))
    return next(filter(os.path.isfile, paths), None)
