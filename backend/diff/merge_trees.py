"""Merging whole trees three ways. *Ours* is Pando's side, and *theirs* the checkout's.

    base    a.ts: one, two            ours    b.ts: ONE, two  (moved and edited)
    theirs  a.ts: one, two, three     result  b.ts: ONE, two, three

Traps:
- A move is not a deletion and an addition. Document IDs tell moves, or else content, and the other side's edit follows.
- A path can be a file on one side and a folder on the other, so folders are settled last, from what they must hold.
- The merged tree never has markers: where lines conflict it has ours. The markers are in each `Conflict.drafts`,
  which a sync lays over the tree only if the person asks.
"""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pando.backend.diff.merge_lines import CHECKOUT, Labels, conflict_marker_line, marked, merge_lines
from pando.backend.model.content import comparable, encoded_like, is_binary
from pando.backend.model.ids import NodeId
from pando.backend.model.limits import MAX_NAME_BYTES, PAGE_SIZE
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.checkout import ReportedConflict
from pando.backend.model.text import counted, printable
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FOLDER_MODE, FileTree
from pando.backend.workspace.identity.files import renamed_paths

NOTE_ADVICE = "Leave the files as they should be, then delete this note."
_REASONS = {
    "content": "Both sides changed the same lines",
    "add-add": "Both sides added it, with different content",
    "modify-delete": "It was changed here and deleted on the other side",
    "delete-modify": "It was deleted here and changed on the other side",
    "binary": "Both sides changed it, and it is not text",
    "file-folder": "It is a file on one side and a folder on the other",
    "rename-rename": "The two sides moved it to different paths",
}


@dataclass(frozen=True)
class Conflict:
    """`drafts` lay the conflict over the merged tree, and one of them always has markers.

    Text is marked in place. Anything else gets a marked note, `PATH.conflict`, and what had to make way is beside it.

    One in source has a `reason` of its own and its node, with the beginning of what each side has there.
    """

    path: str
    kind: str
    drafts: tuple[Draft, ...]
    reason: str = ""
    line: int = 0
    node_id: NodeId | None = None
    ours: str | None = None
    theirs: str | None = None

    @property
    def place(self) -> Place:
        line = self.line or conflict_marker_line(self.drafts[0].content) or 1
        return Place(self.path, line, f"{self.reason or _REASONS[self.kind]}.")

    def to_reply(self) -> ReportedConflict:
        drafts = [printable(draft.path) for draft in self.drafts]
        place, node_id = self.place, str(self.node_id) if self.node_id else None
        where = (printable(self.path), place.line, printable(place.message))
        return ReportedConflict(*where, self.kind, drafts, node_id, self.ours, self.theirs)


@dataclass(frozen=True)
class Merge:
    """`tree` is whole and has no markers even if there are conflicts: in those of text it holds our lines.

    `tree.changes_from(theirs)` is what to write to the checkout, and `tree.changes_from(ours)` what comes in.
    """

    tree: FileTree
    conflicts: list[Conflict]


def conflict_drafts(conflicts: Sequence[Conflict]) -> list[Draft]:
    """The conflicts of one file share its draft, which is given once."""
    return list({draft.path: draft for conflict in conflicts for draft in conflict.drafts}.values())


def merge_trees(base: FileTree, ours: FileTree, theirs: FileTree, labels: Labels = CHECKOUT) -> Merge:
    """It reads only what a side has changed. An edit follows a file that the other side renamed."""
    return _Merger(base, ours, theirs, labels).merge()


def conflict_refusal(conflicts: Sequence[Conflict], hint: str) -> Refusal:
    places = [conflict.place for conflict in conflicts]
    files = counted(len({each.path for each in places}), "file")
    message = f"The checkout conflicts with the unapproved work in {files}. Nothing was changed."
    details = {"conflicts": [to_wire(conflict.to_reply()) for conflict in conflicts[:PAGE_SIZE]]}
    return Refusal("conflict", message, hint, places=places, details=details)


class _Merger:
    def __init__(self, base: FileTree, ours: FileTree, theirs: FileTree, labels: Labels) -> None:
        self._base, self._ours, self._theirs, self._labels = base, ours, theirs, labels
        self._our_changes, self._their_changes = ours.changes_from(base), theirs.changes_from(base)
        self._files: dict[str, Draft] = {}
        self._conflicts: dict[str, Conflict] = {}

    def merge(self) -> Merge:
        if not (self._our_changes and self._their_changes):
            return Merge(self._theirs if self._their_changes else self._ours, [])
        paths = {draft.path for draft in (*self._our_changes, *self._their_changes)}
        ours_moved, theirs_moved = (
            self._moves(self._ours, self._our_changes),
            self._moves(self._theirs, self._their_changes),
        )
        our_moves = _followed(ours_moved, self._theirs, theirs_moved)
        their_moves = _followed(theirs_moved, self._ours, ours_moved)
        self._files = {path: Draft(path) for path in paths}
        for path in sorted(paths - {*our_moves.values(), *their_moves.values()}):
            mine, other = our_moves.get(path, path), their_moves.get(path, path)
            target = mine if other == path else other
            versions = (self._base[path], self._ours[mine], self._theirs[other])
            before, ours, theirs = (_as_file(side, target) for side in versions)
            # Whoever moved a file still wants it, even if its bytes are the same.
            if target != path and (ours.deleted or theirs.deleted):
                self._files[target] = self._against_deletion(ours, theirs)
            else:
                self._files[target] = self._merge_file(before, ours, theirs)
            if len({path, mine, other}) == 3:
                self._note(target, "rename-rename", f"{path} was moved to {mine}.", f"It was moved to {other}.")
        tree = self._ours.changed([*self._files.values(), *self._folders(paths)])
        return Merge(tree, [self._conflicts[path] for path in sorted(self._conflicts)])

    def _moves(self, side: FileTree, changes: list[Draft]) -> dict[str, str]:
        """Documents tell, where both trees have them. Otherwise the content does."""
        base = self._base
        gone = {draft.path for draft in changes if draft.deleted and base.kinds[draft.path] != "directory"}
        added = {draft.path for draft in changes if draft.kind != "directory" and draft.path not in base.kinds}
        homes = {entry.document_id: path for path in added if (entry := side.entry(path))}
        moves = {path: new for path in gone if (entry := base.entry(path)) and (new := homes.get(entry.document_id))}
        left = [base[path] for path in gone - moves.keys()], [side[path] for path in added - {*moves.values()}]
        return moves | renamed_paths(*left)

    def _merge_file(self, base: Draft, ours: Draft, theirs: Draft) -> Draft:
        if ours in (base, theirs) or theirs == base:
            return theirs if ours == base else ours
        if ours.deleted or theirs.deleted:
            return self._against_deletion(ours, theirs)
        # A bit that either side changed is changed, so modes never conflict.
        mode = base.mode ^ ((base.mode ^ ours.mode) | (base.mode ^ theirs.mode))
        before, mine, other = ((side.kind, side.content) for side in (base, ours, theirs))
        if mine in (before, other) or other == before:
            changed = theirs if mine == before else ours
            return replace(changed, mode=mode) if ours.kind == theirs.kind else changed
        if not (_is_text(ours) and _is_text(theirs)):
            aside = self._beside(ours, "pando")
            self._note(ours.path, "binary", f"It is in {aside.path}.", f"It is in {ours.path}.", aside)
            return theirs
        text = merge_lines(base.content if _is_text(base) else b"", ours.content, theirs.content, labels=self._labels)
        merged = Draft(ours.path, "file", mode if base.kind == "file" else ours.mode | theirs.mode, text.content)
        if text.marked:
            kind = "add-add" if base.deleted else "content"
            self._conflicts[ours.path] = Conflict(ours.path, kind, (replace(merged, content=text.marked),))
        return merged

    def _against_deletion(self, ours: Draft, theirs: Draft) -> Draft:
        """The changed file stays, so that it keeps its IDs if it is chosen."""
        changed, kind = (theirs, "delete-modify") if ours.deleted else (ours, "modify-delete")
        if _is_text(changed):
            mine, other = comparable(ours.content, theirs.content)
            text = marked(mine, other, self._labels)
            draft = replace(changed, content=encoded_like(text, changed.content))
            self._conflicts[changed.path] = Conflict(changed.path, kind, (draft,))
        else:
            here, there = ("It was deleted." if side.deleted else "It is there." for side in (ours, theirs))
            self._note(changed.path, kind, here, there)
        return changed

    def _folders(self, paths: set[str]) -> list[Draft]:
        """A folder stays while it holds something, and a file that is in its way goes beside it."""
        folders: dict[str, Draft] = {}
        for path in paths:
            base, ours, theirs = (_as_folder(tree[path]) for tree in (self._base, self._ours, self._theirs))
            if not (chosen := theirs if ours == base else ours).deleted:
                folders[path] = chosen
        held = [path for path, draft in self._files.items() if not draft.deleted]
        needed = {folder for path in (*held, *folders) for folder in folders_of(path)}
        for path in (needed & paths) - folders.keys():
            known = (_as_folder(tree[path]) for tree in (self._theirs, self._ours))
            folders[path] = next((each for each in known if not each.deleted), Draft(path, "directory", FOLDER_MODE))
        for path in sorted(folders.keys() & held):
            is_ours = self._ours.kinds.get(path, "directory") != "directory"
            self._conflicts.pop(path, None)
            aside = self._beside(self._files[path], "pando" if is_ours else "checkout")
            sides = (f"It is a file, now in {aside.path}.", "It is a folder.")
            self._note(path, "file-folder", *(sides if is_ours else sides[::-1]), aside)
        return list(folders.values())

    def _note(self, path: str, kind: str, ours: str, theirs: str, *aside: Draft) -> None:
        text = marked(os.fsencode(ours), os.fsencode(theirs), self._labels)
        text += os.fsencode(f"{path}: {_REASONS[kind]}. {NOTE_ADVICE}\n")
        note = self._beside(Draft(path, "file", 0o644, text), "conflict")
        earlier = self._conflicts.get(path)
        self._conflicts[path] = Conflict(path, kind, (note, *aside, *(earlier.drafts if earlier else ())))

    def _beside(self, draft: Draft, ending: str) -> Draft:
        folder, slash, name = draft.path.rpartition("/")
        stem = folder + slash + os.fsdecode(os.fsencode(name)[: MAX_NAME_BYTES - 20])
        taken = {draft.path for conflict in self._conflicts.values() for draft in conflict.drafts}
        path, number = f"{stem}.{ending}", 1
        while path in self._ours.kinds or path in self._theirs.kinds or path in taken:
            number += 1
            path = f"{stem}.{number}.{ending}"
        return replace(draft, path=path)


def _followed(moves: dict[str, str], other: FileTree, other_moves: dict[str, str]) -> dict[str, str]:
    """A file that was moved to where the other side put something else is merged as two additions."""
    return {old: new for old, new in moves.items() if new not in other.kinds or other_moves.get(old) == new}


def _as_file(draft: Draft, path: str) -> Draft:
    return Draft(path) if draft.kind == "directory" else replace(draft, path=path)


def _as_folder(draft: Draft) -> Draft:
    return draft if draft.kind == "directory" else Draft(draft.path)


def _is_text(draft: Draft) -> bool:
    return draft.kind == "file" and not is_binary(draft.content)
