"""Importing once what both sides came to import, in statements that differ.

ours  import { a, b } from "./m";      theirs  import { a, c } from "./m";      ->  theirs  import { c } from "./m";
"""

from collections.abc import Hashable

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge.extents import lead_of, tokens_of, trail_of
from pando.backend.edits.merge.sides import Side, Sides
from pando.backend.languages.capabilities.merging import Placing
from pando.backend.model.refusal import Refusal
from pando.backend.model.splices import Rewrite, Splice
from pando.backend.model.syntax import Node


def without_repeated_imports(sides: Sides) -> Sides:
    while repeated := _repeated(sides):
        theirs = Candidate(sides.theirs.view, checked=False)
        try:
            theirs.rewrite(_removal(repeated))
        except Refusal as refusal:
            # The name stays twice, and the check says whether that is an error.
            if refusal.code != "shape-changed":
                raise
            break
        sides = Sides.of(sides.origin.view, sides.ours.view, theirs.view, (sides.ours.label, sides.theirs.label))
    return sides


def _repeated(sides: Sides) -> Node | None:
    """One of theirs. Those in the same list, or in equal statements, are identical additions and count once anyway."""
    ours = _new_imports(sides.ours)
    for key, name in _new_imports(sides.theirs).items():
        if (own := ours.get(key)) and own.owner.id != name.owner.id:
            statement = _statement(name)
            is_alone = len(name.owner.listed("elements")) == 1
            is_equal = sides.ours.words(_statement(own)) == sides.theirs.words(statement)
            if not is_equal and (not is_alone or sides.theirs.is_new(statement.id)):
                return name
    return None


def _new_imports(side: Side) -> dict[Hashable, Node]:
    """The new names of top-level imports, by file, spelling and the rest of their statement."""
    found: dict[Hashable, Node] = {}
    for sequence in side.lists("elements", side.touched & side.with_files(side.contested)):
        merging, statement = side.merging(sequence), _statement(sequence)
        if statement.role == "statement" and statement.owner.row == 0 and merging.placing(statement) == Placing.IMPORT:
            tokens = (each for each in tokens_of(statement) if not (sequence.contains(each) or merging.is_layout(each)))
            rest = tuple(map(merging.spelling, tokens))
            for name in (each for each in sequence.values if side.new[side.row(each)]):
                found[sequence.source.document_id, rest, side.words(name)] = name
    return found


def _statement(node: Node) -> Node:
    return next((each for each in node.ancestors() if each.role == "statement"), node)


def _removal(name: Node) -> Rewrite:
    names = name.owner.listed("elements")
    gone, position = name if len(names) > 1 else _statement(name), names.index(name)
    if gone != name:
        lead = lead_of(gone)
        start, end = gone.start - (0 if lead.strip() else len(lead)), gone.end + len(trail_of(gone))
    elif position:
        start, end = names[position - 1].end, name.end
    else:
        start, end = name.start, names[1].start
    return Rewrite({name.source.document_id: [Splice(start, end)]}, removed=frozenset([gone.id]))
