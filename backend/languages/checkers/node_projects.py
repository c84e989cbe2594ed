"""What the checkers that run under Node need to know of a project's packages."""

import json
import os
import posixpath
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pando.backend.languages.checkers.command_lines import Arguments, calls_of
from pando.backend.languages.checkers.interface import Invocation
from pando.backend.languages.interface import Program
from pando.backend.languages.packages.npm_packages import find_packages, read_json
from pando.backend.model.refusal import Json
from pando.backend.model.text import clip

SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", ".json", ".vue", ".svelte")
NOT_INSTALLED = "it is not installed"


@dataclass(frozen=True)
class Installed:
    """A package in node_modules. `path` leads to it from the folder that was asked about."""

    name: str
    path: str
    description: Json

    @property
    def version(self) -> str:
        return clip(str(self.description.get("version")), 40)

    @property
    def major(self) -> int:
        first = self.version.partition(".")[0]
        return int(first) if first.isdecimal() else 0

    @property
    def title(self) -> str:
        return f"{self.name} {self.version} (the project's own)"

    def command(self, name: str) -> Arguments:
        """Not through node_modules/.bin, where pnpm's scripts hold the checkout's path."""
        programs = self.description.get("bin")
        script = programs.get(name) if isinstance(programs, dict) else programs
        return "node", f"{self.path}/{script}"


@dataclass(frozen=True)
class NodeProject:
    """A folder with a package.json."""

    program: Program
    folder: str
    description: Json

    def calls(self, name: str) -> list[Arguments]:
        return calls_of(name, (each for each in self._table("scripts").values() if isinstance(each, str)))

    def depends_on(self, name: str) -> bool:
        return name in self._table("dependencies") or name in self._table("devDependencies")

    def has_packages_below(self) -> bool:
        folders = (entry.folder for entry in self.program.manifest if entry.name == "package.json")
        return any(folder != self.folder and Path(folder).is_relative_to(self.folder) for folder in folders)

    def text(self, path: str) -> bytes | None:
        """Of a file of the project, by its path from this folder."""
        entry = self.program.manifest.by_path.get(posixpath.normpath(posixpath.join(self.folder, path)))
        return self.program.content(entry) if entry and entry.kind != "directory" else None

    def installed(self, name: str) -> Installed | None:
        return installed_package(self.program, self.folder, name)

    def invocation(self, title: str, *commands: Arguments, files: dict[str, bytes] | None = None) -> Invocation:
        """The project's other packages are read from their source, since their built output is that of the base."""
        linked = set(self.program.surroundings.links.values()) - {self.folder}
        files, foreign = dict(files or {}), []
        for package in find_packages(self.program, ()) if linked else ():
            path = posixpath.join(package.folder, "package.json")
            if package.folder in linked and (given := read_json(self.program, path)) != package.description:
                files[path] = json.dumps(_with_source_types(given, package.description)).encode()
                if not _are_nested(package.folder, self.folder):
                    foreign.append(package.folder)
        return Invocation(title, self.folder, commands, files, tuple(foreign))

    def _table(self, name: str) -> Json:
        found = self.description.get(name)
        return found if isinstance(found, dict) else {}


def node_projects(program: Program) -> Iterator[NodeProject]:
    for entry in program.manifest:
        if entry.name == "package.json" and "node_modules/" not in entry.path:
            yield NodeProject(program, entry.folder, read_json(program, entry.path))


def installed_package(program: Program, folder: str, name: str) -> Installed | None:
    """The one that Node would find from this folder."""
    for around in (Path(folder), *Path(folder).parents):
        package = around / "node_modules" / name
        if found := read_installed(program.surroundings.root / package):
            return Installed(name, os.path.relpath(package, folder or "."), found.description)
    return None


def read_installed(package: Path) -> Installed | None:
    try:
        description = json.loads((package / "package.json").read_bytes())
    except (OSError, ValueError):
        return None
    return Installed(package.name, str(package), description) if isinstance(description, dict) else None


def script_command(name: str, *arguments: str) -> Arguments:
    """One of the scripts beside this file. Its `require` starts from the folder in which it runs."""
    return (
        "node",
        "--input-type=commonjs",
        "--eval",
        Path(__file__).with_name(name).read_text("utf-8"),
        "--",
        *arguments,
    )


def _are_nested(one: str, other: str) -> bool:
    return Path(one).is_relative_to(other) or Path(other).is_relative_to(one)


def _with_source_types(given: Json, traced: Json) -> Json:
    """Only the types move: Node itself may load the package for a config, and cannot run its source."""

    def exports(built: Any, source: Any) -> Any:
        if isinstance(built, dict) and any(key.startswith(".") for key in built):
            return {key: exports(built[key], source[key]) for key in built}
        return built if built == source else {"types": source, "default": built}

    description = {key: value for key, value in given.items() if key not in ("typings", "typesVersions")}
    if types := traced.get("types") or traced.get("typings") or traced.get("main"):
        description["types"] = types
    if "exports" in given:
        description["exports"] = exports(given["exports"], traced["exports"])
    return description
