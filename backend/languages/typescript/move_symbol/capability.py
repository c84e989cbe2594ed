"""`TypeScriptSymbolMoving`, by which the rest of Pando reaches this folder."""

from collections.abc import Sequence

from pando.backend.languages.capabilities.move_symbol import SymbolMove, SymbolMoving
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.effects.compare_order import compare_loading
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.languages.typescript.modules.graph import ModuleGraph
from pando.backend.languages.typescript.modules.resolve import resolving
from pando.backend.languages.typescript.move_symbol.planner import plan_move
from pando.backend.model.facts import Symbol
from pando.backend.model.refusal import EditWarning
from pando.backend.model.syntax import Node, Source


class TypeScriptSymbolMoving(SymbolMoving):
    language: TypeScript

    def plan(self, program: Program, symbol: Symbol, target: Source) -> SymbolMove:
        def plan(session: Session) -> SymbolMove:
            with resolving(session) as resolver:
                return plan_move(ModuleGraph(resolver), symbol, target)

        return self.language.within(program, plan)

    def judge_loading(
        self, before: Program, after: Program, move: SymbolMove
    ) -> tuple[list[EditWarning], list[EditWarning]]:
        def judge(old_session: Session, new_session: Session) -> tuple[list[EditWarning], list[EditWarning]]:
            with resolving(old_session) as old, resolving(new_session) as new:
                return compare_loading(ModuleGraph(old), ModuleGraph(new), move)

        return self.language.within(before, lambda old: self.language.within(after, lambda new: judge(old, new)))

    def alias_ends(self, program: Program, declarations: Sequence[Node]) -> dict[int | str, frozenset[int | str]]:
        def follow(session: Session) -> dict[int | str, frozenset[int | str]]:
            ends: dict[int | str, frozenset[int | str]] = {}
            for node in declarations:
                checker = session.checker_of(node.source.document_id)
                [alias] = checker.meanings_of("getSymbolOfDeclarationForChecker", [node])
                if alias and alias.is_alias:
                    [end] = checker.targets([alias])
                    # What the compiler cannot find is known only by its name.
                    ends[node.id] = end.keys if end else frozenset([f"unresolved#{alias.symbol.name}"])
            return ends

        return self.language.within(program, follow)
