"""Writing out one merged file, node by node from the root.

A subtree that only one side touched is copied from that side. A node that both touched is merged from its two
versions, wherever each is, so an edit follows code that the other side moved, even to another file.

Traps:
- Code that one side added must take the indentation that the other side gave to its neighbours.
- A separator belongs to the value before it, whatever its ID: the last value of one side need not be the last here.
- The text may parse as something else than was put together. So `rows` has the tree that is meant, to compare.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from itertools import groupby, pairwise, takewhile

import numpy as np

from pando.backend.diff.merge_lines import line_end, merge_lines
from pando.backend.edits.merge.clashes import Clash, clash_over
from pando.backend.edits.merge.extents import (
    begins_line,
    chosen,
    extents_of,
    indentation_of,
    lead_of,
    merged_trivia,
    shifted,
    token_range,
    tokens_of,
    trail_of,
)
from pando.backend.edits.merge.sequences import Child, SequenceMerge
from pando.backend.edits.merge.sides import WORD, Side, Sides
from pando.backend.languages.capabilities.merging import Placing
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.syntax import Ids, Node

# In `rows`, for a separator that neither side has.
ANY_KIND = -1
# The indentation that a side has at some place, and that which the merge has there.
Shift = tuple[bytes, bytes]
_NO_SHIFT: Shift = (b"", b"")


@dataclass
class _Piece:
    lead: bytes
    code: bytes
    trail: bytes


class Writer:
    """Where there is a conflict it writes what the `preferred` side has. `disputed` are those known beforehand."""

    def __init__(self, sides: Sides, preferred: Side, disputed: Collection[NodeId]) -> None:
        self._sides, self._preferred, self._disputed = sides, preferred, disputed
        self._written: set[NodeId] = set()
        self._pieces: list[_Piece] = []
        self._rows: list[Ids] = []
        self._row_count = 0
        self._line_end = b"\n"
        self.clashes: list[Clash] = []
        self.twins: list[tuple[Node, Node]] = []

    def write(self, document_id: DocumentId) -> tuple[bytes, Ids]:
        """The text, and the kinds, sizes and IDs of its rows. `clashes` are then those of this document."""
        sides = self._sides
        side = sides.ours if document_id in sides.ours.sources else sides.theirs
        source = side.sources[document_id]
        sources = [each.sources.get(document_id, source) for each in (sides.origin, sides.ours, sides.theirs)]
        ends = [line_end(each.text) for each in sources]
        self._line_end = chosen(*(end or max(ends) for end in ends)) or b"\n"
        self._pieces, self._rows, self._row_count, self.clashes = [], [], 0, []
        self._node(source.root, side, _NO_SHIFT)
        extents = [each.derived(extents_of) for each in sources]
        header = self._trivia(source.root, *(each.header for each in extents))
        footer = self._trivia(source.root, *(each.footer for each in extents))
        text = b"".join([header, *(piece.lead + piece.code + piece.trail for piece in self._pieces), footer])
        if all(end or b"\n" not in each.text for end, each in zip(ends, sources, strict=True)):
            text = text.replace(b"\r\n", b"\n").replace(b"\n", self._line_end)
        # Whether the last line is ended is a matter of the file, not of whichever statement comes last.
        if chosen(*(each.text.endswith(b"\n") for each in sources)) != text.endswith(b"\n") and self._pieces:
            text = text.removesuffix(b"\n").removesuffix(b"\r") if text.endswith(b"\n") else text + self._line_end
        return text, np.concatenate(self._rows, axis=1)

    def _node(self, node: Node, side: Side, shift: Shift) -> None:
        row, other = side.row(node), side.other
        if not side.contested[row]:
            return self._copy(node, _NO_SHIFT if other.get(node.id) else shift)
        twin, old = other.get(node.id), side.origin.get(node.id)
        if node.id in self._written:
            self._clash(node, "Both sides moved the same code, to different places")
            return self._copy(node, shift)
        self._written.add(node.id)
        if node.id in self._disputed:
            return self._copy(twin if twin and other is self._preferred else node, _NO_SHIFT)
        if twin is None:
            if old and not side.merging(node).is_layout(node):
                self._clash(node, f"{side.label} moved code that {other.label} deleted")
            if old or node.size == 1:
                return self._copy(node, shift)
            opened = self._open(node, node.source.table.kinds.item(node.row))
            for child in node.children:
                self._node(child, side, shift)
            return self._close(opened)
        if not (side.touched[row] or other.contested[other.row(twin)]):
            return self._copy(twin, _NO_SHIFT)
        ours, theirs = (node, twin) if side is self._sides.ours else (twin, node)
        kinds = [each.source.table.kinds.item(each.row) for each in (old or ours, ours, theirs)]
        opened = self._open(ours, kinds[2] if kinds[0] == kinds[1] else kinds[1])
        if ours.size == theirs.size == 1:
            self._token(old, ours, theirs)
        else:
            self._children(old, ours, theirs)
        return self._close(opened)

    def _open(self, node: Node, kind: int) -> Ids:
        """A row whose size is not known yet. Until it is closed, it holds its own position instead."""
        self._rows.append(np.array([[kind], [self._row_count], [node.id]], np.int64))
        self._row_count += 1
        return self._rows[-1]

    def _close(self, opened: Ids) -> None:
        opened[1] = self._row_count - opened[1]

    def _clash(self, node: Node, reason: str) -> None:
        self.clashes.append(clash_over(self._sides, node.id, "content", reason))

    def _copy_rows(self, first: Node, last: Node) -> None:
        table, rows = first.source.table, slice(first.row, last.row + last.size)
        self._rows.append(np.array([table.kinds[rows], table.sizes[rows], table.ids[rows]], np.int64))
        self._row_count += rows.stop - rows.start

    def _copy(self, node: Node, shift: Shift) -> None:
        self._copy_rows(node, node)
        if shift[0] != shift[1]:
            for token in tokens_of(node):
                lead = shifted(lead_of(token), *shift) if begins_line(token) else lead_of(token)
                self._pieces.append(_Piece(lead, token.code, trail_of(token)))
        elif token_range(node):
            tokens = node if node.row else node.children[0]
            self._pieces.append(_Piece(lead_of(tokens), tokens.code, trail_of(tokens)))

    def _trivia(self, node: Node, old: bytes, ours: bytes, theirs: bytes) -> bytes:
        merged = merged_trivia(old, ours, theirs)
        if merged is None:
            clash = clash_over(self._sides, node.id, "content", "Both sides changed the same comment")
            self.clashes.append(replace(clash, comments=(ours, theirs)))
            return ours if self._preferred is self._sides.ours else theirs
        return merged

    def _token(self, old: Node | None, ours: Node, theirs: Node) -> None:
        if ours.code or theirs.code:
            lead = self._trivia(ours, lead_of(old) if old else b"", lead_of(ours), lead_of(theirs))
            trail = self._trivia(ours, trail_of(old) if old else b"", trail_of(ours), trail_of(theirs))
            self._pieces.append(_Piece(lead, self._code(old, ours, theirs), trail))

    def _code(self, old: Node | None, ours: Node, theirs: Node) -> bytes:
        sides, spelling = self._sides, self._sides.ours.merging(ours).spelling
        if spelling(ours) == spelling(theirs):
            return chosen(old.code if old else b"", ours.code, theirs.code)
        reason = "Both sides changed the same code"
        if old:
            if spelling(old) in (spelling(ours), spelling(theirs)):
                return theirs.code if spelling(old) == spelling(ours) else ours.code
            # A use that one side has pointed elsewhere need not follow the other side's rename.
            rewords = sides.ours.rewords(old, ours), sides.theirs.rewords(old, theirs)
            if rewords[0] != rewords[1]:
                return ours.code if rewords[0] else theirs.code
            if not any(rewords):
                words = zip(WORD.findall(old.code), WORD.findall(ours.code), strict=False)
                reason = f"Both sides renamed `{next((then for then, now in words if then != now), old.code).decode()}`"
            elif b"\n" in old.code and not (merged := merge_lines(old.code, ours.code, theirs.code)).marked:
                return merged.content
        self._clash(ours, reason)
        return ours.code if self._preferred is sides.ours else theirs.code

    def _children(self, old: Node | None, ours: Node, theirs: Node) -> None:
        sides = self._sides
        merge = SequenceMerge(sides, ours, theirs, self._preferred, self._disputed)
        self.clashes += merge.clashes
        self.twins += merge.twins
        parents = (old or ours, ours, theirs)
        model = self._model(merge.children, parents)
        indent = chosen(*map(indentation_of, model))
        shifts = {sides.ours: (indentation_of(model[1]), indent), sides.theirs: (indentation_of(model[2]), indent)}
        separators = _Separators(parents, sides.ours.merging(ours).separator(ours)) if ours.is_list else None
        if separators:
            self._lead_with(*separators.leading)
        earlier: list[tuple[Child, int]] = []
        for child in self._with_runs_copied(merge.children, separators, earlier):
            first = len(self._pieces)
            self._node(child.node, child.side, shifts[child.side])
            if len(self._pieces) == first:
                continue
            self._inherit_layout(child, first)
            if separators:
                self._separate(child, separators, is_last=child is merge.children[-1])
                if model != parents:
                    self._spread_like(child, first, model, indent)
                self._space(
                    child, earlier[-1][0].node.id if earlier else None, self._pieces[first], separators, parents
                )
                if earlier and separators.usual:
                    self._keep_on_line(child, first)
                if earlier:
                    self._join(earlier, child, first)
            earlier.append((child, first))
        # The end of a list's line stays, whichever value has come to be the last.
        if separators and earlier and not self._pieces[-1].trail:
            self._pieces[-1].trail = chosen(*map(trail_of, parents))

    def _lead_with(self, old: Node | None, ours: Node | None, theirs: Node | None) -> None:
        """Some lists may begin with their separator."""
        if ours and theirs:
            self._copy_rows(ours, ours)
            self._token(old, ours, theirs)
        elif not old and (separator := ours or theirs):
            self._copy(separator, _NO_SHIFT)

    def _with_runs_copied(
        self, children: list[Child], separators: "_Separators | None", earlier: list[tuple[Child, int]]
    ) -> Iterator[Child]:
        """The children that need thought. Most of a file's statements are as they were, and are copied in runs."""

        def is_settled(child: Child) -> bool:
            row = child.side.row(child.node)
            return not (child.side.touched[row] or child.side.contested[row])

        for settled, group in groupby(children, is_settled):
            run = list(group)
            if not (settled and separators and separators.has_none and _are_adjacent(run[1:])):
                yield from run
                continue
            yield run[0]
            earlier.append((run[-1], len(self._pieces)))
            first, last = run[1].node, run[-1].node
            self._copy_rows(first, last)
            self._pieces.append(_Piece(lead_of(first), first.source.text[first.start : last.end], trail_of(last)))

    def _model(self, children: list[Child], parents: tuple[Node, Node, Node]) -> tuple[Node, Node, Node]:
        """The three versions of a value whose layout new ones should follow; failing that, those of their parent."""
        for child in children if parents[1].is_list else ():
            old, ours, theirs = self._sides.versions(child.node.id)
            if old and ours and theirs and (old.parent, ours.parent, theirs.parent) == parents:
                return old, ours, theirs
        return parents

    def _inherit_layout(self, child: Child, first: int) -> None:
        """New code takes the blanks that the other side put around what it replaces."""
        other = child.side.other
        if child.first and (twin := other.get(child.first.id)) and not lead_of(twin).strip():
            lead = self._pieces[first].lead
            if not (lead + lead_of(child.first)).strip() and lead_of(child.node) == lead_of(child.first):
                self._pieces[first].lead = lead_of(twin)
        if child.last and (twin := other.get(child.last.id)) and not trail_of(twin).strip():
            trail = trail_of(child.last)
            if not trail.strip() and trail_of(child.node) == trail:
                self._pieces[-1].trail = trail_of(twin)

    def _separate(self, child: Child, separators: "_Separators", *, is_last: bool) -> None:
        found = [ending for each in separators.endings if (ending := each.get(child.node.id))]
        written = [separator for _, separator in found[::-1] if separator]
        if not (written or separators.usual) or not found:
            return
        trails = [trail_of(separator or value) for value, separator in found]
        trail = self._trivia(child.node, *trails) if len(found) == 3 else trails[-1]
        if not written:
            trail = self._pieces[-1].trail
        own = chosen(*(bool(separator) for _, separator in found)) if len(found) == 3 else bool(written)
        if not (own if not separators.usual else separators.trailing if is_last else True):
            self._pieces[-1].trail = trail
            return
        separator = written[0] if written else None
        gaps = [each.source.text[value.end : each.start] if each else b"" for value, each in found]
        before = self._trivia(child.node, *gaps) if len(found) == 3 else max(gaps)
        self._pieces[-1].trail = b""
        self._pieces.append(_Piece(before, separator.code if separator else separators.usual, trail))
        self._rows.append(np.array([[ANY_KIND], [1], [separator.id if separator else 0]], np.int64))
        self._row_count += 1

    def _spread_like(self, child: Child, first: int, model: tuple[Node, Node, Node], indent: bytes) -> None:
        """A new value gets a line of its own, or loses it, if the other side did so to the rest of the list."""
        is_spread = chosen(*map(begins_line, model))
        own = model[1] if child.side is self._sides.ours else model[2]
        head, tail = self._pieces[first], self._pieces[-1]
        is_new = child.side.other.get(child.node.id) is None
        if is_new and is_spread != begins_line(own) and not (head.lead + tail.trail).strip():
            head.lead, tail.trail = (indent, self._line_end) if is_spread else (b" ", b"")

    def _space(
        self,
        child: Child,
        previous: NodeId | None,
        head: _Piece,
        lists: "_Separators",
        parents: tuple[Node, Node, Node],
    ) -> None:
        """Blank lines are a matter of two neighbours, so they come from the side on which these two are such."""
        old, ours, theirs = (each.get(child.node.id, False) for each in lists.predecessors)
        if previous is None and None not in (ours, theirs):
            model = parents[1] if child.side is self._sides.ours else parents[2]
        elif (ours == previous) != (theirs == previous) and (theirs if ours == previous else ours) not in (old, False):
            model = (self._sides.ours if ours == previous else self._sides.theirs).get(child.node.id) or child.node
        elif previous and None in (ours, theirs) and (ours or theirs):
            model = (self._sides.ours if ours else self._sides.theirs).get(child.node.id) or child.node
        else:
            return
        if begins_line(child.node):
            head.lead = _blank_lines(lead_of(model)) + head.lead[len(_blank_lines(head.lead)) :]

    def _keep_on_line(self, child: Child, first: int) -> None:
        """The value before may have been the last on its side, and so have the end of the list's line."""
        before, siblings = self._pieces[first - 1], child.node.parent
        versions = filter(None, self._sides.versions(child.node.id))
        is_inline = self._pieces[first].lead in (b"", b" ") and not any(map(begins_line, versions))
        if is_inline and siblings and before.trail.strip() in (b"", trail_of(siblings).strip()):
            before.trail = b""

    def _join(self, earlier: list[tuple[Child, int]], child: Child, first: int) -> None:
        """Part two values that are neighbours on neither side."""
        previous, before, head = earlier[-1][0], self._pieces[first - 1], self._pieces[first]
        if previous.side is child.side or previous.side.get(child.node.id) or child.side.get(previous.node.id):
            return
        # Both may have taken over the comment that stood at this place.
        run = list(takewhile(lambda each: child.side.get(each[0].node.id) is None, earlier[::-1]))
        lines = zip(self._pieces[run[-1][1]].lead.splitlines(True), head.lead.splitlines(True), strict=False)
        common = b"".join(line for line, _ in takewhile(lambda pair: pair[0] == pair[1] and b"\n" in pair[0], lines))
        old = self._sides.origin.sources.get(child.node.source.document_id)
        if common.strip() and old and common.strip() in old.text:
            head.lead = head.lead[len(common) :]
        siblings = previous.node.parent.values if previous.node.parent else []
        following = next((after for each, after in pairwise(siblings) if each == previous.node), None)
        if not begins_line(child.node):
            head.lead = head.lead or b" "
            return
        if not before.trail.endswith(b"\n") and head.lead != b" ":
            before.trail += self._line_end
        # The first value of a list has no blank lines before it.
        are_imports = all(
            each.side.merging(each.node).placing(each.node) == Placing.IMPORT for each in (previous, child)
        )
        if following and len(run) == len(earlier) and not (are_imports or _blank_lines(head.lead)):
            head.lead = _blank_lines(lead_of(following)) + head.lead


class _Separators:
    """Those of a list's three versions. `endings` has each value with the separator after it.

    `usual` is the one that must part any two values, if there is such a one.
    """

    def __init__(self, lists: tuple[Node, Node, Node], otherwise: bytes) -> None:
        self.endings: list[dict[NodeId, tuple[Node, Node | None]]] = []
        inner, last, leading = list[bytes](), list[bool](), list[Node | None]()
        for sequence in lists:
            children = sequence.children
            endings = [
                (value, after if after and after.role == "separator" else None)
                for value, after in zip(children, [*children[1:], None], strict=False)
                if value and value.role != "separator"
            ]
            self.endings.append({value.id: (value, after) for value, after in endings})
            inner += [after.code if after else b"" for _, after in endings[:-1]]
            last.append(bool(endings and endings[-1][1]))
            leading.append(children[0] if children and children[0].role == "separator" else None)
        self.predecessors = [dict(zip(each, [None, *each], strict=False)) for each in self.endings]
        self.usual = (inner[0] if all(inner) else b"") if inner else otherwise
        self.has_none = not (self.usual or any(inner) or any(last))
        self.trailing = chosen(*last)
        self.leading = leading


def _are_adjacent(run: list[Child]) -> bool:
    nodes = [child.node for child in run]
    return len(run) > 1 and all(a.source is b.source and a.row + a.size == b.row for a, b in pairwise(nodes))


def _blank_lines(lead: bytes) -> bytes:
    return lead[: lead.rfind(b"\n", 0, len(lead) - len(lead.lstrip())) + 1]
