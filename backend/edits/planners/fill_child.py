"""Planning the repair of a missing child."""

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.insert import plan_insert
from pando.backend.edits.planners.move_node import Adoption
from pando.backend.edits.planners.structural_receipt import Effect
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip
from pando.backend.workspace.missing_children import MissingChild, missing_children


def plan_fill_child(
    candidate: Candidate,
    node_id: int,
    role: str,
    predecessor_node_id: int,
    code: str,
    adoptions: tuple[Adoption, ...] = (),
) -> Effect:
    """Put new code in the place of a missing child. `node_id` is the child's owner, or itself."""
    missing = _find(candidate, candidate.view.node(node_id), role, predecessor_node_id).node
    return plan_insert(candidate, missing, "fill-child", code, adoptions)


def _find(candidate: Candidate, node: Node, role: str, predecessor_node_id: int) -> MissingChild:
    below = missing_children(candidate.view, node)
    for each in below:
        named = each.node.role == role and each.predecessor.node_id == predecessor_node_id
        if named and node in (each.node, each.node.parent, each.node.owner):
            return each
    raise Refusal(
        "not-found",
        f"nodeId {node.id} has no missing child with role {clip(role, 80)!r} "
        f"and predecessorNodeId {predecessor_node_id}.",
        "Copy nodeId, role and predecessorNodeId from an item of missingChildren, in a receipt or from read-node.",
        details={"missingChildren": [each.to_wire() for each in below[:PAGE_SIZE]]},
    )
