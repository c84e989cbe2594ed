"""The change set: the head and its drafts against the base, and who wrote it."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from pando.backend.checkout.new_base import base_of
from pando.backend.diff.file_changes import FileChange, changes_between, chosen_by, places_of, project_path
from pando.backend.edits.commit import SnapshotBatch
from pando.backend.edits.keep_drafts import stage_drafts
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip, counted
from pando.backend.review.authors import authors_of
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class Unapproved:
    """`tree` is the head with its drafts."""

    base: View
    tree: FileTree
    drafts: Drafts

    @staticmethod
    def of(workspace: Workspace) -> "Unapproved":
        while True:
            head, drafts = workspace.view(), workspace.service(Drafts).read()
            if head.snapshot_id == workspace.head:
                base = base_of(workspace, head.snapshot_id)
                return Unapproved(base, FileTree(head).changed(drafts), workspace.service(Drafts))

    @cached_property
    def changes(self) -> list[FileChange]:
        return changes_between(FileTree(self.base), self.tree)

    def at(self, paths: Sequence[str] | None, *, must_differ: bool = False) -> list[FileChange]:
        """The changes at or below these paths of a request, or all of them.

        With `must_differ` there has to be one. Not each path needs one, since a shell's `src/*` names many without.
        """
        if paths is None:
            return self.changes
        plain = [project_path(path) for path in paths]
        changed = {place for change in self.changes for path in change.paths for place in places_of(path)}
        hint = "List the changed files with status."
        for path in plain:
            if path and path not in changed and path not in self.tree.kinds:
                raise Refusal("not-found", f"{clip(path, 200)} is not in the project.", hint)
        if must_differ and "" not in plain and changed.isdisjoint(plain):
            message = f"{clip(plain[0], 200)} has not changed." if len(plain) == 1 else "None of these has changed."
            raise Refusal("not-found", message, hint)
        return chosen_by(self.changes, plain)

    def authors(self, changes: Collection[FileChange], *, guessing: bool = True) -> dict[str, list[str]]:
        """By path. Only with `guessing` has a draft an author that no job or hook has told of."""
        head = self.tree.view
        sides = (self.base.manifest.by_path, head.manifest.by_path)
        documents = {
            change.path: {side[path].document_id for side in sides for path in change.paths if path in side}
            for change in changes
        }
        last = head.workspace.snapshot(head.snapshot_id)
        kept = authors_of(head.workspace, last, set[DocumentId]().union(*documents.values()), guessing=guessing)
        drafted = [path for change in changes for path in change.paths if path in self.tree.changes]
        writers = {path: each.name for path, each in self.drafts.credits(drafted).items() if guessing or each.is_told}
        authors = {}
        for change in changes:
            names = {name for document_id in documents[change.path] for name in kept[document_id]}
            authors[change.path] = sorted(names | {writers[path] for path in change.paths if path in writers})
        return authors

    def take(self, batch: SnapshotBatch, author: Author, paths: Sequence[str] | None, verb: str) -> list[FileChange]:
        """Stage the drafts of what a commit or a revert is about, and return its changes as they then are."""
        chosen = self.at(paths, must_differ=True)
        if paths is None:
            if not author.is_person:
                self._refuse_others_work(chosen, author, verb)
            stage_drafts(batch, author)
            return changes_between(FileTree(self.base), FileTree(batch.view))
        named, operands = {path for change in chosen for path in change.paths}, set(map(project_path, paths))
        stage_drafts(batch, author, [path for path in self.tree.changes if path in named or operands & places_of(path)])
        return [change for change in changes_between(FileTree(self.base), FileTree(batch.view)) if named & change.paths]

    @property
    def ids(self) -> tuple[str, str]:
        """Those of the head and the base, as replies give them."""
        return str(self.tree.view.snapshot_id), str(self.base.snapshot_id)

    def _refuse_others_work(self, changes: Collection[FileChange], author: Author, verb: str) -> None:
        places = [
            Place(path, 1, f"Changed by {', '.join('the person' if name == 'you' else name for name in others)}.")
            for path, names in self.authors(changes, guessing=False).items()
            if (others := [name for name in names if name != author.name])
        ]
        if places:
            message = f"Someone else has changed {counted(len(places), 'file')}, such as {places[0].path}."
            hint = f"Name the paths to {verb}. status shows who changed what."
            raise Refusal("others-changes", message, hint, places=places)
