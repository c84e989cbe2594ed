"""The trees that a review's checks run on: the checkout as it is, and as approval would leave it.

For a bisection each snapshot of the fork is landed in the same way, so that what the checkout has gained meanwhile,
and the files that are not in the review, are the same in every run. What the person has rejected is in them.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from pando.backend.diff.file_changes import changes_between, with_changes
from pando.backend.diff.merge_lines import CHECKOUT
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge_origin import merge_into, merged_generation, origin_of
from pando.backend.model.ids import SnapshotId
from pando.backend.model.snapshots import PERSON, UNKNOWN, Author, Snapshot
from pando.backend.review.build import view_of
from pando.backend.review.checks.bisection import line_to
from pando.backend.review.checks.runs import Digests, Tree
from pando.backend.review.landing import Landing
from pando.backend.review.records import Review, ReviewFile
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.descent import split
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class Subject:
    """`base_id` is the base that the checkout was compared with."""

    workspace: Workspace
    review: Review
    landing: Landing
    base_id: SnapshotId

    @cached_property
    def before(self) -> Tree:
        return self.tree(self.landing.approved.base, self.base_id)

    @cached_property
    def after(self) -> Tree:
        snapshot_id = self.review.staged.snapshot_id
        return self.tree(self._without_generated(self.landing.approved.view, snapshot_id), snapshot_id)

    @property
    def digest(self) -> str:
        return f"{self.before.digest} {self.after.digest}"

    @cached_property
    def author(self) -> Author:
        """An agent's code does not get the person's rights just because the person commits it."""
        author = self.review.staged.author
        writers = {name for file in self._files for name in file.authors} - {PERSON.name} if author.is_person else ()
        return Author(min(writers, key=lambda name: (name == UNKNOWN, name))) if writers else author

    @cached_property
    def line(self) -> list[Snapshot]:
        return line_to(self.workspace, self.review.staged.snapshot_id, self.base_id)

    def tree(self, view: View, like: SnapshotId | None = None) -> Tree:
        """If it has just the files of the snapshot `like`, its jobs count for that snapshot."""
        digests, generations = self.workspace.service(Digests), self.workspace.dependencies.generations
        own = generations[self.landing.approved.base.generation].derived
        without = tuple(path for path in generations[view.generation].derived if path not in own)
        digest, snapshot = digests.of(view), self.workspace.view(like or view.snapshot_id)
        is_snapshot = not without and digests.of(snapshot) == digest
        return Tree(snapshot if is_snapshot else replace(view, committed=False), digest, without)

    def landed(self, snapshot: Snapshot) -> View | None:
        """None if it conflicts with the checkout."""
        before, view = self.before.view, self.workspace.view(snapshot.id)
        origin, candidate = origin_of(self.workspace, [snapshot.id], [self.base_id]), Candidate(before, checked=False)
        conflicts = merge_into(candidate, origin, view, CHECKOUT, merged_generation(origin, view, before))
        found, merged = FileTree(before), candidate.view
        changes = changes_between(found, FileTree(merged))
        if not self._is_whole:
            conflicts = [conflict for conflict in conflicts if conflict.path in self._paths]
            if len(own := [change for change in changes if change.paths & self._paths]) < len(changes):
                merged = view_of(with_changes(found, own, FileTree(merged)), merged)
        if conflicts:
            return None
        return self.tree(self._without_generated(merged, snapshot.id), snapshot.id).view

    @property
    def _is_whole(self) -> bool:
        return self.landing.whole_id is not None

    @cached_property
    def _paths(self) -> set[str]:
        changes = changes_between(self.landing.found, self.landing.written)
        return {path for each in changes for path in each.paths}.union(*(file.paths for file in self._files))

    @cached_property
    def _files(self) -> list[ReviewFile]:
        return self.workspace.service(Reviews).files(self.review)

    def _without_generated(self, view: View, snapshot_id: SnapshotId) -> View:
        """Ignored code that the fork's jobs generate makes a generation too, but approval does not write it."""
        work = split(self.workspace, [snapshot_id], [self.base_id]).ours
        generation = self.landing.approved.base.generation
        if view.generation == generation or any(snapshot.operation == "install" for snapshot in work):
            return view
        return replace(view, generation=generation, committed=False, identity=object())
