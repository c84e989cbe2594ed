"""From a project's settings to the folders in which its imports are looked up."""

import os
import posixpath
import re
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from pando.backend.languages.interface import Program
from pando.backend.languages.packages.python_environment import find_environment
from pando.backend.languages.packages.settings_files import parse_toml, strings, table, text_at
from pando.backend.model.manifest import Entry, folders_of

SUFFIXES = (".py", ".pyi", ".pyw")
_PROJECT_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_SETTINGS_FILES = (*_PROJECT_FILES, "ty.toml", "pytest.ini", "tox.ini", ".python-version")
# A folder that `package-dir` gives another name is placed under this one, by that name.
_RENAMED = "-packages"
_IN_OLDER_SETTINGS = re.compile(
    r"""^(?:pythonpath|where)\s*=\s*(.+)$|package_dir\s*=\s*(?:=\s*(\S+)|\{\s*["']{2}\s*:\s*["']([^"']+))""", re.M
)
_OWN_VERSION = f"3.{min(sys.version_info.minor, 14)}"
_SEVERITIES = ("ignore", "warn", "error")


def is_python(entry: Entry) -> bool:
    """Also true of a file that is not managed, say for its encoding."""
    return entry.kind == "file" and (entry.language == "python" or entry.path.endswith(SUFFIXES))


def is_settings(entry: Entry) -> bool:
    return entry.kind == "file" and entry.name in _SETTINGS_FILES


@dataclass(frozen=True)
class Settings:
    """All that ty is told. `roots` are places, and `libraries` absolute folders."""

    roots: tuple[str, ...]
    libraries: tuple[str, ...]
    version: str
    rules: tuple[tuple[str, str], ...]


class Layout:
    """A file's *place* is the path by which imports find it. It differs from its own where a package is renamed."""

    def __init__(self, program: Program) -> None:
        self._program = program
        manifest = program.manifest
        self._projects = sorted({"", *(entry.folder for entry in manifest if entry.name in _PROJECT_FILES)})
        project = self._toml("pyproject.toml")
        ty = self._toml("ty.toml") or table(project, "tool", "ty")
        options = table(ty, "environment")
        checkout = program.surroundings.checkout
        environment = find_environment(program.surroundings, next(iter(strings(options.get("python"))), None))
        self._renamed = sorted(self._renamed_folders(), key=lambda pair: -len(pair[0]))
        written = [posixpath.normpath(each) for key in ("extra-paths", "root") for each in strings(options.get(key))]
        outside = [each for each in written if each.startswith(("/", "..")) and os.path.isdir(checkout / each)]
        self._own_roots = {folder: list(self._roots_of(folder)) for folder in self._projects}
        roots = [*written, _RENAMED, *(r for each in self._own_roots.values() for r in each), *environment.editable]
        versions = [*strings(options.get("python-version")), environment.version or ""]
        versions += re.findall(r"3\.\d+", text_at(self._program, ".python-version"))[:1]
        versions += re.findall(r"(?:>=|~=|==)\s*(3\.\d+)", str(table(project, "project").get("requires-python")))
        self.is_version_known = any(versions)
        self.settings = Settings(
            tuple(dict.fromkeys(root for each in roots if (root := "" if each == "." else each) in self.folders)),
            (*environment.libraries, *(os.path.normpath(checkout / each) for each in outside)),
            next((each for each in versions if re.fullmatch(r"3\.(?:[89]|1[0-4])", each)), _OWN_VERSION),
            tuple((rule, level) for rule, level in table(ty, "rules").items() if level in _SEVERITIES),
        )

    def place_of(self, path: str) -> str:
        for folder, place in self._renamed:
            if path.startswith(folder):
                return place + path[len(folder) :]
        return path

    @cached_property
    def files(self) -> Mapping[str, Entry]:
        """By place. A file that symbolic links lead to has several."""
        manifest = self._program.manifest
        own = [entry for entry in manifest if is_python(entry)]
        files = {self.place_of(entry.path): entry for entry in own}
        for link in (entry for entry in manifest if entry.kind == "symlink"):
            target = manifest.resolve(link.path, self._program.content)
            for entry in own if target else ():
                if f"{entry.path}/".startswith(f"{target}/"):
                    files[self.place_of(link.path + entry.path.removeprefix(target or ""))] = entry
        return files

    @cached_property
    def folders(self) -> frozenset[str]:
        """The places that hold Python files, however deep."""
        return frozenset(["", *(folder for place in self.files for folder in folders_of(place))])

    def is_package(self, folder: str) -> bool:
        return any(posixpath.join(folder, f"__init__{suffix}") in self.files for suffix in SUFFIXES)

    def roots_for(self, place: str) -> list[str]:
        """Those of the nearest project first, since the projects of one repository often share names."""
        around = [folder for folder in reversed(folders_of(place)) if folder in self._own_roots]
        return list(dict.fromkeys([*(r for folder in around for r in self._own_roots[folder]), *self.settings.roots]))

    def _roots_of(self, folder: str) -> Iterator[str]:
        tool = table(self._toml(folder, "pyproject.toml"), "tool")
        poetry = table(tool, "poetry").get("packages")
        wheel = table(tool, "hatch", "build", "targets", "wheel")
        written = [
            *strings(table(tool, "setuptools", "package-dir").get("")),
            *strings(table(tool, "setuptools", "packages", "find").get("where")),
            *strings([table(package).get("from") for package in poetry] if isinstance(poetry, list) else []),
            *map(posixpath.dirname, strings(wheel.get("packages"))),
            *strings(table(tool, "maturin").get("python-source")),
            *strings(table(tool, "pytest").get("pythonpath")),
            *strings(table(tool, "pytest", "ini_options").get("pythonpath")),
        ]
        for name in ("setup.py", "setup.cfg", "pytest.ini", "tox.ini"):
            found = _IN_OLDER_SETTINGS.findall(text_at(self._program, posixpath.join(folder, name)))
            written += [each for groups in found for each in "".join(groups).split()]
        if not self.is_package(posixpath.join(folder, "src")):
            written.append("src")
        for each in (*written, "."):
            root = posixpath.normpath(posixpath.join(folder, each))
            yield "" if root == "." else root

    def _renamed_folders(self) -> Iterator[tuple[str, str]]:
        for folder in self._projects:
            setuptools = table(self._toml(folder, "pyproject.toml"), "tool", "setuptools")
            for package, written in table(setuptools, "package-dir").items():
                if isinstance(written, str) and all(part.isidentifier() for part in package.split(".")):
                    path = posixpath.normpath(posixpath.join(folder, written))
                    if path not in (".", package.replace(".", "/")):
                        yield f"{path}/", f"{_RENAMED}/{package.replace('.', '/')}/"

    def _toml(self, *path: str) -> dict[str, Any] | None:
        return parse_toml(text_at(self._program, posixpath.join(*path)))
