"""Whole trees of files by path, with no IDs: what merging and the checkout deal in."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property

from pando.backend.model.manifest import Entry
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.view import View

FOLDER_MODE = 0o755


@dataclass(frozen=True, eq=False)
class FileTree:
    """A view with `changes` laid over it. Only the files that are asked for, or may differ, are ever read."""

    view: View
    changes: Mapping[str, Draft] = field(default_factory=dict)

    def __getitem__(self, path: str) -> Draft:
        """A deleted draft if nothing is there."""
        if entry := self.entry(path):
            return Draft(path, entry.kind, entry.mode, self.view.content(entry))
        return self.changes.get(path) or Draft(path)

    def entry(self, path: str) -> Entry | None:
        """The view's entry, unless it is changed."""
        return None if path in self.changes else self.view.manifest.by_path.get(path)

    @cached_property
    def kinds(self) -> dict[str, str]:
        """Of every path that holds something."""
        kinds = {entry.path: entry.kind for entry in self.view.manifest if entry.path not in self.changes}
        return {**kinds, **{path: draft.kind for path, draft in self.changes.items() if draft.kind}}

    def changed(self, changes: Iterable[Draft]) -> FileTree:
        return FileTree(self.view, {**self.changes, **{draft.path: draft for draft in changes}})

    def changes_from(self, older: FileTree) -> list[Draft]:
        """What turns the other tree into this one, in path order."""
        pairs = self.view.manifest.changes_since(older.view.manifest)
        paths = {entry.path for pair in pairs for entry in pair if entry}.union(self.changes, older.changes)
        return [draft for path in sorted(paths) if (draft := self[path]) != older[path]]
