"""What insert and transform-nodes ask of TypeScript. The larger questions are led to the module that answers them."""

import re
from codecs import BOM_UTF8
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
from pando.backend.languages.typescript.formatting.style import style_of
from pando.backend.languages.typescript.structure.context_keywords import context_keywords
from pando.backend.languages.typescript.structure.fragments import read_fragment
from pando.backend.languages.typescript.structure.rewrites import placements
from pando.backend.languages.typescript.structure.slots import body_of
from pando.backend.languages.typescript.structure.syntax_errors import grammar_errors, syntax_errors
from pando.backend.languages.typescript.syntax.concrete_tree import TRIVIA
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node, Source

_SHEBANG = re.compile(rb"#![^\r\n]*")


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
        """The text is put as it is given, in the file's line ending. A BOM stays, and a shebang unless one is given."""
        source, text = node.source, trivia.encode()
        node = node if node.row else source.token_at(0)
        start, end = (node.full_start, node.start) if node.row else (0, len(source.text))
        # An unterminated comment would run on over the token that is put after it here.
        found = TRIVIA.match(text + b"\n;")
        if not found or found.end() != len(text) + 1 or (start and text.startswith(b"#!")):
            hint = "Send white space and complete comments only. Code goes in with insert."
            raise Refusal("syntax-error", "`trivia` holds something other than white space and comments.", hint)
        newline = style_of(source).newline
        text = re.sub(rb"\r\n|\r|\n", newline, text)
        if start == 0:
            if source.text.startswith(BOM_UTF8):
                start, text = len(BOM_UTF8), text.removeprefix(BOM_UTF8)
            if (shebang := _SHEBANG.match(source.text, start)) and not text.startswith(b"#!"):
                start, text = shebang.end(), newline + text.removeprefix(newline)
        return Splice(start, end, (text,))

    def syntax_errors(self, source: Source, other: Source | None) -> list[Place]:
        errors = syntax_errors(self.language, source) + grammar_errors(self.language, source, other)
        return [source.place(*error) for error in errors]

    def opts_out_of_checks(self, source: Source) -> bool:
        return b"@ts-nocheck" in source.text

    def context_keywords(self, root: Node) -> list[ContextKeyword]:
        return context_keywords(root)
