"""The packages of a snapshot, as their manifests describe them."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from typing import Any

from pando.backend.model.cache import ServiceCache
from pando.backend.model.content import decode_text
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_SOURCE_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.text import clip, printable
from pando.backend.workspace.view import View

_DEPENDENCY_GROUPS = ("dependencies", "devDependencies", "peerDependencies", "optionalDependencies")
_REQUIREMENT = re.compile(r"\s*([\w.-]+)\s*(.*)", re.DOTALL)


@dataclass(frozen=True)
class Package:
    """One whose manifest is malformed, or gives no name, is named after its folder. `dependencies` are by group."""

    manifest: Entry
    name: str
    version: str | None = None
    scripts: dict[str, str] = field(default_factory=dict)
    dependencies: dict[str, dict[str, str]] = field(default_factory=dict)

    @property
    def path(self) -> str:
        return printable(self.manifest.folder) or "."


class Packages:
    def __init__(self, view: View) -> None:
        manifests = [entry for entry in view.manifest if entry.kind == "file" and entry.name in _READERS]
        self.by_manifest = {entry: _read(view, entry) for entry in manifests}
        self.by_name = {package.name: package for package in reversed(self.by_manifest.values())}
        # Where a folder has both manifests, its files count under the first.
        self._by_folder = {entry.folder: self.by_manifest[entry] for entry in reversed(manifests)}

    @staticmethod
    def of(view: View) -> "Packages":
        cache = view.workspace.service(_PackagesCache)
        return cache.get(view.snapshot_id) or cache.put(view.snapshot_id, Packages(view))

    def holding(self, entry: Entry) -> Package | None:
        """The nearest package at or above an entry."""
        if entry in self.by_manifest:
            return self.by_manifest[entry]
        folder = entry.path
        while folder and folder not in self._by_folder:
            folder = folder.rpartition("/")[0]
        return self._by_folder.get(folder)


class _PackagesCache(ServiceCache[SnapshotId, Packages]):
    CAPACITY = 8


def _read(view: View, entry: Entry) -> Package:
    text = decode_text(view.content(entry)) if entry.size <= MAX_SOURCE_BYTES else ""
    try:
        project, dependencies = _READERS[entry.name](text)
    except (ValueError, RecursionError):
        project, dependencies = {}, {}
    described = _strings(project)
    name = described.get("name") or printable(entry.folder) or "."
    version = clip(described["version"], 100) if "version" in described else None
    return Package(entry, clip(name, 256), version, _strings(project.get("scripts")), dependencies)


def _read_package_json(text: str) -> tuple[dict[str, Any], dict[str, dict[str, str]]]:
    project = _table(json.loads(text))
    return project, {group: _strings(project.get(group)) for group in _DEPENDENCY_GROUPS}


def _read_pyproject(text: str) -> tuple[dict[str, Any], dict[str, dict[str, str]]]:
    document = tomllib.loads(text)
    project = _table(document.get("project"))
    groups = {
        **_table(document.get("dependency-groups")),
        **_table(project.get("optional-dependencies")),
        "dependencies": project.get("dependencies"),
    }
    return project, {
        group: {match[1]: match[2] for each in listed if isinstance(each, str) and (match := _REQUIREMENT.match(each))}
        for group, listed in groups.items()
        if isinstance(listed, list)
    }


def _table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _strings(value: object) -> dict[str, str]:
    return {printable(key): printable(text) for key, text in _table(value).items() if isinstance(text, str)}


_READERS = {"package.json": _read_package_json, "pyproject.toml": _read_pyproject}
