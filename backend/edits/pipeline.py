"""The one way in which the program changes: plan, parse, check, commit.

    run_edit(workspace, edit, plan)   # the head is 7, and the sibling has a draft
    -> {"snapshotId": "9", "previousSnapshotId": "8", "keptDrafts": {"snapshotId": "8", ...}, ...}

The edit is planned on top of the drafts, but they are kept only if it commits: a refusal, a dry run and an edit that
changes nothing all leave the head at 7. Trees are packed while the compiler checks, so that work must write nothing.

What must come in whatever it breaks (keep_drafts.py, checkout/new_base.py) uses the same candidates and
`SnapshotBatch`, with the check of check/report_only.py.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass

import msgspec
import numpy as np

from pando.backend.diff.unified import bounded_diff
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.check import check
from pando.backend.edits.check.ignored_source import refuse_ignored_importers
from pando.backend.edits.check.report_only import note_coverage, reach_of, survey
from pando.backend.edits.check.stale_reads import ReadMarks, refuse_if_stale
from pando.backend.edits.commit import Consequences, SnapshotBatch, SnapshotMeta, carried_symbols, packed_trees
from pando.backend.edits.keep_drafts import stage_drafts
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.edits.receipts import receipt_of
from pando.backend.languages.interface import Reach
from pando.backend.model.ids import DocumentId, VersionId
from pando.backend.model.limits import MAX_PREVIEW_DIFF_BYTES
from pando.backend.model.refusal import Json, Refusal, cancelled_before_commit
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.receipts import KeptDrafts, Provenance, Receipt
from pando.backend.model.risks import RISKS, refuse_unaccepted
from pando.backend.model.snapshots import SemanticStatus
from pando.backend.model.text import clip
from pando.backend.store.documents import PackedTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

Planner = Callable[[Candidate], None]


@dataclass(frozen=True)
class Edit(SnapshotMeta):
    """Who makes an edit, and how. `is_cancelled` is asked just before the commit.

    `on_trial` is given the candidate of a dry run, before that is planned and whether or not it will be refused.
    """

    checked: bool = True
    dry_run: bool = False
    expected_snapshot: int | None = None
    is_cancelled: Callable[[], bool] = bool
    marks: ReadMarks | None = None
    on_trial: Callable[[Candidate], None] | None = None
    accept: Collection[str] = ()

    def candidate_on(self, view: View) -> Candidate:
        """Whoever turns the check off takes every risk."""
        return Candidate(view, checked=self.checked, accepted=self.accept if self.checked else RISKS.keys())


@dataclass(frozen=True)
class EditResult:
    receipt: Receipt
    tool_fields: Json

    def to_wire(self) -> Json:
        return to_wire(self.receipt) | self.tool_fields


def run_edit(workspace: Workspace, edit: Edit, plan: Planner) -> Json:
    """Keep the drafts, make one snapshot on them and return its receipt; or raise a refusal and change nothing.

    An edit that is previewed, or that changes nothing, keeps nothing either.
    """
    with workspace.writing:
        return continue_with(begin(workspace, edit), edit, plan).to_wire()


def begin(workspace: Workspace, edit: Edit) -> SnapshotBatch:
    """A batch on the head, if that is the one that the edit expects, in which the drafts wait to be kept."""
    snapshots = SnapshotBatch(workspace)
    head = snapshots.view.snapshot_id
    if edit.expected_snapshot not in (None, head):
        raise Refusal(
            "stale",
            f"The head is snapshot {head}, not expectedSnapshotId {edit.expected_snapshot}.",
            "Read the code again at the head, then repeat the edit.",
            details={"head": str(head)},
        )
    stage_drafts(snapshots, edit.author)
    return snapshots


def continue_with(snapshots: SnapshotBatch, edit: Edit, plan: Planner) -> EditResult:
    """Plan and check an edit, and commit it with what waits in the batch. A refusal leaves the batch as it was."""
    candidate = edit.candidate_on(snapshots.view)
    if edit.dry_run and edit.on_trial:
        edit.on_trial(candidate)
    kept = snapshots.pending[0] if snapshots.pending else None
    try:
        plan(candidate)
        # A merge has checked itself, and what it brings in was not written from anybody's reads.
        if candidate.standing_verdict:
            consequences, receipt = survey(candidate)
        else:
            consequences, receipt = _checked(candidate, edit, kept.provenance if kept else None)
    except Refusal as refusal:
        if kept:
            _mention_drafts(refusal, kept.receipt)
        raise
    if edit.dry_run:
        receipt.diff, whole = bounded_diff(candidate.base, candidate.view, MAX_PREVIEW_DIFF_BYTES)
        receipt.status, receipt.diff_truncated = "previewed", not whole
    if edit.dry_run or not candidate.changes:
        return EditResult(receipt, candidate.receipt)
    if edit.is_cancelled():
        raise cancelled_before_commit()
    if kept:
        receipt.kept_drafts = msgspec.convert(kept.receipt, KeptDrafts, from_attributes=True)
    receipt = snapshots.add(edit, candidate, consequences, receipt)
    snapshots.commit()
    if edit.marks:
        edit.marks.note_written(snapshots.last, consequences.node_changes)
    return EditResult(receipt, candidate.receipt)


def _checked(candidate: Candidate, edit: Edit, kept: Provenance | None) -> tuple[Consequences, Receipt]:
    node_changes = NodeChanges.between(candidate.base, candidate.view)
    if edit.marks:
        refuse_if_stale(edit.marks, edit.author, candidate, node_changes, kept)
    trees: dict[VersionId, PackedTree] = {}
    reach = check_candidate(
        candidate, node_changes, lambda: edit.dry_run or trees.update(packed_trees(candidate, node_changes))
    )
    checked = edit.checked and note_coverage(candidate)
    status: SemanticStatus = "unavailable" if candidate.view.incomplete else "checked" if checked else "unchecked"
    reindex = _reshaped(node_changes) if edit.checked and candidate.only_respelled else reach.reindex
    carried = {} if edit.dry_run else carried_symbols(node_changes)
    return Consequences(node_changes, reindex, carried, trees), receipt_of(candidate, status)


def check_candidate(
    candidate: Candidate, node_changes: NodeChanges | None = None, meanwhile: Callable[[], object] = bool
) -> Reach:
    """Check a candidate, unless it is unchecked, and say how far its change reaches."""
    node_changes = node_changes or NodeChanges.between(candidate.base, candidate.view)
    if candidate.checked and candidate.witnesses is not None:
        reach = Reach(candidate.witnesses, frozenset(source.document_id for source in node_changes.new))
    else:
        reach = reach_of(node_changes)
    if candidate.checked:
        refuse_ignored_importers(candidate.base, candidate.view)
        check(candidate, node_changes, reach.recheck, meanwhile)
        refuse_unaccepted(candidate.warnings, candidate.accepted)
    else:
        meanwhile()
    return reach


def _mention_drafts(refusal: Refusal, kept: Receipt) -> None:
    """Reads do not show drafts, so without this a refusal could speak of code that its reader cannot find."""
    named = clip(", ".join(kept.changed_paths[:3]), 200) + (", …" if kept.changed_file_count > 3 else "")
    refusal.hint += (
        f' The edit was tried on top of the drafts ({named}). To read them, keep them: change, action "keep".'
    )


def _reshaped(node_changes: NodeChanges) -> set[DocumentId]:
    """Facts hold IDs only, so after a checked respelling they still hold wherever the nodes are the same."""
    old = {source.document_id: source.table.ids for source in node_changes.old}
    return {new.document_id for new in node_changes.new if not np.array_equal(new.table.ids, old[new.document_id])}
