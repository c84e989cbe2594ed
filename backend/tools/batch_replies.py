"""The one reply to a batch of edits, which may have made many snapshots."""

from collections.abc import Sequence

import msgspec

from pando.backend.edits.batches import BatchResult, Outcome, Step, run_batch
from pando.backend.edits.planners.structural_receipt import as_preview, new_documents
from pando.backend.edits.receipts import first_reasons
from pando.backend.model.limits import MAX_PLACE_CHARACTERS, PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.text import clip, counted, printable
from pando.backend.tools.mutation import MutationRequest, edit_for
from pando.backend.tools.tool import Call
from pando.backend.workspace.retained_results import continuation_at, retain
from pando.backend.workspace.unjudged import unjudged_by

_PLACES_SHOWN = 3


def batch_reply(call: Call, request: MutationRequest, operation: str, steps: Sequence[Step]) -> Json:
    """Every outcome is retained as `steps`. If none applied, the reply is the first one's refusal."""
    result = run_batch(call.workspace, edit_for(call, request, "node", operation), steps)
    outcomes = [_outcome(index, each, request.dry_run) for index, each in enumerate(result.outcomes)]
    refusals = [each.refusal for each in result.outcomes if each.refusal]
    reply = _totals(result, request.dry_run) if result.results else _all_refused(result, refusals)
    if refusals and result.results and not request.dry_run:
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
    last, receipts = result.results[-1], [each.receipt for each in result.results]
    if dry_run:
        return as_preview(last.to_wire())
    before, after = result.before, result.after
    paths = [printable(new.path) for _, new in after.manifest.changes_since(before.manifest) if new]
    published = [receipt.transaction_id for receipt in receipts if receipt.transaction_id]
    total = msgspec.structs.replace(
        last.receipt,
        previous_snapshot_id=str(before.snapshot_id),
        transaction_id=published[-1] if published else "",
        changed_file_count=len(paths),
        changed_paths=paths[:PAGE_SIZE],
        accepted_risks=[risk for receipt in receipts for risk in receipt.accepted_risks][:PAGE_SIZE],
        warnings=[warning for receipt in receipts for warning in receipt.warnings][:PAGE_SIZE],
        warning_count=sum(receipt.warning_count for receipt in receipts),
        kept_drafts=next((receipt.kept_drafts for receipt in receipts if receipt.kept_drafts), None),
    )
    if len(receipts) > 1 and any(receipt.unjudged for receipt in receipts):
        if total.semantic_status == "checked":
            total.semantic_status = "unchecked"
        if unjudged := unjudged_by(before, after):
            total.unjudged, total.unjudged_count = first_reasons(unjudged.items()), len(unjudged)
    effects = [outcome.effect for outcome in result.outcomes if outcome.effect]
    reply = to_wire(total) | last.tool_fields | new_documents(after, effects)
    del reply["edits"]
    return reply | {"snapshotCount": len(published)}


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
        places = [each.to_wire() for each in refusal.places[:_PLACES_SHOWN]]
        brief = {"code": refusal.code, "message": clip(refusal.message, MAX_PLACE_CHARACTERS), "hint": refusal.hint}
        return wire | {"status": "refused", "refusal": brief | ({"places": places} if places else {})}
    if outcome.receipt and outcome.effect:
        wire["snapshotId"] = outcome.receipt.snapshot_id
        if outcome.receipt.transaction_id:
            wire["transactionId"] = outcome.receipt.transaction_id
        wire |= {key: ids for key, ids in outcome.effect.to_wire().items() if key == "insertedNodeIds"}
    if len(outcome.group) > 1:
        wire |= {"group": outcome.group[0], "groupSize": len(outcome.group)}
    return wire
