"""Top-level code that reads a declaration before that has run.

    a.ts  import { b } from "./b"; export const a = 1;
    b.ts  import { a } from "./a"; export const b = a;      reads `a` too early, when a.ts is loaded first

A module's imports have run before it unless they lead back to it. So outside a cycle only its own later declarations
can be missing, and it makes no difference where loading began.
"""

import contextlib
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping
from graphlib import CycleError, TopologicalSorter

from pando.backend.languages.capabilities.load_order import EarlyRead, LoadOrder
from pando.backend.languages.interface import Program
from pando.backend.languages.shared.memo import memoized
from pando.backend.languages.typescript.effects.call_syntax import MEMBERS
from pando.backend.languages.typescript.effects.module_order import Loading, Module
from pando.backend.languages.typescript.effects.name_uses import NameUses
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.graph import ModuleGraph
from pando.backend.languages.typescript.modules.mentions import loading_calls
from pando.backend.languages.typescript.modules.top_level import TopLevel, is_reference, specifier_of
from pando.backend.languages.typescript.syntax.names import spelling
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node, Source

_METHODS = (*MEMBERS, "PropertyAssignment")


class TypeScriptLoadOrder(LoadOrder):
    language: TypeScript

    def imports(self, source: Source) -> list[Hashable]:
        """An import that gives only types may be dropped, so it counts whether a name is used as a value."""
        top = source.derived(TopLevel)
        found: list[Hashable] = [frozenset(top.reexports), *(argument.code for _, argument in loading_calls(source))]
        for statement in top.loaders:
            aliases = top.aliases_in(statement)
            is_used = not aliases or any(each.local in top.used_values for each in aliases)
            found.append((spelling(specifier_of(statement) or statement), is_used))
        return found

    def may_lead_to(self, program: Program, code: Collection[Node], others: Collection[Node]) -> bool:
        around = {each for other in others for each in (other, *other.ancestors())}
        return self.language.within(program, lambda session: _leads_into(ModuleGraph(session), code, around))

    def early_reads(self, program: Program, changed: Collection[DocumentId], *, only_imported: bool) -> list[EarlyRead]:
        readers = () if only_imported else changed
        reads = self.language.within(program, lambda session: _Reads(ModuleGraph(session)).in_cycles_and(readers))
        return [read for read in reads if not (only_imported and read.is_own)]

    def shared_early_reads(self, program: Program, reads: Collection[EarlyRead]) -> set[EarlyRead]:
        return self.language.within(program, lambda session: _Reads(ModuleGraph(session)).among(reads))


class _Reads:
    def __init__(self, graph: ModuleGraph) -> None:
        self._graph, self._loading = graph, Loading(graph)

    def in_cycles_and(self, changed: Collection[DocumentId]) -> list[EarlyRead]:
        loading = self._loading
        imports = {module: loading.imports(module) for module in loading.order(sorted(loading.roots))}
        cyclic = {module for module in _in_cycles(imports) if not isinstance(module, str)}
        alone = [module for module in sorted(changed) if module in imports and module not in cyclic]
        found = [read for module in alone for read in self._from(module, {module})]
        return found + [read for root in sorted(loading.roots) if cyclic for read in self._from(root, cyclic)]

    def among(self, reads: Collection[EarlyRead]) -> set[EarlyRead]:
        homes = defaultdict(set)
        for read in reads:
            if read.first in self._graph.program.manifest.entries:
                homes[read.first].add(read.statement.source.document_id)
        return {read for first, modules in homes.items() for read in self._from(first, modules)}.intersection(reads)

    def _from(self, first: DocumentId, readers: Collection[DocumentId]) -> Iterator[EarlyRead]:
        position = {module: index for index, module in enumerate(self._loading.order([first]))}
        for reader in (module for module in sorted(readers) if module in position):
            for home, reads in self._needs(reader).items():
                if position.get(home, -1) >= position[reader]:
                    for unit, declaration, name in reads:
                        yield EarlyRead(first, unit.id, declaration.id, unit, name)

    @memoized
    def _needs(self, reader: DocumentId) -> dict[Module, list[tuple[Node, Node, str]]]:
        """By module: a statement of the reader, and a declaration that it needs and that does not stand before it."""
        needs = defaultdict(list)
        for unit in self._loading.units(reader):
            for origin in sorted(self._loading.analysis.reads_of(unit), key=str):
                home, name = origin
                declaration = self._loading.awaited_by(unit, origin)
                if declaration and (home != reader or declaration.row > unit.row):
                    needs[home].append((unit, declaration, name))
        return needs


def _leads_into(graph: ModuleGraph, code: Collection[Node], targets: set[Node]) -> bool:
    """Whatever is named counts as called, which spares finding what each callee may be."""
    naming, pending, seen = NameUses(graph), list(code), set(code)
    methods = {name.code for each in targets if each.kind in _METHODS and (name := each.child("name"))}
    for node in pending:
        erased = graph.top(node.source.document_id).in_types
        for token in (each for each in node.descendants("Identifier", "PrivateIdentifier") if not erased[each.row]):
            if token.owner.kind == "PropertyAccessExpression" and token.field == "name" and token.code in methods:
                return True
            if is_reference(token):
                local = naming.local(token)
                named = [local] if local else graph.declarations(naming.origin(token)[0])
                if not targets.isdisjoint(named):
                    return True
                pending += [each for each in named if each not in seen]
                seen.update(named)
    return False


def _in_cycles(imports: Mapping[Module, Collection[Module]]) -> set[Module]:
    """With those that lie between two cycles."""
    importers = defaultdict(list)
    for module, imported in imports.items():
        for each in imported:
            importers[each].append(module)
    left = set(imports)
    for sorter in (TopologicalSorter(imports), TopologicalSorter(importers)):
        with contextlib.suppress(CycleError):
            sorter.prepare()
        while ready := sorter.get_ready():
            left.difference_update(ready)
            sorter.done(*ready)
    return left
