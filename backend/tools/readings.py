"""Noting what a reply showed to its caller, which decides whether a later edit is stale."""

from pando.backend.edits.read_marks import ReadMarks
from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Json
from pando.backend.tools.tool import Call


def note_reading(call: Call, tool: str, result: Json) -> None:
    if "snapshotId" not in result:
        return
    marks, snapshot_id = call.connection.state(ReadMarks), SnapshotId(int(result["snapshotId"]))
    if tool == "read-node":
        marks.note_read(snapshot_id, (int(node["nodeId"]) for node in result["nodes"]))
    elif tool in ("read-entry", "view") and result.get("documentId", "root") != "root":
        marks.note_read(snapshot_id, [int(result["documentId"])])
    elif tool == "browse-code":
        items = [item for query in result["results"] for item in query.get("items", ())]
        listed = [item["nodeId"] for item in items if item.get("nodeId")]
        listed += [node_id for item in items for node_id in item.get("declarationNodeIds", ())]
        marks.note_listed(snapshot_id, map(int, listed))
