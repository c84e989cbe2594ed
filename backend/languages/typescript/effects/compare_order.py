"""Comparing what happens while modules load, before and after a move, from each place where loading can begin."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, combinations

from pando.backend.languages.capabilities.move_symbol import SymbolMove
from pando.backend.languages.typescript.effects.module_effects import ModuleEffects
from pando.backend.languages.typescript.effects.module_order import Loading, Module
from pando.backend.languages.typescript.modules.graph import ModuleGraph, Origin
from pando.backend.languages.typescript.modules.top_level import is_erased, names_declared_by
from pando.backend.model.ids import DocumentId
from pando.backend.model.refusal import EditWarning, Place
from pando.backend.model.syntax import Node


@dataclass(frozen=True, slots=True)
class _Step:
    """A top-level statement or declarator, or with no `node` a dependency that is imported for its effects."""

    key: int | str
    node: Node | None
    conduct: ModuleEffects

    @property
    def name(self) -> str:
        return (
            f"`{self.node.preview}`" if self.node else f"The import of {str(self.key).rpartition('node_modules/')[2]}"
        )


def compare_loading(
    old: ModuleGraph, new: ModuleGraph, move: SymbolMove
) -> tuple[list[EditWarning], list[EditWarning]]:
    return _Comparison(Loading(old), Loading(new), move).run()


class _Comparison:
    def __init__(self, before: Loading, after: Loading, move: SymbolMove) -> None:
        self._before = before
        self._after = after
        self._code = move.code
        self._home, self._target = (
            next(each for each in move.rewrite.splices if side.graph.top(each).source.node(min(move.code)))
            for side in (before, after)
        )
        self._obstacles: dict[object, EditWarning] = {}
        self._cautions: dict[object, EditWarning] = {}

    def run(self) -> tuple[list[EditWarning], list[EditWarning]]:
        compared = set()
        for root in sorted(self._before.roots | self._after.roots):
            then, now, rest = self._differing(self._before.order([root]), self._after.order([root]))
            is_program = self._is_program(root)
            if (then or now) and (key := (tuple(then), tuple(now), tuple(rest), is_program)) not in compared:
                compared.add(key)
                old, new = self._steps(self._before, then), self._steps(self._after, now)
                self._compare_readiness(root, old, new, set(rest))
                if is_program:
                    self._compare_effects(
                        root, old, new, set(self._before.order([root])) & set(self._after.order([root]))
                    )
        return list(self._obstacles.values()), list(self._cautions.values())

    def _is_program(self, root: DocumentId) -> bool:
        """A file that nothing imports, on one side of the move or because it is the target, may only hold names."""
        before = self._before
        if root in before.graph.entry_points or (root in before.roots & self._after.roots and root != self._target):
            return True
        staying = (unit for unit in before.units(root) if unit.id not in self._code)
        return any(before.conducts.of(unit).is_loud for unit in staying)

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
    def _steps(loading: Loading, modules: list[Module]) -> list[_Step]:
        steps = []
        for module in modules:
            if isinstance(module, str):
                steps.append(_Step(module, None, ModuleEffects(is_loud=True)))
            else:
                steps += [_Step(unit.id, unit, loading.conducts.of(unit)) for unit in loading.units(module)]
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
                is_shared = any(module in lasting for module, _ in step.conduct.writes)
                is_lasting = is_shared and step.node and not side.is_vouched_for(step.node.source.document_id)
                if (
                    step.conduct.is_loud
                    or is_lasting
                    or any(
                        side.conducts.conflict(step.conduct, each.conduct)
                        for each in steps
                        if step.conduct.writes and each.key in others
                    )
                ):
                    self._report(self._obstacles, root, step, f"would {change}")
                elif step.conduct.is_opaque and step.key in self._code:
                    self._report(self._cautions, root, step, f"may have effects, and would {change}")
        conducts, displaced = self._before.conducts, _displaced(old, position)
        written = {origin for step in displaced for origin in step.conduct.writes}
        telling = [
            step
            for step in displaced
            if step.conduct.is_loud
            or step.conduct.is_opaque
            or step.conduct.writes
            or conducts.sees(step.conduct, written)
        ]
        for first, second in combinations(telling, 2):
            if position[first.key] < position[second.key]:
                continue
            if conducts.conflict(first.conduct, second.conduct):
                self._report(self._obstacles, root, second, f"would run before {first.name}, not after it")
            elif all(each.conduct.is_loud or each.conduct.is_opaque for each in (first, second)):
                step = first if first.key in self._code else second
                self._report(self._cautions, root, step, "may have effects, and would run at another moment")

    def _report(self, found: dict[object, EditWarning], root: DocumentId, step: _Step, what: str) -> None:
        """An obstacle is placed in the code as it is, which is how a refusal leaves it."""
        start = self._before.graph.entry(root).path
        message = f"{step.name} {what} when {start} is loaded"
        node = step.node
        if node and found is self._obstacles:
            home = self._home if node.id in self._code else node.source.document_id
            node = self._before.graph.top(home).source.node(node.id) or node
        found.setdefault(step.key, EditWarning("load-order", node.place(message) if node else Place(start, 1, message)))


def _displaced(steps: list[_Step], position: dict[int | str, int]) -> list[_Step]:
    """The steps that change places with some other."""
    staying = [step for step in steps if step.key in position]
    places = [position[step.key] for step in staying]
    latest, earliest = accumulate(places, max), list(accumulate(places[::-1], min))[::-1]
    return [step for step, high, low in zip(staying, latest, earliest, strict=True) if high != low]


def _early_reads(loading: Loading, steps: list[_Step], later: set[Module]) -> Iterator[tuple[_Step, Origin]]:
    """The reads of declarations that have yet to run. A function is ready once its module's imports are."""
    waiting: dict[Origin, int] = {}
    for index, step in enumerate(steps):
        if step.node and not is_erased(step.node):
            for name in names_declared_by(step.node):
                waiting.setdefault((step.node.source.document_id, name), index)
    for index, step in enumerate(steps):
        for origin in step.conduct.reads:
            if waiting.get(origin, -1) > index or origin[0] in later:
                units = loading.graph.declarations(origin)
                is_own = step.node is not None and step.node.source.document_id == origin[0]
                is_hoisted = is_own and any(unit.kind == "FunctionDeclaration" for unit in units)
                if not (is_hoisted or all(map(is_erased, units))):
                    yield step, origin
