"""Bringing the sibling's files from the snapshot that they show to the head, without losing a draft.

An edit leaves the drafts in place, except those that it would overwrite. Selecting another snapshot sets them all aside
with the one that is left. With a draft of b.ts on snapshot 4:

    an edit of a.ts makes 5    a.ts is rewritten, and b.ts stays a draft
    then 2 is selected         b.ts is stored with 5, and comes back when 5 is selected

The host may die at any point. So drafts that must go are stored before any file changes, and the snapshot shown is
recorded after the last has. An update that was cut short is simply made again, and must then take for no draft what
the first attempt may have written. Whatever else is in the way gets another name: see `safe_replace`.
"""

import contextlib
import itertools
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace

from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_PROJECT_BYTES, MIB
from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import SiblingChanged, SiblingNews
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import clip, counted, printable
from pando.backend.sibling.bytecode import remove_bytecode
from pando.backend.sibling.find_drafts import Differences, DraftFinder, as_held_by
from pando.backend.sibling.is_stored import StoredFiles
from pando.backend.sibling.once_ignored import OnceIgnored
from pando.backend.sibling.safe_replace import SafeTree, bring_back, rescued_path
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft, Drafts
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

SHOWN_SETTING = "sibling-shows"


class Updater:
    """One thread at a time may use it."""

    def __init__(self, workspace: Workspace, tree: Tree, head_at_start: SnapshotId) -> None:
        self._workspace = workspace
        self._database = workspace.store.database
        self._tree = tree
        self._drafts = workspace.service(Drafts)
        self._once_ignored = OnceIgnored(workspace.settings, tree)
        self.finder = DraftFinder(tree, workspace.locations.checkout, self._once_ignored.until)
        # `_newest` is the last snapshot that existed when `shown` was reached: any later one is an edit, not a select.
        shown, newest = self._workspace.settings.setting(SHOWN_SETTING) or (None, 0)
        self.shown: SnapshotId | None = shown
        self._newest: int = newest
        self._attempted = set() if head_at_start == shown else {head_at_start}
        self._found: Differences = {}
        self._found_at: bytes | None = None
        # A mount knows whether anything has been written, which spares most searches for drafts.
        self.count_changes: Callable[[], bytes | None] = lambda: None

    def show_head(self) -> View:
        """Show the head, and return it."""
        head = self._workspace.view()
        if head.snapshot_id == self.shown and not self._attempted:
            return head
        interrupted = [self._workspace.view(each) for each in self._attempted]
        self._attempted.add(head.snapshot_id)
        if interrupted:
            self._found_at = None
        returning = self._drafts.set_aside_with(head.snapshot_id)
        if self.shown is None:
            vacated = set[str]()
            with self._safe_tree(self._stored_files(head, {}, interrupted)) as tree:
                self._show(tree, head, head.manifest.by_path)
        else:
            vacated = self._move(self._workspace.view(self.shown), head, interrupted, returning)
        if returning:
            with self._safe_tree(self._stored_files(head, {}, interrupted)) as tree:
                self.write(returning, tree)
        with self._database.transaction():
            newest = self._workspace.store.history.next_id - 1
            self._drafts.forget_set_aside(head.snapshot_id)
            self._workspace.settings.set_setting(SHOWN_SETTING, [head.snapshot_id, newest])
        self.shown, self._newest = head.snapshot_id, newest
        self._attempted.clear()
        # Any sooner, a move that is made again would take these for drafts.
        self._bring_back(vacated)
        return head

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

    def drop(self, head: View, drafts: Collection[Draft]) -> None:
        by_path = {draft.path: draft for draft in drafts}
        self._remember_ignored(head, by_path)
        with self._safe_tree(self._stored_files(head, by_path, [])) as tree:
            self._show(tree, head, by_path)
        self._bring_back(by_path)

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
            status = tree.put(as_held_by(view, entry.path), twins.get(entry.link_group))
            self.finder.written(entry, status)
            if entry.link_group:
                twins[entry.link_group] = entry.path

    def _move(self, old: View, head: View, interrupted: list[View], returning: list[Draft]) -> set[str]:
        """The result is the paths at which derived output may have room again."""
        line = self._workspace.store.history.ancestors(head.snapshot_id, max(head.snapshot_id - self._newest, 0) + 1)
        new = list(itertools.takewhile(lambda each: each > self._newest, line))
        is_edit = line[len(new) : len(new) + 1] == [old.snapshot_id]
        passed = [*map(self._workspace.view, new), *interrupted]
        changed = _differing(old, head)
        touched = changed.union(*(_differing(old, each) for each in passed if each is not head))
        around = touched.union(*map(folders_of, touched))
        drafts: dict[str, Draft] = {}
        if interrupted or not is_edit or not all(self.finder.matches(old, p, self._tree.status(p)) for p in around):
            drafts = {draft.path: draft for draft in self.read(self.differences(old))}
        settled = self._already_stored(drafts, touched, passed, interrupted)
        aside = {
            path: draft
            for path, draft in drafts.items()
            if path not in settled and (not is_edit or _collides(draft, changed, around, head))
        }
        self._drafts.set_aside(old.snapshot_id, aside.values())
        right = {path for path in settled if drafts[path].same_as(as_held_by(head, path))}
        paths = (changed | settled | aside.keys()) - right
        self._remember_ignored(old, [*paths, *(draft.path for draft in returning)])
        stored = {path: drafts[path] for path in (*settled, *aside)}
        stored_files = replace(self._stored_files(old, stored, interrupted), store=self._drafts)
        with self._safe_tree(stored_files) as tree:
            self._show(tree, head, paths)
        self._tell_set_aside(old.snapshot_id, (aside | stored_files.late).values())
        entries = head.manifest.by_path
        return {path for path in paths | right if path not in entries or entries[path].kind == "directory"}

    def _stored_files(self, shown: View, drafts: dict[str, Draft], interrupted: list[View]) -> StoredFiles:
        attempts = [
            (view, {draft.path: draft for draft in self._drafts.set_aside_with(view.snapshot_id)})
            for view in interrupted
        ]
        return StoredFiles(self.finder, shown, drafts, attempts)

    @contextlib.contextmanager
    def _safe_tree(self, stored_files: StoredFiles) -> Iterator[Tree]:
        tree = SafeTree(self._tree, stored_files)
        try:
            yield tree
        finally:
            if tree.rescued:
                self._found_at = None
                named = _named([f"{path} is now {spare}" for path, spare in tree.rescued.items()])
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
        self, drafts: dict[str, Draft], touched: set[str], passed: list[View], interrupted: list[View]
    ) -> set[str]:
        """The drafts that the store holds already: they were kept, or an attempt that was cut short wrote them."""
        candidates = [as_held_by(view, path) for view in passed for path in touched & drafts.keys()]
        for view in interrupted:
            candidates += self._drafts.set_aside_with(view.snapshot_id)
        return {each.path for each in candidates if each.path in drafts and each.same_as(drafts[each.path])}

    def _tell_set_aside(self, snapshot_id: SnapshotId, drafts: Iterable[Draft]) -> None:
        if paths := [draft.path for draft in drafts if draft.kind != "directory"]:
            message = (
                f"The head moved, so {counted(len(paths), 'draft')} ({_named(paths)}) went aside with snapshot "
                f"{snapshot_id}. Select that snapshot to have them back."
            )
            tell_news(self._workspace, "drafts-set-aside", message)


def tell_news(workspace: Workspace, kind: SiblingNews, message: str) -> None:
    workspace.store.agents.tell_others(PERSON, kind, message, workspace.fork)
    workspace.events.publish(SiblingChanged(kind, message))


def _named(things: list[str]) -> str:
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
