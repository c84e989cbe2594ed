"""Describing the symbol at a node, under a global name or in a module, each symbol once."""

from collections.abc import Iterable, Sequence

from pando.backend.languages.capabilities.describe import Describing, Description
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.checker import Checker, CompilerSymbol
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.describe.describer import Describer
from pando.backend.languages.typescript.describe.find_symbol import exported_as, global_named, importing, symbol_at
from pando.backend.languages.typescript.describe.flags import unaliased
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.model.limits import MAX_DESCRIPTIONS
from pando.backend.model.syntax import Node


class TypeScriptDescribing(Describing):
    language: TypeScript

    def at(self, program: Program, nodes: Sequence[Node], members: Sequence[str] = ()) -> list[Description]:
        def work(session: Session) -> list[Description]:
            places = ((session.checker_at(node), node) for node in nodes)
            return _described(((checker, symbol_at(checker, node)) for checker, node in places), members)

        return self.language.within(program, work)

    def outside(self, program: Program, name: str, members: Sequence[str]) -> list[Description]:
        def work(session: Session) -> list[Description]:
            for find in (global_named, exported_as):
                symbols = ((checker, symbol) for checker in session.checkers for symbol in find(checker, name))
                if found := _described(symbols, members):
                    return found
            return []

        return self.language.within(program, work)

    def in_module(self, program: Program, module: str, members: Sequence[str]) -> Description | None:
        def work(session: Session) -> Description | None:
            with importing(session, module) as found:
                return next(iter(_described([found] if found else [], members)), None)

        return self.language.within(program, work)


def _described(symbols: Iterable[tuple[Checker, CompilerSymbol | None]], members: Sequence[str]) -> list[Description]:
    """Many imports may lead to one symbol, and many programs may hold it."""
    found: dict[object, Description | None] = {}
    for checker, symbol in symbols:
        target = unaliased(checker, [symbol])[0] if symbol else None
        if target and (key := (target.name, target.declarations[:1])) not in found:
            found[key] = Describer(checker).describe(symbol, members)
            if sum(map(bool, found.values())) > MAX_DESCRIPTIONS:
                break
    return list(filter(None, found.values()))
