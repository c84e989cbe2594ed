"""What an approval would write: the accepted changes, merged by identity into the checkout as it is now.

If a review edits lines 1 and 40, the person rejects the second hunk, and the checkout has gained line 20 meanwhile,
then the checkout ends with lines 1 and 20. The review's fork takes that in afterwards, and has all three.
"""

import contextlib
import os
from dataclasses import dataclass, replace

from pando.backend.checkout.catch_up import CATCH_UP
from pando.backend.checkout.divergence import Difference
from pando.backend.checkout.new_base import base_of, checkout_candidate
from pando.backend.diff.file_changes import FileChange, changes_between, with_changes
from pando.backend.diff.merge_lines import Labels
from pando.backend.diff.merge_trees import Conflict
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import judge
from pando.backend.edits.merge_origin import merge_into, merged_generation, origin_of
from pando.backend.model.ids import SnapshotId
from pando.backend.model.manifest import folders_of
from pando.backend.review.build import view_of
from pando.backend.review.partial_approval import Choice
from pando.backend.review.records import Review
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class Landing:
    """`pulled` leads from the base to the checkout, if they differ, and `approved` from there to what is written.

    `whole_id` is the snapshot whose work lands in full, if there is one. It is `merged` if the checkout is not the
    review's base.
    """

    pulled: Candidate | None
    approved: Candidate
    conflicts: list[Conflict]
    whole_id: SnapshotId | None
    merged: bool

    @property
    def found(self) -> FileTree:
        return FileTree(self.approved.base)

    @property
    def written(self) -> FileTree:
        return FileTree(self.approved.view)

    def changes_for_git(self, accepted: list[FileChange]) -> list[FileChange]:
        """The review's own, except in the files where the merge made something else of them."""
        landed, written = changes_between(self.found, self.written), self.written
        altered = {path for change in landed for path in change.paths}
        exact = [
            change
            for change in accepted
            if written[change.path] == change.new or (change.path in written.kinds and change.path not in altered)
        ]
        taken = {path for change in exact for path in change.paths}
        return [*exact, *(change for change in landed if taken.isdisjoint(change.paths))]


def plan_landing(
    workspace: Workspace, review: Review, choice: Choice, difference: Difference, *, checked: bool = True
) -> Landing:
    """Hold the base's lock, and no fork's. Without `checked`, what the merge breaks is only a warning."""
    staged, checkout = review.staged, difference.checkout.tree
    base, work = workspace.view(staged.base_id), workspace.view(staged.snapshot_id)
    whole_id = _caught_up(workspace, staged.snapshot_id) if staged.whole and not choice.rejected else None
    origin = origin_of(workspace, [whole_id or staged.snapshot_id], [difference.base_id])
    # Packages that the review's author installed come with it.
    generation = checkout.view.generation
    if work.generation != base.generation:
        generation = merged_generation(origin, workspace.view(whole_id or staged.snapshot_id), checkout.view)
    if whole_id:
        accepted = workspace.view(whole_id)
    else:
        accepted = view_of(with_changes(FileTree(base), choice.accepted, FileTree(work)), work)
        origin = _limited(origin, base, choice.accepted)
    origin = _without_discarded(origin, base_of(workspace, whole_id or staged.snapshot_id), checkout)
    pulled = checkout_candidate(checkout, accepted) if checkout.changes else None
    found = pulled.view if pulled else checkout.view
    merged = bool(checkout.changes_from(FileTree(base)))
    candidate = Candidate(found, checked=merged and checked)
    conflicts = merge_into(candidate, origin, accepted, Labels("checkout", "pando"), generation)
    if spared := _used_folders(workspace, checkout, FileTree(candidate.view)):
        verdict = candidate.standing_verdict
        apply_text_changes(candidate, spared, found)
        candidate.verdict = verdict and replace(verdict, view=candidate.view)
    if merged and not checked:
        candidate.verdict = judge(candidate)
    if not merged and not choice.rejected and staged.build.status == "passed" and candidate.verdict:
        candidate.verdict = replace(candidate.verdict, status="checked")
    return Landing(pulled, candidate, conflicts, whole_id, merged)


def _caught_up(workspace: Workspace, snapshot_id: SnapshotId) -> SnapshotId:
    """The same work, with the bases that its fork has taken in since and nothing else."""
    while True:
        children = map(workspace.snapshot, workspace.store.history.children(snapshot_id))
        if not (later := [child.id for child in children if child.operation == CATCH_UP]):
            return snapshot_id
        snapshot_id = later[-1]


def _limited(origin: View, base: View, accepted: list[FileChange]) -> View:
    """The origin may hold an earlier review that this one was written on top of. Only the accepted files count."""
    paths = {path for change in accepted for path in change.paths}
    earlier = [change for change in changes_between(FileTree(base), FileTree(origin)) if paths & change.paths]
    return view_of(with_changes(FileTree(base), earlier, FileTree(origin)), origin) if earlier else base


def _without_discarded(origin: View, base: View, checkout: FileTree) -> View:
    """A file that was approved before, and has been put back in the checkout, is written again as the review shows."""
    discarded = [
        FileChange(change.new, change.old)
        for change in changes_between(FileTree(base), FileTree(origin))
        if all(checkout[path] == FileTree(base)[path] for path in change.paths)
    ]
    return view_of(with_changes(FileTree(origin), discarded, FileTree(base)), origin) if discarded else origin


def _used_folders(workspace: Workspace, found: FileTree, wanted: FileTree) -> list[Draft]:
    """A folder stays while it holds what Pando does not know, such as ignored files."""
    spared: set[str] = set()
    for draft in wanted.changes_from(found):
        if draft.deleted and found.kinds[draft.path] == "directory":
            with contextlib.suppress(OSError):
                names = os.listdir(workspace.locations.checkout / draft.path)
                if any(f"{draft.path}/{name}" not in found.kinds for name in names):
                    spared |= {draft.path, *folders_of(draft.path)}
    return [found[path] for path in spared - wanted.kinds.keys()]
