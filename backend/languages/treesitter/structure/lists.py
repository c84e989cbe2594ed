"""The splice that gives a list new values, in the layout that it has."""

from codecs import BOM_UTF8
from collections.abc import Mapping
from dataclasses import replace
from itertools import pairwise

from pando.backend.languages.capabilities.structure import Refill
from pando.backend.languages.treesitter.description import Description
from pando.backend.languages.treesitter.structure.extents import BODY_ROLES, Extent, closer_of, extents_of
from pando.backend.languages.treesitter.structure.indentation import with_newline
from pando.backend.languages.treesitter.structure.separators import Spacing, begins_line, is_blank
from pando.backend.languages.treesitter.structure.writer import Writer
from pando.backend.model.splices import Splice
from pando.backend.model.syntax import Node


def needs_filler(description: Description, refill: Refill) -> bool:
    sequence = refill.sequence
    return bool(description.filler) and not refill.values and sequence.role in BODY_ROLES and sequence.row > 1


class Arrangement:
    """`fresh` has the extents of new code. `forced` puts each value on a line of its own."""

    def __init__(self, description: Description, refill: Refill, fresh: Mapping[Node, Extent], forced: bool) -> None:
        self._description, self._refill, self._fresh = description, refill, fresh
        self._sequence = sequence = refill.sequence
        self._text, self._closer = sequence.source.text, closer_of(sequence)
        self._run = description.run_behind(sequence)
        self._old = extents_of(description, sequence)
        self._new = self._extents()
        self._is_block = bool(description.filler) and sequence.role in BODY_ROLES
        self._spread = forced or self._must_spread()
        self._spacing = Spacing(description, sequence, self._old, spread=self._spread)

    def splice(self) -> Splice:
        gaps = self._spacing.gaps([each.node for each in self._new], hug_next=self._refill.hug_next)
        if not self._new:
            return self._emptied(gaps[0])
        (start, opening), leads = self._opening(), self._pass_on_comments()
        writer = Writer(self._description, self._sequence.source, start)
        writer.text(opening + gaps[0].lstrip())
        neighbours = set(pairwise(each.node for each in self._old))
        for extent, following, gap in zip(self._new, [*self._new[1:], None], gaps[1:], strict=True):
            writer.text(leads.get(extent.node, b""))
            writer.code(extent, is_new=extent.node in self._fresh, stays=extent.node.parent == self._sequence)
            stays = following is not None and (extent.node, following.node) in neighbours
            breaks = extent.ends_in_comment or self._spread or (self._is_block and not stays)
            if following and breaks and not gap.lstrip(b" \t").startswith((b"\r", b"\n")):
                gap = self._spacing.line_break + gap.lstrip()
            groups = [self._refill.groups.get(each.node) for each in (extent, following) if each]
            if following and not stays and None not in groups and is_blank(gap):
                gap = (b"" if groups[0] == groups[1] else self._spacing.newline) + self._spacing.line_break
            remark = with_newline(extent.remark, self._spacing.newline)
            writer.text(self._separator(extent, following, gap) + remark + (gap if following else gap.rstrip()))
        end, closing = self._closing(self._new[-1].ends_in_comment or not is_blank(gaps[-1]))
        writer.text(closing)
        return writer.splice(end)

    def _extents(self) -> list[Extent]:
        known = {**{each.node: each for each in self._old}, **self._fresh}
        for home in {each.parent for each in self._refill.values if each not in known}:
            if home and home.is_list:
                known = {each.node: each for each in extents_of(self._description, home)} | known
        return [known.get(each) or Extent.bare(each) for each in self._refill.values]

    def _pass_on_comments(self) -> dict[Node, bytes]:
        """A replaced value's comments go to its successors where those bring none. Returns what leads which."""
        replaced = next((each for each in self._old if each.node == self._refill.replaced), None)
        old = set(self._old)
        heirs = [index for index, each in enumerate(self._new) if each not in old]
        if replaced is None or not heirs:
            return {}
        first, last, node = self._new[heirs[0]], self._new[heirs[-1]], replaced.node
        if not last.ends_in_comment:
            self._new[heirs[-1]] = replace(last, remark=replaced.remark or self._text[node.end : replaced.end])
        return {first.node: self._text[replaced.start : node.start]} if first.start == first.node.start else {}

    def _must_spread(self) -> bool:
        """A body on the line of its head stays there only while what it holds is as simple as what it held."""
        if self._sequence.role not in BODY_ROLES or self._sequence.row == 1 or not self._new:
            return False
        if not self._old:
            return True
        if any(map(begins_line, self._old[:1] if self._is_block else self._old)):
            return False
        arrivals = [each for each in self._new if each not in self._old]
        if self._is_block and (len(self._new) > 1 or any(each.node.child("statements") for each in arrivals)):
            return True
        return self._refill.spread or any(b"\n" in each.node.source.text[each.start : each.end] for each in arrivals)

    def _separator(self, extent: Extent, following: Extent | None, gap: bytes) -> bytes:
        separator, old = self._run.separator.encode(), self._old
        if self._is_block:
            ended_line = self._text[extent.stop : extent.stop + 1] in b"\r\n" and extent in old
            is_wanted = ended_line or (following is not None and b"\n" not in gap)
            return extent.separator if is_wanted else extent.separator[:-1].rstrip()
        trails = bool(old and old[-1].separator) and not (self._run.lone_separator and len(old) == 1)
        if separator and (following or trails or (self._run.lone_separator and len(self._new) == 1)):
            return extent.separator or separator
        return extent.separator[:-1].rstrip(b" \t")

    def _opening(self) -> tuple[int, bytes]:
        """Where the splice begins, and what comes before the first value."""
        sequence, spacing = self._sequence, self._spacing
        if self._old and (not self._spread or begins_line(self._old[0]) or sequence.start == sequence.owner.start):
            return self._old[0].start, b""
        if sequence.row == 1:
            is_open = self._text.removeprefix(BOM_UTF8)[-1:] not in (b"", b"\n")
            return len(self._text), spacing.newline if is_open else b""
        limit = self._old[0].start if self._old else self._following()
        start = sequence.full_start + len(self._text[sequence.full_start : limit].rstrip())
        if self._spread or start > sequence.full_start:
            return start, spacing.line_break
        return start, b"" if self._text[start - 1 : start] in b"([{<" else b" "

    def _closing(self, ends_in_comment: bool) -> tuple[int, bytes]:
        """Where the splice ends, and what comes after the last value."""
        spacing, following = self._spacing, self._following()
        end = self._old[-1].stop if self._old else self._opening()[0]
        rest = self._text[end:following]
        if self._sequence.row == 1:
            return end, b"" if self._old else spacing.newline
        hangs = self._spread and self._closer is not None and not self._description.aligns
        if (ends_in_comment or hangs) and b"\n" not in rest and following < len(self._text):
            return end + len(rest) - len(rest.lstrip()), spacing.newline + spacing.outer_indent
        return end, b""

    def _emptied(self, remarks: bytes) -> Splice:
        start, end = self._old[0].start, self._old[-1].stop
        if needs_filler(self._description, self._refill):
            return Splice(start, end, (remarks.lstrip() + self._description.filler,))
        if remarks:
            return Splice(start, end, (remarks.strip(),))
        before, following = self._text[self._sequence.full_start : start], self._following()
        after = self._text[end:following]
        if self._sequence.row == 1 or self._sequence.start == self._sequence.owner.start:
            return Splice(start, following - len(after.lstrip()))
        start -= len(before) - len(before.rstrip())
        closes_up = self._closer and is_blank(before + after) and self._sequence.role not in BODY_ROLES
        return Splice(start, following if closes_up else end)

    def _following(self) -> int:
        token = self._sequence.source.token_at(self._sequence.end)
        return token.start if token.row else len(self._text)
