"""Planning a move: what must hold first, where the code goes, and what its old file keeps."""

import re
from collections.abc import Iterator, Sequence

from pando.backend.languages.capabilities.move_symbol import SymbolMove, SymbolMoving
from pando.backend.languages.interface import Program
from pando.backend.languages.python.edit.changes import Changes, draft
from pando.backend.languages.python.edit.modules import IMPORTS, name_for
from pando.backend.languages.python.effects.expressions import Effect, Effects
from pando.backend.languages.python.effects.module_order import compare_loading
from pando.backend.languages.python.effects.timing import is_main_guard, is_typing_guard, statements_of, top_statement
from pando.backend.languages.python.escapes.labels import paths_in_reprs
from pando.backend.languages.python.frameworks.autodoc import Import, respelled_docs
from pando.backend.languages.python.frameworks.found_by_name import found_by_name
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.move_symbol.annotations import is_evaluated
from pando.backend.languages.python.move_symbol.importers import Users
from pando.backend.languages.python.move_symbol.imports import NeededImports
from pando.backend.languages.python.move_symbol.move import Move, is_only_a_type, not_movable
from pando.backend.languages.python.move_symbol.rebound_names import rebindings
from pando.backend.languages.python.project.modules import short_name
from pando.backend.languages.python.rename.findings import hazard
from pando.backend.languages.python.rename.linked_symbols import Component
from pando.backend.languages.python.rename.module_lookups import flow_of_module, lookups_on_module
from pando.backend.languages.python.rename.reflection import module_reads
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.semantics.targets import keys_of
from pando.backend.languages.python.syntax.mentions import Mention, mentions_of
from pando.backend.languages.python.syntax.nodes import DEFINITIONS, assigned_value
from pando.backend.languages.python.syntax.scopes import Variable, variable_declared_by
from pando.backend.languages.python.syntax.test_names import (
    conftest_serves,
    fixture_option,
    is_collected,
    is_fixture,
    is_test_file,
)
from pando.backend.languages.python.uncertainty import unseen_uses
from pando.backend.model.facts import Symbol
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.syntax import Node, Source

_OF_ALL_TESTS = re.compile(rb"pytestmark\b|def (?:(?:setUp|tearDown)Module|(?:setup|teardown)_(?:module|function))\b")


class PythonSymbolMoving(SymbolMoving):
    language: Python

    def plan(self, program: Program, symbol: Symbol, target: Source) -> SymbolMove:
        with self.language.analysing(program) as analysis:
            return _plan(analysis, program, symbol, target)

    def judge_loading(
        self, before: Program, after: Program, move: SymbolMove
    ) -> tuple[list[EditWarning], list[EditWarning]]:
        with self.language.analysing(before) as old, self.language.analysing(after) as new:
            return compare_loading(old, new, set(move.rewrite.splices), move.code)

    def alias_ends(self, program: Program, declarations: Sequence[Node]) -> dict[int | str, frozenset[int | str]]:
        with self.language.analysing(program) as analysis:
            names, found = analysis.names, filter(None, map(self.language.declaration_at, declarations))
            return {each.node.id: keys_of(names.ends(names.imported(each))) for each in found if each.kind == "alias"}


def _plan(analysis: Analysis, program: Program, symbol: Symbol, target: Source) -> SymbolMove:
    declaration = symbol.declarations[0]
    variable = variable_declared_by(declaration)
    if variable is None or not variable.is_global or declaration.kind == "alias":
        raise not_movable(declaration.node, f"The {symbol.kind} `{symbol.name}` is not defined at the top level")
    move = Move(analysis, Changes(program), variable, target)
    _check_preconditions(move)
    users = Users(move)
    reasons = [*users.stuck, *_reasons_to_stay_visible(move, users), *_follow_docs(move)]
    is_cyclic = bool(reasons or users.remaining) or target.document_id in move.imports.loading.run(move.source).started
    needs = NeededImports(move, source_imports_target=is_cyclic)
    _update_old_module(move, users, needs, reasons)
    move.changes.add(statements_of(target), move.code, before=_place(move, needs))
    move.imports.prune([*move.code, *sorted(move.changes.removed, key=lambda each: (each.source.path, each.row))])
    return SymbolMove(move.changes.rewrite(), frozenset(each.id for each in move.code), tuple(move.obstacles))


def _check_preconditions(move: Move) -> None:
    analysis, name, target = move.analysis, move.name, move.target
    for place in rebindings(analysis, move.variable):
        move.obstacles.append(EditWarning("shared-variable", place))
    for mention in mentions_of(target, name):
        declared = analysis.meanings.declared(mention)
        if not declared and mention.role != "name":
            continue
        found = [declared] if declared else analysis.meanings.of(mention)
        is_global = not found or any(not isinstance(each, Variable) or each.is_global for each in found)
        if is_global and analysis.names.ends(found) != [move.variable]:
            move.obstruct("name-clash", mention.token, f"`{name}` already means something else in {target.path}")
    if analysis.modules.submodule(move.new_module, name, target.path):
        move.obstruct("name-clash", target.root, f"`{name}` is a submodule of this package")
    move.check_star_importers(name, [move.variable])
    move.changes.warnings += _risks_of_place(move)


def _risks_of_place(move: Move) -> Iterator[EditWarning]:
    """What can tell which module it is in."""
    analysis, name, first, target = move.analysis, move.name, move.code[0], move.target
    yield from found_by_name(analysis, move.variable, path=target.path)
    if is_fixture(first) and not conftest_serves(target.path, move.source.path):
        yield hazard("found-by-name", first, f"The tests that see the fixture `{name}` may not see it in {target.path}")
    elif is_collected(first, name) and not is_test_file(target.path):
        yield hazard("found-by-name", first, f"`{name}` would no longer be run as a test")
    elif is_collected(first, name):
        for setting in (each for source in (move.source, target) for each in _set_ups(source)):
            yield hazard("found-by-name", setting, f"`{setting.preview}` serves only the tests of its own module")
    for lookup in (each for each in lookups_on_module(analysis, move.source) if each.of_all or each.of_values):
        if b"__module__" in lookup.node.source.text:
            yield hazard("reflected-name", lookup.node, f"`{lookup.node.preview}` may keep only what is defined there")
    for lookup in lookups_on_module(analysis, target):
        if lookup.of_all or lookup.of_values:
            yield hazard("reflected-name", lookup.node, f"`{lookup.node.preview}` would gain `{name}`")
    for probe in (each for each in analysis.mentions(name) if each.in_string and each.role == "attribute"):
        if probe.receiver and flow_of_module(analysis, target).reaches(probe.receiver):
            yield hazard("untied-mention", probe, f"`{probe.token.owner.preview}` may begin to find it")
    printed = f".{short_name(move.old_module.place)}.{name}"
    for string in (each.token for each in analysis.spelled(name) if each.in_string):
        if any(f".{each}".endswith(printed) for each in paths_in_reprs(string)):
            yield hazard("path-mention", string, f"This text may be compared with how `{name}` is printed")
    if definitions := [each for each in move.code if each.kind in DEFINITIONS]:
        yield from module_reads(analysis, definitions, name, [move.old_module.place, move.new_module.place])


def _set_ups(source: Source) -> Iterator[Node]:
    """What a test runner applies to all the tests of a module."""
    for statement in statements_of(source).values:
        is_automatic = (
            statement.kind == "function_definition" and is_fixture(statement) and fixture_option(statement, "autouse")
        )
        if is_automatic or _OF_ALL_TESTS.match(statement.code):
            yield statement


def _reasons_to_stay_visible(move: Move, users: Users) -> list[Place]:
    """Why the old module must still have the name, although no code of its own may use it."""
    analysis, first = move.analysis, move.code[0]
    unseen = unseen_uses(Component(analysis, move.variable, move.name))
    reasons = [each.place for each in unseen]
    if move.source.path.endswith("__init__.py") and (users.listings or not move.name.startswith("_")):
        reasons.append(first.place(f"`{move.name}` is part of what the package offers"))
    for listing in users.listings:
        borrowed = [each for each in analysis.mentions("__all__") if each.role != "name"]
        is_borrowed = any(Variable(move.source.root, "__all__") in analysis.meanings.of(each) for each in borrowed)
        if is_borrowed or listing.owner.kind not in ("list", "tuple"):
            reasons.append(listing.place("This `__all__` cannot do without it"))
    return reasons


def _update_old_module(move: Move, users: Users, needs: NeededImports, reasons: list[Place]) -> None:
    changes, imports, name = move.changes, move.imports, move.name
    if not reasons:
        for listing in users.listings:
            changes.drop(listing)
        users.replace_stars()
    _list_in_target(move, users)
    if not (reasons or users.remaining):
        return
    # `name as name` tells linters and type checkers that it is there for others.
    taken = f"{name} as {name}" if reasons and not users.listings else name
    statement = f"from {move.name_of(move.new_module, move.source)} import {taken}"
    if needs.borrows and not reasons and all(_is_never_run(move, each) for each in users.remaining):
        imports.add_for_typing(move.source, [statement])
    else:
        effects = Effects(move.analysis, typed=False)
        acts = any(effects.of(each) is Effect.CERTAIN for each in move.code) or imports.loading.acts(move.target)
        imports.add(move.source, statement, before=move.code[0] if acts else None)
    for reason in reasons:
        message = f"{reason.message}, so {move.source.path} still passes `{name}` on"
        changes.warnings.append(EditWarning("re-exported", Place(reason.path, reason.line, message)))


def _is_never_run(move: Move, use: Mention) -> bool:
    return is_only_a_type(use, move.source) and not is_evaluated(move.analysis, use.token)


def _follow_docs(move: Move) -> list[Place]:
    """Documentation that imports it by its whole path follows. Returns where it does so from the current module."""
    stuck = []

    def respell(found: Import) -> str | None:
        at = next((index for index, each in enumerate(found.targets) if move.variable in each), None)
        if at is None or move.old_module not in found.targets[at - 1]:
            return None
        module = name_for(move.analysis, move.new_module, found.entry.path)
        if module and found.written == found.path:
            return ".".join([module, *found.path.split(".")[at:]])
        if move.name in found.written.split("."):
            stuck.append(found.place(f"The documentation imports `{found.path}`"))
        return None

    move.changes.contents |= respelled_docs(move.analysis, move.name, respell)
    return stuck


def _list_in_target(move: Move, users: Users) -> None:
    """It joins the target's `__all__` if it was in the old one, or if the target passed it on by `import *`."""
    declarations = Variable(move.target.root, "__all__").declarations
    value = assigned_value(declarations[0].node) if declarations else None
    elements = value.child("elements") if value and value.kind in ("list", "tuple") else None
    if elements and users.listings and all(each.text[1:-1] != move.name for each in elements.values):
        move.changes.add(elements, draft(users.listings[0].text, "elements"))


def _place(move: Move, needs: NeededImports) -> Node | None:
    """Before the target's first use of it, but after what it needs there; or else last, short of a main guard."""
    statements = statements_of(move.target).values
    own = [top_statement(each.node) for variable in needs.local for each in variable.declarations]
    preamble = [each for each in statements if each.kind in IMPORTS or is_typing_guard(each)]
    references = move.analysis.references([move.variable], move.name)
    users = [top_statement(e.token) for e in references if e.source.document_id == move.target.document_id]
    users = [each for each in users if each not in preamble and not each.code.startswith(b"__all__")]
    first = min((each.row for each in (*users, *filter(is_main_guard, statements))), default=None)
    floor = max((each.row for each in own), default=0)
    return next((each for each in statements if first and each.row >= first and each.row > floor), None)
