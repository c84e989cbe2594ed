"""The one way in which the program changes: plan, parse, check, commit.

A checked edit goes through `run_edit`. What must come in whatever it breaks (keeping.py, review/new_base.py) uses the
same candidates and `SnapshotBatch`, with the check of recording.py.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pando.backend.diff.lines import bounded_diff
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.check.check import check
from pando.backend.edits.check.ignored_source import refuse_ignored_importers
from pando.backend.edits.check.report_only import note_coverage, reach_of
from pando.backend.edits.check.stale_reads import ReadMarks, refuse_if_stale
from pando.backend.edits.commit import Consequences, SnapshotBatch, SnapshotMeta, carried_symbols, packed_trees
from pando.backend.edits.keep_drafts import stage_drafts
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.edits.receipts import receipt_of
from pando.backend.languages.interface import Reach
from pando.backend.model.ids import DocumentId, VersionId
from pando.backend.model.limits import MAX_PREVIEW_DIFF_BYTES
from pando.backend.model.refusal import Json, Refusal, cancelled_before_commit
from pando.backend.model.snapshots import SemanticStatus
from pando.backend.model.text import clip
from pando.backend.store.documents import PackedTree
from pando.backend.workspace.workspace import Workspace

Planner = Callable[[Candidate], None]

_SAID_OF_DRAFTS = (
    "snapshotId",
    "semanticStatus",
    "changedFileCount",
    "changedPaths",
    "newDiagnosticCount",
    "unjudgedCount",
)


@dataclass(frozen=True)
class Edit(SnapshotMeta):
    """A deed and its terms. `is_cancelled` is asked just before the commit.

    `on_trial` is given the candidate of a dry run, before that is planned and whether or not it will be refused.
    """

    checked: bool = True
    dry_run: bool = False
    expected_snapshot: int | None = None
    is_cancelled: Callable[[], bool] = bool
    marks: ReadMarks | None = None
    on_trial: Callable[[Candidate], None] | None = None


def run_edit(workspace: Workspace, edit: Edit, plan: Planner) -> Json:
    """Keep the drafts, make one snapshot on them and return its receipt; or raise a refusal and change nothing.

    An edit that is previewed, or that changes nothing, keeps nothing either.
    """
    with workspace.writing:
        return continue_with(begin(workspace, edit), edit, plan)


def begin(workspace: Workspace, edit: Edit) -> SnapshotBatch:
    """A series on the head, if that is the one that the edit expects, in which the drafts wait to be kept."""
    series = SnapshotBatch(workspace)
    head = series.view.snapshot_id
    if edit.expected_snapshot not in (None, head):
        raise Refusal(
            "stale",
            f"The head is snapshot {head}, not expectedSnapshotId {edit.expected_snapshot}.",
            "Read the code again at the head, then repeat the edit.",
            details={"head": str(head)},
        )
    stage_drafts(series, edit.author)
    return series


def continue_with(series: SnapshotBatch, edit: Edit, plan: Planner) -> Json:
    """Plan and check an edit, and commit it with what waits in the series. A refusal leaves the series as it was."""
    candidate = Candidate(series.view, checked=edit.checked)
    if edit.dry_run and edit.on_trial:
        edit.on_trial(candidate)
    kept = next(iter(series.receipts), None)
    try:
        plan(candidate)
        turnover = NodeChanges.between(candidate.base, candidate.view)
        if edit.marks:
            refuse_if_stale(edit.marks, edit.author, candidate, turnover, kept)
        trees: dict[VersionId, PackedTree] = {}
        reach = vet(candidate, turnover, lambda: edit.dry_run or trees.update(packed_trees(candidate, turnover)))
    except Refusal as refusal:
        if kept:
            _mention_drafts(refusal, kept)
        raise
    checked = edit.checked and note_coverage(candidate)
    status: SemanticStatus = "unavailable" if candidate.view.incomplete else "checked" if checked else "unchecked"
    receipt = receipt_of(candidate, status, previewed=edit.dry_run)
    if edit.dry_run:
        diff, whole = bounded_diff(candidate.base, candidate.view, MAX_PREVIEW_DIFF_BYTES)
        return receipt | {"diff": diff, "diffTruncated": not whole}
    if not candidate.changes:
        return receipt
    if edit.is_cancelled():
        raise cancelled_before_commit()
    if kept:
        receipt["keptDrafts"] = {key: kept[key] for key in _SAID_OF_DRAFTS if key in kept}
    reindex = _reshaped(turnover) if edit.checked and candidate.only_respelled else reach.reindex
    consequences = Consequences(turnover, reindex, carried_symbols(turnover), trees)
    receipt = series.add(edit, candidate, consequences, status, receipt)
    series.commit()
    if edit.marks:
        edit.marks.note_written(series.view.snapshot_id, turnover)
    return receipt


def vet(candidate: Candidate, turnover: NodeChanges | None = None, meanwhile: Callable[[], object] = bool) -> Reach:
    """Check a candidate, unless it is unchecked, and say how far its change reaches."""
    turnover = turnover or NodeChanges.between(candidate.base, candidate.view)
    if candidate.checked and candidate.witnesses is not None:
        own = frozenset(source.document_id for source in turnover.new)
        reach = Reach(own | candidate.witnesses, own)
    else:
        reach = reach_of(turnover)
    if candidate.checked:
        refuse_ignored_importers(candidate.base, candidate.view)
        check(candidate, turnover, reach.recheck, meanwhile)
    else:
        meanwhile()
    return reach


def _mention_drafts(refusal: Refusal, kept: Json) -> None:
    """Reads do not show drafts, so without this a refusal could speak of code that its reader cannot find."""
    named = clip(", ".join(kept["changedPaths"][:3]), 200) + ", …" * (kept["changedFileCount"] > 3)
    refusal.hint += (
        f' The edit was tried on top of the drafts ({named}). To read them, keep them: change, action "keep".'
    )


def _reshaped(turnover: NodeChanges) -> set[DocumentId]:
    """Facts hold IDs only, so after a checked respelling they still hold wherever the nodes are the same."""
    old = {source.document_id: source.table.ids for source in turnover.old}
    return {new.document_id for new in turnover.new if not np.array_equal(new.table.ids, old[new.document_id])}
