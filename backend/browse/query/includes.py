"""What `include` adds to an item."""

from collections.abc import Collection

from pando.backend.browse.query.context import Item
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Node


def enriched(item: Item, entry: Entry, include: Collection[str]) -> Json:
    wire = dict(item.wire)
    if "editing" in include and item.node:
        wire["editing"] = _editing(item.node)
    if "metadata" in include:
        document = {"documentId": str(entry.document_id), "documentVersionId": str(entry.version_id)}
        wire["metadata"] = document | {"language": entry.language} | (_extent(item.node) if item.node else {})
        wire["metadata"] |= item.metadata
    return wire


def _editing(node: Node) -> Json:
    parent = node.parent
    wire: Json = {
        "parentNodeId": str(parent.id) if parent else None,
        "childIndex": parent.children.index(node) if parent else None,
    }
    if parent and parent.is_list and node.role != "separator":
        wire |= {"sequenceId": str(parent.id), "sequenceIndex": parent.values.index(node)}
    wire["childSequences"] = [
        {"role": child.role, "sequenceId": str(child.id), "length": len(child.values)}
        for child in node.children
        if child.is_list
    ]
    return wire


def _extent(node: Node) -> Json:
    return {
        "nodeKind": node.kind,
        "startByte": node.start,
        "endByte": node.end,
        "endLine": node.source.line_of(max(node.start, node.end - 1)),
        "depth": sum(1 for _ in node.ancestors()),
        "preorder": node.row,
        "subtreeSize": node.size,
    }
