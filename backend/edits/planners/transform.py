"""Planning changes to a token, to the trivia before a node, and to the order of a list."""

import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.site import site_of
from pando.backend.edits.planners.structural_receipt import Effect
from pando.backend.edits.planners.try_placements import place, rewrite_soundly, structuring_of
from pando.backend.languages.capabilities.structure import Refill
from pando.backend.model.refusal import EditWarning, Refusal, invalid
from pando.backend.model.splices import Rewrite, Splice, respell
from pando.backend.model.syntax import Node
from pando.backend.model.text import clip, counted


def plan_token(candidate: Candidate, node_id: int, text: str) -> Effect:
    node = candidate.view.node(node_id)
    if node.size > 1 or node.start == node.end:
        raise invalid(
            f"Node {node.id} is a {node.kind}, not a token.", 'Replace it with insert, at position "replace".'
        )
    message = f"{clip(text, 80)!r} is not exactly one {node.kind} in the place of `{node.preview}`."
    hint = 'For syntax of another kind use insert, at position "replace".'
    _rewrite_within_shape(candidate, node, respell(node, text.encode()), message, hint)
    # To make this name mean something else is the request.
    candidate.repointed.add(node.id)
    candidate.summaries.append(f"{site_of(candidate.view, node)}: replace {node.preview} → {clip(text, 80)}")
    return Effect("replace-token", node.id, node.source.path, (node.id,))


def plan_trivia(candidate: Candidate, node_id: int, trivia: str) -> Effect:
    node = candidate.view.node(node_id)
    if node.start == node.end and node.end < len(node.source.text):
        raise invalid(f"Node {node.id} is empty, so no trivia leads it.", "Use the token that follows it.")
    splice = structuring_of(candidate.view, node.source).trivia_splice(node, trivia)
    message = f"With this trivia, `{node.preview}` or the code before it would be read differently."
    hint = "End a line comment with a line break, and add or drop none where the grammar depends on it."
    _rewrite_within_shape(candidate, node, splice, message, hint)
    before = node.source.text[node.full_start : node.start]
    if trivia.endswith("\n") and b"\n" in before and (indent := before.rpartition(b"\n")[2]).isspace():
        message = f"`{node.preview}` lost its indentation. To keep it, put {indent.decode()!r} after each line break"
        candidate.warnings.append(EditWarning("unindented", candidate.view.node(node_id).place(message)))
    candidate.summaries.append(f"{site_of(candidate.view, node)}: change the trivia before {node.preview}")
    return Effect("replace-leading-trivia", node.id, node.source.path, (node.id,))


def _rewrite_within_shape(candidate: Candidate, node: Node, splice: Splice, message: str, hint: str) -> None:
    """A splice after which the file has the very same nodes."""
    old, refusal = node.source, Refusal("shape-changed", message, hint, places=[node.place(message)])
    try:
        rewrite_soundly(candidate, Rewrite({old.document_id: [splice]}))
    except Refusal as error:
        raise refusal if error.code == "shape-changed" else error from None
    if not np.array_equal(candidate.view.source(candidate.view.entry_of(old)).table.ids, old.table.ids):
        raise refusal


def plan_permutation(candidate: Candidate, node_id: int, child_ids: list[int]) -> Effect:
    node = candidate.view.node(node_id)
    lists = [node] if node.is_list else [child for child in node.children if child.is_list]
    if not lists:
        hint = 'Get a sequenceId from browse-code with include ["editing"].'
        raise invalid(f"Node {node.id} is a {node.kind}, which is no list and has none.", hint)
    sequence = next((each for each in lists if any(value.id in child_ids for value in each.values)), lists[0])
    values: dict[int, Node] = {value.id: value for value in sequence.values}
    if sorted(child_ids) != sorted(values):
        listed = ", ".join(map(str, list(values)[:20])) + (", …" if len(values) > 20 else "")
        message = f"childNodeIds must name each of the list's {counted(len(values), 'value')} once, and nothing else."
        raise invalid(message, f"Separators do not count. The values are: {listed or 'none'}.")
    place(candidate, [Refill(sequence, tuple(values[key] for key in child_ids))])
    candidate.summaries.append(
        f"{site_of(candidate.view, sequence)}: reorder the {sequence.field} of {sequence.owner.preview}"
    )
    return Effect("permute-child-sequence", node.id, node.source.path, (sequence.id,))
