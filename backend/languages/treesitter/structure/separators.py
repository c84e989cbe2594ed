"""What stands between the values of a list, before and after it changes."""

from collections import Counter
from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import pairwise

from pando.backend.languages.treesitter.description import Description
from pando.backend.languages.treesitter.structure.extents import BODY_ROLES, Extent
from pando.backend.languages.treesitter.structure.indentation import (
    indent_after,
    indent_of,
    line_before,
    newline_of,
    unit_of,
)
from pando.backend.model.syntax import Node


def is_blank(gap: bytes) -> bool:
    """Where a comma is no separator, it is white space."""
    return not gap.strip(b", \t\r\n")


def begins_line(extent: Extent) -> bool:
    return not line_before(extent.node.source.text, extent.start).strip()


class Spacing:
    """A gap is the text between two extents. One that holds a comment of its own is never dropped.

    With `spread`, each value gets a line of its own, whatever the list had.
    """

    def __init__(self, description: Description, sequence: Node, old: list[Extent], *, spread: bool) -> None:
        source, owner = sequence.source, sequence.owner
        self._description, self._sequence, self._old = description, sequence, old
        self._gaps = [source.text[one.stop : other.start] for one, other in pairwise(old)]
        self._neighbours = set(pairwise(each.node for each in old))
        self.newline = newline_of(source)
        leading = [each for each in old if begins_line(each)]
        broken = [b"\n" in gap for gap in self._gaps] or [bool(leading)]
        self._in_lines = spread or sum(broken) * 2 >= len(broken) or sequence.row == 1
        line = line_before(source.text, owner.start)
        self.outer_indent = indent_after(description, line)
        if leading:
            self.indent = line_before(source.text, leading[-1].start)
        elif sequence.row == 1 or sequence.role == "modifiers":
            self.indent = indent_of(line)
        else:
            self.indent = self.outer_indent + unit_of(description, source)

    @property
    def line_break(self) -> bytes:
        return self.newline + self.indent

    def gaps(self, new: Sequence[Node], *, hug_next: bool) -> list[bytes]:
        """The gaps around the new values. The first and last hold only comments that have lost their neighbours."""
        old, gaps = [each.node for each in self._old], [b"", *self._gaps, b""][: len(self._old) + 1]
        if set(old) == set(new) and len({self._is_spaced(each) for each in old}) == 1:
            return gaps
        placed: list[bytes | None] = [None] * (len(new) + 1)
        for tag, first, stop, at, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
            if tag == "equal":
                placed[at + 1 : end] = gaps[first + 1 : stop]
            elif stop - first == end - at:
                placed[at : end + 1] = gaps[first : stop + 1]
            else:
                self._fill(placed, gaps[first : stop + 1], at, end, at > 0 and (hug_next or end == len(new)))
        return [self._settled(gap, new, index) for index, gap in enumerate(placed)]

    def _fill(self, placed: list[bytes | None], gaps: list[bytes], at: int, end: int, hug_next: bool) -> None:
        """Where the number of values changes, the gaps become one: the widest, or all that hold comments."""
        remarks = [gap for gap in gaps if not is_blank(gap)]
        merged = b"".join([*(gap.rstrip() for gap in remarks[:-1]), *remarks[-1:]])
        placed[at if hug_next else end] = merged or max(gaps, key=lambda gap: (gap.count(b"\n"), len(gap)))

    def _settled(self, gap: bytes | None, new: Sequence[Node], index: int) -> bytes:
        if index in (0, len(new)):
            return b"" if gap is None or is_blank(gap) else gap
        neighbours = new[index - 1 : index + 1]
        if gap is None or (not gap and gap not in self._gaps):
            return self._usual(neighbours)
        if not is_blank(gap) or tuple(neighbours) in self._neighbours:
            return gap
        if any(map(self._is_spaced, neighbours)):
            return max(gap, self._usual(neighbours), key=lambda each: each.count(b"\n"))
        return self._usual(neighbours) if self._sequence.role == "modifiers" else gap

    def _usual(self, neighbours: Sequence[Node]) -> bytes:
        if self._sequence.role == "modifiers":
            is_annotation = neighbours[0].code.startswith((b"@", b"[", b"#["))
            return self.line_break if is_annotation and begins_line(self._old[0]) else b" "
        if not self._in_lines:
            return b" "
        blank_lines = 0
        if any(map(self._is_spaced, neighbours)):
            pairs = zip(pairwise(self._old), self._gaps, strict=True)
            seen = Counter(
                gap.count(b"\n") - 1
                for pair, gap in pairs
                if is_blank(gap) and b"\n" in gap and any(self._is_spaced(each.node) for each in pair)
            )
            default = self._description.blank_lines if self._sequence.row == 1 else 1
            blank_lines = seen.most_common(1)[0][0] if seen else default
        return self.newline * blank_lines + self.line_break

    def _is_spaced(self, value: Node) -> bool:
        """Whether it is a function, a class or the like, which blank lines set off."""
        if self._sequence.role not in BODY_ROLES:
            return False
        # The members of a Go type or a Rust struct lie in its last child.
        parts = [*value.children, *(each for last in value.children[-1:] if not last.is_list for each in last.children)]
        is_type = any(part.role in ("members", "declarations") for part in parts)
        return is_type or value.kind in self._description.callables
