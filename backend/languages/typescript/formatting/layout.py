"""How one list is laid out: its punctuation, and the white space around its values."""

from codecs import BOM_UTF8
from collections.abc import Sequence
from functools import cached_property
from itertools import pairwise

from pando.backend.languages.typescript.formatting.extents import (
    Extent,
    comments_between,
    has_blank_line,
    is_open,
    next_token_start,
)
from pando.backend.languages.typescript.formatting.style import begins_line, has_break, indent_at, style_of
from pando.backend.languages.typescript.formatting.values import Item, Marks, continues, is_spacious, is_unterminated
from pando.backend.model.syntax import MISSING, Node

_OPERATORS = {"UnionType": b"|", "IntersectionType": b"&"}
_CLAUSES = ("CaseClause", "DefaultClause")


def is_terminated_list(sequence: Node) -> bool:
    """Whether the values end themselves, as statements and members do."""
    return sequence.field in ("statements", "clauses", "members") and sequence.owner.kind != "EnumDeclaration"


def is_comma_list(sequence: Node) -> bool:
    unseparated = sequence.field in ("modifiers", "heritageClauses", "children", "templateSpans")
    return not (unseparated or is_terminated_list(sequence) or sequence.owner.kind in ("JsxAttributes", *_OPERATORS))


def _gap_at_origin(left: Item, right: Item) -> bytes | None:
    """What stood between two values that were neighbours before."""
    one, other = left.extent, right.extent
    if one and other and one.node.source is other.node.source and one.end <= other.start:
        gap = one.node.source.text[one.end : min(other.start, one.end + 200)]
        return None if gap.strip() else gap
    return None


class Layout:
    """The list as it is, and as it will be with `items` for its values.

    `gaps` are the spans around and between the old extents, one more than there are values. `broken` says that values
    get a line each, and `reflowed` that this is new, so that no old gap is of use.
    """

    def __init__(self, sequence: Node, extents: list[Extent], items: Sequence[Item], spread: bool) -> None:
        self.sequence, self.items = sequence, items
        self.source = source = sequence.source
        self.style = style_of(source)
        self.extents = extents
        self._owner = sequence.owner.kind
        self._terminated, self._commas = is_terminated_list(sequence), is_comma_list(sequence)
        self._closed = not (is_open(sequence) or sequence.field in ("declarations", "types") or self._owner in _CLAUSES)
        first = extents[0].start if extents and is_open(sequence) else sequence.full_start
        first = first or (len(BOM_UTF8) if source.text.startswith(BOM_UTF8) else 0)
        stop = extents[-1].end if extents else first
        last = next_token_start(source, stop) if self._closed else stop
        edges = [first, *(edge for each in extents for edge in (each.start, each.end)), last]
        self.gaps = list(zip(edges[::2], edges[1::2], strict=True))
        self._braced = source.text[first - 1 : first] == b"{"

        was_broken = self._was_broken()
        self.broken = was_broken or self._must_break() or (spread and self._terminated)
        self.reflowed = self.broken and not was_broken
        self._outer = indent_at(source, self._outer_line(max(first - 1, 0), last))
        leaders = [each.start for each in extents if begins_line(source, each.start)]
        if self._owner == "SourceFile":
            self.indent = indent_at(source, leaders[0]) if leaders else b""
        elif self._owner in _OPERATORS and extents:
            self.indent = indent_at(source, extents[-1].start)
        elif self.broken or (leaders and sequence.field == "children"):
            self.indent = indent_at(source, leaders[0]) if leaders else self._outer + self.style.indent
        else:
            self.indent = indent_at(source, first)

    def text(self, gap: tuple[int, int]) -> bytes:
        return self.source.text[gap[0] : gap[1]]

    def has_comments(self, gap: tuple[int, int]) -> bool:
        return bool(comments_between(self.source, *gap))

    def _outer_line(self, opening: int, closing: int) -> int:
        """An offset on a line that has the depth of the list's brackets. The opening one may end a wrapped head."""
        owner = self.sequence.owner
        if self._closed and begins_line(self.source, closing):
            return closing
        if not self._terminated or begins_line(self.source, opening) or self._owner == "TypeLiteral":
            return opening
        return owner.owner.start if owner.field and self._owner.endswith("Block") else owner.start

    def _was_broken(self) -> bool:
        if self._owner == "SourceFile":
            return True
        gaps = self.gaps[1:-1] or self.gaps[:1]
        breaks = sum(has_break(self.text(gap)) for gap in gaps)
        return breaks > 0 if self._terminated else 2 * breaks > len(gaps)

    def _must_break(self) -> bool:
        old = {each.node for each in self.extents}
        arriving = [item for item in self.items if item.extent is None or item.extent.node not in old]
        if not arriving or self.sequence.field == "children" or not (self._closed or self._terminated):
            return False
        is_body = (self._terminated and self._owner != "TypeLiteral") or self._owner == "EnumDeclaration"
        return (
            (is_body and not self.extents)
            or any(item.needs_own_line for item in arriving)
            or ((self._braced or self._terminated) and any(has_break(item.code) for item in arriving))
        )

    def line(self, blank: bool = False) -> bytes:
        return self.style.newline * (2 if blank else 1) + self.indent

    def opening(self) -> bytes:
        """What precedes the first value where no old gap says."""
        if self._owner == "SourceFile" or is_open(self.sequence) or self.sequence.field == "children":
            return b""
        if self.broken and (self._closed or self._terminated):
            return self.line()
        return b" " if self._braced or not self._closed or self._owner == "JsxAttributes" else b""

    def closing(self) -> bytes:
        if self._owner == "SourceFile":
            return self.style.newline
        if not self._closed or self.sequence.field == "children":
            return b""
        if self.broken:
            return self.style.newline + self._outer
        return b" " if self._braced or self.source.text.startswith(b"/>", self.gaps[-1][1]) else b""

    def between(self, left: Item, right: Item) -> bytes:
        if self.sequence.field in ("children", "templateSpans"):
            return b""
        if self.sequence.field == "modifiers":
            above = left.kind == "Decorator" and begins_line(self.source, self.sequence.start)
            return self.style.newline + indent_at(self.source, self.sequence.start) if above else b" "
        if not self.broken:
            return self.line() if left.needs_own_line else b" "
        return self.line(self._terminated and self._wants_blank_line(left, right))

    def _wants_blank_line(self, left: Item, right: Item) -> bool:
        if (own := _gap_at_origin(left, right)) is not None:
            return has_blank_line(own)
        if left.is_import or right.is_import:
            return left.is_import != right.is_import and self._sets_imports_apart()
        spacious = left.is_spacious or right.is_spacious
        habit = [
            has_blank_line(self.text(gap))
            for gap, (one, other) in zip(self.gaps[1:-1], pairwise(self.extents), strict=True)
            if (is_spacious(one.node) or is_spacious(other.node)) == spacious and one.node.kind != "ImportDeclaration"
        ]
        if spacious:
            return 2 * sum(habit) >= len(habit)
        return len(habit) > 1 and all(habit)

    def _sets_imports_apart(self) -> bool:
        return all(
            has_blank_line(self.text(gap))
            for gap, (one, other) in zip(self.gaps[1:-1], pairwise(self.extents), strict=True)
            if one.node.kind == "ImportDeclaration" != other.node.kind
        )

    def marks(self, index: int, before: bytes, after: bytes) -> Marks:
        """The punctuation of the item at this index, given the gaps on its two sides."""
        item, is_last = self.items[index], index == len(self.items) - 1
        if self._commas:
            return Marks(separator=b"," if not is_last or self._trailing_comma(item) else b"")
        if operator := _OPERATORS.get(self._owner):
            if any(each.separator for each in self.extents):
                return Marks(separator=b"" if is_last else b" " + operator)
            return Marks(operator + b" " if index or self.extents[0].guard else b"")
        if not self._terminated:
            return Marks()
        is_type = self._owner in ("InterfaceDeclaration", "TypeLiteral", "MappedType")
        exposed = index > 0 and self.items[index - 1].is_unterminated and has_break(before)
        guard = b";" if exposed and not is_type and continues(item.code) else b""
        if item.is_unterminated:
            ends = self._terminators if is_type else []
            needed = not is_last and not has_break(after)
            expected = self._ends_all(item, is_type, ends)
            return Marks(guard, (b"," if b"," in ends else b";") if needed or expected else b"")
        bare_end = (
            is_last and is_type and not self.broken and (not self.extents or is_unterminated(self.extents[-1].node))
        )
        return Marks(guard, None if bare_end and item.extent and item.code.endswith((b";", b",")) else b"")

    @cached_property
    def _terminators(self) -> list[bytes]:
        return [each.node.code[-1:] for each in self.extents if not is_unterminated(each.node)]

    def _ends_all(self, item: Item, is_type: bool, ends: list[bytes]) -> bool:
        """Whether the author would end this item even though a line break does."""
        arrives = item.extent is not None and item.extent.node.parent != self.sequence
        if not is_type:
            return arrives and self.style.semicolons and "semicolons" in self.style.shown
        if self.reflowed or not self.extents:
            return self.broken and (self.style.semicolons or b"," in ends)
        return arrives and (bool(ends) if self.broken else len(ends) == len(self.extents))

    def _trailing_comma(self, last: Item) -> bool:
        if last.kind == "OmittedExpression" or not (last.code or last.kind == MISSING):
            return True
        if last.code.startswith(b"...") and (self.sequence.field == "parameters" or "Binding" in self._owner):
            return False
        if self.extents and not self.reflowed:
            final = self.extents[-1].node
            if final.kind != "OmittedExpression" and not (self.broken and final.child("dotDotDotToken")):
                return self.extents[-1].separator is not None
        return self.broken and self._closed and self.style.trailing_commas and self.sequence.field != "typeArguments"
