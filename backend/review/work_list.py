"""A fork's unapproved work in three parts: conflicts, drafts, and what is kept in its head."""

import hashlib
import time
from collections.abc import Collection
from dataclasses import replace
from functools import cached_property

from pando.backend.diff.file_changes import FileChange, changes_between, chosen_by
from pando.backend.diff.marked_text import first_new_marker, new_conflicts
from pando.backend.model.manifest import folders_of
from pando.backend.model.replies.work import WorkFile, WorkPart
from pando.backend.model.text import printable
from pando.backend.review.change_set import Unapproved
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.workspace import PerFork, Workspace

# A file's time is coarse, and the hook that names its author comes after the save.
_SETTLING_SECONDS = 1.5


class WorkList:
    """One state of the work. Each part is worked out when it is first asked for."""

    def __init__(self, work: Unapproved) -> None:
        self.work, self.base, self.head = work, FileTree(work.base), FileTree(work.tree.view)

    @cached_property
    def drafts(self) -> list[FileChange]:
        """Marked ones too."""
        return changes_between(self.head, self.work.tree)

    @cached_property
    def kept(self) -> list[FileChange]:
        return changes_between(self.base, self.head) if self.work.tree.changes else self.work.changes

    @cached_property
    def marked(self) -> dict[str, FileChange]:
        """By path. An edit keeps the drafts, markers and all, so these are not always drafts."""
        return {change.path: change for change in self.work.changes if first_new_marker(change)}

    @cached_property
    def conflict_counts(self) -> dict[str, int]:
        return {path: len(new_conflicts(change)) or 1 for path, change in self.marked.items()}

    @cached_property
    def draft_ids(self) -> list[str]:
        entries = self.head.view.manifest.by_path
        paths = {each for change in self.drafts for path in change.paths for each in (path, *folders_of(path))}
        return sorted(str(entries[path].document_id) for path in paths if path in entries)

    @cached_property
    def stamp(self) -> str:
        digest = hashlib.sha256(repr(self.work.ids).encode())
        for draft in self.work.tree.changes.values():
            digest.update(repr((draft, len(draft.content))).encode() + draft.content)
        return digest.hexdigest()[:16]

    @cached_property
    def files(self) -> list[WorkFile]:
        drafts = [change for change in self.drafts if change.path not in self.marked]
        kept = [change for change in self.kept if change.path not in self.marked]
        writers = self.work.drafts.credits([change.path for change in drafts])
        authors = replace(self.work, tree=self.head).authors([*kept, *self.marked.values()])
        return [
            *(self._file(change, "conflicts", authors[change.path]) for change in self.marked.values()),
            *(self._file(change, "drafts", [writers[change.path].name]) for change in drafts),
            *(self._file(change, "kept", authors[change.path]) for change in kept),
        ]

    def _file(self, change: FileChange, part: WorkPart, authors: list[str]) -> WorkFile:
        old_path = printable(change.old.path) if change.change == "moved" else ""
        conflict_count = self.conflict_counts.get(change.path, 0)
        return WorkFile(printable(change.path), part, change.change, authors, old_path, conflict_count)

    def compared(
        self, part: WorkPart | None, paths: Collection[str] | None
    ) -> tuple[FileTree, FileTree, list[FileChange]]:
        """The older tree, the newer one, and the changes between them. Without a part, that is all the work."""
        if part == "drafts":
            before, after, changes = self.head, self.work.tree, self.drafts
        elif part == "kept":
            before, after, changes = self.base, self.head, self.kept
        else:
            before, after = self.base, self.work.tree
            changes = list(self.marked.values()) if part else self.work.changes
        return before, after, changes if paths is None else chosen_by(changes, paths)


class WorkWatch(PerFork):
    """Use `workspace.service(WorkWatch)`. No file is read while the head and the drafts' times stay the same."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._known: tuple[object, WorkList] | None = None

    def current(self, *, quickly: bool = False) -> WorkList:
        """With `quickly`, a new draft in a large project that is not mounted may show a moment late."""
        workspace, layer, now = self._workspace, self._workspace.service(Drafts).layer, time.time()
        paths = layer.paths(quickly=quickly) if layer else []
        times = layer.written_at(paths) if layer and paths else {}
        state, known = (workspace.head, times), self._known
        if known and known[0] == state:
            return known[1]
        found = WorkList(Unapproved.of(workspace))
        is_settled = all(moment < now - _SETTLING_SECONDS for moment in times.values())
        self._known = (state, found) if is_settled else None
        return found
