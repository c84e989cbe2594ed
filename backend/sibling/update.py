"""Bringing the sibling's files from the snapshot that they show to the head, without losing a draft.

Selecting another snapshot sets all drafts aside with the one that is left. Any other move is an edit, which leaves them
in place. With a draft of b.ts on snapshot 4:

    5 keeps b.ts, and 6 edits a.ts    a.ts is rewritten. b.ts is not touched, whatever was saved there meanwhile.
    the same, but 6 edits b.ts        what was saved since 5 is merged into it, or on a conflict set aside with 5
    2 is selected                     b.ts is stored with 4, and comes back when 4 is selected

The host may die at any point. So drafts that must go are stored before any file changes, and the snapshot shown is
recorded after the last has. An update that was cut short is simply made again, and must then take for no draft what
the first attempt may have written. Whatever else is in the way gets another name: see `safe_replace`.
"""

import contextlib
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_PROJECT_BYTES, MIB
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import SiblingChanged, SiblingNews
from pando.backend.model.snapshots import PERSON, Author
from pando.backend.model.text import clip, counted, printable
from pando.backend.sibling.bytecode import remove_bytecode
from pando.backend.sibling.copy_drafts import Copied, DraftCopier
from pando.backend.sibling.find_drafts import Differences, DraftFinder
from pando.backend.sibling.is_stored import StoredFiles
from pando.backend.sibling.late_saves import LateSaves
from pando.backend.sibling.merge_save import merge_save
from pando.backend.sibling.once_ignored import OnceIgnored
from pando.backend.sibling.safe_replace import SafeTree, bring_back, rescued_path
from pando.backend.sibling.swap_note import settle_swap
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.draft_copies import DraftCopyTable, Occasion, aside_id
from pando.backend.workspace.drafts import Draft, Drafts
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

SHOWN_SETTING = "sibling-shows"


class _Position(NamedTuple):
    """A fork's head, with the last snapshot that the fork had made and the number of its selects at that time."""

    head: SnapshotId | None = None
    newest: int = 0
    selects: int = 0


class Updater:
    """One thread at a time may use it."""

    def __init__(self, workspace: Workspace, tree: Tree, head_at_start: SnapshotId, stand_ins: Container[str]) -> None:
        self._workspace = workspace
        self._database = workspace.store.database
        self._tree = tree
        self._drafts = workspace.service(Drafts)
        self._once_ignored = OnceIgnored(workspace.settings, tree)
        self.finder = DraftFinder(tree, workspace.locations.checkout, self._once_ignored.until, stand_ins)
        self.copier = DraftCopier(workspace.service(DraftCopyTable), tree)
        self._late_saves = LateSaves(workspace.settings)
        self._shown = _Position(*workspace.settings.setting(SHOWN_SETTING) or ())
        self._attempted = set() if head_at_start == self._shown.head else {head_at_start}
        self._found: Differences = {}
        self._found_at: bytes | None = None
        # A mount knows whether anything has been written, which spares most searches for drafts.
        self.count_changes: Callable[[], bytes | None] = lambda: None

    def show_head(self) -> View:
        """Show the head, and return it."""
        workspace = self._workspace
        self._tell_rescued(settle_swap(self._tree, self._late_saves))
        head = workspace.view()
        if self._attempted or (head.snapshot_id, workspace.select_count) != (self._shown.head, self._shown.selects):
            with self._database.transaction():
                newest = workspace.store.history.newest_of(workspace.fork)
                position = _Position(workspace.head, newest, workspace.select_count)
            head = workspace.view(position.head)
            self._reach(head, position)
        self.merge_late_saves(head, waiting=False)
        return head

    def _reach(self, head: View, position: _Position) -> None:
        interrupted = [self._workspace.view(each) for each in self._attempted]
        self._attempted.add(head.snapshot_id)
        if interrupted:
            self._found_at = None
        if self._shown.head is None:
            vacated = set[str]()
            with self._safe_tree(self._stored_files(head, {}, interrupted)) as tree:
                self._show(tree, head, head.manifest.by_path)
        else:
            vacated = self._move(self._workspace.view(self._shown.head), head, position, interrupted)
        if returning := self._drafts.set_aside_with(head.snapshot_id):
            with self._safe_tree(self._stored_files(head, {}, interrupted)) as tree:
                self.write(returning, tree)
        with self._database.transaction():
            self._drafts.forget_set_aside(head.snapshot_id)
            self._workspace.settings.set_setting(SHOWN_SETTING, position)
        self._shown = position
        self._attempted.clear()
        # Any sooner, a move that is made again would take these for drafts.
        self._bring_back(vacated)

    def merge_late_saves(self, head: View, *, waiting: bool) -> None:
        """Of the files that have been closed. A save that races this in turn is left for the next time."""
        # Of two that go in at one place, the older must end up first.
        for late in self._late_saves.waiting[::-1]:
            path, stored = late.before.path, dict[str, Draft]()
            tree = SafeTree(self._tree, self._stored_files(head, stored, []), self._late_saves)
            if self._tree.status(late.spare):
                if tree.is_open(late.spare, waiting=waiting):
                    continue
                merged = None
                with contextlib.suppress(OSError):
                    stored[path] = self._tree.read(path)
                    merged = late.merged_into(stored[path], replace(self._tree.read(late.spare), path=path))
                if merged is None:
                    self._tell_rescued({path: late.spare})
                else:
                    if not merged.same_as(stored[path]):
                        tree.merged_spare = late.spare
                        self.write([merged], tree)
                    self._tree.erase(late.spare)
            self._late_saves.remove(late)

    def restore(self, head: View, drafts: Collection[Draft], occasion: Occasion) -> tuple[list[Draft], str]:
        """Write drafts over what is there. The result is those that differed, and the copy of any that made way."""
        present = {draft.path: draft for draft in self.read(draft.path for draft in drafts)}
        written = [draft for draft in drafts if draft.path not in present or not draft.same_as(present[draft.path])]
        found = self.differences(head)
        replaced = [present[draft.path] for draft in written if draft.path in found and draft.path in present]
        copied = self.copier.copy(head.snapshot_id, found, occasion) if replaced else Copied()
        stored = {draft.path: draft for draft in replaced if copied.holds(draft)}
        self._remember_ignored(head, [draft.path for draft in written])
        with self._safe_tree(self._stored_files(head, stored, [])) as tree:
            self.write(written, tree)
        return written, copied.copy_id

    def differences(self, shown: View) -> Differences:
        count = self.count_changes()
        if count is None or count != self._found_at:
            self._found, self._found_at = self.finder.differences(shown), count
        return self._found

    def read(self, paths: Iterable[str]) -> Iterator[Draft]:
        size = 0
        for path in paths:
            with contextlib.suppress(OSError):
                draft = self._tree.read(path)
                if (size := size + len(draft.content)) > MAX_PROJECT_BYTES:
                    message = f"The sibling's drafts are larger than {MAX_PROJECT_BYTES // MIB} MiB."
                    raise Refusal("limit-exceeded", message, "Delete the output among them, or have git ignore it.")
                yield draft

    def write(self, drafts: Collection[Draft], tree: Tree | None = None) -> None:
        tree = tree or self._tree
        if drafts:
            self._found_at = None
        remove_bytecode(self._tree, self._workspace.view().manifest, [draft.path for draft in drafts])
        for path in sorted((draft.path for draft in drafts if draft.deleted), reverse=True):
            tree.remove(path)
        for draft in sorted((draft for draft in drafts if not draft.deleted), key=lambda draft: draft.path):
            tree.put(draft)

    def _show(self, tree: Tree, view: View, paths: Collection[str]) -> None:
        """Make these paths as the snapshot has them."""
        entries, twins = view.manifest.by_path, dict[int | None, str]()
        # A tree without drafts stays so, unless what is ignored changes.
        if self._found or _has_ignore_file(paths):
            self._found_at = None
        remove_bytecode(self._tree, view.manifest, paths)
        for path in sorted((path for path in paths if path not in entries), reverse=True):
            tree.remove(path)
        for entry in (entries[path] for path in sorted(paths) if path in entries):
            status = tree.put(FileTree(view)[entry.path], twins.get(entry.link_group))
            self.finder.written(entry, status)
            if entry.link_group:
                twins[entry.link_group] = entry.path

    def _move(self, old: View, head: View, position: _Position, interrupted: list[View]) -> set[str]:
        """The result is the paths at which derived output may have room again."""
        is_edit = position.selects == self._shown.selects or head.snapshot_id == old.snapshot_id
        last_kept, kept = self._kept_since(old, position)
        changed = {path for path in _differing(old, head) if path not in kept}
        changed |= {path for path, draft in kept.items() if not draft.same_as(FileTree(head)[path])}
        around = changed.union(*map(folders_of, changed))
        drafts = self._drafts_in_play(old, around, kept, is_quiet=is_edit and not interrupted)
        settled = self._already_stored(drafts, kept, changed, head, interrupted)
        unsettled = [draft for path, draft in drafts.items() if path not in settled]
        merged: dict[str, Draft] = {}
        for draft in (draft for draft in unsettled if is_edit and draft.path in changed):
            base = kept.get(draft.path) or FileTree(old)[draft.path]
            if result := merge_save(base, FileTree(head)[draft.path], draft):
                merged[draft.path] = result
        aside = {
            draft.path: draft
            for draft in unsettled
            if draft.path not in merged and (not is_edit or _collides(draft, changed, around, head))
        }
        self._drafts.set_aside(last_kept.snapshot_id, aside.values())
        self.copier.note_move([*kept, *aside])
        right = {path for path in settled if drafts[path].same_as(FileTree(head)[path])}
        paths = (changed | settled | aside.keys()) - right - merged.keys()
        returning = self._drafts.set_aside_with(head.snapshot_id)
        self._remember_ignored(old, [*paths, *merged, *(draft.path for draft in returning)])
        stored = {path: drafts[path] for path in (*settled, *aside, *merged)}
        stored_files = self._stored_files(last_kept, stored, interrupted)
        stored_files = replace(stored_files, store=None if is_edit else self._drafts, set_aside=aside)
        with self._safe_tree(stored_files, self._late_saves if is_edit else None) as tree:
            self._show(tree, head, paths)
            self.write([draft for path, draft in merged.items() if not draft.same_as(drafts[path])], tree)
        if kept:
            self._found_at = None
        self._tell_set_aside(last_kept.snapshot_id, (aside | stored_files.late).values())
        entries = head.manifest.by_path
        return {path for path in paths | right if path not in entries or entries[path].kind == "directory"}

    def _kept_since(self, old: View, position: _Position) -> tuple[View, dict[str, Draft]]:
        """The last snapshot that was made of this folder's files, and those files as they were read."""
        workspace, last, kept = self._workspace, old, dict[str, Draft]()
        for snapshot in workspace.store.history.keeps_of(workspace.fork, self._shown.newest, position.newest):
            last = workspace.view(snapshot.id)
            kept |= {path: FileTree(last)[path] for path in _differing(workspace.view(snapshot.parent_id), last)}
        return last, kept

    def _drafts_in_play(
        self, old: View, around: set[str], kept: dict[str, Draft], *, is_quiet: bool
    ) -> dict[str, Draft]:
        """They are copied first."""
        # An edit has just searched for drafts. If it found none, only its own paths can matter.
        found_none = is_quiet and not kept and not self._found
        if found_none and all(self.finder.matches(old, path, self._tree.status(path)) for path in around):
            return {}
        found = self.differences(old)
        self.copier.copy(old.snapshot_id, found, Occasion("head-move"))
        # A file that was kept, and then saved as it had been before, is no draft of the old head.
        return {draft.path: draft for draft in self.read(sorted({*found, *kept}))}

    def _stored_files(self, shown: View, drafts: dict[str, Draft], interrupted: list[View]) -> StoredFiles:
        attempts = [
            (view, {draft.path: draft for draft in self._drafts.set_aside_with(view.snapshot_id)})
            for view in interrupted
        ]
        return StoredFiles(self.finder, shown, drafts, attempts)

    @contextlib.contextmanager
    def _safe_tree(self, stored_files: StoredFiles, late_saves: LateSaves | None = None) -> Iterator[Tree]:
        tree = SafeTree(self._tree, stored_files, late_saves)
        try:
            yield tree
        finally:
            merging = {late.spare for late in self._late_saves.waiting}
            self._tell_rescued({path: spare for path, spare in tree.rescued.items() if spare not in merging})
        held = [path for path, spare in tree.rescued.items() if spare in merging and tree.is_open(spare, waiting=False)]
        if held:
            message = (
                f"An edit replaced what a program has open for writing: {named_paths(held)}. "
                "What that program writes is merged in when it closes the file."
            )
            tell_news(self._workspace, "files-rescued", message)

    def _tell_rescued(self, rescued: dict[str, str]) -> None:
        if rescued:
            self._found_at = None
            named = named_paths([f"{path} is now {spare}" for path, spare in rescued.items()])
            message = f"What no snapshot holds, or is still being written, was in the way in the sibling: {named}."
            tell_news(self._workspace, "files-rescued", message)

    def _remember_ignored(self, shown: View, changing: Iterable[str]) -> None:
        if _has_ignore_file(changing):
            self._once_ignored.forget_what_is_gone()
            self._once_ignored.add(self.finder.ignored_by_rules(shown))

    def _bring_back(self, paths: Iterable[str]) -> None:
        for path in sorted(paths):
            # What cannot return is safe where it is, and the move is complete without it.
            with contextlib.suppress(OSError):
                bring_back(self._tree, rescued_path(path), path, lambda each: self._once_ignored.add([each]))

    def _already_stored(
        self, drafts: dict[str, Draft], kept: dict[str, Draft], changed: set[str], head: View, interrupted: list[View]
    ) -> set[str]:
        """The drafts that the store holds already: they were kept, or an attempt that was cut short wrote them."""
        candidates = [*kept.values(), *(FileTree(head)[path] for path in changed & drafts.keys())]
        for view in interrupted:
            candidates += [FileTree(view)[path] for path in _differing(view, head) & drafts.keys()]
            candidates += self._drafts.set_aside_with(view.snapshot_id)
        return {each.path for each in candidates if each.path in drafts and each.same_as(drafts[each.path])}

    def _tell_set_aside(self, snapshot_id: SnapshotId, drafts: Iterable[Draft]) -> None:
        if paths := [draft.path for draft in drafts if draft.kind != "directory"]:
            message = (
                f"The head moved, so {counted(len(paths), 'draft')} ({named_paths(paths)}) went aside with snapshot "
                f"{snapshot_id}. To have them back, select that snapshot, or restore the copy {aside_id(snapshot_id)}."
            )
            tell_news(self._workspace, "drafts-set-aside", message)


def tell_news(workspace: Workspace, kind: SiblingNews, message: str, author: Author = PERSON) -> None:
    try:
        workspace.store.agents.tell_others(author, kind, message, workspace.fork)
    finally:
        workspace.events.publish(SiblingChanged(kind, message))


def named_paths(things: list[str]) -> str:
    return clip(printable(", ".join(things[:3])), 300) + (", …" if len(things) > 3 else "")


def _has_ignore_file(paths: Iterable[str]) -> bool:
    return any(path.endswith((".gitignore", ".pandoignore")) for path in paths)


def _differing(old: View, new: View) -> set[str]:
    return {entry.path for pair in new.manifest.changes_since(old.manifest) for entry in pair if entry}


def _collides(draft: Draft, changed: set[str], around: set[str], head: View) -> bool:
    """Whether showing an edit would overwrite this draft: at its path, below it, or with a file above it."""
    if draft.path in changed or (draft.path in around and draft.kind in ("file", "symlink")):
        return True
    above = [head.manifest.by_path.get(folder) for folder in folders_of(draft.path) if folder in changed]
    return any(entry and entry.kind != "directory" for entry in above)
