"""Comparing what happens while modules load, before and after a move, from each place where loading can begin."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from pando.backend.languages.capabilities.move_symbol import SymbolMove
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.effects.aliases import GLOBALS
from pando.backend.languages.typescript.effects.module_effects import ModuleEffects
from pando.backend.languages.typescript.effects.module_order import Loading, Module, displaced
from pando.backend.languages.typescript.modules.graph import ModuleGraph, Origin
from pando.backend.languages.typescript.modules.top_level import is_erased, names_declared_by
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.risks import Risk
from pando.backend.model.syntax import Node


@dataclass(frozen=True, slots=True)
class _Step:
    """A top-level statement or declarator, or with no `node` a module that cannot be read."""

    key: int | str
    node: Node | None
    effects: ModuleEffects

    @property
    def name(self) -> str:
        return (
            f"`{self.node.preview}`" if self.node else f"The import of {str(self.key).rpartition('node_modules/')[2]}"
        )

    def may_affect(self, other: "_Step") -> bool:
        if self.node is None and GLOBALS in other.effects.reads:
            return True
        return all(step.effects.is_loud or step.effects.is_opaque for step in (self, other))


class LoadComparison:
    def __init__(self, old: Session, new: Session, move: SymbolMove) -> None:
        self._before = Loading(ModuleGraph(old))
        self._after = Loading(ModuleGraph(new))
        self._code = move.code
        self._home, self._target = (
            next(each for each in move.rewrite.splices if side.graph.top(each).source.node(min(move.code)))
            for side in (self._before, self._after)
        )
        self._obstacles: dict[object, EditWarning] = {}
        self._risks: dict[object, EditWarning] = {}

    def run(self) -> tuple[list[EditWarning], list[EditWarning]]:
        compared = set()
        for root in sorted(self._before.roots | self._after.roots):
            before, after = self._before.order([root]), self._after.order([root])
            then, now, rest = self._differing(before, after)
            is_program = self._is_program(root)
            if (then or now) and (key := (tuple(then), tuple(now), tuple(rest), is_program)) not in compared:
                compared.add(key)
                loud = self._before.imported_for_effects({*before, *after})
                old, new = self._steps(self._before, then, loud), self._steps(self._after, now, loud)
                self._compare_readiness(root, old, new, set(rest))
                if is_program:
                    self._compare_effects(root, old, new, set(before) & set(after))
        return list(self._obstacles.values()), list(self._risks.values())

    def _is_program(self, root: DocumentId) -> bool:
        """A file that nothing imports, on one side of the move or because it is the target, may only hold names."""
        before = self._before
        if root in before.graph.entry_points or (root in before.roots & self._after.roots and root != self._target):
            return True
        staying = (unit for unit in before.units(root) if unit.id not in self._code)
        return any(before.analysis.of(unit).is_loud for unit in staying)

    def _differing(self, then: list[Module], now: list[Module]) -> tuple[list[Module], list[Module], list[Module]]:
        """Both orders without the beginning and the end that they share, and that end."""

        def shared(pairs: Iterator[tuple[Module, Module]], most: int) -> int:
            unlike = (at for at, (a, b) in enumerate(pairs) if a != b or a in (self._home, self._target))
            return next(unlike, most)

        first = shared(zip(then, now, strict=False), min(len(then), len(now)))
        then, now = then[first:], now[first:]
        last = shared(zip(then[::-1], now[::-1], strict=False), min(len(then), len(now)))
        return then[: len(then) - last], now[: len(now) - last], now[len(now) - last :]

    @staticmethod
    def _steps(loading: Loading, modules: list[Module], loud: Collection[Module] = ()) -> list[_Step]:
        steps = []
        for module in modules:
            if isinstance(module, str):
                steps.append(_Step(module, None, ModuleEffects(is_loud=module in loud, is_opaque=True)))
            else:
                steps += [_Step(unit.id, unit, loading.analysis.of(unit)) for unit in loading.units(module)]
        return steps

    def _compare_readiness(self, root: DocumentId, old: list[_Step], new: list[_Step], rest: set[Module]) -> None:
        known = {(step.key, origin[1]) for step, origin in _early_reads(self._before, old, rest)}
        ran = {step.key for step in old}
        for step, origin in _early_reads(self._after, new, rest):
            read = (step.key, origin[1])
            if read not in known and (step.key in ran or read not in self._usual_early_reads):
                self._report(self._obstacles, root, step, f"would read `{origin[1]}` before it is ready")

    @cached_property
    def _usual_early_reads(self) -> set[tuple[int | str, str]]:
        """Those of the modules that a root newly loads, which it reaches through one of the two files."""
        orders = (self._steps(self._before, self._before.order([each])) for each in (self._home, self._target))
        return {(step.key, origin[1]) for steps in orders for step, origin in _early_reads(self._before, steps, set())}

    def _compare_effects(self, root: DocumentId, old: list[_Step], new: list[_Step], lasting: set[Module]) -> None:
        """The `lasting` modules run on both sides, so whatever runs later may see a change to their objects."""
        position = {step.key: index for index, step in enumerate(new)}
        ran = {step.key for step in old}
        sides = ((self._before, old, position, "no longer run"), (self._after, new, ran, "newly run"))
        for side, steps, others, change in sides:
            for step in steps:
                if step.key in others:
                    continue
                is_shared = any(module in lasting for module, _ in step.effects.writes)
                is_lasting = is_shared and step.node and not side.is_vouched_for(step.node.source.document_id)
                staying = (other.effects for other in steps if step.effects.writes and other.key in others)
                if step.effects.is_loud or is_lasting or any(side.analysis.conflict(step.effects, e) for e in staying):
                    self._report(self._obstacles, root, step, f"would {change}")
                elif step.effects.is_opaque and step.key in self._code:
                    self._report(self._risks, root, step, f"may have effects, and would {change}")
        analysis, keys = self._before.analysis, set(displaced([step.key for step in old], list(position)))
        shifted = [step for step in old if step.key in keys]
        # A module that cannot be read may set any global.
        written = {origin for step in shifted for origin in (step.effects.writes if step.node else [GLOBALS])}
        telling = [
            step
            for step in shifted
            if step.effects.is_loud
            or step.effects.is_opaque
            or step.effects.writes
            or analysis.sees(step.effects, written)
        ]
        for first, second in combinations(telling, 2):
            if position[first.key] < position[second.key]:
                continue
            if analysis.conflict(first.effects, second.effects):
                self._report(self._obstacles, root, second, f"would run before {first.name}, not after it")
            elif first.may_affect(second) or second.may_affect(first):
                step = first if first.key in self._code else second
                self._report(self._risks, root, step, "may have effects, and would run at another moment")

    def _report(self, found: dict[object, EditWarning], root: DocumentId, step: _Step, what: str) -> None:
        """It is placed in the code as it is, which is how a refusal leaves it."""
        start = self._before.graph.entry(root).path
        message = f"{step.name} {what} when {start} is loaded"
        node = step.node
        if node:
            home = self._home if node.id in self._code else node.source.document_id
            node = self._before.graph.top(home).source.node(node.id) or node
        kind = EditWarning if found is self._obstacles else Risk
        found.setdefault(step.key, kind("load-order", node.place(message) if node else Place(start, 1, message)))


def _early_reads(loading: Loading, steps: list[_Step], later: set[Module]) -> Iterator[tuple[_Step, Origin]]:
    """The reads of declarations that have yet to run. A function is ready once its module's imports are."""
    waiting: dict[Origin, int] = {}
    for index, step in enumerate(steps):
        if step.node and not is_erased(step.node):
            for name in names_declared_by(step.node):
                waiting.setdefault((step.node.source.document_id, name), index)
    for index, step in enumerate(steps):
        for origin in step.effects.reads:
            if (waiting.get(origin, -1) > index or origin[0] in later) and loading.awaited_by(step.node, origin):
                yield step, origin
