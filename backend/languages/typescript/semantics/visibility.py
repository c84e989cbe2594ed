"""The files in which a value can have the type that declares a member.

    function pad(options: { width: number }) {}
    export function row(): string { return pad({ width: 3 }); }      no other file has a type with `width`

A type leaves a module only in the type of an export. Names are followed by their spelling alone, and whatever is not
known to hide a type is taken to show it.
"""

from collections import defaultdict
from collections.abc import Iterable

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node, Source

_NAMED = ("FunctionDeclaration", "ClassDeclaration", "InterfaceDeclaration", "TypeAliasDeclaration", "EnumDeclaration")


def documents_seeing(session: Session, members: Iterable[Node]) -> set[DocumentId]:
    by_source: defaultdict[Source, list[Node]] = defaultdict(list)
    for member in members:
        by_source[member.source].append(member)
    showing = {source.document_id for source, some in by_source.items() if _may_show(source, some)}
    return ImportGraph(session).dependants(showing) | {source.document_id for source in by_source}


def _may_show(source: Source, members: list[Node]) -> bool:
    if not _has_private_names(source):
        return True
    pending, followed = list(members), set[str]()
    for node in pending:
        if statement := _statement_typed_by(node):
            names = _private_names(statement)
            if not names:
                return True
            if new := names - followed:
                followed |= new
                pending += tokens_spelling(source, list(new))
    return False


def _has_private_names(source: Source) -> bool:
    """A script and a declaration file show all that they declare, and JavaScript has types in its comments."""
    if not source.path.endswith((".ts", ".tsx", ".mts", ".cts")) or ".d." in source.path.rpartition("/")[2]:
        return False
    statements = source.root.listed("statements")
    return any(each.kind == "ImportDeclaration" or has_modifier(each, "ExportKeyword") for each in statements)


def _statement_typed_by(node: Node) -> Node | None:
    """The statement at the top of the file, unless a written type stands between it and the node."""
    is_assigned = False
    while node.owner.row:
        owner = node.owner
        if node.field == "body" and owner.child("type"):
            return None
        # An assignment also gives its type to a variable that has none.
        is_assigned = owner.kind == "BinaryExpression" or (is_assigned and node.field != "body")
        is_variable = owner.kind in ("VariableDeclaration", "PropertyDeclaration")
        if is_variable and node.field == "initializer" and owner.child("type") and not is_assigned:
            return None
        node = owner
    return node


def _private_names(statement: Node) -> set[str]:
    """Empty for an export, and for a statement that is no plain declaration."""
    if has_modifier(statement, "ExportKeyword"):
        return set()
    if statement.kind == "VariableStatement":
        declarations = (statement.child("declarationList") or statement).listed("declarations")
    else:
        declarations = [statement] if statement.kind in _NAMED else []
    names = filter(None, (each.child("name") for each in declarations))
    return {spelling(token) for name in names for token in name.descendants("Identifier")}
