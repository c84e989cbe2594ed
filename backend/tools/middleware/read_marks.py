"""Noting what a reply showed to its caller, which decides whether a later edit is stale."""

from pando.backend.edits.check.stale_reads import ReadMarks
from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import DEFAULT_READ_BYTES
from pando.backend.model.refusal import Json
from pando.backend.tools.tool import Call


def note_reading(call: Call, tool: str, arguments: Json, result: Json) -> None:
    if "snapshotId" not in result:
        return
    marks, snapshot_id = call.connection.state(ReadMarks), SnapshotId(int(result["snapshotId"]))
    if tool == "read-node":
        for node in result["nodes"]:
            note = marks.note_read if _is_read(node, arguments) else marks.note_listed
            note(snapshot_id, [int(node["nodeId"])])
    elif tool in ("read-entry", "view") and result.get("documentId", "root") != "root":
        marks.note_read(snapshot_id, [int(result["documentId"])])
    elif tool == "browse-code":
        items = [item for query in result["results"] for item in query.get("items", ())]
        listed = [item["nodeId"] for item in items if item.get("nodeId")]
        listed += [node_id for item in items for node_id in item.get("declarationNodeIds", ())]
        marks.note_listed(snapshot_id, map(int, listed))


def _is_read(node: Json, arguments: Json) -> bool:
    """An outline stands for the code only where an ordinary reply has no room for that."""
    if "code" in node:
        return True
    budget = arguments.get("maxBytes", DEFAULT_READ_BYTES)
    had_no_room = arguments.get("detail") != "outline" and budget >= DEFAULT_READ_BYTES
    return bool(had_no_room or node["byteLength"] > max(budget, DEFAULT_READ_BYTES))
