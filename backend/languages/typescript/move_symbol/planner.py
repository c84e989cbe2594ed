"""The steps of a symbol's move, in order."""

from collections.abc import Sequence

from pando.backend.languages.capabilities.move_symbol import SymbolMove, SymbolMoving
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.paths import is_component
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.effects.compare_order import LoadComparison
from pando.backend.languages.typescript.effects.module_order import Loading
from pando.backend.languages.typescript.escapes.conventions import found_by_name
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.graph import ModuleGraph
from pando.backend.languages.typescript.modules.top_level import NAMESPACE, marks_a_module
from pando.backend.languages.typescript.move_symbol.cut_and_paste import carry, with_inner_splices
from pando.backend.languages.typescript.move_symbol.importers import members_taken, redirect_importers
from pando.backend.languages.typescript.move_symbol.imports import forbid_assignments, supply_needs, wants_type_import
from pando.backend.languages.typescript.move_symbol.kept_imports import keep_imports_for_effects
from pando.backend.languages.typescript.move_symbol.links import Link
from pando.backend.languages.typescript.move_symbol.move import Move
from pando.backend.languages.typescript.move_symbol.preconditions import admit, units_of_symbol
from pando.backend.languages.typescript.rename.linked_symbols import LinkedSymbols
from pando.backend.languages.typescript.syntax.declarations import is_per_instance
from pando.backend.model.facts import Symbol
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.splices import Rewrite
from pando.backend.model.syntax import Node, Source

_FORCED_MODULES = 3


class TypeScriptSymbolMoving(SymbolMoving):
    language: TypeScript

    def plan(self, program: Program, symbol: Symbol, target: Source) -> SymbolMove:
        return self.language.within(program, lambda session: _plan(session, symbol, target))

    def judge_loading(
        self, before: Program, after: Program, move: SymbolMove
    ) -> tuple[list[EditWarning], list[EditWarning]]:
        return self.language.within_both(before, after, lambda old, new: LoadComparison(old, new, move).run())

    def alias_ends(self, program: Program, declarations: Sequence[Node]) -> dict[int | str, frozenset[int | str]]:
        def follow(session: Session) -> dict[int | str, frozenset[int | str]]:
            ends: dict[int | str, frozenset[int | str]] = {}
            for node in declarations:
                checker = session.checker_at(node)
                [alias] = checker.declared_by([node])
                if alias and alias.is_alias:
                    [end] = checker.targets([alias])
                    # What the compiler cannot find is known only by its name.
                    ends[node.id] = end.keys if end else frozenset([f"unresolved#{alias.symbol.name}"])
            return ends

        return self.language.within(program, follow)


def _plan(session: Session, symbol: Symbol, target: Source) -> SymbolMove:
    graph = ModuleGraph(session)
    name, units = units_of_symbol(graph, symbol)
    move = Move(graph, symbol.source.document_id, target.document_id, name, units)
    admit(move)
    _require_free_name(move)
    move.warnings += found_by_name(LinkedSymbols(session, symbol.name, [each.node for each in symbol.declarations]))
    loading = Loading(graph)

    newly_exported = supply_needs(move)
    _keep_offering(move, redirect_importers(move))
    is_exported = _import_back(move) or bool(move.offered)
    for helper in newly_exported:
        if is_per_instance(needed := move.old.declared[helper][0]) and not graph.is_type((move.home, helper)):
            place = needed.place(f"It needs `{helper}`, which belongs to each instance of the component")
            raise move.refusal("not-movable", [place], "Pass that as an argument first, or move it first.")
        _judge_new_export(move, move.home, helper)
    if is_exported:
        _judge_new_export(move, move.target, move.exported_as)
    roots = carry(move, loading, is_exported=is_exported)
    _keep_modules(move, is_exported=is_exported, home_exports=bool(newly_exported))
    keep_imports_for_effects(move, loading)

    splices = {document_id: edit.finish([*roots, *units]) for document_id, edit in move.edits.items()}
    splices[move.target] = with_inner_splices(move, splices[move.target])
    rewrite = Rewrite(
        {document_id: some for document_id, some in splices.items() if some},
        removed=frozenset().union(*(edit.removed for edit in move.edits.values())),
        moved=frozenset(root.id for root in roots).union(*(edit.moved for edit in move.edits.values())),
        warnings=tuple(move.warnings),
    )
    return SymbolMove(rewrite, frozenset(unit.id for unit in units), tuple(move.obstacles))


def _require_free_name(move: Move) -> None:
    new, name = move.new, move.name
    if (
        name == "default"
        and move.exported_as == name
        and move.graph.exported(move.target, name) not in (None, move.origin)
    ):
        raise move.clash(move.units[0], "It has no name, and the target has a default export of its own")
    if new.binds(name) and move.graph.origin(move.target, name) != move.origin:
        node = new.imports[name].node if name in new.imports else new.declared[name][0]
        raise move.clash(node, f"The target has another `{name}`")
    if not new.binds(name) and (tokens := move.uses(new, [name])[name]):
        raise move.clash(tokens[0], f"The target means a global by `{name}`")


def _keep_offering(move: Move, stuck: list[Place]) -> None:
    if not stuck:
        return
    specifier, is_type = move.require_specifier(move.home, move.target), move.graph.is_type(move.origin)
    move.edit(move.home).links += [Link("export", specifier, move.exported_as, name, is_type) for name in move.offered]
    remark = f", so {move.old.source.path} re-exports `{move.name}`"
    move.warnings += [EditWarning("re-exported", Place(each.path, each.line, each.message + remark)) for each in stuck]


def _import_back(move: Move) -> bool:
    """Whether the old file still uses the symbol."""
    offers = [each.node for each in move.old.exports.values() if each.local == move.name]
    tokens = [
        token
        for token in move.uses(move.old, [move.name])[move.name]
        if not move.travels(move.home, token.start) and not any(offer.contains(token) for offer in offers)
    ]
    if not tokens and move.name not in move.documented(travelling=False):
        return False
    forbid_assignments(move, tokens)
    specifier = move.require_specifier(move.home, move.target)
    is_type = wants_type_import(move, move.home, move.origin, tokens)
    move.edit(move.home).links.insert(0, Link("import", specifier, move.exported_as, move.name, is_type))
    return True


def _judge_new_export(move: Move, module: DocumentId, name: str) -> None:
    """A new export also appears in each barrel above its module, and in each object that stands for one of them."""
    graph = move.graph
    origin = move.origin if module == move.target else (module, name)
    for gainer in (module, *(graph.barrels_of(module) if name != "default" else ())):
        top, present = graph.top(gainer), graph.exported(gainer, name)
        if present == origin or (gainer != module and (name in top.exports or name in top.reexports)):
            continue
        if present:
            node = next(iter(graph.declarations(present)), top.source.root)
            raise move.clash(node, f"{top.source.path} exports this other `{name}`")
        if gainer in graph.entry_points:
            move.warnings.append(
                EditWarning("new-export", Place(top.source.path, 1, f"This entry point now exports `{name}`"))
            )
        for importer in {mention.entry.document_id for mention in graph.mentions_of[gainer] if mention.token}:
            user = graph.top(importer)
            names = [
                a.local for a in user.imports.values() if a.name == NAMESPACE and graph.module(a.specifier) == gainer
            ]
            move.obstacles += [
                EditWarning(
                    "namespace-changed", token.place(f"`{token.text}` is used as an object, and would gain `{name}`")
                )
                for tokens in (move.uses(user, names).values() if names and not graph.is_type(origin) else ())
                for token in tokens
                if members_taken(token) is None
                and not user.in_types[token.row]
                and token.owner.kind != "ExportSpecifier"
            ]


def _keep_modules(move: Move, *, is_exported: bool, home_exports: bool) -> None:
    """`export {}` is there exactly where nothing else says that a file is a module."""
    home, target = move.edit(move.home), move.edit(move.target)
    if is_exported:
        empty = (each for each in move.new.statements if each.kind == "ExportDeclaration" and each.size <= 7)
        target.dropped.update(
            each for each in empty if each not in move.new.stars and b"{}" in each.code.replace(b" ", b"")
        )
    for edit, gains_export in ((home, home_exports), (target, is_exported)):
        staying = [each for each in edit.top.statements if not edit.is_emptied(each)]
        says_so = gains_export or edit.links or any(map(marks_a_module, staying))
        entry, resolver = move.graph.entry(edit.source.document_id), move.graph.resolver
        is_forced = resolver.follows_node(entry) or resolver.options(entry).get("moduleDetection") == _FORCED_MODULES
        if not (says_so or is_forced or is_component(entry)):
            edit.additions[edit.top.statements[-1] if edit.top.statements else None].append(
                b"export {}" + edit.style.semicolon
            )
