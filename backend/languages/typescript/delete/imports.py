"""Imports and exports after a deletion: none stays empty or newly unused, and a module that acts is still loaded."""

from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.dependents import occurrences_of
from pando.backend.languages.typescript.effects.module_order import Loading, Module, bare_import
from pando.backend.languages.typescript.formatting.style import style_of
from pando.backend.languages.typescript.modules.graph import JSX, ModuleGraph
from pando.backend.languages.typescript.modules.top_level import IMPORTS, bindings_in, marks_a_module
from pando.backend.languages.typescript.semantics.imports import ImportGraph
from pando.backend.languages.typescript.syntax.declarations import has_modifier
from pando.backend.languages.typescript.syntax.names import spelling, tokens_spelling
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node, Source


class Imports:
    def __init__(self, session: Session, deleted: set[Node], changes: Changes) -> None:
        self._session = session
        self._deleted = deleted
        self._loading = Loading(ModuleGraph(session))
        self._changes = changes

    def tidy(self, source: Source) -> None:
        changes = self._changes
        links = [link for link in source.root.descendants(*IMPORTS, "ExportDeclaration") if not changes.is_gone(link)]
        gone: list[Node] = []
        # An export is a use of an import, so exports go first.
        for link in sorted(links, key=lambda link: link.kind != "ExportDeclaration"):
            bindings = bindings_in(link)
            going = [binding for binding in bindings if binding in self._deleted or self._is_orphaned(binding)]
            gone += going
            if going and going == bindings:
                changes.substitute(link)
            else:
                self._thin(link, going)
        gone += filter(changes.is_gone, tokens_spelling(source, self._loading.graph.top(source.document_id).imports))
        for link in self._loading.imports_to_keep(source.document_id, gone, self._must_stay) if gone else ():
            changes.substitute(link, [bare_import(link), *changes.successors(link)])

    def _must_stay(self, _: Node, lost: list[Module]) -> bool:
        return any(self._loading.has_effects(module, self._changes.is_wholly_gone) for module in lost)

    def keep_a_module(self, source: Source) -> None:
        """Without an import or export, a file's declarations would be global and nobody could import it."""
        statements = source.root.child("statements")
        marks = [each for each in source.root.listed("statements") if marks_a_module(each)]
        if statements is None or not marks or is_component(source):
            return
        successors = self._changes.successors
        if any(isinstance(each, bytes | Node) for mark in marks for each in successors(mark)):
            return
        if any(map(successors, statements.values)) or self._is_still_imported(source):
            self._changes.append(statements, b"export {}" + style_of(source).semicolon)

    def _is_still_imported(self, source: Source) -> bool:
        for importer in self._session.sources_of(ImportGraph(self._session).importers({source.document_id})):
            for string in importer.root.descendants("StringLiteral"):
                may_name = string.field in ("moduleSpecifier", "expression", "literal") or string.role == "argument"
                meaning = self._session.meaning_at(string) if may_name else None
                if meaning and source.root.id in meaning.keys and not self._changes.is_gone(string):
                    return True
        return False

    def _thin(self, link: Node, going: list[Node]) -> None:
        changes, clause = self._changes, link.child("importClause")
        default, named = (clause.child("name"), clause.child("namedBindings")) if clause else (None, None)
        if default and named and clause in going:
            changes.splice(link.source, Splice(default.start, named.start), default)
        elif default and named and going and going == bindings_in(named):
            changes.splice(link.source, Splice(default.end, named.end), named)
            return
        for binding in going:
            if binding != clause:
                changes.substitute(binding)

    def _is_orphaned(self, binding: Node) -> bool:
        """Whether only deleted code used an import."""
        source, token, is_gone = binding.source, binding.child("name"), self._changes.is_gone
        if token is None or "Export" in binding.kind or has_modifier(binding, "ExportKeyword"):
            return False
        name = spelling(token)
        # The compiler is asked only about a name that lost a use.
        if not any(map(is_gone, tokens_spelling(source, [name]))):
            return False
        found = occurrences_of(self._session, source, name)
        uses = [use.token for use in found if use.token != token and binding.id in use.own_keys | use.outer_keys]
        return bool(uses) and all(map(is_gone, uses)) and not self._is_used_unseen(source, name)

    def _is_used_unseen(self, source: Source, name: str) -> bool:
        """By JSX, which calls its factory, or by a type in a comment."""
        is_gone, checker = self._changes.is_gone, self._session.checker_of(source.document_id)
        if name in self._loading.graph.jsx_names(source.root) and not all(map(is_gone, source.root.descendants(*JSX))):
            return True
        return any(not is_gone(source.token_at(found.start)) for found, _ in checker.names_in_comments(source, [name]))
