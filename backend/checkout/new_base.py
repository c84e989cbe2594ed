"""Recording the checkout as a new base. There is one line of bases for all forks, so all agree on the checkout's IDs.

Locks are taken in this order: `BaseLock`, then one fork's `writing`. Nobody holds the locks of two forks.
"""

import threading
from dataclasses import replace

from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import judge
from pando.backend.model.ids import SnapshotId
from pando.backend.model.replies.receipts import GitPosition
from pando.backend.model.text import printable
from pando.backend.workspace.capture.git import GitState
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


class BaseLock:
    """Whoever moves the base holds `workspace.service(BaseLock).held`. No edit waits for it."""

    def __init__(self, _: Workspace) -> None:
        self.held = threading.RLock()


def base_of(workspace: Workspace, snapshot_id: int | None = None) -> View:
    """The checkout state that a snapshot builds on; the head by default."""
    return workspace.view(workspace.snapshot(snapshot_id or workspace.head).base_id)


def git_of(workspace: Workspace, base_id: SnapshotId) -> GitPosition:
    """Where git stood when a base was recorded."""
    return workspace.store.history.provenance(base_id).git or GitPosition(None, None)


def git_position(git: GitState) -> GitPosition:
    return GitPosition(git.commit, git.branch and printable(git.branch))


def is_switch(then: GitPosition, now: GitPosition) -> bool:
    """A repository that was made or removed meanwhile is no switch of branch."""
    return GitPosition(None, None) not in (then, now) and then.branch != now.branch


def checkout_generation(workspace: Workspace, base_id: SnapshotId) -> int:
    """The generation of dependencies that was last copied from the checkout. The head may have installed others."""
    first = workspace.snapshot(base_id).dependency_generation
    copied = workspace.store.history.provenance(base_id).checkout_generation
    return first if copied is None else copied


def checkout_candidate(checkout: FileTree, lender: View, generation: int | None = None) -> Candidate:
    """The base with the checkout's changes, judged. Code that was copied there from `lender` keeps its IDs."""
    candidate = Candidate(checkout.view, checked=False)
    apply_text_changes(candidate, checkout.changes_from(FileTree(checkout.view)), lender)
    candidate.view = replace(candidate.view, generation=generation or candidate.view.generation)
    candidate.verdict = judge(candidate)
    return candidate
