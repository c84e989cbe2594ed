"""Imports and exports after a deletion: none stays empty or newly unused, and a module that acts is still loaded."""

from collections.abc import Set

from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.dependents import occurrences_of
from pando.backend.languages.typescript.delete.evaluation import LINKS, Evaluation, Module, is_type_only, module_named
from pando.backend.languages.typescript.formatting.style import style_of
from pando.backend.languages.typescript.modules.top_level import specifier_of
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node, Source

BINDINGS = (
    *("ImportClause", "NamespaceImport", "ImportSpecifier", "ImportEqualsDeclaration"),
    *("NamespaceExport", "ExportSpecifier"),
)
# Variables, properties, functions, classes, enums that are not const, and namespaces with values.
_VALUE_FLAGS = 0x1 | 0x2 | 0x4 | 0x10 | 0x20 | 0x100 | 0x200 | 0x2000
_TYPE_PLACES = ("TypeReference", "TypeQuery", "InterfaceDeclaration", "TypeAliasDeclaration")
_JSX = ("JsxElement", "JsxSelfClosingElement", "JsxFragment")


def _bindings(link: Node) -> list[Node]:
    return [each for each in link.descendants(*BINDINGS) if each.child("name")]


class Imports:
    def __init__(self, session: Session, doomed: set[Node], evaluation: Evaluation, changes: Changes) -> None:
        self._session = session
        self._doomed = doomed
        self._evaluation = evaluation
        self._changes = changes

    def tidy(self, source: Source) -> None:
        links = [each for each in source.root.descendants(*LINKS) if not self._changes.is_gone(each)]
        # An export is a use of an import, so exports go first.
        for link in sorted(links, key=lambda each: each.kind != "ExportDeclaration"):
            bindings = _bindings(link)
            going = [each for each in bindings if each in self._doomed or self._is_orphaned(each)]
            loads = self._must_load(link, going, links)
            if going and going == bindings:
                self._changes.substitute(link, loads)
                continue
            self._thin(link, going)
            if loads:
                self._changes.substitute(link, [*loads, link])

    def keep_a_module(self, source: Source) -> None:
        """Without an import or export, a file's declarations would be global and nobody could import it."""
        statements = source.root.child("statements")
        marks = [each for each in source.root.listed("statements") if _marks_a_module(each)]
        if statements is None or not marks:
            return
        successors = self._changes.successors
        if any(isinstance(each, bytes | Node) for mark in marks for each in successors(mark)):
            return
        if any(map(successors, statements.values)) or self._is_still_imported(source):
            self._changes.append(statements, b"export {}" + style_of(source).semicolon)

    def _is_still_imported(self, source: Source) -> bool:
        program, graph = self._session.program, ImportGraph(self._session)
        importers = [e for e in program.manifest.managed if e.document_id in graph.documents]
        for importer in program.sources([e for e in importers if source.document_id in graph.imports(e.document_id)]):
            for string in importer.root.descendants("StringLiteral"):
                may_name = string.field in ("moduleSpecifier", "expression", "literal") or string.role == "argument"
                meaning = module_named(self._session, string) if may_name else None
                if meaning and source.root.id in meaning.keys and not self._changes.is_gone(string):
                    return True
        return False

    def _thin(self, link: Node, going: list[Node]) -> None:
        changes, clause = self._changes, link.child("importClause")
        default, named = (clause.child("name"), clause.child("namedBindings")) if clause else (None, None)
        if default and named and clause in going:
            changes.splice(link.source, Splice(default.start, named.start), default)
        elif default and named and going and going == _bindings(named):
            changes.splice(link.source, Splice(default.end, named.end), named)
            return
        for binding in going:
            if binding != clause:
                changes.substitute(binding)

    def _uses(self, binding: Node) -> list[Node]:
        name = binding.child("name")
        assert name
        return [
            each.token
            for each in occurrences_of(self._session, binding.source, spelling(name))
            if each.token != name and binding.id in each.own_keys | each.outer_keys
        ]

    def _lost_a_use(self, binding: Node) -> bool:
        name = binding.child("name")
        return name is not None and any(map(self._changes.is_gone, tokens_spelling(name.source, [spelling(name)])))

    def _is_orphaned(self, binding: Node) -> bool:
        """Whether only deleted code used an import."""
        if "Export" in binding.kind or has_modifier(binding, "ExportKeyword") or not self._lost_a_use(binding):
            return False
        uses = self._uses(binding)
        return bool(uses) and all(map(self._changes.is_gone, uses)) and not self._is_used_unseen(binding)

    def _is_used_unseen(self, binding: Node) -> bool:
        """By JSX, which calls its factory, or by a type in a comment."""
        source, is_gone, name = binding.source, self._changes.is_gone, binding.child("name")
        checker = self._session.checker_of(source.document_id)
        options, word = checker.project.options, name.text if name else ""
        factories = {options.get(key, "React").partition(".")[0] for key in ("jsxFactory", "jsxFragmentFactory")}
        is_factory = word in factories or f"@jsx {word}".encode() in source.text
        if is_factory and not all(map(is_gone, source.root.descendants(*_JSX))):
            return True
        return any(
            source.text[each.start : each.end] == word.encode() and not is_gone(source.token_at(each.start))
            for each in checker.handles(source).comment_names(source)
        )

    def _must_load(self, link: Node, going: list[Node], links: list[Node]) -> list[bytes]:
        """An import of the module alone, if the link no longer loads it and that would be noticed."""
        specifier = specifier_of(link)
        if specifier is None or not (going or any(map(self._lost_a_use, _bindings(link)))):
            return []
        if not self._loads(link, None) or self._loads(link, going):
            return []
        evaluation, itself = self._evaluation, {link.source}
        if not self._would_miss(link, itself):
            return []
        # Only what loads earlier keeps the order of effects.
        earlier = evaluation.reached(links[: links.index(link)], self._still_loads, itself)
        if not self._would_miss(link, {*itself, *(module for module, _ in earlier)}):
            return []
        end = (link.child("attributes") or specifier).end
        return [b"import " + link.source.text[specifier.start : end] + style_of(link.source).semicolon]

    def _would_miss(self, link: Node, loaded: Set[Module]) -> bool:
        reached = self._evaluation.reached([link], lambda each: self._loads(each, None), loaded)
        return any(self._evaluation.acts(*each) for each in reached)

    def _still_loads(self, link: Node) -> bool:
        going = [each for each in _bindings(link) if each in self._doomed or self._is_orphaned(each)]
        return any(isinstance(each, bytes) for each in self._changes.successors(link)) or self._loads(link, going)

    def _loads(self, link: Node, going: list[Node] | None) -> bool:
        """Whether the compiler emits the link: before the deletion, or once `going` and the deleted uses are gone."""
        bindings = _bindings(link)
        staying = [each for each in bindings if each not in (going or ())]
        if is_type_only(link) or (bindings and not staying):
            return False
        checker = self._session.checker_of(link.source.document_id)
        if not bindings or link.source.language == "js" or checker.project.options.get("verbatimModuleSyntax"):
            return True
        staying = [each for each in staying if not is_type_only(each)]
        aliases = checker.meanings_of("getSymbolOfDeclarationForChecker", staying)
        return any(
            "Export" in binding.kind
            or any(_is_value(use) and not self._went(use, going) for use in self._uses(binding))
            for binding, target in zip(staying, checker.targets(aliases), strict=True)
            if target is None or target.symbol.flags & _VALUE_FLAGS
        )

    def _went(self, use: Node, going: list[Node] | None) -> bool:
        return going is not None and self._changes.is_gone(use)


def _is_value(use: Node) -> bool:
    return not any(
        each.kind in _TYPE_PLACES or (each.kind == "HeritageClause" and each.code.startswith(b"implements"))
        for each in use.ancestors()
    )


def _marks_a_module(statement: Node) -> bool:
    is_link = statement.kind in ("ImportDeclaration", "ExportDeclaration", "ExportAssignment")
    return is_link or specifier_of(statement) is not None or has_modifier(statement, "ExportKeyword")
