"""What a file declares, imports and exports at its top level, as its syntax says."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.components.markup.names import is_shorthand
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.names import MARKUP_NAME, spelling, tokens_spelling
from pando.backend.model.syntax import Mask, Node, Source

NAMESPACE = "*"
TYPE_DECLARATIONS = ("InterfaceDeclaration", "TypeAliasDeclaration")
DECLARATIONS = (*TYPE_DECLARATIONS, "FunctionDeclaration", "ClassDeclaration", "EnumDeclaration", "ModuleDeclaration")
IMPORTS = ("ImportDeclaration", "ImportEqualsDeclaration")
IMPORT_BINDINGS = ("ImportSpecifier", "ImportClause", "NamespaceImport", "ImportEqualsDeclaration")
BINDINGS = (*IMPORT_BINDINGS, "NamespaceExport", "ExportSpecifier")
AMBIENT_VALUES = ("VariableDeclaration", "FunctionDeclaration", "ClassDeclaration", "EnumDeclaration")
_TYPES = (*TYPE_DECLARATIONS, "TypeReference", "TypeQuery", "TypeLiteral", "ImportType", "TypePredicate")


@dataclass(frozen=True, slots=True)
class Alias:
    """One name that an import or a re-export takes: `name` in the module of `specifier`, and `local` here."""

    node: Node
    statement: Node
    specifier: Node
    name: str
    local: str

    @property
    def is_inline_type(self) -> bool:
        return self.node.kind.endswith("Specifier") and self.node.children[0].kind == "TypeKeyword"

    @property
    def is_type(self) -> bool:
        return self.is_inline_type or is_type_only(self.statement)


@dataclass(frozen=True, slots=True)
class Export:
    """A top-level name offered as `name`. `node` says so: a specifier, `export default x`, or the declaration."""

    node: Node
    name: str
    local: str


class TopLevel:
    """An anonymous default export is declared under the name `default`."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self.statements = source.root.listed("statements")
        self.declared: defaultdict[str, list[Node]] = defaultdict(list)
        self.imports: dict[str, Alias] = {}
        self.exports: dict[str, Export] = {}
        self.reexports: dict[str, Alias] = {}
        self.stars: list[Node] = []
        for statement in self.statements:
            if statement.kind == "ExportDeclaration":
                self._read_export(statement)
            elif statement.kind in IMPORTS and (specifier := specifier_of(statement)):
                self._read_import(statement, specifier)
            else:
                self._read_declaration(statement)
        self.declared.default_factory = None

    def binds(self, name: str) -> bool:
        return name in self.declared or name in self.imports

    def aliases_in(self, statement: Node) -> list[Alias]:
        return self._aliases.get(statement, [])

    @cached_property
    def _aliases(self) -> dict[Node, list[Alias]]:
        grouped = defaultdict(list)
        for alias in (*self.imports.values(), *self.reexports.values()):
            grouped[alias.statement].append(alias)
        return grouped

    @cached_property
    def loaders(self) -> list[Node]:
        """The imports and re-exports that may run their module."""
        return [each for each in self.statements if specifier_of(each) and not is_type_only(each)]

    @cached_property
    def types(self) -> set[str]:
        """The declared names that stand for no value, here or elsewhere."""
        return {
            name
            for name, units in self.declared.items()
            if all(is_erased(each) and each.kind not in AMBIENT_VALUES for each in units)
        }

    @cached_property
    def used_values(self) -> set[str]:
        return self.imports_used(~self.in_types)

    def imports_used(self, within: Mask) -> set[str]:
        """The imported names that these rows refer to."""
        source, table = self.source, self.source.table
        rows = table.of_kind("Identifier") & within
        waiting = {name.encode() for name in self.imports}
        spans = zip(np.flatnonzero(rows).tolist(), table.starts[rows].tolist(), table.ends[rows].tolist(), strict=True)
        used = set()
        for row, start, end in spans:
            if not waiting:
                break
            if (code := source.text[start:end]) in waiting and is_reference(Node(source, row)):
                waiting.remove(code)
                used.add(code.decode())
        if is_component(source):
            used.update(
                name
                for name in self.imports
                if any(within[each.row] and _is_markup_use(each) for each in tokens_spelling(source, [name]))
            )
        return used

    @cached_property
    def in_types(self) -> Mask:
        """The rows that are erased before the code runs."""
        table = self.source.table
        roots = np.flatnonzero(table.of_kind(*_TYPES)).tolist()
        roots += [each.row for each in self.source.root.descendants("HeritageClause") if each.code[:1] == b"i"]
        steps = np.zeros(len(table) + 1, np.int32)
        np.add.at(steps, roots, 1)
        np.add.at(steps, np.array(roots, np.int64) + table.sizes[roots], -1)
        return np.cumsum(steps)[:-1] > 0

    def _read_import(self, statement: Node, specifier: Node) -> None:
        for node in statement.descendants(*IMPORT_BINDINGS):
            if local := node.child("name"):
                taken = {"ImportClause": "default", "ImportSpecifier": spelling(node.child("propertyName") or local)}
                alias = Alias(node, statement, specifier, taken.get(node.kind, NAMESPACE), spelling(local))
                self.imports[alias.local] = alias

    def _read_export(self, statement: Node) -> None:
        specifier = specifier_of(statement)
        if statement.child("exportClause") is None:
            self.stars.append(statement)
        for node in statement.descendants("ExportSpecifier", "NamespaceExport"):
            if offered := node.child("name"):
                name, taken = spelling(offered), spelling(node.child("propertyName") or offered)
                if specifier is None:
                    self.exports[name] = Export(node, name, taken)
                else:
                    taken = NAMESPACE if node.kind == "NamespaceExport" else taken
                    self.reexports[name] = Alias(node, statement, specifier, taken, name)

    def _read_declaration(self, statement: Node) -> None:
        if statement.kind == "ExportAssignment":
            value = statement.child("expression")
            local = spelling(value) if value and value.kind == "Identifier" else "default"
            self.exports["default"] = Export(statement, "default", local)
            if local == "default":
                self.declared[local].append(statement)
            return
        for node in units_of(statement):
            for local in names_declared_by(node):
                self.declared[local].append(node)
                if has_modifier(statement, "ExportKeyword"):
                    name = "default" if has_modifier(statement, "DefaultKeyword") else local
                    self.exports[name] = Export(node, name, local)


def units_of(statement: Node) -> list[Node]:
    """The parts of a statement that can move by themselves: its declarators, or else all of it."""
    declarators = statement.child("declarationList") if statement.kind == "VariableStatement" else None
    return declarators.listed("declarations") if declarators else [statement]


def statement_of(node: Node) -> Node:
    """The top-level statement that holds a node."""
    while node.owner.row:
        node = node.owner
    return node


def names_declared_by(unit: Node) -> list[str]:
    name = unit.child("name")
    if unit.kind not in (*DECLARATIONS, "VariableDeclaration", "BindingElement", "ImportEqualsDeclaration"):
        return []
    if name is None:
        return ["default"] if has_modifier(unit, "DefaultKeyword") else []
    if name.kind.endswith("BindingPattern"):
        return [each for element in name.listed("elements") for each in names_declared_by(element)]
    is_global = unit.kind == "ModuleDeclaration" and name.code == b"global"
    return [spelling(name)] if name.kind == "Identifier" and not is_global else []


def specifier_of(statement: Node) -> Node | None:
    reference = statement.child("moduleReference")
    if reference and reference.kind == "ExternalModuleReference":
        return reference.child("expression")
    return statement.child("moduleSpecifier")


def is_type_only(statement: Node) -> bool:
    """`import type` or `export type`."""
    return any(each.kind == "TypeKeyword" for each in (statement.child("importClause") or statement).children)


def is_erased(unit: Node) -> bool:
    """Whether a declaration leaves no code behind."""
    if unit.kind == "ModuleDeclaration" and (body := unit.child("body")):
        inner = body.listed("statements") if body.kind == "ModuleBlock" else [body]
        return has_modifier(unit, "DeclareKeyword") or all(map(is_erased, inner))
    return unit.kind in TYPE_DECLARATIONS or has_modifier(statement_of(unit), "DeclareKeyword")


def is_reference(token: Node) -> bool:
    """Whether an identifier is looked up in scope, rather than declaring a name or naming a member."""
    slot, owner = token.field, token.owner
    if owner.kind == "ExportSpecifier":
        return specifier_of(owner.owner.owner) is None and token == (owner.child("propertyName") or token)
    if token.kind == MARKUP_NAME:
        return slot in ("tagName", "directive", "reference") or (owner.kind == "Attribute" and is_shorthand(token))
    if slot == "name":
        return owner.kind == "ShorthandPropertyAssignment"
    if slot == "tagName":
        return not token.code[:1].islower()
    if owner.kind == "QualifiedName":
        return slot == "left" and all(each.field != "qualifier" for each in token.ancestors())
    return slot not in ("propertyName", "label", "qualifier", "namespace")


def _is_markup_use(token: Node) -> bool:
    return token.kind == MARKUP_NAME or (token.kind == "Identifier" and token.code.startswith(b"$"))


def member_read(token: Node) -> tuple[Node, str] | None:
    """For the `a` of `a.b` or `a["b"]`: the whole access, and the member's name."""
    access = token.owner
    if access.kind in ("PropertyAccessExpression", "QualifiedName") and token.field in ("expression", "left"):
        return access, spelling(access.children[-1])
    key = access.child("argumentExpression") if access.kind == "ElementAccessExpression" else None
    return (access, spelling(key)) if key and key != token and key.kind == "StringLiteral" else None


def marks_a_module(statement: Node) -> bool:
    is_link = statement.kind in ("ImportDeclaration", "ExportDeclaration", "ExportAssignment")
    return is_link or specifier_of(statement) is not None or has_modifier(statement, "ExportKeyword")


def bindings_in(statement: Node) -> list[Node]:
    """The nodes that give a name in an import or export."""
    return [node for node in statement.descendants(*BINDINGS) if node.child("name")]
