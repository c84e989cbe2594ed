"""The one way in which the program changes: plan, parse, check, commit."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.checking import check
from pando.backend.edits.committing import commit
from pando.backend.edits.read_marks import ReadMarks, refuse_if_stale
from pando.backend.edits.turnover import Turnover
from pando.backend.languages.interface import Reach
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import MAX_PREVIEW_DIFF_BYTES, PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.snapshots import Author, HistoryType, SemanticStatus, Snapshot
from pando.backend.model.text import clip, printable
from pando.backend.program.diffs import bounded_diff
from pando.backend.program.missing import missing_receipt
from pando.backend.program.view import View
from pando.backend.program.workspace import Workspace

Planner = Callable[[Candidate], None]


@dataclass(frozen=True)
class Edit:
    """Who makes which kind of change, and on what terms. `is_cancelled` is asked just before the commit."""

    author: Author
    type: HistoryType
    operation: str
    checked: bool = True
    dry_run: bool = False
    expected_snapshot: int | None = None
    is_cancelled: Callable[[], bool] = bool
    marks: ReadMarks | None = None


def run_edit(workspace: Workspace, edit: Edit, plan: Planner) -> Json:
    """Make one snapshot on the head and return its receipt, or raise a refusal and change nothing."""
    with workspace.writing:
        candidate = Candidate(require_head(workspace, edit), checked=edit.checked)
        plan(candidate)
        return _conclude(workspace, edit, candidate)


def require_head(workspace: Workspace, edit: Edit) -> View:
    """The head, if it is the one that the edit expects."""
    base = workspace.view()
    if edit.expected_snapshot not in (None, base.snapshot_id):
        raise Refusal(
            "stale",
            f"The head is snapshot {base.snapshot_id}, not expectedSnapshotId {edit.expected_snapshot}.",
            "Read the code again at the head, then repeat the edit.",
            details={"head": str(base.snapshot_id)},
        )
    return base


def vet(candidate: Candidate, turnover: Turnover | None = None) -> Reach:
    """Check a candidate, unless it is unchecked, and say how far its change reaches."""
    base, view = candidate.base, candidate.view
    turnover = turnover or Turnover.between(base, view)
    rewritten = frozenset(source.document_id for source in turnover.new)
    reach = Reach(rewritten, rewritten)
    for language in view.workspace.languages.used_in(base.manifest, view.manifest):
        reach |= language.reach(base, view)
    if candidate.checked:
        check(candidate, turnover, reach.recheck)
    return reach


def _conclude(workspace: Workspace, edit: Edit, candidate: Candidate) -> Json:
    base, view = candidate.base, candidate.view
    turnover = Turnover.between(base, view)
    languages = workspace.languages.used_in(base.manifest, view.manifest)
    if edit.marks:
        refuse_if_stale(edit.marks, edit.author, candidate, turnover)
    reach = vet(candidate, turnover)

    status: SemanticStatus = "unavailable" if view.incomplete else "checked" if edit.checked else "unchecked"
    paths = [entry.path for old, new in candidate.changes if (entry := new or old)]
    receipt: Json = {
        "status": "previewed" if edit.dry_run else "applied",
        "snapshotId": str(base.snapshot_id),
        "previousSnapshotId": str(base.snapshot_id),
        "semanticStatus": status,
        "changedFileCount": len(paths),
        "changedPaths": [printable(path) for path in paths[:PAGE_SIZE]],
        "exactCompilerVersions": [name for language in languages for name in language.compilers()],
        **missing_receipt(view),
        **candidate.receipt,
    }
    if cautions := list(dict.fromkeys(candidate.cautions)):
        receipt |= {"warnings": [caution.to_wire() for caution in cautions[:PAGE_SIZE]], "warningCount": len(cautions)}
    if edit.dry_run:
        diff, whole = bounded_diff(base, view, MAX_PREVIEW_DIFF_BYTES)
        return receipt | {"diff": diff, "diffTruncated": not whole}
    if not paths:
        return receipt
    if edit.is_cancelled():
        raise Refusal("cancelled", "The call was cancelled before its commit.", "Nothing was changed.")

    parent, snapshot_id = workspace.snapshot(base.snapshot_id), workspace.store.history.next_id
    summary = clip(printable("; ".join(candidate.summaries) or edit.operation), 200)
    described = (edit.type, edit.operation, summary, edit.author.name, workspace.now(), status)
    snapshot = Snapshot(snapshot_id, parent.id, parent.base_id, *described, view.generation)
    receipt |= {"snapshotId": str(snapshot_id), "transactionId": str(snapshot_id)}
    reindex = _reshaped(turnover) if edit.checked and candidate.only_respelled else reach.reindex
    retained = {"retained": candidate.retained} if candidate.retained else {}
    commit(candidate, turnover, reindex, snapshot, edit.author, receipt | retained)
    if edit.marks:
        edit.marks.note_written(snapshot_id, turnover)
    return receipt


def _reshaped(turnover: Turnover) -> set[DocumentId]:
    """Facts hold IDs only, so after a checked respelling they still hold wherever the nodes are the same."""
    old = {source.document_id: source.table.ids for source in turnover.old}
    return {new.document_id for new in turnover.new if not np.array_equal(new.table.ids, old[new.document_id])}
