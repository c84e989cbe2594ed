"""Statements that a deletion leaves with nothing to do but keep an effect."""

from collections.abc import Iterator
from itertools import takewhile

from pando.backend.languages.shared.memo import memoized
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.kept_effects import KeptEffects, is_short_circuit
from pando.backend.languages.typescript.formatting.style import style_of
from pando.backend.languages.typescript.syntax.grammar import FUNCTION_LIKE
from pando.backend.model.risks import Risk
from pando.backend.model.splices import Piece, Splice, keep
from pando.backend.model.syntax import Node

_LOOPS = ("ForStatement", "ForInStatement", "ForOfStatement", "WhileStatement", "DoStatement")
_BODIES = ("statement", "thenStatement", "elseStatement")
_NO_STATEMENT_BEGINS = (b"{", b"function", b"class", b"let", b"async")


def is_statement(node: Node) -> bool:
    return node.role == "statement" or node.field in _BODIES


def is_emptied(node: Node, deleted: set[Node]) -> bool:
    """Whether a node is deleted, or holds only what is."""
    if node in deleted:
        return True
    if node.kind in ("VariableDeclaration", "BindingElement"):
        name = node.child("name")
        parts = [each for each in name.listed("elements") if each.size > 1] if name else []
    elif node.kind == "VariableStatement":
        parts = node.descendants("VariableDeclarationList")[0].listed("declarations")
    else:
        body = node.child("body") if node.kind == "ModuleDeclaration" else None
        parts = [body] if body else []
    return bool(parts) and all(is_emptied(each, deleted) for each in parts)


class Statements:
    def __init__(self, deleted: set[Node], effects: KeptEffects, changes: Changes) -> None:
        self._deleted = deleted
        self._effects = effects
        self._changes = changes

    def take(self, statement: Node) -> None:
        """Replace the statement with what must stay of it, unless it stays whole."""
        kept, changes = self.kept_from(statement), self._changes
        if kept is None:
            return
        changes.warnings += _lost_waits(statement, kept)
        written = [_as_statement(each) for each in kept]
        if statement.role == "statement":
            changes.substitute(statement, written, kept)
        elif statement.field == "elseStatement" and not kept:
            then, keyword = statement.owner.children[-3:-1]
            changes.splice(statement.source, Splice(then.end, statement.end), keyword, statement)
        elif statement.kind == "Block":
            return
        elif len(kept) == 1:
            changes.replace(statement, *written[0], keeping=kept)
        else:
            end = b"" if style_of(statement.source).semicolons else b";"
            inner = [piece for pieces in written for piece in (b" ", *pieces, end)]
            changes.replace(statement, b"{", *inner, b" }" if kept else b"}", keeping=kept)

    def guard_pattern(self, declaration: Node) -> None:
        """A pattern reads its value's properties, and runs the defaults of those that it does not find."""
        name = declaration.child("name")
        for element in name.listed("elements") if name else ():
            self.guard_element(element)

    def guard_element(self, element: Node) -> None:
        effects, pattern = self._effects, element.owner
        if element.size == 1:
            return
        is_array = pattern.kind == "ArrayBindingPattern"
        if not (effects.purity.is_harmless(pattern) if is_array else effects.reads_nothing_else(element)):
            effects.block(element)
        effects.forbid_effects(element.child("propertyName"), element.child("initializer"))
        self.guard_pattern(element)

    @memoized
    def kept_from(self, statement: Node) -> list[Node] | None:
        """The expressions that must stay of a statement that goes; None for one that stays."""
        kind, effects, expression = statement.kind, self._effects, statement.child("expression")
        if is_emptied(statement, self._deleted):
            return self._of_declaration(statement)
        if kind == "Block":
            inner = statement.listed("statements")
            return [] if inner and all(self.kept_from(each) == [] for each in inner) else None
        if expression is None:
            return None
        if kind == "IfStatement":
            branches = [each for each in statement.children if each.field in _BODIES]
            return effects.kept_from(expression) if all(self.kept_from(each) == [] for each in branches) else None
        if kind != "ExpressionStatement":
            return None
        if effects.is_use(expression):
            return effects.kept_from(expression)
        if is_short_circuit(expression) and not expression.children[1].code.endswith(b"="):
            left, _, right = expression.children
            if effects.is_use(right):
                effects.forbid_effects(right)
                return effects.kept_from(left)
        return None

    def _of_declaration(self, statement: Node) -> list[Node]:
        effects = self._effects
        if statement.kind == "ExportAssignment":
            return [
                part for each in statement.children if each.field == "expression" for part in effects.kept_from(each)
            ]
        if statement.kind != "VariableStatement":
            effects.forbid_effects(statement)
            return []
        variables, kept = statement.descendants("VariableDeclarationList")[0], []
        if variables.children[0].code in (b"using", b"await"):
            effects.block(variables)
        for declaration in variables.listed("declarations"):
            self.guard_pattern(declaration)
            if value := declaration.child("initializer"):
                kept += effects.kept_from(value)
        return kept


def _as_statement(expression: Node) -> tuple[Piece, ...]:
    first = expression.source.token_at(expression.start)
    pieces = (b"(", keep(expression), b")") if first.code in _NO_STATEMENT_BEGINS else (keep(expression),)
    return (*pieces, style_of(expression.source).semicolon)


def _lost_waits(statement: Node, kept: list[Node]) -> Iterator[Risk]:
    """Without its `await`, what follows in the function runs before the code that it used to wait for."""
    scope = _function_around(statement)
    between = takewhile(lambda each: each != scope, (statement, *statement.ancestors()))
    is_followed = any(
        each.kind in _LOOPS or (each.role == "statement" and each.owner.listed("statements")[-1:] != [each])
        for each in between
    )
    for wait in statement.descendants("AwaitExpression", "YieldExpression") if is_followed else ():
        if _function_around(wait) == scope and not any(each.contains(wait) for each in kept):
            yield Risk("load-order", wait.place(f"Without `{wait.preview}`, the code after it would run sooner"))


def _function_around(node: Node) -> Node:
    return next((each for each in node.ancestors() if each.kind in FUNCTION_LIKE), node.source.root)
