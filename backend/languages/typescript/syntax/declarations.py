"""Which nodes declare symbols, under which name and of which kind."""

import re

from pando.backend.languages.typescript.syntax.names import IDENTIFIERS, STRINGS, spelling
from pando.backend.model.facts import Declaration
from pando.backend.model.syntax import VOCABULARY, Mask, Node, Source

_KINDS = {
    "function": ("FunctionDeclaration", "FunctionExpression", "Snippet"),
    "class": ("ClassDeclaration", "ClassExpression"),
    "interface": ("InterfaceDeclaration",),
    "type": ("TypeAliasDeclaration",),
    "enum": ("EnumDeclaration",),
    "enum-member": ("EnumMember",),
    "namespace": ("ModuleDeclaration",),
    "variable": ("VariableDeclaration", "BindingElement", "ExportAssignment"),
    "parameter": ("Parameter",),
    "type-parameter": ("TypeParameter",),
    "property": (
        *("PropertyDeclaration", "PropertySignature", "PropertyAssignment", "ShorthandPropertyAssignment"),
        *("JsxAttribute", "Attribute", "BinaryExpression"),
    ),
    "method": ("MethodDeclaration", "MethodSignature"),
    "accessor": ("GetAccessor", "SetAccessor"),
    "constructor": ("Constructor",),
    "alias": (
        *("ImportSpecifier", "ExportSpecifier", "ImportClause", "NamespaceImport", "NamespaceExport"),
        *("ImportEqualsDeclaration", "NamespaceExportDeclaration"),
    ),
}
SYMBOL_KINDS = {node_kind: kind for kind, node_kinds in _KINDS.items() for node_kind in node_kinds}
_CLOSED_SCOPES = (
    *("FunctionDeclaration", "FunctionExpression", "ArrowFunction", "MethodDeclaration"),
    *("ObjectLiteralExpression", "JsxAttributes", "TypeLiteral", "FunctionType", "Tag"),
)
_NAME_TOKENS = (*IDENTIFIERS, *STRINGS, "NumericLiteral")


def declarations(source: Source) -> list[Declaration]:
    # Only JavaScript commonly declares by assignment; `declaration_at` still knows TypeScript's rare ones.
    kinds = [kind for kind in SYMBOL_KINDS if kind != "BinaryExpression" or source.language == "js"]
    chosen = source.table.of_kind(*kinds)
    for node in source.root.descendants("BinaryExpression") if source.language == "svelte" else ():
        chosen[node.row] = is_reactive_declaration(node)
    names = _plain_names(source, chosen)
    found = (
        Declaration(node, spelling(name), SYMBOL_KINDS[node.kind], name)
        if (name := names.get(node.row))
        else declaration_at(node)
        for node in source.nodes(chosen)
    )
    return list(filter(None, found))


def _plain_names(source: Source, chosen: Mask) -> dict[int, Node]:
    """By its row, the name of each declaration that is simply named by an identifier. Nearly all are."""
    table = source.table
    holds = (chosen & ~table.of_kind("BindingElement"))[table.parents]
    named = holds & table.of_kind("Identifier") & VOCABULARY.among(table.fields, ["name"]) & (table.ends > table.starts)
    return dict(zip(table.parents[named].tolist(), source.nodes(named), strict=True))


def declaration_at(node: Node) -> Declaration | None:
    node_kind = node.kind
    if node_kind == "SourceFile":
        return Declaration(node, node.source.path, "namespace", None)
    kind = SYMBOL_KINDS.get(node_kind)
    if kind is None:
        return None
    if node_kind == "BinaryExpression":
        if is_reactive_declaration(node):
            return Declaration(node, spelling(node.children[0]), "variable", node.children[0])
        name = assigned_name(node)
        return Declaration(node, spelling(name), kind, name) if name else None
    name = node.child("name")
    if name is None:
        if node_kind == "Constructor":
            return Declaration(node, "constructor", kind, None)
        is_default = node_kind in ("FunctionDeclaration", "ClassDeclaration", "ExportAssignment")
        return Declaration(node, "default", kind, None) if is_default else None
    if name.kind == "ComputedPropertyName":
        inner = name.child("expression")
        if inner is None or inner.kind not in STRINGS:
            return Declaration(node, name.text, kind, None)
        name = inner
    if name.kind not in _NAME_TOKENS or name.start == name.end:
        return None
    if node_kind == "BindingElement" and outside_patterns(node).kind == "Parameter":
        kind = "parameter"
    return Declaration(node, spelling(name), kind, name)


def may_merge(declaration: Declaration) -> bool:
    """Within a function or a literal, only a second use of the name there can declare the same symbol."""
    node = declaration.node
    if node.kind == "BinaryExpression" or declaration.name_node is None:
        return True
    scope = next((each for each in node.ancestors() if each.kind in _CLOSED_SCOPES), None)
    if scope is None:
        return True
    siblings = (declaration_at(each) for each in scope.descendants(*SYMBOL_KINDS) if each != node)
    return any(each and each.name == declaration.name for each in siblings)


def assigned_name(assignment: Node) -> Node | None:
    """The `name` of `target.name = value` or `target["name"] = value`."""
    left, operator = assignment.child("left"), assignment.child("operatorToken")
    if left is None or operator is None or operator.kind != "EqualsToken":
        return None
    if left.kind == "PropertyAccessExpression":
        return left.child("name")
    key = left.child("argumentExpression")
    return key if key and key.kind in STRINGS else None


def is_member(node: Node) -> bool:
    """Whether a declaration makes a property of some object."""
    if node.kind == "Parameter":
        return any(modifier.kind != "Decorator" for modifier in node.listed("modifiers"))
    is_listed = SYMBOL_KINDS.get(node.kind) in ("property", "method", "accessor", "enum-member")
    return is_listed and not is_reactive_declaration(node)


def is_reactive_declaration(node: Node) -> bool:
    """Svelte's `$: double = count * 2`, which declares `double` if nothing else does."""
    if node.source.language != "svelte" or node.kind != "BinaryExpression" or node.children[1].code != b"=":
        return False
    labelled = node.owner.owner
    return labelled.kind == "LabeledStatement" and labelled.children[0].code == b"$" and node.children[0].size == 1


def is_in_markup(node: Node) -> bool:
    return node.source.language in ("vue", "svelte") and any(
        each.kind == "Markup" for each in (node, *node.ancestors())
    )


def is_per_instance(node: Node) -> bool:
    """Whether it is in the part of a component that runs anew for each instance, and not when the module is loaded."""
    source = node.source
    if source.language not in ("vue", "svelte"):
        return False
    before = [each for each in source.root.descendants("Markup") if each.start <= node.start]
    if not before or before[-1].contains(node):
        return True
    tag = before[-1].code.rpartition(b"<script")[2]
    return (
        bool(re.search(rb"\s(?:setup|vapor)\b", tag))
        if source.language == "vue"
        else not re.search(rb"\bmodule\b", tag)
    )


def is_svelte_prop(node: Node) -> bool:
    """Whether it is exported from the script of an instance, as `export let` does, and so is a member of that."""
    if node.source.language != "svelte" or node.kind not in ("VariableDeclaration", "FunctionDeclaration"):
        return False
    statement = node if node.kind == "FunctionDeclaration" else node.owner.owner
    if statement.owner.row or not is_per_instance(node):
        return False
    name, offered = node.child("name"), node.source.root.descendants("ExportSpecifier")
    return has_modifier(statement, "ExportKeyword") or any(name and each.code == name.code for each in offered)


def has_modifier(node: Node, kind: str) -> bool:
    return any(modifier.kind == kind for modifier in node.listed("modifiers"))


def outside_patterns(node: Node) -> Node:
    """The variable or parameter whose pattern holds this element. Any other node stands for itself."""
    while node.kind == "BindingElement":
        node = node.owner.owner
    return node


def bases_of(heir: Node) -> list[Node]:
    """What follows `extends`."""
    clauses = (clause for clause in heir.listed("heritageClauses") if clause.code.startswith(b"extends"))
    return [base for clause in clauses for base in clause.listed("types")]


def constructors_of(class_: Node) -> list[Node]:
    return [member for member in class_.listed("members") if member.kind == "Constructor"]


def is_at_top(node: Node) -> bool:
    inner = ("Block", "Parameter", "TypeParameter", "Markup")
    return declaration_at(node) is not None and not any(each.kind in inner for each in (node, *node.ancestors()))


def is_commonjs_export(node: Node) -> bool:
    """Whether this is an assignment such as `exports.a = …` or `module.exports = …`."""
    is_plain = node.kind == "BinaryExpression" and node.children[1].code == b"="
    return is_plain and node.code.startswith((b"exports.", b"module.exports"))
