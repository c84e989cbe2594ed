"""Which imports stay as `import "…"` when a move takes away their last name.

One behind which something is seen to have an effect always stays. Most lead only to packages, which may have one. Such
an import stays if without it some program would no longer load the package, or would load it in another order.
"""

from collections import defaultdict
from itertools import combinations

from pando.backend.languages.typescript.effects.aliases import GLOBALS
from pando.backend.languages.typescript.effects.module_order import Loading, Module, displaced
from pando.backend.languages.typescript.move_symbol.file_edit import FileEdit
from pando.backend.languages.typescript.move_symbol.links import Link
from pando.backend.languages.typescript.move_symbol.move import Move
from pando.backend.model.ids import DocumentId
from pando.backend.model.syntax import Node


def keep_imports_for_effects(move: Move, loading: Loading) -> None:
    doubtful: list[Node] = []

    def must_stay(statement: Node, lost: list[Module]) -> bool:
        edit = move.edit(statement.source.document_id)
        if loading.loaded_by(statement) == move.target and any(not link.is_type for link in edit.links):
            return False
        own = [module for module in lost if not isinstance(module, str)]
        if len(own) < len(lost):
            doubtful.append(statement)
        is_asked_for = not loading.imported_for_effects(own).isdisjoint(lost)
        return is_asked_for or any(loading.has_effects(module, move.units.__contains__) for module in own)

    for document_id, edit in move.edits.items():
        edit.for_effects.update(loading.imports_to_keep(document_id, edit.dropped | edit.replaced, must_stay))
    if doubtful:
        _Forecast(move, loading).keep_needed(doubtful)


class _Forecast:
    """The order of loading as it will be after the move, worked out from the planned edits."""

    def __init__(self, move: Move, loading: Loading) -> None:
        self._move = move
        self._loading = loading
        self._imports: dict[Module, list[Module]] = {key: self._loaded(edit) for key, edit in move.edits.items()}

    def keep_needed(self, doubtful: list[Node]) -> None:
        for root in sorted(self._loading.roots):
            before = self._loading.order([root])
            loaded = set(before)
            candidates = [statement for statement in doubtful if statement.source.document_id in loaded]
            while candidates and any(harm := self._harm(before, self._imports)):
                best = min(candidates, key=lambda statement: self._harm(before, self._keeping(statement)))
                if self._harm(before, self._keeping(best)) >= harm:
                    break
                self._imports = self._keeping(best)
                self._move.edit(best.source.document_id).for_effects.add(best)

    def _keeping(self, statement: Node) -> dict[Module, list[Module]]:
        document_id = statement.source.document_id
        return self._imports | {document_id: self._loaded(self._move.edit(document_id), statement)}

    def _harm(self, before: list[Module], imports: dict[Module, list[Module]]) -> tuple[int, int]:
        """How many packages a root would lose, and how often one would change places with a module that can tell."""
        after = self._loading.order(before[-1:], changed=imports)
        position = {module: index for index, module in enumerate(after)}
        lost = sum(isinstance(module, str) and module not in position for module in before)
        pairs = combinations(filter(self._can_tell, displaced(before, after)), 2)
        return lost, sum(position[a] > position[b] and (isinstance(a, str) or isinstance(b, str)) for a, b in pairs)

    def _can_tell(self, module: Module) -> bool:
        loading = self._loading
        if isinstance(module, str) or loading.has_effects(module, self._move.units.__contains__):
            return True
        return any(GLOBALS in loading.analysis.of(unit).reads for unit in loading.units(module))

    def _loaded(self, edit: FileEdit, *kept: Node) -> list[Module]:
        """What a file will import, in order."""
        graph, loading, document_id = self._move.graph, self._loading, edit.source.document_id
        running = {*graph.loading_statements(document_id, edit.dropped | edit.replaced), *edit.for_effects, *kept}
        gained: defaultdict[Node | None, list[Module | None]] = defaultdict(list)
        for link in edit.links:
            if link.specifier and not link.is_type and self._is_emitted(document_id, link):
                [target] = graph.resolver.resolve([(graph.entry(document_id), "import", link.specifier)])
                gained[edit.place_of(link)].append(loading.module_at(document_id, link.specifier, target))
        modules = gained[None]
        for statement in edit.top.statements:
            modules += [loading.loaded_by(statement) if statement in running else None, *gained[statement]]
        return [*filter(None, modules), *loading.required_by(document_id)]

    def _is_emitted(self, document_id: DocumentId, link: Link) -> bool:
        """TypeScript leaves out an import whose name is used only in types."""
        move, graph = self._move, self._move.graph
        if graph.keeps_imports(document_id) or link.verb == "export":
            return graph.keeps_imports(document_id) or not graph.is_type(move.origin)
        is_target = document_id == move.target
        top, name = move.old if is_target else graph.top(document_id), (link.model or link).local
        values = (token for token in move.uses(top, [name])[name] if not top.in_types[token.row])
        is_used = any(move.travels(top.source.document_id, token.start) == is_target for token in values)
        return is_used or (is_target and any(name in graph.jsx_names(unit) for unit in move.units))
