"""Merging another state of the program into a candidate."""

from pando.backend.diff.merge_lines import Labels
from pando.backend.diff.merge_trees import Conflict, merge_trees
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import judge
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View


def plan_merge(candidate: Candidate, origin: View, theirs: View, labels: Labels) -> list[Conflict]:
    """Bring in what `theirs` changed since `origin`. `candidate.view` is ours. None of the three need be committed.

    To pick a snapshot, `origin` is its parent. To revert one, `origin` is the snapshot and `theirs` its parent.

    Afterwards the candidate holds the merge, with the IDs of both sides and without markers: where there is a conflict
    it has our code. `conflict_drafts` gives the marked files to lay over it.

    The merge checks itself, since an error that either side already had is no reason to refuse. `survey` and the
    pipeline both take that verdict as long as the candidate is not changed again.
    """
    ours = FileTree(candidate.view)
    merge = merge_trees(FileTree(origin), ours, FileTree(theirs), labels)
    apply_text_changes(candidate, merge.tree.changes_from(ours), theirs)
    candidate.verdict = judge(candidate)
    return merge.conflicts
