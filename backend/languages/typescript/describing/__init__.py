"""Describing symbols in the compiler's words."""

from collections.abc import Sequence

from pando.backend.languages.capabilities.describing import Describing, Description
from pando.backend.languages.interface import Program
from pando.backend.languages.typescript.compiler.sessions import Session
from pando.backend.languages.typescript.describing.describer import Describer
from pando.backend.languages.typescript.describing.finding import exported_as, global_named, importing, symbol_at
from pando.backend.languages.typescript.language import TypeScript
from pando.backend.model.syntax import Node


class TypeScriptDescribing(Describing):
    language: TypeScript

    def at(self, program: Program, node: Node, members: Sequence[str] = ()) -> Description | None:
        def work(session: Session) -> Description | None:
            checker = session.checker_of(node.source.document_id)
            return Describer(checker).describe(symbol_at(checker, node), members)

        return self.language.within(program, work)

    def outside(self, program: Program, name: str, members: Sequence[str]) -> list[Description]:
        def work(session: Session) -> list[Description]:
            for find in (global_named, exported_as):
                for checker in session.checkers:
                    describer = Describer(checker)
                    if found := [
                        each for symbol in find(checker, name) if (each := describer.describe(symbol, members))
                    ]:
                        return found
            return []

        return self.language.within(program, work)

    def in_module(self, program: Program, module: str, members: Sequence[str]) -> Description | None:
        def work(session: Session) -> Description | None:
            with importing(session, module) as found:
                return Describer(found[0]).describe(found[1], members) if found else None

        return self.language.within(program, work)


IMPLEMENTATION = TypeScriptDescribing
