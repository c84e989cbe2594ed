"""The difference between two trees as changes that can be taken one by one."""

import posixpath
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pando.backend.model.manifest import Entry, folders_of
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.diffs import Change
from pando.backend.model.text import clip, printable
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.identity.files import renamed_paths


@dataclass(frozen=True, slots=True)
class FileChange:
    """The sides have different paths only if the file moved. A folder is a change of its own only if it is empty."""

    old: Draft
    new: Draft

    @property
    def path(self) -> str:
        return self.new.path

    @property
    def paths(self) -> set[str]:
        return {self.old.path, self.new.path}

    @property
    def change(self) -> Change:
        if self.old.deleted or self.new.deleted:
            return "added" if self.old.deleted else "deleted"
        return "modified" if self.old.path == self.path else "moved"

    @property
    def kind(self) -> str:
        return self.new.kind or self.old.kind or ""


def change_of(old: Entry | None, new: Entry | None) -> Change:
    if old is None or new is None:
        return "added" if old is None else "deleted"
    return "modified" if old.path == new.path else "moved"


def changes_between(before: FileTree, after: FileTree) -> list[FileChange]:
    """In path order. No two have a path in common."""
    pairs = [FileChange(before[draft.path], draft) for draft in after.changes_from(before)]
    if any("directory" in (change.old.kind, change.new.kind) for change in pairs):
        full = [{path.rpartition("/")[0] for path in tree.kinds} for tree in (before, after)]
        pairs = [shown for change in pairs if (shown := _without_full_folders(change, *full))]
    gone = {change.path: change.old for change in pairs if change.new.deleted and change.old.kind != "directory"}
    added = {change.path: change.new for change in pairs if change.old.deleted and change.new.kind != "directory"}
    origins = {new: old for old, new in _moves(before, after, gone, added).items()}
    left = set(origins.values())
    return [
        FileChange(gone[origins[change.path]], change.new) if change.path in origins else change
        for change in pairs
        if change.path not in left
    ]


def project_path(given: str) -> str:
    """A path of a request in its plain form. The project itself is the empty path."""
    path = posixpath.normpath(given)
    if not given or path.startswith("/") or path.partition("/")[0] == "..":
        message = f"{clip(given, 200)!r} is not a path in the project."
        raise invalid(message, "Give paths relative to the project's folder.")
    return "" if path == "." else path


def places_of(path: str) -> set[str]:
    """The paths of a request that would name this one."""
    shown = printable(path)
    return {"", shown, *folders_of(shown)}


def chosen_by(changes: Sequence[FileChange], paths: Collection[str]) -> list[FileChange]:
    """Those at or below these plain paths. Either end of a move names it."""
    wanted = set(paths)
    return [change for change in changes if any(wanted & places_of(path) for path in change.paths)]


def with_changes(start: FileTree, changes: Collection[FileChange], target: FileTree) -> FileTree:
    """Some of the changes that lead from one tree to another, with the folders that they need or leave behind."""
    drafts = {change.old.path: Draft(change.old.path) for change in changes}
    drafts |= {change.path: change.new for change in changes}
    for path in [path for path, draft in drafts.items() if not draft.deleted]:
        for folder in folders_of(path):
            kind = drafts[folder].kind if folder in drafts else start.kinds.get(folder)
            if kind is None:
                drafts[folder] = target[folder]
            elif kind != "directory":
                raise _entangled(folder)
    children = Counter(path.rpartition("/")[0] for path in start.changed(drafts.values()).kinds)
    for folder in sorted({folder for path in drafts for folder in folders_of(path)} - drafts.keys(), reverse=True):
        if not children[folder] and start.kinds.get(folder) == "directory" != target.kinds.get(folder):
            drafts[folder] = Draft(folder)
            children[folder.rpartition("/")[0]] -= 1
    if blocked := [path for path, draft in drafts.items() if children[path] and draft.kind != "directory"]:
        raise _entangled(blocked[0])
    return start.changed(drafts.values())


def _entangled(path: str) -> Refusal:
    message = f"{path} is a file on one side and a folder on the other."
    return invalid(message, "Take the file and all that the folder holds together, or neither.")


def _without_full_folders(change: FileChange, before: set[str], after: set[str]) -> FileChange | None:
    if change.old.kind == change.new.kind:
        return change
    old, new = (
        Draft(change.path) if change.path in full else side
        for side, full in ((change.old, before), (change.new, after))
    )
    return None if old.deleted and new.deleted else FileChange(old, new)


def _moves(before: FileTree, after: FileTree, gone: dict[str, Draft], added: dict[str, Draft]) -> dict[str, str]:
    """Documents tell. Only a draft, which has none yet, is followed by its content."""
    olds, news = before.view.manifest.by_path, after.view.manifest.by_path
    homes = {news[path].document_id: path for path in added if path in news}
    moves = {path: homes[olds[path].document_id] for path in gone if path in olds and olds[path].document_id in homes}
    loose = [draft for path, draft in added.items() if path not in news]
    left = [draft for path, draft in gone.items() if path not in moves]
    return moves | (renamed_paths(left, loose) if left and loose else {})
