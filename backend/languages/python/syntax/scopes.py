"""Python's lexical scoping, for one source. A name's bindings are worked out when it is first asked about.

    size = 1
    class Box: size = 2; double = lambda self: size * 2

`find("size", …)` in the lambda gives the module's `Variable`, since a function does not see the class around it.

The other traps: one assignment, `+=` or `del` makes a name local in the whole function; `global` and `nonlocal` hand
bindings to another scope; a comprehension's first iterable and its `:=` belong to the scope outside; and `__name` in
class `C` is `_C__name`. Whether a name is bound yet at a given line is for `semantics/names.py` to say.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache, cached_property

import numpy as np

from pando.backend.languages.python.syntax.nodes import (
    FUNCTIONS,
    class_of,
    decorator_names,
    function_of,
    parameter_name,
    spelling,
)
from pando.backend.languages.shared.memo import memoized
from pando.backend.languages.treesitter.grammars.python import DESCRIPTION
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import Node, Source

COMPREHENSIONS = ("list_comprehension", "set_comprehension", "dictionary_comprehension", "generator_expression")
_TARGET_GROUPS = ("tuple", "list", "expression_list", "parenthesized_expression")
# What can lie between a name and the declaration that it names.
_NAME_HOLDERS = (
    *("attribute", "list_splat_pattern", "dictionary_splat_pattern"),
    *("type", "generic_type", "constrained_type", "splat_type"),
)
_READ_FIELDS = frozenset({"object", "function", "value", "right", "argument", "condition", "subscript", "expression"})
_SYNTAX = DescribedLanguage(DESCRIPTION, ())


@dataclass(frozen=True, slots=True)
class Variable:
    """A name in a scope, mangled if it is private. In a class it is also the attribute of its instances.

    `scope` is a module's root, a class, a function, a lambda, a comprehension, or a list of type parameters.
    """

    scope: Node
    name: str

    @property
    def source(self) -> Source:
        return self.scope.source

    @property
    def declarations(self) -> list[Declaration]:
        """Every binding of it, in source order."""
        return scopes_of(self.source).declarations(self)

    @property
    def functions(self) -> list[Node]:
        """The `def`s and lambdas that are bound to it."""
        return list(filter(None, (function_of(declaration.node) for declaration in self.declarations)))

    @property
    def reads(self) -> list[Node]:
        """The plain names that use it without declaring it."""
        names = (each for each in scopes_of(self.source).spelled(self.name) if each.field not in ("attribute", "name"))
        return [name for name in names if variable_at(name) == self and not declaration_named_by(name)]

    @property
    def is_global(self) -> bool:
        return self.scope.row == 0

    @property
    def is_member(self) -> bool:
        return self.scope.kind == "class_definition"


@dataclass
class _Sites:
    """Of one name, by the row of a scope. `+=` and `del` make a name local without declaring it."""

    bound: dict[int, list[Declaration]] = field(default_factory=dict)
    redirected: dict[int, str] = field(default_factory=dict)


def scopes_of(source: Source) -> Scopes:
    return source.derived(Scopes)


def variable_at(node: Node) -> Variable | None:
    """What a plain name stands for in its file. None for any other expression."""
    return scopes_of(node.source).find(spelling(node), node) if node.kind == "identifier" else None


def variable_given(value: Node) -> Variable | None:
    """The `name` of `name = value`."""
    return variable_at(value.owner.children[0]) if value.owner.kind == "assignment" and value.field == "right" else None


def variable_declared_by(declaration: Declaration) -> Variable | None:
    return scopes_of(declaration.node.source).declared_by(declaration)


def declaration_named_by(token: Node) -> Declaration | None:
    """The declaration to which this identifier gives its name."""
    return None if token.field in _READ_FIELDS else token.source.derived(_declarations_by_row)(token.row)


def _declarations_by_row(source: Source) -> Callable[[int], Declaration | None]:
    return cache(lambda row: _declaration_above(Node(source, row)))


def _declaration_above(token: Node) -> Declaration | None:
    node = token
    while not ((found := _SYNTAX.declaration_at(node)) and found.name_node == token):
        if node is not token and node.kind not in _NAME_HOLDERS:
            return None
        node = node.owner
    return found


class Scopes:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._scope_rows = np.zeros(len(source.table), np.int32)
        self._parents: dict[int, int] = {}
        for node in source.root.descendants(*FUNCTIONS, *COMPREHENSIONS, "class_definition", "type_alias_statement"):
            self._enter(node)

    def _enter(self, node: Node) -> None:
        outer = around = int(self._scope_rows[node.row])
        end = node.row + node.size
        if generics := _type_parameters(node):
            self._parents[generics.row], outer = outer, generics.row
            self._scope_rows[generics.row : end] = outer
        self._parents[node.row] = outer
        if node.kind in COMPREHENSIONS:
            self._scope_rows[node.row + 1 : end] = node.row
            # The first iterable alone is evaluated outside.
            first = next((each for each in node.children if each.kind == "for_in_clause"), None)
            if first and (iterable := first.child("right")):
                self._scope_rows[iterable.row : first.row + first.size] = around
        elif body := node.child("statements") or node.child("members") or node.child("body"):
            self._scope_rows[body.row : end] = node.row
        for name in filter(None, map(parameter_name, node.listed("parameters"))):
            self._scope_rows[name.row] = node.row

    @cached_property
    def identifiers(self) -> dict[str, list[int]]:
        """The rows of the identifiers, by spelling."""
        table, text = self._source.table, self._source.text
        rows = np.flatnonzero(table.of_kind("identifier") & (table.ends > table.starts))
        found = defaultdict(list)
        for row, start, end in zip(rows.tolist(), table.starts[rows].tolist(), table.ends[rows].tolist(), strict=True):
            code = text[start:end]
            found[code.decode() if code.isascii() else spelling(Node(self._source, row))].append(row)
        return dict(found)

    def spelled(self, name: str) -> list[Node]:
        return [Node(self._source, row) for row in self.identifiers.get(name, ())]

    def scope_at(self, node: Node) -> Node:
        """The scope in which this code is evaluated."""
        return Node(self._source, self._scope_rows.item(node.row))

    def chain(self, node: Node) -> list[Node]:
        """The scopes around this code, from the innermost to the module."""
        rows = [self._scope_rows.item(node.row)]
        while rows[-1]:
            rows.append(self._parents[rows[-1]])
        return [Node(self._source, row) for row in rows]

    def mangled(self, name: str, at: Node) -> str:
        if not name.startswith("__") or name.endswith("__"):
            return name
        holder = next((each.child("name") for each in self.chain(at) if each.kind == "class_definition"), None)
        prefix = spelling(holder).lstrip("_") if holder else ""
        return f"_{prefix}{name}" if prefix else name

    def find(self, name: str, at: Node) -> Variable | None:
        """What a plain name, already mangled, stands for in this code; None if nothing in the file binds it."""
        sites, sees_class = self._sites_of(name), True
        for scope in self.chain(at):
            if sees_class or scope.kind != "class_definition":
                redirection = sites.redirected.get(scope.row)
                if redirection == "global_statement":
                    return Variable(self._source.root, name) if 0 in sites.bound else None
                if scope.row in sites.bound:
                    return Variable(scope, name)
            sees_class = sees_class and scope.is_list
        return None

    def declared_by(self, declaration: Declaration) -> Variable | None:
        """None for an attribute that is set on anything but a method's own instance or class."""
        token = declaration.name_node
        if token is None:
            return None
        name = self.mangled(spelling(token), token)
        if token.field != "attribute":
            return self.find(name, token)
        holder = self.receiver_class(token.owner.children[0])
        return Variable(holder, name) if holder else None

    def declarations(self, variable: Variable) -> list[Declaration]:
        lexical = self.lexical_declarations(variable)
        assigned = self._attributes_of(variable.name).get(variable.scope.row, []) if variable.is_member else []
        return sorted([*lexical, *assigned], key=lambda each: each.node.row) if assigned else lexical

    def lexical_declarations(self, variable: Variable) -> list[Declaration]:
        """Without the assignments to `self.name`."""
        return self._sites_of(variable.name).bound.get(variable.scope.row, [])

    def receiver_class(self, node: Node) -> Node | None:
        """The class, if this is the `self` or `cls` of one of its methods."""
        variable = self.find(spelling(node), node) if node.kind == "identifier" else None
        if variable is None or variable.scope.kind != "function_definition":
            return None
        method, bindings = variable.scope, self.lexical_declarations(variable)
        first = next(iter(method.listed("parameters")), None)
        if len(bindings) != 1 or bindings[0].node != first or first.code.startswith(b"*"):
            return None
        return None if "staticmethod" in decorator_names(method) else class_of(method)

    def _tokens(self, name: str) -> list[Node]:
        """The identifiers that come to this name once they are mangled."""
        private = [name[index:] for index in range(2, len(name)) if name[0] == "_" and name.startswith("__", index)]
        tokens = [(each, token) for each in (name, *private) for token in self.spelled(each)]
        return [token for each, token in tokens if self.mangled(each, token) == name]

    @memoized
    def _sites_of(self, name: str) -> _Sites:
        sites, tokens = _Sites(), [each for each in self._tokens(name) if each.field != "attribute"]
        for token in tokens:
            if token.owner.kind in ("global_statement", "nonlocal_statement"):
                sites.redirected[self.scope_at(token).row] = token.owner.kind
        for token in tokens:
            declaration = declaration_named_by(token)
            if declaration is None and not _rebinds(token):
                continue
            scopes = self.chain(token)
            if token.owner.kind == "named_expression":
                scopes = [each for each in scopes if each.kind not in COMPREHENSIONS]
            sites.bound.setdefault(scopes[0].row, []).extend([declaration] if declaration else [])
        self._redirect(sites)
        return sites

    def _redirect(self, sites: _Sites) -> None:
        """Hand the bindings under `global` and `nonlocal` to the scopes that they are for."""
        for row, redirection in sorted(sites.redirected.items()):
            if row == 0 or (declarations := sites.bound.pop(row, None)) is None:
                continue
            home = self._parents[row] if redirection == "nonlocal_statement" else 0
            while home and (home not in sites.bound or Node(self._source, home).kind == "class_definition"):
                home = self._parents[home]
            if declarations:
                sites.bound[home] = sorted([*sites.bound.get(home, ()), *declarations], key=lambda d: d.node.row)

    @memoized
    def _attributes_of(self, name: str) -> dict[int, list[Declaration]]:
        found = defaultdict(list)
        for token in self._tokens(name):
            declaration = declaration_named_by(token) if token.field == "attribute" else None
            if declaration and (variable := self.declared_by(declaration)):
                found[variable.scope.row].append(declaration)
        return found


def _type_parameters(node: Node) -> Node | None:
    left = node.child("left") if node.kind == "type_alias_statement" else None
    return left.children[0].child("type-arguments") if left else node.child("type-parameters")


def _rebinds(token: Node) -> bool:
    if token.owner.kind == "augmented_assignment":
        return token.field == "left"
    while token.owner.kind in _TARGET_GROUPS:
        token = token.owner
    return token.owner.kind == "delete_statement"
