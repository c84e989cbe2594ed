"""Which documents a query's `files`, `languages` and `entities` admit."""

import os

from pando.backend.browse.globs import Glob, is_glob
from pando.backend.browse.packages import Packages
from pando.backend.browse.query.request import Scope
from pando.backend.languages.registry import LANGUAGE_NAMES
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.text import clip, printable
from pando.backend.workspace.view import View


class DocumentScope:
    """With `folders_hold_files`, a folder's path stands for all that is below it."""

    def __init__(self, view: View, scope: Scope, *, folders_hold_files: bool) -> None:
        self._view = view
        self._scope = scope
        self._paths: set[str] = set()
        self._folders: tuple[str, ...] = ()
        self._globs: list[Glob] = []
        for pattern in map(_relative, scope.files or ()):
            # A real path wins over a pattern, so that `app/[id].tsx` names that file.
            entry = view.manifest.by_path.get(pattern)
            if not pattern or (entry and entry.kind == "directory" and folders_hold_files):
                self._folders += (f"{pattern}/" if pattern else "",)
            elif entry is None and (is_glob(pattern) or "\\x" in pattern):
                self._globs.append(Glob(pattern, "scope.files"))
            else:
                self._paths.add(pattern)
        for language in scope.languages or ():
            if language not in LANGUAGE_NAMES:
                message = f"scope.languages {clip(language, 80)!r} is no managed language."
                raise invalid(message, f"The languages are {', '.join(LANGUAGE_NAMES)}.")
        self._packages = None if scope.entities is None else Packages.of(view)
        self._manifests = {manifest for entity in scope.entities or () for manifest in self._entity(entity)}

    @property
    def listed(self) -> list[Entry] | None:
        """The entries in path order, if the scope names them one by one."""
        if self._scope.files is None or self._globs or self._folders:
            return None
        by_path = self._view.manifest.by_path
        return [by_path[path] for path in sorted(self._paths) if path in by_path]

    @property
    def prefix(self) -> str:
        """What every admitted path begins with."""
        # A pattern spells an undecodable byte with a backslash, and a path does not.
        literal = [glob.prefix.partition("\\")[0] for glob in self._globs]
        return os.path.commonprefix([*self._paths, *self._folders, *literal])  # noqa: RUF071

    def admits(self, entry: Entry) -> bool:
        scope, path = self._scope, entry.path
        if scope.languages is not None and entry.language not in scope.languages:
            return False
        if self._packages and not ((package := self._packages.holding(entry)) and package.manifest in self._manifests):
            return False
        if scope.files is None or path in self._paths or path.startswith(self._folders):
            return True
        return any(glob.matches(printable(path)) for glob in self._globs)

    def _entity(self, entity: str) -> list[Entry]:
        found = [
            manifest
            for manifest, package in Packages.of(self._view).by_manifest.items()
            if entity in (str(manifest.document_id), package.name, package.path)
        ]
        if not found:
            raise Refusal(
                "not-found",
                f"scope.entities {clip(entity, 80)!r} is no package of snapshot {self._view.snapshot_id}.",
                'Give an entityId, name or path from select "entities".',
            )
        return found


def _relative(pattern: str) -> str:
    names = pattern.split("/")
    if pattern.startswith("/") or ".." in names:
        message = f"scope.files {clip(pattern, 80)!r} is not a path within the project."
        raise invalid(message, "Give it from the project's root, such as src/index.ts or src/**.")
    return "/".join(name for name in names if name not in ("", "."))
