"""The project's own packages, with their entry points led from built output back to source."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from pando.backend.languages.interface import Program
from pando.backend.languages.packages.settings_files import table, text_at
from pando.backend.languages.registry import language_of
from pando.backend.model.refusal import Json

_ENTRY_FIELDS = ("types", "typings", "main", "module", "exports", "imports")
_DEPENDENCY_FIELDS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_BUILT = re.compile(r"(\.d)?\.[cm]?[jt]sx?$")
_WRITTEN_BY_HAND = re.compile(r"(?<!\.d)\.[cm]?tsx?$")
_SOURCE_SUFFIXES = (".ts", ".tsx", ".mts", ".cts", ".js", ".jsx", ".mjs", ".cjs", "/index.ts", "/index.tsx")


@dataclass(frozen=True)
class Package:
    """`description` is its package.json as the compiler should see it.

    `traced` are the paths of the entry points that were led back to source. `untraced` ones have no known source.
    """

    name: str | None
    folder: str
    description: Json
    traced: tuple[str, ...]
    untraced: tuple[str, ...]
    dependencies: frozenset[str]


def read_json(program: Program, path: str) -> Json:
    """The object in a JSON file of the program; empty if there is none."""
    try:
        return msgspec.json.decode(text_at(program, path), type=dict)
    except (msgspec.DecodeError, RecursionError):
        return {}


def find_packages(program: Program, outputs: Sequence[tuple[str, str]]) -> list[Package]:
    """`outputs` pairs each folder that a config builds into with the folder that it builds from."""
    code = {
        entry.path for entry in program.manifest if entry.kind == "file" and language_of(entry.path) in ("ts", "js")
    }
    packages = []
    for entry in program.manifest:
        if entry.name == "package.json" and (given := read_json(program, entry.path)):
            tracer = _Tracer(entry.folder, code, outputs)
            description = given | {field: tracer.trace(given[field]) for field in _ENTRY_FIELDS if field in given}
            if description != given:
                description.pop("typesVersions", None)
            needs = frozenset(name for group in _DEPENDENCY_FIELDS for name in table(given, group))
            name = given["name"] if isinstance(given.get("name"), str) else None
            packages.append(
                Package(name, entry.folder, description, tuple(tracer.traced), tuple(tracer.untraced), needs)
            )
    return packages


class _Tracer:
    def __init__(self, folder: str, code: set[str], outputs: Sequence[tuple[str, str]]) -> None:
        self._folder = folder
        self._code = code
        self._outputs = outputs
        self.traced: list[str] = []
        self.untraced: list[str] = []

    def trace(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.trace(item) for item in value]
        if isinstance(value, dict):
            # A condition such as "source" or "development" may name the source outright.
            for condition, target in value.items():
                names_source = isinstance(target, str) and _WRITTEN_BY_HAND.search(target)
                if names_source and not condition.startswith((".", "#")) and self._exists(self._path(target)):
                    self.traced += [self._path(other) for other in value.values() if isinstance(other, str)]
                    return target
            return {key: self.trace(item) for key, item in value.items()}
        if not isinstance(value, str) or (not _BUILT.search(value) and "." in posixpath.basename(value)):
            return value
        path = self._path(value)
        if self._exists(path) and _WRITTEN_BY_HAND.search(path):
            return value
        found = next(
            (stem + suffix for stem in self._stems(path) for suffix in _SOURCE_SUFFIXES if self._exists(stem + suffix)),
            None,
        )
        if found is None or (self._exists(path) and not _WRITTEN_BY_HAND.search(found)):
            if not self._exists(path):
                self.untraced.append(value)
            return value
        self.traced.append(path)
        return "./" + posixpath.relpath(found, self._folder or ".")

    def _path(self, target: str) -> str:
        return posixpath.normpath(posixpath.join(self._folder, target))

    def _exists(self, path: str) -> bool:
        before, wildcard, after = path.partition("*")
        if wildcard:
            return any(name.startswith(before) and name.endswith(after) for name in self._code)
        return path in self._code

    def _stems(self, path: str) -> Iterator[str]:
        stem = _BUILT.sub("", path)
        for built, written in self._outputs:
            if stem.startswith(f"{built}/"):
                yield posixpath.join(written, stem[len(built) + 1 :])
        yield stem
        if not self._exists(path):
            parts = stem.removeprefix(posixpath.join(self._folder, "")).split("/")
            for skipped in range(min(len(parts), 4)):
                for source_folder in ("src/", "source/", "lib/", ""):
                    yield posixpath.join(self._folder, source_folder + "/".join(parts[skipped:]))
