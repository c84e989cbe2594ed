"""Recording the checkout as a new base, with the unapproved work on top of it. Sync and approval both end so."""

from dataclasses import dataclass, replace

from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.report_only import survey
from pando.backend.edits.commit import SnapshotBatch, SnapshotMeta
from pando.backend.edits.receipts import receipt_of
from pando.backend.model.ids import SnapshotId
from pando.backend.model.replies.receipts import GitPosition, Provenance, Receipt
from pando.backend.model.snapshots import SemanticStatus
from pando.backend.model.text import counted, printable
from pando.backend.workspace.capture.git import GitState
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class NewBase:
    """`checkout` is the checkout's exact tree, and `head` the tree that the head is to have, unapproved work included.

    `generation` is that of the checkout's dependencies, if they are new. `review_id` is the approved review's.
    """

    checkout: FileTree
    head: FileTree
    git: GitState
    summary: str
    generation: int | None = None
    review_id: str = ""


def base_of(workspace: Workspace, snapshot_id: int | None = None) -> View:
    """The checkout state that a snapshot builds on; the head by default."""
    return workspace.view(workspace.snapshot(snapshot_id or workspace.head).base_id)


def git_of(workspace: Workspace, base_id: SnapshotId) -> GitPosition:
    """Where git stood when a base was recorded."""
    return workspace.store.history.provenance(base_id).git or GitPosition(None, None)


def git_position(git: GitState) -> GitPosition:
    return GitPosition(git.commit, git.branch and printable(git.branch))


def checkout_generation(workspace: Workspace, base_id: SnapshotId) -> int:
    """The generation of dependencies that was last copied from the checkout. The head may have installed others."""
    first = workspace.snapshot(base_id).dependency_generation
    copied = workspace.store.history.provenance(base_id).checkout_generation
    return first if copied is None else copied


def stage_new_base(batch: SnapshotBatch, meta: SnapshotMeta, new: NewBase) -> Receipt:
    """Add the base to a batch and, if `new.head` differs from it, a snapshot with the rest. The caller commits.

    History stays a line: the base's parent is the old head. The rest has the operation `unapproved`, and its
    provenance names that old head as `unapproved_from`, where the authors of its changes are to be found. Drafts that
    are not staged earlier in the batch stay drafts, or are set aside if the head's file changes under them.

    The result is the receipt of the whole move from the old head to the new. The base is then `batch.last.base_id`.
    """
    workspace, old_head, previous = batch.workspace, batch.view, batch.last
    generation = new.generation or old_head.generation
    old_base, has_rest = workspace.view(previous.base_id), bool(new.head.changes_from(new.checkout))
    # Whichever snapshot becomes the head continues the old head, whose IDs the agents hold.
    base = _with_files(old_base, new.checkout, old_head) if has_rest else _with_files(old_head, new.checkout, old_base)
    head = _with_files(old_head, new.head, base) if has_rest else base

    whole = _leading_to(old_head, head, generation)
    consequences, status = survey(whole)
    if not whole.changes and generation == old_head.generation:
        status = previous.semantic_status
    first = _leading_to(old_head, base, generation) if has_rest else whole.fork()
    first.summaries.append(new.summary)
    known = new.generation or checkout_generation(workspace, previous.base_id)
    provenance = Provenance(git_position(new.git), checkout_generation=known, review_id=new.review_id)
    first_status: SemanticStatus = status
    if has_rest:
        consequences, first_status = survey(first, diagnose=False)
    batch.add(meta, first, consequences, receipt_of(first, first_status), provenance, is_base=True)

    if has_rest:
        rest = _leading_to(batch.view, head, generation)
        consequences, _ = survey(rest, diagnose=False)
        files = sum(entry.kind != "directory" for pair in rest.changes if (entry := pair[1] or pair[0]))
        rest.summaries.append(f"unapproved work in {counted(files, 'file')}")
        rest.warnings, rest.findings = whole.warnings, whole.findings
        provenance = Provenance(unapproved_from=str(previous.id))
        batch.add(replace(meta, operation="unapproved"), rest, consequences, receipt_of(rest, status), provenance)
    receipt = receipt_of(whole, status)
    receipt.snapshot_id = receipt.transaction_id = str(batch.last.id)
    receipt.previous_snapshot_id = str(previous.id)
    return receipt


def _with_files(start: View, tree: FileTree, lender: View) -> View:
    candidate = Candidate(start, checked=False)
    apply_text_changes(candidate, tree.changes_from(FileTree(start)), lender)
    return candidate.view


def _leading_to(start: View, target: View, generation: int) -> Candidate:
    """A candidate on one view that holds the very entries of another."""
    candidate, changes = Candidate(start, checked=False), target.manifest.changes_since(start.manifest)
    written = {new: target.unstored.get(new.version_id) for _, new in changes if new}
    candidate.write(written, [old.document_id for old, new in changes if old and not new])
    candidate.view = replace(candidate.view, generation=generation)
    return candidate
