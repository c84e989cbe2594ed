"""Taking the code out of its file and putting it into the target."""

from dataclasses import replace

from pando.backend.languages.shared.nested_splices import nested
from pando.backend.languages.typescript.effects.call_syntax import expando_owner
from pando.backend.languages.typescript.effects.module_order import Loading
from pando.backend.languages.typescript.formatting.extents import extent_of, next_token_start
from pando.backend.languages.typescript.formatting.indentation import reindented
from pando.backend.languages.typescript.formatting.style import indent_at
from pando.backend.languages.typescript.formatting.values import Value
from pando.backend.languages.typescript.modules.top_level import statement_of
from pando.backend.languages.typescript.move_symbol.imports import export_modifier
from pando.backend.languages.typescript.move_symbol.move import Move, is_whole
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.model.splices import Kept, Piece, Splice
from pando.backend.model.syntax import Node


def carry(move: Move, loading: Loading, *, is_exported: bool) -> list[Node]:
    """Returns the nodes that change files."""
    home = move.edit(move.home)
    home.dropped.update(move.units)
    default = move.old.exports["default"].node if move.exported_as == "default" else None
    trailer = default if default and default not in move.units else None
    home.dropped.update(each.node for name, each in move.old.exports.items() if name in move.offered)
    needs_modifier = is_exported and move.exported_as != "default"

    roots: list[Node] = []
    values: list[Value] = []
    for unit in move.units:
        statement = statement_of(unit)
        if is_whole(unit, statement):
            _fit_modifiers(move, statement, needs_modifier)
        roots.append(statement if is_whole(unit, statement) else unit)
        values.append(statement if is_whole(unit, statement) else _own_statement(move, unit, needs_modifier))
    if trailer:
        roots.append(trailer)
        values.append(trailer)
    move.edit(move.target).additions[_place(move, loading)] += values
    return roots


def with_inner_splices(move: Move, splices: list[Splice]) -> list[Splice]:
    """The target's splices, with the changes that the code undergoes on its way."""
    source = move.old.source

    def changed(piece: Piece) -> Piece:
        if not isinstance(piece, Kept) or piece.source is not source:
            return piece
        return nested(source, [Splice(-1, len(source.text) + 1, (piece,)), *move.inner])[0].pieces[0]

    return [replace(each, pieces=tuple(map(changed, each.pieces))) for each in splices]


def _fit_modifiers(move: Move, statement: Node, needs_modifier: bool) -> None:
    if not needs_modifier or expando_owner(statement):
        return
    if not has_modifier(statement, "ExportKeyword"):
        move.inner.append(export_modifier(statement))
    for modifier in statement.listed("modifiers"):
        if modifier.kind == "DefaultKeyword":
            move.inner.append(Splice(modifier.start, next_token_start(statement.source, modifier.end)))


def _own_statement(move: Move, declarator: Node, needs_modifier: bool) -> tuple[Piece, ...]:
    """One of several declarators gets a statement like the one that it leaves."""
    source, style = declarator.source, move.edit(move.target).style
    statement, extent = statement_of(declarator), extent_of(declarator)
    keywords = [each.code for each in declarator.owner.children if not each.is_list]
    words = [b"declare", *keywords] if has_modifier(statement, "DeclareKeyword") else keywords
    depth = indent_at(source, declarator.start)
    comments = [reindented(source, extent.start, declarator.start, depth, b"", style)]
    above = extent_of(statement).start
    if declarator == declarator.owner.listed("declarations")[0] and source.text.startswith(b"/**", above):
        # The compiler gives a statement's doc comment to its first declarator.
        comments.insert(0, reindented(source, above, statement.start, b"", b"", style))
        move.edit(move.home).splices.append(Splice(above, statement.start))
    code = reindented(source, declarator.start, declarator.end, depth, b"", style)
    remark = Kept(source, extent.separator.end if extent.separator else extent.code_end, extent.end)
    return (
        *comments,
        b" ".join([b"export", *words] if needs_modifier else words) + b" ",
        code,
        style.semicolon,
        remark,
    )


def _place(move: Move, loading: Loading) -> Node | None:
    """The statement that the code is to follow: the last, unless the target's own code depends on its having run."""
    statements = move.new.statements
    moved = [loading.analysis.of(unit) for unit in move.units]
    is_hoisted = all(unit.kind == "FunctionDeclaration" for unit in move.units)
    ran_first = move.home in loading.order([move.target])
    for unit in loading.units(move.target) if ran_first and not is_hoisted else ():
        theirs = loading.analysis.of(unit)
        if move.origin in theirs.reads or any(loading.analysis.conflict(theirs, ours) for ours in moved):
            earlier = statements[: statements.index(statement_of(unit))]
            return earlier[-1] if earlier else None
    return statements[-1] if statements else None
