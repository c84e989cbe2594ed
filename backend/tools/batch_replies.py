"""The one reply to a batch of edits, which may have made many snapshots."""

from collections.abc import Sequence

from pando.backend.edits.batches import BatchResult, Outcome, Step, run_batch
from pando.backend.edits.planners.structural_receipt import as_preview, first_pages, listings
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip, counted, printable
from pando.backend.tools.mutation import MutationRequest, edit_for
from pando.backend.tools.tool import Call
from pando.backend.workspace.retained_results import continuation_at, retain
from pando.backend.workspace.unjudged import unjudged_by, unjudged_to_wire

_PLACES_SHOWN = 3
_LONGEST_MESSAGE = 600


def batch_reply(call: Call, request: MutationRequest, operation: str, steps: Sequence[Step]) -> Json:
    """Every outcome is retained as `steps`. If none applied, the reply is the first one's refusal."""
    result = run_batch(call.workspace, edit_for(call, request, "node", operation), steps)
    outcomes = [_outcome(index, each, request.dry_run) for index, each in enumerate(result.outcomes)]
    refusals = [each.refusal for each in result.outcomes if each.refusal]
    reply = _totals(result, request.dry_run) if result.receipts else _all_refused(result, refusals)
    if refusals and result.receipts and not request.dry_run:
        reply["status"] = "partial"

    fields = {"steps": outcomes}
    if operation == "transform-nodes":
        effects = [
            {"index": index, **each.effect.to_wire()} for index, each in enumerate(result.outcomes) if each.effect
        ]
        fields |= {"outcomes": outcomes, "effects": effects}
    result_id = retain(call.workspace, operation, fields)
    reply |= {
        "resultId": result_id,
        "appliedCount": len(outcomes) - len(refusals),
        "refusedCount": len(refusals),
        "refusedIndices": [each["index"] for each in outcomes if "refusal" in each],
        "outcomes": outcomes[:PAGE_SIZE],
    }
    if len(outcomes) > PAGE_SIZE:
        continuation = continuation_at(call.workspace, result_id, "steps", PAGE_SIZE)
        page = {"operation": operation, "resultId": result_id, "field": "steps", "continuation": continuation}
        reply["nextHistoryRequest"] = {"resultPage": page}
    return reply


def _totals(result: BatchResult, dry_run: bool) -> Json:
    """The last receipt, with what it says of the change widened to the whole batch."""
    reply = dict(result.receipts[-1])
    if dry_run:
        return as_preview(reply)
    before, after = result.before, result.after
    paths = [printable(new.path) for _, new in after.manifest.changes_since(before.manifest) if new]
    reply |= first_pages(listings(before, after, [each.effect for each in result.outcomes if each.effect]))
    del reply["edits"], reply["totals"]["edits"]
    if published := [each["transactionId"] for each in result.receipts if "transactionId" in each]:
        reply["transactionId"] = published[-1]
    if warned := [each for each in result.receipts if "warnings" in each]:
        reply["warnings"] = [warning for each in warned for warning in each["warnings"]][:PAGE_SIZE]
        reply["warningCount"] = sum(each["warningCount"] for each in warned)
    if reply["semanticStatus"] == "checked" and any("unjudged" in each for each in result.receipts):
        reply["semanticStatus"] = "unchecked"
    if len(result.receipts) > 1 and any("unjudged" in each for each in result.receipts):
        reply |= unjudged_to_wire(unjudged_by(before, after))
    if kept := next((each["keptDrafts"] for each in result.receipts if "keptDrafts" in each), None):
        reply["keptDrafts"] = kept
    return reply | {
        "previousSnapshotId": str(before.snapshot_id),
        "snapshotCount": len(published),
        "changedFileCount": len(paths),
        "changedPaths": paths[:PAGE_SIZE],
    }


def _all_refused(result: BatchResult, refusals: list[Refusal]) -> Json:
    reply, head = refusals[0].to_result(), str(result.before.snapshot_id)
    if len(refusals) > 1:
        reply["refusal"]["message"] = (
            f"All {counted(len(refusals), 'edit')} were refused. The first: {refusals[0].message}"
        )
    return reply | {"snapshotId": head, "previousSnapshotId": head, "changedFileCount": 0, "changedPaths": []}


def _outcome(index: int, outcome: Outcome, dry_run: bool) -> Json:
    wire: Json = {"index": index, "status": "previewed" if dry_run else "applied"}
    if refusal := outcome.refusal:
        places = [
            each.to_wire() | {"message": clip(each.message, _LONGEST_MESSAGE)}
            for each in refusal.places[:_PLACES_SHOWN]
        ]
        brief = {"code": refusal.code, "message": clip(refusal.message, _LONGEST_MESSAGE), "hint": refusal.hint}
        return wire | {"status": "refused", "refusal": brief | ({"places": places} if places else {})}
    if outcome.receipt and outcome.effect:
        wire |= {key: outcome.receipt[key] for key in ("snapshotId", "transactionId") if key in outcome.receipt}
        wire |= {key: ids for key, ids in outcome.effect.to_wire().items() if key == "insertedNodeIds"}
    if len(outcome.group) > 1:
        wire |= {"group": outcome.group[0], "groupSize": len(outcome.group)}
    return wire
