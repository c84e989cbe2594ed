"""Structural edits of a described language: bodies, new code, comments, and keywords that depend on their place."""

import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from pando.backend.languages.capabilities.structure import (
    ContextKeyword,
    Fragment,
    Numbering,
    Placement,
    Refill,
    Structuring,
    Swap,
)
from pando.backend.languages.shared.nested_splices import nested
from pando.backend.languages.treesitter.description import Description
from pando.backend.languages.treesitter.language import DescribedLanguage
from pando.backend.languages.treesitter.structure.extents import BODY_ROLES, Extent, extents_of, whole_extents
from pando.backend.languages.treesitter.structure.fragments import read_fragment
from pando.backend.languages.treesitter.structure.indentation import newline_of, with_newline
from pando.backend.languages.treesitter.structure.lists import Arrangement, needs_filler
from pando.backend.languages.treesitter.structure.writer import Writer
from pando.backend.model.ids import NodeId
from pando.backend.model.refusal import Place, Refusal, invalid
from pando.backend.model.splices import Rewrite, Splice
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
        """As the code around it is written; else in parentheses or, in a list, on lines of its own."""
        description = self.language.description
        fresh = {each.node: each for each in whole_extents(description, fragment)} if fragment else {}
        return (_placement(description, refills, swap, fresh, forced) for forced in (False, True))

    def trivia_splice(self, node: Node, trivia: str) -> Splice:
        """The text is put as it is given, in the file's line ending. A BOM stays, and a shebang unless one is given."""
        description, source = self.language.description, node.source
        node = node if node.row else source.token_at(0)
        if any(each.kind in description.strings and each.start < node.start for each in node.ancestors()):
            raise invalid(f"Node {node.id} is inside a string.", "Use the string, or a node around it.")
        start, end = (node.full_start, node.start) if node.row else (0, len(source.text))
        newline = newline_of(source)
        text = with_newline(trivia.encode(), newline).removeprefix(BOM_UTF8)
        pattern = re.compile(rb"(?:#![^\r\n]*)?(?>[\s,]|\\\r?\n|%s)*" % description.comment)
        if not pattern.fullmatch(source.text[start:end].removeprefix(BOM_UTF8)):
            raise invalid(f"A directive stands before node {node.id}.", "Change it with edit.")
        if not pattern.fullmatch(text):
            hint = "Send white space and complete comments only. Code goes in with insert."
            raise Refusal("syntax-error", "`trivia` holds something other than white space and comments.", hint)
        if start == 0:
            start = len(BOM_UTF8) if source.text.startswith(BOM_UTF8) else 0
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


def _placement(
    description: Description, refills: Sequence[Refill], swap: Swap | None, fresh: Mapping[Node, Extent], forced: bool
) -> Placement:
    splices: defaultdict[Source, list[Splice]] = defaultdict(list)
    homes, lengths, removed = dict[NodeId, NodeId](), dict[NodeId, int](), set[NodeId]()
    for refill in refills:
        sequence, old, new = refill.sequence, set(refill.sequence.values), set(refill.values)
        removed |= {value.id for value in old - new}
        homes |= {value.id: sequence.id for value in new - old}
        lengths[sequence.id] = len(new) + needs_filler(description, refill)
        arrangement = Arrangement(description, refill, fresh, forced and not new <= old)
        splices[sequence.source].append(arrangement.splice())
    grouped = frozenset([swap.new.id] if swap and forced and not description.aligns else [])
    if swap:
        extent = fresh.get(swap.new) or Extent.bare(swap.new)
        splices[swap.old.source].append(_swapped(description, swap.old, extent, swap.new in fresh, bool(grouped)))
        homes[swap.new.id] = swap.old.owner.id
        removed.add(swap.old.id)
    by_document = {source.document_id: nested(source, some) for source, some in splices.items()}
    rewrite = Rewrite(by_document, removed=frozenset(removed - homes.keys()), moved=frozenset(homes))
    return Placement(rewrite, homes, lengths, grouped)


def _swapped(description: Description, old: Node, new: Extent, is_new: bool, grouped: bool) -> Splice:
    writer = Writer(description, old.source, old.start)
    margin, text = writer.margin, old.source.text
    writer.text(b"(" if grouped else _space_beside(text[old.start - 1 : old.start]))
    writer.code(new, is_new=is_new)
    ends_line = not grouped and text[old.end : old.end + 1] in (b"\r", b"\n", b"")
    if new.ends_in_comment and not ends_line:
        writer.text(margin.newline + margin.indent)
    writer.text(b")" if grouped else _space_beside(text[old.end : old.end + 1]))
    return writer.splice(old.end)


def _space_beside(character: bytes) -> bytes:
    return b" " if character.isalnum() else b""
