"""What a structural edit did, and the receipt that says so."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.edits.planners.write_entry import written_item
from pando.backend.model.ids import NodeId
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json
from pando.backend.model.syntax import Source
from pando.backend.model.text import printable
from pando.backend.workspace.view import View


@dataclass(frozen=True)
class Effect:
    """`target` is the node that was addressed. `changed` survive with other children or text; the rest are roots."""

    action: str
    target: NodeId
    path: str
    changed: tuple[NodeId, ...] = ()
    inserted: tuple[NodeId, ...] = ()
    removed: tuple[NodeId, ...] = ()
    moved: tuple[NodeId, ...] = ()

    def to_wire(self) -> Json:
        wire: Json = {"action": self.action, "nodeId": str(self.target), "path": printable(self.path)}
        named = {"changed": self.changed, "inserted": self.inserted, "removed": self.removed, "moved": self.moved}
        return wire | {f"{name}NodeIds": _decimal(ids[:PAGE_SIZE]) for name, ids in named.items() if ids}


def _decimal(ids: Iterable[int]) -> list[str]:
    return list(map(str, ids))


def listings(before: View, after: View, effects: Sequence[Effect]) -> Json:
    """Each list that a snapshot retains."""
    node_changes = NodeChanges.between(before, after)
    roots = (after.find_node(key) for effect in effects for key in effect.moved)
    moved = [key for root in roots if root for key in root.source.table.ids[root.row : root.row + root.size].tolist()]
    changed = dict.fromkeys(key for effect in effects for key in effect.changed if after.find_node(key))
    documents = [_document(after, new) for new in node_changes.new]
    return {
        "createdNodeIds": _decimal(node_changes.created.tolist()),
        "changedNodeIds": _decimal(changed),
        "removedSelectionRootNodeIds": _decimal(key for effect in effects for key in effect.removed),
        "movedNodeIds": _decimal(moved),
        "affectedDocumentIds": _decimal(source.document_id for source in node_changes.new),
        "documents": documents,
        "edits": [effect.to_wire() for effect in effects],
    }


def describe(candidate: Candidate, before: View, effects: Sequence[Effect]) -> None:
    """The snapshot retains every list for `history` to page. The receipt has what a next edit needs."""
    candidate.retained = listings(before, candidate.view, effects)
    candidate.receipt |= {"edits": candidate.retained["edits"][:PAGE_SIZE]} | new_documents(candidate.view, effects)


def new_documents(view: View, effects: Sequence[Effect]) -> Json:
    created = [view.source(view.manifest.by_path[each.path]) for each in effects if each.action == "create-file"]
    return {"documents": [_document(view, source) for source in created[:PAGE_SIZE]]} if created else {}


def _document(view: View, source: Source) -> Json:
    return written_item(view.entry_of(source)) | {"rootNodeId": str(source.root.id)}


def as_preview(receipt: Json) -> Json:
    """Without the IDs that a dry run made up, which will never name anything."""
    return {key: value for key, value in receipt.items() if key not in ("documents", "edits")}
