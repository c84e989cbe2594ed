"""Which other files can tell that a value was renamed, given that every name still stands for what it did.

The name of a variable or function enters a type only as a member of its module. So it is enough to follow the modules
that offer it, and to find the files that do more with one than to pick a member by name. A file that only
imports and uses it, and does not spell the new name, is the same program as before, and needs no check of its types.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from pando.backend.languages.typescript.compiler.checker import CompilerSymbol
from pando.backend.languages.typescript.components.markup.tree import is_javascript
from pando.backend.languages.typescript.modules.top_level import bindings_in, is_reference
from pando.backend.languages.typescript.rename.hazards import is_exported
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.semantics.jsx import implied_names, jsx_factories
from pando.backend.languages.typescript.syntax.declarations import SYMBOL_KINDS
from pando.backend.languages.typescript.syntax.grammar import FUNCTION_LIKE
from pando.backend.languages.typescript.syntax.names import STRINGS, may_spell, spelling, tokens_spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node, Source

# Not classes or types: the compiler orders the members of a union by their names, and a type can depend on that order.
_VALUES = ("variable", "function", "parameter", "alias")
_IMPORTS = ("ImportSpecifier", "ImportClause", "NamespaceImport")
_PICKERS = {("PropertyAccessExpression", "expression"): "name", ("QualifiedName", "left"): "right"}
# The compiler has rules about these by name, and about those that begin with an underscore.
_SPECIAL_NAMES = frozenset(
    (
        *("arguments", "eval", "undefined", "globalThis", "require", "exports", "module", "NaN", "Infinity"),
        *("Object", "Promise", "Reflect", "Symbol", "WeakMap", "WeakSet"),
    )
)


@dataclass(frozen=True)
class Exposure:
    """`witnesses` are the documents that can tell. `in_types` says whether one of them holds a module with the name.

    `bystanders` spell it, and cannot tell for that reason.
    """

    witnesses: frozenset[DocumentId] = frozenset()
    bystanders: frozenset[DocumentId] = frozenset()
    in_types: bool = False


def exposure_of(linked: LinkedSymbols, new_name: str) -> Exposure | None:
    """None where the name can get into types in other ways, as that of a member or a global does."""
    offering = set()
    for node in linked.declarations:
        if is_javascript(node.source) or SYMBOL_KINDS.get(node.kind) not in _VALUES or node in linked.members:
            return None
        if node.kind in _IMPORTS and not any(each.kind == "ModuleBlock" for each in node.ancestors()):
            continue
        scope = next(
            each for each in node.ancestors() if each.kind in (*FUNCTION_LIKE, "Markup", "ModuleBlock", "SourceFile")
        )
        if scope.kind == "ModuleBlock" or (scope.row == 0 and not _is_module(linked, node)):
            return None
        if scope.row == 0 and is_exported(linked, node):
            offering.add(node.source.document_id)
    if not offering:
        return Exposure()
    return _Trail(linked, offering).follow([linked.name, new_name], _bystanders(linked, new_name))


def _bystanders(linked: LinkedSymbols, new_name: str) -> frozenset[DocumentId]:
    """The files that spell the old name only to import and to use it, and do not spell the new one."""
    if any(name in _SPECIAL_NAMES or name.startswith("_") for name in (linked.name, new_name)):
        return frozenset()
    others = {node.source for node in linked.declarations if node.kind not in _IMPORTS}
    for each in linked.occurrences:
        token = each.token
        is_shorthand = each.split and token.owner.kind != "ImportSpecifier"
        if is_shorthand or token.kind != "Identifier" or token.field == "tagName":
            others.add(token.source)
    others.update(source for source in linked.sources if _may_be_a_factory(linked, source))
    return frozenset(
        source.document_id
        for source in linked.sources
        if source.language == "ts" and source not in others and not _spells(source, new_name)
    )


def module_holders(linked: LinkedSymbols) -> set[DocumentId] | None:
    """The documents that do more with a module that offers it than pick members. None for a namespace or a global."""
    offering = set()
    for node in linked.exports:
        if any(each.kind == "ModuleBlock" for each in node.ancestors()) or not _is_module(linked, node):
            return None
        if is_exported(linked, node):
            offering.add(node.source.document_id)
    trail = _Trail(linked, offering)
    trail.follow([], frozenset())
    return trail.holders


def _may_be_a_factory(linked: LinkedSymbols, source: Source) -> bool:
    checkers = linked.session.checkers_of(source.document_id) if source.path.endswith("x") else ()
    factories = (path for each in checkers for path in jsx_factories(each.project.options, source.text, True))
    return any(linked.name in path for path in factories) or bool(checkers and b"@jsx" in source.text.lower())


class _Trail:
    def __init__(self, linked: LinkedSymbols, offering: set[DocumentId]) -> None:
        self._session = linked.session
        self._graph = ImportGraph(self._session)
        # Each module that leads to the name, with those of its exports that are such modules in turn. The default
        # export may be one, since the compiler makes it up for a module that has none.
        self._carriers = {document_id: {"default"} for document_id in offering}
        self.holders: set[DocumentId] = set()
        self._picked: defaultdict[str, set[DocumentId]] = defaultdict(set)

    def follow(self, names: list[str], bystanders: frozenset[DocumentId]) -> Exposure:
        program, grown, importers = self._session.program, set(self._carriers), set[Source]()
        while grown:
            known = {document_id: set(nested) for document_id, nested in self._carriers.items()}
            entries = [program.manifest.entries[each] for each in self._graph.importers(grown)]
            typed = [entry for entry in entries if entry.language != "js" and self._session.follows(entry)]
            sources = [source for source in program.sources(typed) if not is_javascript(source)]
            self.holders |= {entry.document_id for entry in entries} - {source.document_id for source in sources}
            self.holders |= {source.document_id for source in sources if self._holds_a_carrier(source)}
            importers.update(sources)
            grown = {document_id for document_id, nested in self._carriers.items() if nested != known.get(document_id)}
        for document_id in self._carriers:
            self.holders.update(self._unseen_holders(program.source(program.manifest.entries[document_id])))
        others = (source for source in importers if source.document_id not in bystanders)
        naming = {source.document_id for source in others if any(_spells(source, name) for name in names)}
        witnesses = naming.union(self._carriers, self._graph.dependants(self.holders))
        return Exposure(frozenset(witnesses), bystanders, bool(self.holders))

    def _holds_a_carrier(self, source: Source) -> bool:
        """Whether the file has one as a value or a type. What it passes on by re-export is noted instead."""
        resolved = self._graph.resolved(source.document_id)
        specifiers = [specifier for specifier, targets in resolved.items() if not targets.isdisjoint(self._carriers)]
        nested = {name for each in self._graph.imports(source.document_id) for name in self._carriers.get(each, ())}
        bound: set[str] = set()
        for string in tokens_spelling(source, specifiers):
            statement = string.owner
            if statement.owner.row:
                return True
            if statement.kind == "ImportDeclaration":
                bound.update(_module_names(statement, nested))
            elif statement.kind == "ExportDeclaration":
                passed = set(_module_names(statement, nested)) if statement.child("exportClause") else nested
                if passed:
                    self._carriers.setdefault(source.document_id, {"default"}).update(passed)
            elif statement.kind == "ModuleDeclaration":
                # An augmentation has the module's exports in scope.
                bound |= nested - {"default"}
            else:
                return True
        if not bound:
            return False
        checkers = self._session.checkers_of(source.document_id) if source.path.endswith("x") else ()
        return any(bound & implied_names(checker, source.text) for checker in checkers) or any(
            _is_a_use(token) and not self._picks_a_member(token, nested) for token in tokens_spelling(source, bound)
        )

    def _picks_a_member(self, module: Node, nested: set[str]) -> bool:
        while (slot := _PICKERS.get((module.owner.kind, module.field))) and (member := module.owner.child(slot)):
            if (name := spelling(member)) not in nested:
                if slot == "name":
                    self._picked[name].add(member.source.document_id)
                return True
            module = module.owner
        return False

    def _unseen_holders(self, carrier: Source) -> Iterator[DocumentId]:
        """`export as namespace` makes a module global, and `module.f()` hands it to an `f` that declares `this`."""
        if carrier.root.descendants("NamespaceExportDeclaration"):
            yield carrier.document_id
        for checker in self._session.checkers_of(carrier.document_id) if self._picked else ():
            module = checker.call("getSymbolOfSourceFile", CompilerSymbol, file=checker.path_of(carrier))
            requests = ({"symbol": module.reference, "name": name} for name in self._picked)
            members = list(filter(None, checker.each("getMemberInModuleExports", requests, CompilerSymbol | None)))
            parts = checker.constituents(checker.types_of_symbols(members))
            asked = [(member.name, part.id) for member, some in zip(members, parts, strict=True) for part in some]
            found = checker.each("getSignaturesOfType", ({"type": type_id, "kind": 0} for _, type_id in asked))
            for (name, _), signatures in zip(asked, found, strict=True):
                if any("thisParameter" in signature for signature in signatures or ()):
                    yield from self._picked[name]


def _spells(source: Source, name: str) -> bool:
    return may_spell(source.text, name) and bool(tokens_spelling(source, [name]))


def _is_module(linked: LinkedSymbols, node: Node) -> bool:
    return all(checker.module_of(node.source) for checker in linked.session.checkers_of(node.source.document_id))


def _module_names(statement: Node, nested: set[str]) -> Iterator[str]:
    """The names that an import or export gives to its module, or to one of that module's `nested` ones."""
    for node in bindings_in(statement):
        name = node.child("name")
        if name and (not node.kind.endswith("Specifier") or spelling(node.child("propertyName") or name) in nested):
            yield spelling(name)


def _is_a_use(token: Node) -> bool:
    return token.owner.kind == "ExportSpecifier" or (token.kind not in STRINGS and is_reference(token))
