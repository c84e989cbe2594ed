"""Planning the repair of a missing child."""

import re

from pando.backend.edits.candidate import Candidate
from pando.backend.languages.capabilities.placeholders import Placeholders
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.splices import Rewrite, insertion
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip
from pando.backend.program.missing import MissingChild, missing_children


def plan_fill_child(candidate: Candidate, node_id: int, role: str, predecessor_node_id: int, code: str) -> Node:
    """Put new code in the place of a missing child, and return its root. `node_id` is the child's owner, or itself."""
    missing = _find(candidate, candidate.view.node(node_id), role, predecessor_node_id).node
    placeholders = candidate.view.language(missing.source).capability(Placeholders)
    text = _laid_out(code, missing)
    before = candidate.view
    for attempt in (text, placeholders.grouped(text)) if text else ():
        filled = _fill(candidate, missing, attempt)
        if filled and placeholders.is_one_value(filled):
            candidate.summaries.append(f"fill the missing {role} in {missing.source.path}")
            return filled
        candidate.view = before
    raise Refusal(
        "shape-changed",
        f"`code` is not one complete value for the missing {role} at {missing.place('')}.",
        "Send one expression or type, with no separator or line comment after it. "
        "To drop a list's value, replace its missingNodeId with empty code.",
        places=[missing.place(f"The missing {role}")],
    )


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


def _laid_out(code: str, missing: Node) -> bytes:
    line_end = re.search(rb"\r\n|\n", missing.source.text)
    return re.sub(rb"\r\n|\n", line_end[0] if line_end else b"\n", code.strip().encode())


def _fill(candidate: Candidate, missing: Node, text: bytes) -> Node | None:
    """The node in the missing child's slot, if it holds all of the new tokens and no others."""
    source, start, end = missing.source, missing.start, missing.start + len(text)
    # `return‹›` and `‹›as T` had a bracket where a word may now stand.
    lead, trail = (b" " * source.text[at : at + 1].isalnum() for at in (start - 1, start))
    splices = {source.document_id: [insertion(start, lead + text + trail)]}
    try:
        candidate.rewrite(Rewrite(splices, removed=frozenset({missing.id})))
    except Refusal as refusal:
        if refusal.code != "shape-changed":
            raise
        return None
    old, new = missing.parent, candidate.view.source(candidate.view.entry_of(source))
    parent = new.node(old.id) if old else None
    if old is None or parent is None or len(parent.children) != len(old.children):
        return None
    filled = parent.children[old.children.index(missing)]
    added = len(new.table) - len(source.table) + 1
    fits = start <= filled.start < filled.end <= end + len(lead) and filled.size == added
    return filled if fits and filled.field == missing.field else None
