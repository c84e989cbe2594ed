"""Moving existing nodes: into new code, or into another list."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.try_placements import place, structuring_of
from pando.backend.languages.capabilities.structure import ContextKeyword, Fragment, Refill, Swap
from pando.backend.model.limits import MAX_ADOPTED_ROOTS
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.syntax import Node
from pando.backend.model.text import counted
from pando.backend.workspace.view import View


@dataclass(frozen=True)
class Adoption:
    """Existing nodes, and where in the new code they go."""

    node_ids: tuple[int, ...]
    root_index: int
    path: list[int]


@dataclass(frozen=True)
class Attachment:
    roots: tuple[Node, ...]
    destination: Node


def is_list_value(node: Node) -> bool:
    return node.parent is not None and node.parent.is_list and node.role != "separator"


def resolve(view: View, adoptions: Sequence[Adoption], fragment: Fragment) -> list[Attachment]:
    if sum(len(each.node_ids) for each in adoptions) > MAX_ADOPTED_ROOTS:
        hint = "Adopt the node that holds them, or move the rest afterwards with existingNodeId."
        raise Refusal("limit-exceeded", f"`adopt` takes at most {MAX_ADOPTED_ROOTS} roots in all.", hint)
    attachments = [
        Attachment(tuple(view.node(key, "adopt.nodeIds") for key in each.node_ids), _destination(view, each, fragment))
        for each in adoptions
    ]
    _require_apart([root for each in attachments for root in each.roots], "Adopted roots")
    _require_apart([each.destination for each in attachments], "Destinations")
    return attachments


def _destination(view: View, adoption: Adoption, fragment: Fragment) -> Node:
    if adoption.root_index >= len(fragment.roots):
        message = f"rootIndex is {adoption.root_index}, but `code` has {counted(len(fragment.roots), 'root')}."
        raise invalid(message, "Roots count from 0.")
    node = fragment.roots[adoption.root_index]
    for depth, index in enumerate(adoption.path):
        if index >= len(node.children):
            raise invalid(f"childIndexPath[{depth}] is {index}, which is no child of {node.kind}.", _children(node))
        node = node.children[index]
    if node.is_list and not all(map(structuring_of(view, node.source).is_filler, node.values)):
        hint = "Leave the list empty in `code`, or extend the path to one placeholder in it."
        raise invalid(f"childIndexPath {adoption.path} leads to a list that is not empty.", hint)
    if not node.is_list and not (node.field or is_list_value(node)):
        raise invalid(
            f"childIndexPath {adoption.path} leads to `{node.preview}`, which is no slot.", _children(node.owner)
        )
    if not node.is_list and len(adoption.node_ids) > 1:
        raise invalid(f"The placeholder `{node.preview}` takes one root.", "Several roots need an empty list.")
    return node


def _children(node: Node) -> str:
    listed = ", ".join(f"{index} {child.kind}" for index, child in enumerate(node.children[:12]))
    return f"The children of {node.kind} are: {listed or 'none'}."


def _require_apart(nodes: list[Node], what: str) -> None:
    for one, other in pairwise(sorted(nodes, key=lambda node: (node.source.document_id, node.row))):
        if one.contains(other):
            raise invalid(f"{what} overlap at `{one.preview}`.", "Name each node once, and nothing inside it.")


def require_movable(view: View, root: Node, target: Node, replaced: Node | None = None) -> None:
    """`target` is the list or slot that the node is bound for."""
    if view.language(root.source) is not view.language(target.source):
        raise invalid(f"Node {root.id} is in another language.", "Write the code anew.")
    if root.is_list or not (root.field or is_list_value(root)):
        raise invalid(f"Node {root.id} is a {root.kind}, which cannot move alone.", "Name the values to move.")
    if root.contains(target) and root != replaced:
        raise invalid(f"Node {root.id} cannot move into itself.", "Choose a place outside it.")
    if not is_list_value(root) and not (replaced and replaced.contains(root)):
        message = f"Node {root.id} is the {root.field} of `{root.owner.preview}`, which cannot be left empty."
        raise invalid(message, 'Adopt it with position "replace" on itself or on a node around it.')


def without(roots: Sequence[Node], replaced: Node | None = None) -> dict[Node, Refill]:
    """By list, what is left when these roots leave. What lies inside a replaced node goes with it."""
    leaving = set(roots)
    lists = {root.parent: None for root in roots if root.parent and is_list_value(root)}
    return {
        sequence: Refill(sequence, tuple(value for value in sequence.values if value not in leaving))
        for sequence in lists
        if not (replaced and replaced.contains(sequence))
    }


def attach(candidate: Candidate, attachment: Attachment) -> None:
    """Put roots that have left their places where the new code, now in its file, waits for them."""
    destination = candidate.view.node(attachment.destination.id)
    if destination.is_list:
        place(candidate, [Refill(destination, attachment.roots)])
    elif destination.parent and is_list_value(destination):
        values = (attachment.roots[0] if each == destination else each for each in destination.parent.values)
        place(candidate, [Refill(destination.parent, tuple(values), replaced=destination)])
    else:
        place(candidate, [], Swap(destination, attachment.roots[0]))


def refuse_rebound_keywords(before: View, candidate: Candidate, roots: Sequence[Node]) -> None:
    """The check follows names. This follows the keywords, whose meaning no name carries."""
    after, places = candidate.view, []
    for root in roots if candidate.checked else ():
        structuring = structuring_of(before, root.source)
        for then, now in zip(
            structuring.context_keywords(root), structuring.context_keywords(after.node(root.id)), strict=True
        ):
            if not _means_the_same(before, then, after, now):
                change = f"would belong to {_holder(now)} instead of {_holder(then)}"
                places.append(now.token.place(f"`{now.token.preview}` {change}"))
    if places:
        raise Refusal(
            "binding-changed",
            f"The moved code would change meaning. {places[0]}: {places[0].message}.",
            "Leave that part where it is, or set compilerCheck to false if this is what you want.",
            places=places,
        )


def _means_the_same(before: View, then: ContextKeyword, after: View, now: ContextKeyword) -> bool:
    if then.holder is None or now.holder is None:
        return then.holder is now.holder
    if then.is_free and then.holder.id != now.holder.id:
        return True
    # New code that takes the place of the old holder is its successor.
    succeeds = after.find_node(then.holder.id) is None and before.find_node(now.holder.id) is None
    return then.sense == now.sense and (then.holder.id == now.holder.id or succeeds)


def _holder(keyword: ContextKeyword) -> str:
    sense = f" ({keyword.sense})" if keyword.sense else ""
    return f"`{keyword.holder.preview}`{sense}" if keyword.holder else "the top level"
