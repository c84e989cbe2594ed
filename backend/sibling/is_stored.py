"""Telling whether the store holds a file that a move is about to replace."""

import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from pando.backend.sibling.find_drafts import DraftFinder
from pando.backend.workspace.drafts import Draft, Drafts
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View


@dataclass
class StoredFiles:
    """The tree is expected to show `shown` with `drafts`, or whatever a move to one of `interrupted` has written.

    A project file that was saved since is set aside with `shown` in `store`, if there is one, and listed in `late`.
    The drafts at the paths `set_aside` are no part of what replaces them.
    """

    finder: DraftFinder
    shown: View
    drafts: Mapping[str, Draft] = field(default_factory=dict)
    interrupted: Sequence[tuple[View, Mapping[str, Draft]]] = ()
    store: Drafts | None = None
    set_aside: Collection[str] = ()
    late: dict[str, Draft] = field(default_factory=dict)

    def is_project_file(self, path: str) -> bool:
        return path in self.drafts or path in self.shown.manifest.by_path

    def basis(self, path: str) -> Draft:
        """The text from which both the file that is swapped out and its replacement come."""
        return self.drafts[path] if path in self.drafts and path not in self.set_aside else FileTree(self.shown)[path]

    def ensure_stored(self, path: str, status: os.stat_result, read: Callable[[], Draft]) -> bool:
        """Whether the store holds what was found at this path, if need be from now on."""
        draft, entry = self.late.get(path) or self.drafts.get(path), self.shown.manifest.by_path.get(path)
        if not draft and entry and self.finder.is_unwritten(entry, status):
            return True
        try:
            found = read()
        except OSError:
            return False
        if found.deleted or found.same_as(draft or FileTree(self.shown)[path]):
            return True
        for view, drafts in self.interrupted:
            if found.same_as(FileTree(view)[path]) or found.same_as(drafts.get(path, Draft(path))):
                return True
        if not (self.store and self.is_project_file(path)):
            return False
        self.store.set_aside(self.shown.snapshot_id, [found])
        self.late[path] = found
        return True
