"""Structural edits of a described language: bodies, new code, comments, and keywords that depend on their place."""

import re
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
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.languages.treesitter.structure.extents import BODY_ROLES, extents_of
from pando.backend.languages.treesitter.structure.fragments import read_fragment
from pando.backend.languages.treesitter.structure.indentation import BOM, newline_of, with_newline
from pando.backend.languages.treesitter.structure.rewrites import placements
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node, Source

_SHEBANG = re.compile(rb"#![^\r\n]*")


class DescribedStructuring(Structuring):
    language: DescribedLanguage

    def comments_start(self, node: Node) -> int:
        listed = extents_of(self.language.description, node.parent) if node.parent and node.parent.is_list else []
        return next((extent.start for extent in listed if extent.node == node), node.start)

    def body_of(self, node: Node) -> tuple[Node, int] | None:
        body = (
            node
            if node.is_list
            else _first_list(node, BODY_ROLES) or node.child("elements") or node.child("properties")
        )
        if body is None:
            return None
        is_prologue, values = self.language.description.is_prologue, body.values
        return body, next((index for index, value in enumerate(values) if not is_prologue(value)), len(values))

    def is_filler(self, node: Node) -> bool:
        return node.code == self.language.description.filler

    def fragment(self, slot: Node, code: str, numbering: Numbering) -> Fragment:
        return read_fragment(self.language.description, slot, code.encode(), numbering)

    def placements(
        self, refills: Sequence[Refill], swap: Swap | None, fragment: Fragment | None
    ) -> Iterator[Placement]:
        return placements(self.language.description, refills, swap, fragment)

    def trivia_splice(self, node: Node, trivia: str) -> Splice:
        """The text is put as it is given, in the file's line ending. A BOM stays, and a shebang unless one is given."""
        description, source = self.language.description, node.source
        node = node if node.row else source.token_at(0)
        if any(each.kind in description.strings and each.start < node.start for each in node.ancestors()):
            raise Refusal(
                "invalid-request", f"Node {node.id} is inside a string.", "Use the string, or a node around it."
            )
        start, end = (node.full_start, node.start) if node.row else (0, len(source.text))
        newline = newline_of(source)
        text = with_newline(trivia.encode(), newline).removeprefix(BOM)
        pattern = re.compile(rb"(?:#![^\r\n]*)?(?>[\s,]|\\\r?\n|%s)*" % description.comment)
        if not pattern.fullmatch(source.text[start:end].removeprefix(BOM)):
            raise Refusal("invalid-request", f"A directive stands before node {node.id}.", "Change it with edit.")
        if not pattern.fullmatch(text):
            hint = "Send white space and complete comments only. Code goes in with insert."
            raise Refusal("syntax-error", "`trivia` holds something other than white space and comments.", hint)
        if start == 0:
            start = len(BOM) if source.text.startswith(BOM) else 0
            if (shebang := _SHEBANG.match(source.text, start, end)) and not text.startswith(b"#!"):
                start, text = shebang.end(), newline + text.removeprefix(newline)
        return Splice(start, end, (text,))

    def syntax_errors(self, source: Source, other: Source | None) -> list[Place]:
        return [source.place(flaw.start, flaw.message) for flaw in self.language.flaws(source)]

    def opts_out_of_checks(self, source: Source) -> bool:
        """No later check can be counted on to find a syntax error."""
        return True

    def context_keywords(self, root: Node) -> list[ContextKeyword]:
        holders = self.language.description.context_keywords
        return [
            ContextKeyword(token, next((each for each in token.ancestors() if each.kind in holders[token.kind]), None))
            for token in root.descendants(*holders)
        ]


def _first_list(node: Node, roles: Sequence[str]) -> Node | None:
    """The first with one of these roles that lies in no other list."""
    row = node.row
    while row < node.row + node.size:
        each = Node(node.source, row)
        if each.is_list and each.role in roles:
            return each
        row += each.size if each.is_list else 1
    return None
