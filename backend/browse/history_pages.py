"""Pages of history, and of the lists that receipts keep."""

from collections.abc import Sequence

import msgspec

from pando.backend.model.ids import LARGEST_ID
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.snapshots import Snapshot
from pando.backend.store import lineage
from pando.backend.store.lineage import HistoryFilter
from pando.backend.workspace.continuations import Continuations
from pando.backend.workspace.workspace import Workspace

_SUBJECT = "history"
_EFFECTS = ("status", "semanticStatus", "previousSnapshotId", "transactionId", "resultId", "git", "unjudged")


def history_page(
    workspace: Workspace, history_filter: HistoryFilter | None, with_effects: bool, continuation: str | None
) -> Json:
    """A continuation names the snapshots to go on from, so it holds wherever the head goes, and carries its filter."""
    continuations, head = workspace.service(Continuations), workspace.head
    start, tips_start = [head], LARGEST_ID
    if continuation:
        start, tips_start, sealed, had_effects = continuations.open(_SUBJECT, continuation)
        issued_for = msgspec.convert(sealed, HistoryFilter)
        if history_filter not in (None, issued_for):
            message = "The continuation was issued for another filter."
            raise invalid(message, "Leave out the filter to go on, or the continuation to start over.")
        history_filter, with_effects = issued_for, with_effects or had_effects
    history_filter, database = history_filter or HistoryFilter(), workspace.store.database
    entries = lineage.ancestry(database, start, history_filter, PAGE_SIZE + 1)
    tips = lineage.tips(database, tips_start, PAGE_SIZE + 1)
    page: Json = {
        "head": str(head),
        "entries": list(map(to_wire, summaries_of(workspace, entries[:PAGE_SIZE]))),
        "branchTips": list(map(to_wire, summaries_of(workspace, tips[:PAGE_SIZE]))),
        "exhausted": len(entries) <= PAGE_SIZE,
    }
    for entry, snapshot in zip(page["entries"], entries if with_effects else (), strict=False):
        entry["effects"] = _effects(workspace.store.history.receipt(snapshot.id))
    carried = (history_filter, with_effects)
    if len(entries) > PAGE_SIZE:
        rest = lineage.starts_from(database, start, entries[-1].id)
        page["continuation"] = continuations.seal(_SUBJECT, (rest, tips_start, *carried))
    if len(tips) > PAGE_SIZE:
        page["branchTipsContinuation"] = continuations.seal(_SUBJECT, ([], tips[-1].id, *carried))
    return page


def summaries_of(workspace: Workspace, snapshots: Sequence[Snapshot]) -> list[SnapshotSummary]:
    annotations = workspace.store.annotations.of(snapshot.id for snapshot in snapshots)
    return [annotations[snapshot.id].summary_of(snapshot) for snapshot in snapshots]


def receipt_page(
    workspace: Workspace, operation: str, snapshot_id: int, transaction_id: int, field: str, offset: int, limit: int
) -> Json:
    """Part of a list that a snapshot's receipt holds whole."""
    snapshot = workspace.snapshot(snapshot_id, "resultPage.snapshotId")
    receipt = workspace.store.history.receipt(snapshot.id)
    hint = f"Copy snapshotId and transactionId from one receipt of {operation}."
    if snapshot.operation != operation and "retained" not in receipt:
        raise Refusal("not-found", f"Snapshot {snapshot.id} was made by {snapshot.operation}, not {operation}.", hint)
    if receipt.get("transactionId") != str(transaction_id):
        raise Refusal("not-found", f"transactionId {transaction_id} did not make snapshot {snapshot.id}.", hint)
    items = (receipt | receipt.get("retained", {})).get(field, [])
    page: Json = {"snapshotId": str(snapshot.id), "transactionId": str(transaction_id), "field": field}
    page |= {"items": items[offset : offset + limit], "total": len(items), "exhausted": offset + limit >= len(items)}
    return page if page["exhausted"] else page | {"nextOffset": offset + limit}


def _effects(receipt: Json) -> Json:
    effects = {key: value for key, value in receipt.items() if key in _EFFECTS or key.endswith("Count")}
    if skipped := receipt.get("skipped"):
        effects |= {"skipped": skipped[:PAGE_SIZE], "skippedCount": len(skipped)}
    if retained := receipt.get("retained"):
        effects["counts"] = {field: len(items) for field, items in retained.items()}
    return effects
