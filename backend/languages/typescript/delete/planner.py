"""Grouping symbols into components, and planning the deletion of some."""

from collections.abc import Sequence

from pando.backend.languages.capabilities.delete import Deleting, Deletion
from pando.backend.languages.interface import Program
from pando.backend.languages.shared.delete_groups import coupled
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.delete.arguments import arguments_of
from pando.backend.languages.typescript.delete.changes import Changes
from pando.backend.languages.typescript.delete.comments import tidy_comments
from pando.backend.languages.typescript.delete.dependents import Dependents
from pando.backend.languages.typescript.delete.imports import Imports
from pando.backend.languages.typescript.delete.preconditions import check_coverage, check_ties
from pando.backend.languages.typescript.delete.remove_code import CodeRemover
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.top_level import BINDINGS
from pando.backend.languages.typescript.syntax.declarations import is_in_markup
from pando.backend.model.facts import Symbol
from pando.backend.model.splices import Rewrite


class TypeScriptDeleting(Deleting):
    language: TypeScript

    def components(self, program: Program, symbols: Sequence[Symbol]) -> list[list[Symbol]]:
        return self.language.within(program, lambda session: _components(session, symbols))

    def plan(self, program: Program, symbols: Sequence[Symbol], *, checked: bool) -> Deletion:
        return self.language.within(program, lambda session: _plan(session, symbols, checked))


def _dependents(session: Session, symbols: Sequence[Symbol]) -> Dependents:
    return Dependents(session, [each.node for symbol in symbols for each in symbol.declarations if each.node.row])


def _components(session: Session, symbols: Sequence[Symbol]) -> list[list[Symbol]]:
    closures = (_dependents(session, [symbol]) for symbol in symbols)
    return coupled(symbols, [(*each.declarations, *each.uses) for each in closures])


def _plan(session: Session, symbols: Sequence[Symbol], checked: bool) -> Deletion:
    dependents, changes = _dependents(session, symbols), Changes()
    for node in (each.node for symbol in symbols for each in symbol.declarations if each.node.row == 0):
        changes.block("not-deletable", node, "A module is a file. Delete it with edit")
    bindings = {node for node in dependents.declarations if node.kind in BINDINGS}
    deleted = dependents.declarations - bindings
    deleted |= arguments_of(session, deleted, changes)
    remover = CodeRemover(session, dependents, deleted, changes)
    uses = [use for use in dependents.uses if not any(each in bindings for each in use.ancestors())]
    for site in sorted((*deleted, *uses), key=lambda node: (node.source.path, node.row)):
        if is_in_markup(site):
            changes.block("required-here", site, "The component's markup has it. Change that with edit first")
        else:
            remover.prune(site)

    imports = Imports(session, bindings, changes)
    sources = changes.sources | {node.source.document_id: node.source for node in bindings}
    for source in sources.values():
        imports.tidy(source)
    for source in sources.values():
        imports.keep_a_module(source)
    tidy_comments(session, dependents, changes)
    check_ties(session, dependents, changes)
    for symbol in symbols:
        check_coverage(session, symbol, changes, checked=checked)
    blockers = tuple(sorted(changes.blockers, key=lambda each: (each.place.path, each.place.line, each.place.message)))
    return Deletion(
        Rewrite() if blockers else changes.rewrite(), blockers, len(dependents.declarations), len(dependents.uses)
    )
