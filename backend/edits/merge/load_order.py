"""Code that only the merge makes run before a declaration that it needs.

    origin  const rate = 2; function tax() { return rate; }
    ours    moves `rate` to the end of the file            theirs  adds `const due = tax();` after `tax`

No compiler objects, and each name keeps its meaning, but the merged program fails as it loads.
"""

from collections.abc import Iterator

from pando.backend.edits.merge.replay import Doubt
from pando.backend.edits.merge.sides import Forest, Side, Sides
from pando.backend.languages.capabilities.load_order import LoadOrder
from pando.backend.languages.capabilities.merging import Placing
from pando.backend.languages.interface import Language
from pando.backend.model.syntax import Node
from pando.backend.workspace.view import View


def early_reads(sides: Sides, merged: View) -> Iterator[Doubt]:
    """`sides` are as they were before any refactoring was replayed."""
    ours, theirs = sides.ours, sides.theirs
    for language in _languages_affected(ours) & _languages_affected(theirs):
        order = language.capability(LoadOrder)
        reads = order.early_reads(merged, ours.changed | theirs.changed)
        for side in (ours, theirs):
            known = order.shared_early_reads(side.view, reads) if reads else set()
            reads = [read for read in reads if read not in known]
        for read in reversed(reads):
            first = merged.entry(read.first).path
            reason = f"In the merge, this reads `{read.name}` before it is ready, when {first} is loaded first"
            yield Doubt(read.statement_id, "load-order", reason)


def _languages_affected(side: Side) -> set[Language]:
    """Those in which it may have changed what runs, or when. Renames, layout and plain values do not."""
    origin = side.origin
    reworded = [token for token in side.nodes(side.respelled) if side.rewords(origin.get(token.id) or token, token)]
    written = [*side.nodes((side.new | side.within_moved) & (side.sizes == 1)), *reworded]
    gone = [*origin.nodes(side.removed & (origin.sizes == 1)), *filter(None, (origin.get(e.id) for e in reworded))]
    nodes = [each for each in side.nodes(side.reshaped) if _has_other_successor(side, each)]
    languages = {side.view.language(node.source) for node in nodes}
    for forest, tokens in ((side, written), (origin, gone)):
        for token in tokens:
            if (language := side.view.language(token.source)) not in languages and _may_load_or_read(forest, token):
                languages.add(language)
    return {language for language in languages if language.offers(LoadOrder)}


def _has_other_successor(side: Side, node: Node) -> bool:
    """Whether it is a top-level statement, and what follows it is not what did."""
    old = side.origin.get(node.id) if node.role == "statement" and node.owner.row == 0 else None
    return old is not None and side.successors[side.row(node)] != side.origin.successors[side.origin.row(old)]


def _may_load_or_read(forest: Forest, token: Node) -> bool:
    language = forest.view.language(token.source)
    if not token.row:
        return False
    if language.names_among([token]):
        declaration = language.declaration_at(token.owner) if token.owner.row else None
        if not (declaration and declaration.name_node == token and declaration.kind != "alias"):
            return True
    statement = next((each for each in token.ancestors() if each.role == "statement"), None)
    merging = forest.merging(token)
    return statement is not None and not merging.is_layout(token) and merging.placing(statement) == Placing.IMPORT
