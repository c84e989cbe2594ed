"""What each name in the code stands for, and where each variable is used."""

import re
from collections import defaultdict
from functools import cached_property

from pando.backend.languages.shared.memo import memoized
from pando.backend.languages.typescript.compiler.paths import is_managed
from pando.backend.languages.typescript.effects.call_syntax import function_around, root_of
from pando.backend.languages.typescript.modules.graph import ModuleGraph, Origin
from pando.backend.languages.typescript.modules.top_level import (
    DECLARATIONS,
    NAMESPACE,
    is_erased,
    is_reference,
    member_read,
    statement_of,
)
from pando.backend.languages.typescript.syntax.declarations import outside_patterns
from pando.backend.languages.typescript.syntax.grammar import FUNCTIONS
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.languages.typescript.syntax.uses import unwrapped
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node

_BINDERS = ("Parameter", "VariableDeclaration", "BindingElement", "FunctionDeclaration", "ClassDeclaration")
_BLOCKS = ("Block", "ModuleBlock", "CaseBlock", "CatchClause", "ForStatement", "ForInStatement", "ForOfStatement")


class NameUses:
    def __init__(self, graph: ModuleGraph) -> None:
        self.graph = graph

    @memoized
    def local(self, token: Node) -> Node | None:
        """The declaration of a name, unless that is at the top of a module or nowhere."""
        visible = [each for each in self._locals(statement_of(token)).get(token.text, ()) if each[0].contains(token)]
        return max(visible, key=lambda each: each[0].row)[1] if visible else None

    @memoized
    def _locals(self, statement: Node) -> dict[str, list[tuple[Node, Node]]]:
        found = defaultdict(list)
        for binder in statement.descendants(*_BINDERS):
            if (name := binder.child("name")) and name.size == 1 and not _is_top_level(binder):
                found[name.text].append((scope_of(binder), binder))
        return found

    def origin(self, token: Node) -> tuple[Origin | None, Node]:
        """What a name stands for, through namespace imports, and the expression that does."""
        origin = self.graph.origin(token.source.document_id, spelling(token))
        while origin and origin[1] == NAMESPACE and not isinstance(origin[0], str) and (read := member_read(token)):
            origin, token = self.graph.exported(origin[0], read[1]) or ("", read[1]), read[0]
        return origin, token

    def is_global(self, token: Node) -> bool:
        return token.kind == "Identifier" and not self.local(token) and self.origin(token)[0] is None

    def binders(self, origin: Origin) -> list[Node]:
        """Its declarations, down to the element of a pattern."""
        units = self.graph.declarations(origin)
        patterns = [name for unit in units if (name := unit.child("name")) and name.size > 1]
        elements = (each for pattern in patterns for each in pattern.descendants("BindingElement"))
        return [each for each in elements if (each.child("name") or each).text == origin[1]] or units

    def value_named(self, callee: Node) -> Node | None:
        """The project's own function or class that an expression names outright."""
        first = root_of(callee)
        if first.kind != "Identifier" or self.local(first):
            return None
        origin, used = self.origin(first)
        units = [unit for unit in self.graph.declarations(origin) if used == callee and not is_erased(unit)]
        value = unwrapped(units[-1].child("initializer") or units[-1]) if units else None
        return value if value and value.kind in (*FUNCTIONS, "ClassDeclaration") else None

    def function_named(self, callee: Node) -> Node | None:
        """The same, with a class's constructor in place of the class."""
        value = self.value_named(callee)
        if value and value.kind == "ClassDeclaration":
            return next((each for each in reversed(value.listed("members")) if each.kind == "Constructor"), None)
        return value

    @memoized
    def uses(self, binder: Node) -> list[Node]:
        """The expressions that stand for a declared name, in any module."""
        token = binder.child("name")
        name = token.text if token else "default"
        if _is_top_level(binder):
            return self._uses_of((binder.source.document_id, name))
        declared = self.local(token or binder)
        return [use for use in _references(scope_of(binder), name) if self.local(use) == declared] if declared else []

    def _uses_of(self, origin: Origin) -> list[Node]:
        found = []
        for module, name in (origin, *self._importers[origin], *self._importers[origin[0], NAMESPACE]):
            if not isinstance(module, str):
                top = self.graph.top(module)
                tokens = (each for each in _references(top.source.root, name) if not top.in_types[each.row])
                meanings = (self.origin(each) for each in tokens if not self.local(each))
                found += [used for meant, used in meanings if meant == origin]
        return found

    @cached_property
    def _importers(self) -> defaultdict[Origin, list[tuple[DocumentId, str]]]:
        found = defaultdict(list)
        for entry in self.graph.program.manifest:
            if is_managed(entry):
                for alias in self.graph.top(entry.document_id).imports.values():
                    found[self.graph.origin_of(alias)].append((entry.document_id, alias.local))
        return found


def scope_of(binder: Node) -> Node:
    binder = outside_patterns(binder)
    if binder.kind == "Parameter":
        return binder.owner
    if binder.owner.kind == "VariableDeclarationList" and binder.owner.children[0].code == b"var":
        return function_around(binder) or statement_of(binder)
    return next((each for each in binder.ancestors() if each.kind in _BLOCKS), statement_of(binder))


def _references(scope: Node, name: str) -> list[Node]:
    source, code = scope.source, name.encode()
    matches = re.compile(re.escape(code) + rb"(?![\w$])").finditer(source.text, scope.start, scope.end)
    tokens = dict.fromkeys(source.token_at(each.start()) for each in matches)
    return [each for each in tokens if each.kind == "Identifier" and each.code == code and is_reference(each)]


def _is_top_level(declaration: Node) -> bool:
    declaration = outside_patterns(declaration)
    holder = declaration.owner.owner if declaration.kind == "VariableDeclaration" else declaration
    return holder.owner.row == 0 and holder.kind in ("VariableStatement", *DECLARATIONS)
