"""Planning new code at a node, and the relocation of an existing one."""

from dataclasses import dataclass, replace

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.move_node import (
    Adoption,
    attach,
    is_list_value,
    refuse_rebound_keywords,
    require_movable,
    resolve,
    without,
)
from pando.backend.edits.planners.site import site_of
from pando.backend.edits.planners.structural_receipt import Effect
from pando.backend.edits.planners.try_placements import place, structuring_of
from pando.backend.languages.capabilities.structure import Fragment, Refill, Swap, misfit
from pando.backend.model.facts import MEMBER_KINDS, Declaration
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.syntax import MISSING, Node
from pando.backend.model.text import clip, counted
from pando.backend.workspace.declaration_extent import counterpart, declaration_of, whole_of
from pando.backend.workspace.missing_children import MissingChild, missing_children
from pando.backend.workspace.view import View


@dataclass(frozen=True)
class _Target:
    """Where new code goes: into a list at `index`, or into the slot of any other node. `replaced` goes."""

    slot: Node
    index: int = 0
    replaced: Node | None = None
    hug_next: bool = False


def plan_insert(
    candidate: Candidate, node: Node, position: str, code: str, adoptions: tuple[Adoption, ...] = ()
) -> Effect:
    before = candidate.view
    effect = _plan_at(candidate, node, position, code, adoptions)
    declaration = before.language(node.source).declaration_at(node) if position == "replace" else None
    if declaration and declaration.kind == "variable":
        return _keep_symbol(candidate, declaration, effect)
    return effect


def _plan_at(candidate: Candidate, node: Node, position: str, code: str, adoptions: tuple[Adoption, ...]) -> Effect:
    """Adopted roots leave in the rewrite that brings the new code, and are attached to it once it is in its file."""
    before = candidate.view
    if position == "fill-child" and not code.strip():
        raise invalid("fill-child needs `code`.", "To drop a list's value, replace its missingNodeId with empty code.")
    try:
        target = _target(before, node, position)
        fragment = _fragment(candidate, target, code, adoptions)
    except Refusal:
        # A variable's node is `a = 1`, not `const a = 1;`. Code that does not fit the first is meant for the second.
        if position not in ("before", "after", "replace"):
            raise
        if (statement := whole_of(before.language(node.source), node)) != node:
            return _plan_at(candidate, statement, position, code, adoptions)
        if shared := _shared_statement(before, node):
            return _beside_other_variables(candidate, node, shared, position, code, adoptions)
        raise
    slot, replaced = target.slot, target.replaced
    new = fragment.roots if fragment else ()
    if position == "fill-child" and len(new) > 1:
        raise misfit(node.place(f"`code` is more than the one value of the missing {node.role}"))
    attachments = resolve(before, adoptions, fragment) if fragment else []
    adopted = [root for each in attachments for root in each.roots]
    for root in adopted:
        require_movable(before, root, slot, replaced)

    refills = without(adopted, replaced)
    if slot.is_list:
        old, gone = slot.values, {replaced, *adopted}
        values = tuple(each for each in (*old[: target.index], *new, *old[target.index :]) if each not in gone)
        spread = any(each.destination.is_list and each.destination.field == slot.field for each in attachments)
        successor_of = replaced if new and replaced not in adopted else None
        refills[slot] = Refill(slot, values, target.hug_next, successor_of, spread)
    place(candidate, list(refills.values()), None if slot.is_list else Swap(slot, new[0]), fragment)
    for attachment in attachments:
        attach(candidate, attachment)
    refuse_rebound_keywords(before, candidate, adopted)

    candidate.summaries.append(f"{site_of(before, slot)}: {_summary(node, position, new, adopted)}")
    parents = [each.id for each in (slot if slot.is_list else slot.owner, *refills)]
    removed = (replaced.id,) if replaced and replaced not in adopted else ()
    language = before.language(slot.source)
    declared = (language.declaration_at(each) for each in (*new, *map(before.node, removed)))
    candidate.overriding |= {each.node.id for each in declared if each and each.kind in MEMBER_KINDS}
    inserted, moved = tuple(root.id for root in new), tuple(root.id for root in adopted)
    return Effect(position, node.id, node.source.path, tuple(dict.fromkeys(parents)), inserted, removed, moved)


def _shared_statement(view: View, node: Node) -> Node | None:
    """The statement that declares this variable among others."""
    declaration = view.language(node.source).declaration_at(node)
    if not (declaration and declaration.kind == "variable" and node.parent and is_list_value(node)):
        return None
    statement = next((each for each in node.ancestors() if is_list_value(each)), None)
    if statement is None or statement.role != "statement":
        return None
    # A loop's head and a pattern are followed by more than a semicolon.
    return None if node.source.text[node.parent.end : statement.end].strip(b"; \t\r\n") else statement


def _beside_other_variables(
    candidate: Candidate, node: Node, statement: Node, position: str, code: str, adoptions: tuple[Adoption, ...]
) -> Effect:
    """Statements can stand only before the first variable or after the last, so only those two can be replaced."""
    if position != "replace":
        return _plan_at(candidate, statement, position, code, adoptions)
    variables = node.parent.values if node.parent else [node]
    if node not in (variables[0], variables[-1]):
        message = f"`{node.preview}` stands between other variables, where no statement fits."
        raise invalid(message, f"Send `name = value`, or replace node {statement.id}, the whole statement.")
    added = _plan_at(candidate, statement, "before" if node == variables[0] else "after", code, adoptions)
    taken = _plan_at(candidate, candidate.view.node(node.id), "replace", "", ())
    return replace(taken, changed=(*added.changed, *taken.changed), inserted=added.inserted, moved=added.moved)


def _keep_symbol(candidate: Candidate, old: Declaration, effect: Effect) -> Effect:
    """A variable that the new code declares again takes the ID of its old node, from which its symbol's comes."""
    view = candidate.view
    source = view.source(view.entry(old.node.source.document_id))
    language = view.language(source)
    new = counterpart(language, old.node, source)
    again = declaration_of(language, new) if new and not source.node(old.node.id) else None
    if again is None or again.node.kind != old.node.kind:
        return effect
    ids = source.table.ids.copy()
    ids[again.node.row] = old.node.id
    candidate.write({view.entry_of(source): replace(source, table=replace(source.table, ids=ids))})
    inserted = tuple(old.node.id if each == again.node.id else each for each in effect.inserted)
    return replace(effect, inserted=inserted, removed=tuple(each for each in effect.removed if each != old.node.id))


def _target(view: View, node: Node, position: str) -> _Target:
    if position in ("body-start", "body-end"):
        body = structuring_of(view, node.source).body_of(node)
        if body is None:
            hint = "Name a file, block, function, class, interface, enum, object or array, or use another position."
            raise invalid(f"The {node.kind} {node.id} has no body that holds a list.", hint)
        return _Target(body[0], body[1] if position == "body-start" else len(body[0].values))
    replaces = position in ("replace", "fill-child")
    if node.parent and is_list_value(node):
        index = node.parent.values.index(node) + (position == "after")
        return _Target(node.parent, index, node if replaces else None, hug_next=position == "before")
    if replaces and node.field and not node.is_list and (node.end > node.start or node.kind == MISSING):
        return _Target(node, replaced=node)
    holder = next((each for each in node.ancestors() if is_list_value(each)), None)
    hint = f"Use node {holder.id}, the {holder.kind} around it." if holder else "Use one of the file's statements."
    what = "fills no slot of its own" if replaces else "is no value of a list"
    raise invalid(f"The {node.kind} {node.id} {what}, so `{position}` does not apply.", hint)


def _fragment(candidate: Candidate, target: _Target, code: str, adoptions: tuple[Adoption, ...]) -> Fragment | None:
    """None if empty code removes a value."""
    if code.strip():
        structuring = structuring_of(candidate.view, target.slot.source)
        return structuring.fragment(target.slot, code, lambda table: candidate.with_ids(table, table.ids))
    if adoptions or not target.replaced:
        raise invalid("`code` is empty.", 'Only position "replace", without adopt, takes empty code.')
    if not target.slot.is_list:
        message = f"The {target.slot.field} of `{target.slot.owner.preview}` cannot be left empty."
        raise invalid(message, "Give it a value, or replace the node around it.")
    return None


def _summary(node: Node, position: str, new: tuple[Node, ...], adopted: list[Node]) -> str:
    if not new:
        return f"remove {node.preview}"
    if position == "fill-child":
        return f"fill the missing {node.role} with {new[0].preview}"
    if adopted:
        return f"wrap {counted(len(adopted), 'node')} in {new[0].preview}"
    return f"replace {node.preview} → {new[0].preview}" if position == "replace" else f"insert {new[0].preview}"


def plan_relocation(candidate: Candidate, node_id: int, sequence_id: int, index: int) -> Effect:
    before = candidate.view
    node, sequence = before.node(node_id, "existingNodeId"), before.node(sequence_id, "targetSequenceId")
    if not sequence.is_list:
        hint = 'Get a sequenceId from browse-code with include ["editing"].'
        raise invalid(f"targetSequenceId {sequence_id} is a {sequence.kind}, not a list.", hint)
    require_movable(before, node, sequence)
    refills = without([node])
    target = refills.get(sequence) or Refill(sequence, tuple(sequence.values))
    if index > len(target.values):
        message = f"targetIndex is {index}, but the list has {counted(len(target.values), 'other value')}."
        raise invalid(message, f"Use 0 to {len(target.values)}.")
    refills[sequence] = replace(target, values=(*target.values[:index], node, *target.values[index:]))
    place(candidate, [refills.pop(sequence), *refills.values()])
    refuse_rebound_keywords(before, candidate, [node])
    candidate.summaries.append(f"{site_of(before, sequence)}: move {node.preview}")
    changed = (*(each.id for each in refills), sequence.id)
    return Effect("relocate", node.id, sequence.source.path, changed, moved=(node.id,))


def plan_fill_child(
    candidate: Candidate,
    node_id: int,
    role: str,
    predecessor_node_id: int,
    code: str,
    adoptions: tuple[Adoption, ...] = (),
) -> Effect:
    """Put new code in the place of a missing child. `node_id` is the child's owner, or itself."""
    missing = _missing_child(candidate, candidate.view.node(node_id), role, predecessor_node_id).node
    return plan_insert(candidate, missing, "fill-child", code, adoptions)


def _missing_child(candidate: Candidate, node: Node, role: str, predecessor_node_id: int) -> MissingChild:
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
