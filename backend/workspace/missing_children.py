"""The missing children of a program: required slots that a deletion emptied."""

from dataclasses import dataclass

from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Json, Place
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.receipts import ReportedMissingChild
from pando.backend.model.syntax import Node, Predecessor
from pando.backend.model.text import printable
from pando.backend.workspace.view import View


@dataclass(frozen=True, slots=True)
class MissingChild:
    """`node` has no width and an ID of its own. On the wire `nodeId` is its owner's, which is what fill-child takes."""

    node: Node
    predecessor: Predecessor

    @property
    def place(self) -> Place:
        return self.node.place(f"The {self.node.role} that was `{self.predecessor.label}` is missing")

    @property
    def reported(self) -> ReportedMissingChild:
        node, former_id = self.node, str(self.predecessor.node_id)
        where = (printable(node.source.path), node.line)
        return ReportedMissingChild(str(node.owner.id), node.role, former_id, str(node.id), *where)

    def to_wire(self, *, with_history: bool = False) -> Json:
        wire = to_wire(self.reported)
        if with_history:
            wire |= {"formerKind": self.predecessor.kind, "formerLabel": self.predecessor.label}
        return wire


def missing_children(view: View, within: Node | None = None) -> list[MissingChild]:
    """Those of the whole program, or of one subtree, in path and source order. No other file is read for this."""
    return [
        MissingChild(node, predecessor)
        for source in ([within.source] if within else view.sources(view.incomplete))
        for node, predecessor in zip(source.missing, source.table.predecessors, strict=True)
        if within is None or within.contains(node)
    ]


def missing_receipt(view: View) -> Json:
    """What a receipt or a refusal says of them; nothing if there are none."""
    found = missing_children(view)
    listed = [each.to_wire() for each in found[:PAGE_SIZE]]
    return {"missingChildren": listed, "missingChildCount": len(found)} if found else {}


def last_complete(view: View) -> View:
    """The nearest snapshot without a missing child: the one that this view is or builds on, or an ancestor."""
    workspace = view.workspace
    ancestors = map(workspace.view, workspace.store.history.ancestors(view.snapshot_id))
    return next(ancestor for ancestor in ancestors if not ancestor.incomplete)
