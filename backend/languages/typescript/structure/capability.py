"""What insert and transform-nodes ask of TypeScript, each question led to the module that answers it."""

from collections.abc import Iterator, Sequence

from pando.backend.languages.capabilities.structure import (
    ContextKeyword,
    Fragment,
    Numbering,
    Placement,
    Refill,
    Structuring,
    Swap,
)
from pando.backend.languages.typescript.formatting.extents import extent_of
from pando.backend.languages.typescript.structure.context_keywords import context_keywords
from pando.backend.languages.typescript.structure.fragments import read_fragment
from pando.backend.languages.typescript.structure.rewrites import placements
from pando.backend.languages.typescript.structure.slots import body_of
from pando.backend.languages.typescript.structure.syntax_errors import grammar_errors, syntax_errors
from pando.backend.languages.typescript.structure.trivia import trivia_splice
from pando.backend.model.refusal import Place
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node, Source


class TypeScriptStructuring(Structuring):
    def comments_start(self, node: Node) -> int:
        if not node.source.text[node.full_start : node.start].strip():
            return node.start
        extent = extent_of(node)
        return node.start if extent.guard else extent.start

    def body_of(self, node: Node) -> tuple[Node, int] | None:
        return body_of(node)

    def fragment(self, slot: Node, code: str, numbering: Numbering) -> Fragment:
        return read_fragment(self.language, slot, code.encode(), numbering)

    def placements(
        self, refills: Sequence[Refill], swap: Swap | None, fragment: Fragment | None
    ) -> Iterator[Placement]:
        return placements(refills, swap, fragment)

    def trivia_splice(self, node: Node, trivia: str) -> Splice:
        return trivia_splice(node, trivia.encode())

    def syntax_errors(self, source: Source, other: Source | None) -> list[Place]:
        errors = syntax_errors(self.language, source) + grammar_errors(self.language, source, other)
        return [source.place(*error) for error in errors]

    def opts_out_of_checks(self, source: Source) -> bool:
        return b"@ts-nocheck" in source.text

    def context_keywords(self, root: Node) -> list[ContextKeyword]:
        return context_keywords(root)
