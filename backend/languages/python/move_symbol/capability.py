"""`PythonSymbolMoving`, by which the rest of Pando reaches this folder."""

from collections.abc import Sequence

from pando.backend.languages.capabilities.move_symbol import SymbolMove, SymbolMoving
from pando.backend.languages.interface import Program
from pando.backend.languages.python.effects.module_order import compare_loading
from pando.backend.languages.python.language import Python
from pando.backend.languages.python.move_symbol.planner import plan_move
from pando.backend.languages.python.semantics.targets import keys_of
from pando.backend.model.facts import Symbol
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node, Source


class PythonSymbolMoving(SymbolMoving):
    language: Python

    def plan(self, program: Program, symbol: Symbol, target: Source) -> SymbolMove:
        with self.language.analysing(program) as analysis:
            return plan_move(analysis, program, symbol, target)

    def judge_loading(
        self, before: Program, after: Program, move: SymbolMove
    ) -> tuple[list[EditWarning], list[EditWarning]]:
        with self.language.analysing(before) as old, self.language.analysing(after) as new:
            return compare_loading(old, new, set(move.rewrite.splices))

    def alias_ends(self, program: Program, declarations: Sequence[Node]) -> dict[int | str, frozenset[int | str]]:
        with self.language.analysing(program) as analysis:
            names, found = analysis.names, filter(None, map(self.language.declaration_at, declarations))
            return {each.node.id: keys_of(names.ends(names.imported(each))) for each in found if each.kind == "alias"}
