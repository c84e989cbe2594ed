"""A source's relationships, from what its names stand for."""

import re
from collections.abc import Sequence

from pando.backend.languages.typescript.compiler.checker import MEMBER, TRANSIENT, Checker, Meaning
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.modules.top_level import IMPORT_BINDINGS
from pando.backend.languages.typescript.semantics.occurrences import Occurrence, resolve
from pando.backend.languages.typescript.syntax.declarations import constructors_of, declarations, has_modifier
from pando.backend.languages.typescript.syntax.names import IDENTIFIERS, STRINGS
from pando.backend.languages.typescript.syntax.plain_parameters import lone_parameters, plain_type_parameters
from pando.backend.languages.typescript.syntax.uses import WRAPPERS
from pando.backend.model.facts import RELATIONSHIP_CODE, Declaration, FactRow, Facts
from pando.backend.model.syntax import Node, Source

_EXPORTS = ("ExportSpecifier", "NamespaceExport", "ExportAssignment")
_PLAIN = (
    *("Parameter", "TypeParameter", "VariableDeclaration", "FunctionDeclaration", "TypeAliasDeclaration"),
    *("InterfaceDeclaration", "PropertySignature", "MethodSignature", "PropertyAssignment", "NamespaceImport"),
)
_CALLERS = {
    "CallExpression": ("expression", "call"),
    "TaggedTemplateExpression": ("tag", "call"),
    "Decorator": ("expression", "call"),
    "JsxOpeningElement": ("tagName", "call"),
    "JsxSelfClosingElement": ("tagName", "call"),
    "Tag": ("tagName", "call"),
    "NewExpression": ("expression", "construct"),
}
_WRAPPERS = tuple(kind for kind in WRAPPERS if kind != "ExpressionWithTypeArguments")
_MODULE_NAMERS = ("ImportDeclaration", "ExportDeclaration", "ExternalModuleReference")
_COMMONJS_EXPORT = re.compile(rb"(?:module\s*\.\s*)?exports\b")
_QUALIFIED = {
    "PropertyAccessExpression": "name",
    "QualifiedName": "right",
    "ElementAccessExpression": "argumentExpression",
}


def facts_of(session: Session, source: Source) -> Facts:
    """The union over the projects that judge the source."""
    session.judged.add(session.program.manifest.entries[source.document_id])
    if source.document_id in session.unread:
        return Facts.of([], [])
    collector = _Collector(session, source)
    for checker in session.checkers_of(source.document_id):
        collector.collect(checker)
        session.only_indexed.get(checker.project, set()).add(source.document_id)
    ordered = sorted(collector.rows, key=lambda row: (collector.rows[row], -row[4], row))
    return Facts.of(ordered, sorted(collector.merged))


class _Collector:
    def __init__(self, session: Session, source: Source) -> None:
        self._manifest = session.program.manifest
        self._source = source
        self._symbols: dict[Meaning, list[int]] = {}
        self._related: dict[Meaning, tuple[list[int], int]] = {}
        self.rows: dict[FactRow, int] = {}
        self.merged: set[tuple[int, int]] = set()
        self._named = source.table.of_kind(*IDENTIFIERS, *STRINGS) & (source.table.ends > source.table.starts)
        self._declared = self._settle_parameters(declarations(source))

    def _settle_parameters(self, declared: list[Declaration]) -> list[Declaration]:
        """Add what needs no checker, take its tokens out of those to ask about, and return the other declarations."""
        plain, others = plain_type_parameters(self._source, declared), []
        plain |= {node: [] for node in lone_parameters(self._source, declared)}
        for each in declared:
            if each.name_node is None or (uses := plain.get(each.node)) is None:
                others.append(each)
                continue
            symbol_id = self._manifest.symbol_id([each.node.id])
            self._add("declaration", each.node, symbol_id)
            self._named[each.name_node.row] = False
            for use in uses:
                self._add("reference", use, symbol_id)
                self._named[use.row] = False
        return others

    def collect(self, checker: Checker) -> None:
        self._checker = checker
        source = self._source
        occurrences = resolve(checker, source.nodes(self._named))
        in_comments = checker.names_in_comments(source)
        # One batch follows every alias; the look-ups below then come from the checker's memory.
        pairs = [*in_comments, *(tie for occurrence in occurrences for tie in occurrence.ties)]
        checker.targets([*(meaning for _, meaning in pairs), *(occurrence.meaning for occurrence in occurrences)])

        declaring = self._declarations(occurrences)
        # Half of all names are in types, where none declares, calls or is tied.
        table = source.table
        types = table.of_kind("TypeReference") & ~table.of_kind("HeritageClause")[table.parents[table.parents]]
        in_types = (types | table.of_kind("QualifiedName") & types[table.parents])[table.parents].tolist()
        for occurrence in occurrences:
            if in_types[row := occurrence.token.row]:
                self._relate("reference", occurrence.token, occurrence.meaning)
            else:
                self._occurrence(occurrence, row in declaring)
        for name, meaning in in_comments:
            token = source.token_at(name.start)
            # After the last token there is only the end of the file.
            token = token if token.row else token.children[-1]
            self._relate("reference", token, meaning, token.line - source.line_of(name.start) + 1)
        self._constructions()
        self._uses_of_this()

    def _add(self, kind: str, node: Node, target: int, via: int = 0, comment_line: int = 0) -> None:
        self.rows[RELATIONSHIP_CODE[kind], node.id, target, via, comment_line] = node.row

    def _relate(self, kind: str, node: Node, meaning: Meaning | None, comment_line: int = 0) -> None:
        if meaning is None:
            return
        if meaning not in self._related:
            self._related[meaning] = self._followed(meaning)
        targets, via = self._related[meaning]
        for target_id in targets:
            self._add(kind, node, target_id, via, comment_line)

    def _followed(self, meaning: Meaning) -> tuple[list[int], int]:
        """The IDs at the end of an alias, and its own. One of something outside the project is its own end."""
        own, target = self._ids(meaning), self._checker.targets([meaning])[0] if meaning.is_alias else None
        return (self._ids(target), own[0] if own else 0) if target and self._ids(target) else (own, 0)

    def _ids(self, meaning: Meaning) -> list[int]:
        """One ID, none for a symbol outside the project, or several for a property of a union or intersection."""
        if meaning not in self._symbols:
            groups: list[Sequence[Node]] = [meaning.declarations]
            flags = meaning.symbol.flags
            if flags & TRANSIENT and flags & MEMBER and len(meaning.declarations) > 1:
                groups = [own.declarations for own in self._checker.declared_by(meaning.declarations) if own]
            ids = {self._manifest.symbol_id(node.id for node in group) for group in groups if group}
            self._symbols[meaning] = sorted(ids)
        return self._symbols[meaning]

    def _declarations(self, occurrences: list[Occurrence]) -> set[int]:
        """Add the declarations, and return the rows of the tokens that give them their names."""
        found, document_id = self._declared, self._source.document_id
        names = set()
        # These kinds are most of all declarations, and what their names stand for is known already.
        meanings = {
            owner: each.meaning
            for each in (occurrences if self._source.language == "ts" else ())
            if each.token.field == "name" and (owner := each.token.owner).kind in _PLAIN
        }
        unknown = [each.node for each in found if not meanings.get(each.node)]
        answers = self._checker.meanings_of("getSymbolOfDeclarationForChecker", unknown)
        meanings.update(zip(unknown, answers, strict=True))
        for declaration in found:
            node = declaration.node
            meaning = meanings[node]
            if meaning is None or node.id not in meaning.keys:
                continue
            symbol_id = self._manifest.symbol_id([other.id for other in meaning.declarations])
            self._add("declaration", node, symbol_id)
            self.merged |= {(symbol_id, o.id) for o in meaning.declarations if o.source.document_id != document_id}
            if meaning.is_alias:
                self._relate("alias", node, meaning)
            if node.kind in IMPORT_BINDINGS or (
                meaning.is_alias and declaration.kind == "variable" and declaration.name_node
            ):
                self._relate("import", node, meaning)
            if node.kind in _EXPORTS or _is_exported(node):
                self._relate("export", node, meaning)
            if declaration.name_node:
                names.add(declaration.name_node.row)
        return names

    def _occurrence(self, occurrence: Occurrence, declares: bool) -> None:
        token, meaning = occurrence.token, occurrence.meaning
        owner = token.owner
        for tie, tied in occurrence.ties:
            if tie in ("overrides", "implements-member"):
                self._relate(tie, owner, tied)
            elif tie != "declares":
                self._relate("reference", token, tied)
        if meaning is None:
            return
        if (
            declares
            and owner.kind != "ShorthandPropertyAssignment"
            and not (occurrence.split and owner.kind == "Attribute")
        ):
            if meaning.is_alias and owner.kind in ("ImportClause", "ImportEqualsDeclaration"):
                self._relate("reference", token, meaning)
            return
        if token.kind in STRINGS and _names_module(token):
            self._relate("module-target", token, meaning)
            if owner.kind == "ExportDeclaration" and owner.child("exportClause") is None:
                self._relate("export", owner, meaning)
            return
        self._relate("reference", token, meaning)
        used, user = (owner, owner.owner) if _QUALIFIED.get(owner.kind) == token.field else (token, owner)
        while user.kind in _WRAPPERS and used.field == "expression":
            used, user = user, user.owner
        slot, kind = _CALLERS.get(user.kind, (None, ""))
        if slot == (field := used.field) and not user.code.startswith(b"</"):
            self._relate(kind, user, meaning)
        elif field in ("expression", "typeName") and user.owner.kind == "HeritageClause":
            self._relate(
                "extends" if user.owner.code.startswith(b"extends") else "implements", user.owner.owner, meaning
            )

    def _constructions(self) -> None:
        source, checker = self._source, self._checker
        supers = [node.owner for node in source.root.descendants("SuperKeyword") if node.owner.kind == "CallExpression"]
        calls = [*source.root.descendants("NewExpression"), *supers]
        for call, declared in zip(calls, checker.callees(calls), strict=True):
            if declared and declared.kind == "Constructor":
                self._add("construct", call, self._manifest.symbol_id(m.id for m in constructors_of(declared.owner)))

    def _uses_of_this(self) -> None:
        """`this` names a symbol where a function declares it as a parameter."""
        for parameter in self._source.root.descendants("Parameter") if b"this" in self._source.text else ():
            if parameter.children[0].code == b"this":
                uses = parameter.owner.descendants("ThisKeyword")
                for use, meaning in zip(uses, self._checker.meanings_of_names(uses), strict=True):
                    if meaning and parameter in meaning.declarations:
                        self._relate("reference", use, meaning)


def is_aliased(token: Node) -> bool:
    """Whether an import or export gives another name, or none, to what a token names."""
    while token.owner.kind in (*_QUALIFIED, *_WRAPPERS):
        token = token.owner
    kind = token.owner.kind
    return kind in ("ImportEqualsDeclaration", "ExportAssignment") or (
        kind in ("ImportSpecifier", "ExportSpecifier") and token.field == "propertyName"
    )


def _names_module(string: Node) -> bool:
    owner = string.owner
    if owner.kind == "CallExpression":
        return owner.children[0].code in (b"import", b"require")
    return owner.kind in _MODULE_NAMERS or (owner.owner.kind == "ImportType" and owner.field == "argument")


def _is_exported(declaration: Node) -> bool:
    if declaration.kind in ("Parameter", "TypeParameter"):
        return False
    if declaration.owner.kind == "ObjectLiteralExpression":
        literal = declaration.owner
        return literal.field == "right" and literal.owner.children[0].code == b"module.exports"
    if declaration.kind == "BinaryExpression":
        return _COMMONJS_EXPORT.match(declaration.source.text, declaration.start) is not None
    while declaration.kind in ("VariableDeclaration", "BindingElement"):
        declaration = declaration.owner.owner
    return has_modifier(declaration, "ExportKeyword")
