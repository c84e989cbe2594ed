"""All the signatures that one callable answers to, all its invocations, and the uses that are neither.

    function f(a, b) {}  const g = f;
    g(1, 2);  [1].map(f);                one signature, the call `g(1, 2)`, and a blocker at `map(f)`

Overloads, overrides and implementations change together. The callable is followed under each name that an import, an
export or a constant gives it, through `bind(receiver)`, and a constructor through `super(…)` and the subclasses that
have none. Any use that is not known to be harmless blocks the change, since whatever calls it there would keep its old
arguments.
"""

import re
from dataclasses import dataclass, field

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.parameters.signatures import (
    FUNCTION_VALUES,
    HOLDERS,
    SIGNATURES,
    WRAPPERS,
    contents_of,
    is_variadic,
    signatures_of,
)
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.rename.shapes import match_shapes
from pando.backend.languages.typescript.semantics.occurrences import Occurrence
from pando.backend.languages.typescript.semantics.own_class import inherited_constructions, own_constructions
from pando.backend.languages.typescript.syntax.declarations import SYMBOL_KINDS, declaration_at, has_modifier
from pando.backend.languages.typescript.syntax.grammar import ACCESSES, CLASSES
from pando.backend.languages.typescript.syntax.names import STRINGS
from pando.backend.languages.typescript.syntax.uses import ONLY_LOOK, is_only_looked_at, scope_of_this
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.syntax import Node

_NOT_VALUES = ("InterfaceDeclaration", "TypeAliasDeclaration", "ModuleDeclaration")
_INDIRECT = (b"call", b"apply", b"bind", b"length")
_COMMONJS_EXPORT = re.compile(rb"(?:module\.)?exports(?:\.[\w$]+)?")
_DEFAULT_IMPORTS = ("ImportClause", "ImportEqualsDeclaration", "NamespaceImport")


@dataclass
class Family:
    """`names` has the symbols of each name that it goes by. `blockers` are the uses that a change would break."""

    names: list[LinkedSymbols] = field(default_factory=list)
    signatures: dict[Node, None] = field(default_factory=dict)
    calls: dict[Node, None] = field(default_factory=dict)
    blockers: list[Place] = field(default_factory=list)
    warnings: list[EditWarning] = field(default_factory=list)


def family_of(session: Session, declaration: Node) -> Family:
    search = _Search(session)
    search.start(declaration.owner if declaration.kind == "Constructor" else declaration)
    return search.family


class _Search:
    """A `carrier` is a declaration that only passes the callable on: an import, a constant, a subclass."""

    def __init__(self, session: Session) -> None:
        self.family = Family()
        self._session = session
        self._carriers: set[Node] = set()
        self._visited: set[Node] = set()
        self._followed: set[tuple[int | str, str]] = set()
        self._pending: list[tuple[Node, str]] = []
        self._is_class = False
        self._heirs_with_constructors: list[Node] = []
        self._passed_on: set[Node] = set()
        self._taken_in: set[Node] = set()

    def start(self, declaration: Node) -> None:
        self._is_class = any(each.kind == "Constructor" for each in signatures_of(declaration))
        self._enter(declaration)
        while self._pending:
            node, name = self._pending.pop()
            if (node.id, name) not in self._followed:
                self._follow(LinkedSymbols(self._session, name, [node]))
        for heir in self._heirs_with_constructors:
            for use in inherited_constructions(self._session, heir):
                if use.owner in self.family.calls:
                    self._block(use.owner, "may also construct a subclass that has its own parameters")
        # What is in both only goes from one of its holders to another: `this.run = this.run.bind(this)`.
        for value in self._passed_on - self._taken_in:
            reason = f"uses `{value.preview}` as a value, and whatever calls it there keeps its arguments"
            self._block(value.owner, reason)
        for value in self._taken_in - self._passed_on:
            self._block(value, "stands for the callable, and has no parameters written here")

    def _enter(self, node: Node) -> None:
        """A function or class that is an expression is reached through whatever holds it."""
        self._declared(node)
        self._name(node)
        if node.kind in ("FunctionExpression", "ClassExpression"):
            held = _outermost(node)
            if held.owner.kind in HOLDERS and held.owner.kind != "BinaryExpression" and declaration_at(held.owner):
                self._name(held.owner)
            else:
                self._used(node)

    def _name(self, node: Node, name: str | None = None) -> None:
        if name or (node.kind == "BinaryExpression" and node.children[0].code == b"module.exports"):
            self._pending.append((node, name or "default"))
        elif declaration := declaration_at(node):
            self._pending.append((node, declaration.name))

    def _carry(self, node: Node, name: str | None = None) -> None:
        self._carriers.add(node)
        self._name(node, name)

    def _block(self, node: Node, reason: str) -> None:
        self.family.blockers.append(node.place(f"`{node.preview}` {reason}"))

    def _follow(self, linked: LinkedSymbols) -> None:
        shapes = match_shapes(linked)
        self._followed |= {(key, linked.name) for key in linked.keys}
        self.family.names.append(linked)
        self.family.blockers += shapes.conflicts
        self.family.warnings += shapes.warnings
        for node in linked.declarations:
            self._declared(node)
            if has_modifier(node, "DefaultKeyword"):
                self._name(node, "default")
        for occurrence in filter(linked.touches, linked.occurrences):
            self._occurs(linked, occurrence)
        if linked.name == "default":
            self._default_imports(linked)

    def _declared(self, node: Node) -> None:
        if node in self._visited or node in self._carriers:
            return
        self._visited.add(node)
        if node.kind in SIGNATURES:
            self.family.signatures[node] = None
        elif node.kind in CLASSES:
            self.family.signatures |= dict.fromkeys(signatures_of(node))
            self._constructs_itself(node)
        elif node.kind in HOLDERS:
            self._given(node)
        elif node.kind not in _NOT_VALUES and SYMBOL_KINDS.get(node.kind) != "alias":
            self._block(node, "gets its value elsewhere, so it has no parameters to change")

    def _given(self, holder: Node) -> None:
        for part in contents_of(holder):
            if part.kind in (*FUNCTION_VALUES, "FunctionType", "ClassExpression"):
                self._declared(part)
                if part.child("name"):
                    self._name(part)
            else:
                self._taken_in.add(_outermost(part))

    def _constructs_itself(self, class_: Node) -> None:
        for use, is_plain in own_constructions(class_):
            if is_plain:
                self.family.calls[use.owner] = None
            else:
                self._block(use.owner, "may construct this class or any subclass")
        for use in inherited_constructions(self._session, class_) if signatures_of(class_) else ():
            self._block(use.owner, "is inherited, and may construct this class as well as its own")
        for modifier in class_.listed("modifiers"):
            if modifier.kind == "Decorator":
                self._block(modifier, "receives the class, and may construct it")

    def _occurs(self, linked: LinkedSymbols, occurrence: Occurrence) -> None:
        token, owner = occurrence.token, occurrence.token.owner
        if owner.kind in ("ImportSpecifier", "ExportSpecifier"):
            self._carry(owner)
        elif owner.kind == "BindingElement" and token.field != "initializer":
            if linked.holds(occurrence.outer_keys) and occurrence.holder:
                self._stored(owner, owner)
        elif owner.kind == "ShorthandPropertyAssignment":
            if linked.holds(occurrence.own_keys):
                self._exported_or_passed(owner, token)
        elif token.field in ("name", "argumentExpression") and owner.kind.endswith("AccessExpression"):
            self._used(owner)
        elif token.kind in STRINGS and owner.kind == "CallExpression":
            self._block(owner, "names the callable in a string")
        elif token.field != "name" and not (token.kind in STRINGS and owner.kind == "ComputedPropertyName"):
            self._used(token)

    def _used(self, value: Node) -> None:
        value = _outermost(value)
        user, slot = value.owner, value.field
        if user.kind in ("CallExpression", "NewExpression") and slot == "expression":
            self.family.calls[user] = None
        elif user.kind in ACCESSES and slot == "expression":
            key = user.child("name") or user.child("argumentExpression") or user
            is_static = self._is_class and key.code != b"bind"
            if self._only_binds_this(user):
                self._used(user.owner)
            elif key.code.strip(b"\"'") in _INDIRECT and not is_static:
                self._block(user, "uses the callable without a plain call")
        elif user.kind == "ExpressionWithTypeArguments" and user.owner.kind == "HeritageClause":
            if user.owner.code.startswith(b"extends") and user.owner.owner.kind in CLASSES:
                self._extended(user.owner.owner)
        elif user.kind == "BinaryExpression":
            self._operand(value, user)
        elif user.kind == "VariableDeclaration":
            if value.field == "initializer" and not (self._is_class and user.children[0].size > 1):
                self._stored(user, value)
        elif user.kind == "ExportAssignment":
            self._carry(user, "default")
        elif user.kind == "PropertyAssignment":
            self._exported_or_passed(user, value)
        elif user.kind == "QualifiedName" and user.owner.kind == "ImportEqualsDeclaration" and slot == "right":
            self._carry(user.owner)
        elif user.kind not in ONLY_LOOK and slot != "condition":
            self._passed_on.add(value)

    def _only_binds_this(self, access: Node) -> bool:
        """Then the result takes the same arguments as the callable."""
        call, key = access.owner, access.child("name")
        if self._is_class or key is None or key.code != b"bind":
            return False
        arguments = call.listed("arguments") if call.kind == "CallExpression" and access.field == "expression" else []
        meaning = self._session.meaning_at(key)
        return len(arguments) == 1 and not is_variadic(arguments[0]) and bool(meaning and meaning.is_standard)

    def _operand(self, value: Node, whole: Node) -> None:
        operator = whole.children[1].code
        if is_only_looked_at(value):
            return
        if operator in (b"=", b"??=", b"||=") and value.field == "left":
            if whole not in self._carriers:
                self._given(whole)
                self._used(whole)
        elif operator == b"=" and _COMMONJS_EXPORT.fullmatch(whole.children[0].code):
            self._carry(whole)
        else:
            self._passed_on.add(value)

    def _stored(self, variable: Node, value: Node) -> None:
        statement = next(
            above for above in variable.ancestors() if above.kind in ("VariableDeclarationList", "Parameter")
        )
        is_constant = statement.children[0].kind == "ConstKeyword" or b"require(" in statement.code
        if is_constant and declaration_at(variable) and not variable.child("type"):
            self._carry(variable)
        else:
            self._passed_on.add(value)

    def _exported_or_passed(self, member: Node, value: Node) -> None:
        assignment = member.owner.owner
        if assignment.kind == "BinaryExpression" and assignment.children[0].code == b"module.exports":
            self._carry(member)
        else:
            self._passed_on.add(value)

    def _extended(self, heir: Node) -> None:
        constructors = signatures_of(heir)
        if not constructors and heir not in self._visited:
            self._enter(heir)
        elif constructors:
            self._heirs_with_constructors.append(heir)
        for keyword in (each for constructor in constructors for each in constructor.descendants("SuperKeyword")):
            if keyword.owner.kind == "CallExpression" and scope_of_this(keyword) in constructors:
                self.family.calls[keyword.owner] = None

    def _default_imports(self, linked: LinkedSymbols) -> None:
        """A default export is imported under any name, or none."""
        session = self._session
        keys = frozenset(key for key, _ in self._followed)
        for source in session.sources_of(linked.dependants()):
            checker = session.checker_of(source.document_id)
            imports = [each for each in source.root.descendants(*_DEFAULT_IMPORTS) if each.child("name")]
            aliases = checker.declared_by(imports)
            for node, target in zip(imports, checker.targets(aliases), strict=True):
                if target and not keys.isdisjoint(target.keys):
                    self._carry(node)
            calls = source.root.descendants("CallExpression") if b"require(" in source.text else ()
            loads = [call for call in calls if call.children[0].code == b"require"]
            typed = [(call, found) for call, found in zip(loads, checker.types_at(loads), strict=True) if found]
            values = checker.meanings("getSymbolOfType", ({"objectId": found.id} for _, found in typed))
            for (call, _), value in zip(typed, values, strict=True):
                if value and not self._visited.isdisjoint(value.declarations):
                    self._used(call)


def _outermost(value: Node) -> Node:
    while value.owner.kind in WRAPPERS:
        value = value.owner
    return value
