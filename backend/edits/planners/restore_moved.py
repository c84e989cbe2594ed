"""Restoring code that has moved to another file. It is restored where it was written, and then makes the move again,
so that it gets its imports and exports by the rules of a move."""

import contextlib
from collections.abc import Callable

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.planners.move_symbol import plan_move_symbol
from pando.backend.edits.planners.try_placements import place
from pando.backend.languages.capabilities.structure import Refill
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import Refusal
from pando.backend.model.syntax import Node
from pando.backend.workspace.declaration_extent import declaration_of
from pando.backend.workspace.index.symbols import symbol_declared_by
from pando.backend.workspace.view import View

PutBack = Callable[[Candidate, View, Node, Node | None], object]


def outermost(node: Node) -> Node:
    """The statement at the top level of its file that holds a node."""
    return next((each for each in (node, *node.ancestors()) if each.parent and each.owner.row == 0), node)


def restore_by_way_of(
    candidate: Candidate, home: DocumentId, holder: Node, restore: Callable[[Candidate], Node], put_back: PutBack
) -> Node:
    """`holder` is the top-level statement that has moved. Where the trip adds nothing, or fails, none is made."""
    before, target = candidate.view, holder.source.document_id
    trial, supplied = candidate.fork(), candidate.fork()
    in_place, trial.checked = restore(candidate), False
    with contextlib.suppress(Refusal):
        _move(trial, holder, home)
        restored = restore(trial)
        _return_to_place(trial, holder, _move(trial, outermost(restored), target))
        arrived = trial.view.node(restored.id)
        if _imports_and_code(trial.view, arrived) <= _imports_and_code(candidate.view, in_place):
            return in_place
        # Its neighbours were exported while it was away, and other files followed it there and back.
        for statement, exported in _differing(before, trial.view, target):
            if exported and statement != holder:
                put_back(trial, before, statement, trial.view.node(exported.id))
        source = trial.view.source(trial.view.entry(target))
        supplied.write({trial.view.entry(target): source})
        # Its old file may have to export more.
        for statement, unexported in _differing(trial.view, before, home):
            put_back(supplied, trial.view, statement, unexported and supplied.view.node(unexported.id))
        candidate.become(supplied)
        return candidate.view.node(restored.id)
    return in_place


def _move(trial: Candidate, statement: Node, document_id: DocumentId) -> Node:
    declaration = declaration_of(trial.view.language(statement.source), statement)
    if not (declaration and (symbol := symbol_declared_by(trial.view, declaration.node))):
        raise Refusal("not-movable", "It is not within one declaration.", "Restore its file.")
    plan_move_symbol(trial, symbol.id, document_id)
    return outermost(trial.view.node(declaration.node.id))


def _return_to_place(trial: Candidate, holder: Node, arrived: Node) -> None:
    assert holder.parent and arrived.parent
    youngers = {each.id for each in holder.parent.values if each.row > holder.row}
    values = [each for each in arrived.parent.values if each != arrived]
    values.insert(next((index for index, each in enumerate(values) if each.id in youngers), len(values)), arrived)
    if values != list(arrived.parent.values):
        place(trial, [Refill(arrived.parent, tuple(values))])


def _imports_and_code(view: View, node: Node) -> set[str | bytes]:
    """The names that its file imports, and its own code, which a move may have made an export."""
    declarations = view.language(node.source).declarations(node.source)
    return {b"".join(outermost(node).code.split()), *(each.name for each in declarations if each.kind == "alias")}


def _differing(view: View, other: View, document_id: DocumentId) -> list[tuple[Node, Node | None]]:
    """The statements of a file, imports aside, that are otherwise in another view, with what they are there."""
    source, twin = (each.source(each.entry(document_id)) for each in (view, other))
    imports = {outermost(each.node) for each in view.language(source).declarations(source) if each.kind == "alias"}
    statements = (value for child in source.root.children if child.is_list for value in child.values)
    pairs = ((each, twin.node(each.id)) for each in statements if each not in imports)
    return [(ours, theirs) for ours, theirs in pairs if not theirs or theirs.code != ours.code]
