"""What each side of a merge did to the origin's nodes, found from IDs alone.

The sources that either side changed are laid end to end, so a node is followed from one file to another, and what
holds of every row is worked out in a few array operations.
"""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pando.backend.edits.merge.extents import extents_of, lead_of, trail_of
from pando.backend.languages.capabilities.merging import Merging
from pando.backend.model.facts import Declaration
from pando.backend.model.id_arrays import among
from pando.backend.model.ids import DocumentId, NodeId
from pando.backend.model.syntax import LIST, VOCABULARY, Ids, Mask, Node, Source
from pando.backend.workspace.view import View

WORD = re.compile(rb"[\w$\x80-\xff]+")


class Forest:
    """Some sources of one view. Its columns have a row for each node of them all."""

    def __init__(self, view: View, sources: Iterable[Source]) -> None:
        self.view = view
        self.sources = {source.document_id: source for source in sources}
        self._ordered = list(self.sources.values())
        self._first_rows = np.cumsum([0, *(len(source.table) for source in self._ordered)])
        self._first_row_of = dict(zip(self.sources, self._first_rows.tolist(), strict=False))
        offsets = np.cumsum([0, *(len(source.text) for source in self._ordered)]).tolist()
        columns = [_columns(source, offset) for source, offset in zip(self._ordered, offsets, strict=False)]
        table = np.concatenate([np.empty((9, 0), np.int64), *columns], axis=1)
        self.ids, self.parents, self.sizes, self.kinds = table[:4]
        # Two nodes of one shape have the same parent, size, kind and next sibling.
        self.shapes, self.spans, self.extents = table[1:5], table[5:7], table[7:9]
        self.text = np.frombuffer(b"".join(source.text for source in self._ordered), np.uint8)
        self._order = np.argsort(self.ids, kind="stable")
        self._sorted = self.ids[self._order]

    def rows_of(self, ids: Ids) -> Ids:
        """-1 for an ID that is not here."""
        if not len(self.ids):
            return np.full(len(ids), -1)
        positions = np.minimum(self._sorted.searchsorted(ids), len(self.ids) - 1)
        return np.where(self._sorted[positions] == ids, self._order[positions], -1)

    def get(self, node_id: int) -> Node | None:
        position = int(self._sorted.searchsorted(node_id))
        is_here = position < len(self._sorted) and self._sorted.item(position) == node_id
        return self._at(self._order.item(position)) if is_here else None

    def nodes(self, mask: Mask) -> list[Node]:
        return [self._at(row) for row in np.flatnonzero(mask).tolist()]

    def row(self, node: Node) -> int:
        return int(self._first_row_of[node.source.document_id]) + node.row

    def with_ancestors(self, mask: Mask) -> Mask:
        counts, rows = np.append(0, np.cumsum(mask)), np.arange(len(mask))
        holding: Mask = counts[rows + self.sizes] > counts[rows]
        return holding

    def with_files(self, mask: Mask) -> Mask:
        """All the rows of each source whose root is in the mask."""
        return np.repeat(mask[self._first_rows[:-1]], np.diff(self._first_rows))

    def merging(self, node: Node) -> Merging:
        return self._merging[node.source.language]

    @cached_property
    def _merging(self) -> dict[str, Merging]:
        return {each.language: self.view.language(each).capability(Merging) for each in self._ordered}

    def _at(self, row: int) -> Node:
        position = int(self._first_rows.searchsorted(row, "right")) - 1
        return Node(self._ordered[position], row - self._first_rows.item(position))


class Side(Forest):
    """Each mask has a row for each of its own nodes.

    `new` nodes are not in the origin, `moved` ones have another parent there, and `fresh` tokens are new or respelled.
    Something differs in the whole of each that is `touched`, if only a blank.
    """

    other: Side

    def __init__(self, view: View, sources: Iterable[Source], origin: Forest, label: str) -> None:
        super().__init__(view, sources)
        self.origin, self.label = origin, label
        rows = origin.rows_of(self.ids)
        self.new: Mask = rows < 0
        kept, olds = np.flatnonzero(~self.new), rows[~self.new]
        self.moved, self.reshaped, self.respelled, restyled = (np.zeros(len(rows), np.bool_) for _ in range(4))
        self.moved[kept] = self.parents[kept] != origin.parents[olds]
        self.reshaped[kept] = (self.shapes[:, kept] != origin.shapes[:, olds]).any(axis=0)
        self.respelled[kept] = _differ(self.text, self.spans[:, kept], origin.text, origin.spans[:, olds])
        restyled[kept] = _differ(self.text, self.extents[:, kept], origin.text, origin.extents[:, olds])
        self.fresh: Mask = (self.new | self.respelled) & (self.spans[1] > self.spans[0])
        self.touched = self.with_ancestors(self.new | self.reshaped | self.respelled | restyled)
        # With a row for each of the origin's nodes.
        self.removed: Mask = ~among(origin.ids, self.ids)

    @cached_property
    def contested(self) -> Mask:
        """The nodes that cannot be taken as they are here, since the other side touched or removed part of them."""
        other = self.other
        return self.with_ancestors(among(self.ids, np.append(other.ids[other.touched], self.origin.ids[other.removed])))

    @cached_property
    def fresh_words(self) -> set[str]:
        """Those in strings too, since a string may name a module or a member."""
        text = self.text.tobytes()
        codes = b" ".join(text[start:end] for start, end in self.spans[:, self.fresh].T.tolist())
        return {word.decode(errors="replace") for word in WORD.findall(codes)}

    @cached_property
    def fresh_lines(self) -> dict[tuple[str, int], NodeId]:
        """A fresh token of each line that has some, by path and line."""
        return {(token.source.path, token.line): token.id for token in self.nodes(self.fresh)}

    @cached_property
    def changed(self) -> set[DocumentId]:
        changes = self.view.manifest.changes_since(self.origin.view.manifest)
        return {entry.document_id for pair in changes for entry in pair if entry}

    @cached_property
    def within_moved(self) -> Mask:
        rows = np.flatnonzero(self.moved)
        steps = np.bincount(rows, minlength=len(self.ids) + 1)
        steps -= np.bincount(rows + self.sizes[rows], minlength=len(self.ids) + 1)
        within: Mask = np.cumsum(steps)[:-1] > 0
        return within

    def is_new(self, node_id: int) -> bool:
        return self.get(node_id) is not None and self.origin.get(node_id) is None

    def wrote(self, token: Node) -> bool:
        """Whether this side spelled it, or put it where it is."""
        own = self.get(token.id)
        return own is not None and bool(self.fresh[self.row(own)] or self.within_moved[self.row(own)])

    def lists(self, role: str, mask: Mask) -> list[Node]:
        return [node for node in self.nodes(mask & (self.kinds == VOCABULARY.code(LIST))) if node.role == role]

    def rearranged_lists(self, role: str) -> Iterator[Node]:
        """Those of the origin in which values came, went or changed places."""
        for sequence in self.lists(role, self.touched & ~self.new):
            old = self.origin.get(sequence.id)
            if old and [each.id for each in old.values] != [each.id for each in sequence.values]:
                yield sequence

    def has_fresh(self, node: Node) -> bool:
        return bool(self.fresh[self.row(node) : self.row(node) + node.size].any())

    @cached_property
    def renamed(self) -> list[tuple[Declaration, Declaration]]:
        """The declarations that have another name, as they were and as they are."""
        found = []
        for token in self.nodes(self.respelled):
            language = self.view.language(token.source)
            for node in (token, token.owner, token.owner.owner):
                now = language.declaration_at(node) if node.row else None
                if now and now.name_node == token and (old := self.origin.get(node.id)):
                    then = self.origin.view.language(old.source).declaration_at(old)
                    found += [(then, now)] if then and then.name != now.name else []
                    break
        return found

    @cached_property
    def _renamings(self) -> set[tuple[bytes, bytes]]:
        return {(then.name.encode(), now.name.encode()) for then, now in self.renamed}

    def only_renames(self, old: bytes, new: bytes) -> bool:
        """Whether two texts differ in nothing but names that this side changed."""
        if old == new or not self._renamings or WORD.sub(b"w", old) != WORD.sub(b"w", new):
            return old == new
        pairs = zip(WORD.findall(old), WORD.findall(new), strict=True)
        return all(then == now or (then, now) in self._renamings for then, now in pairs)

    def rewords(self, old: Node, token: Node) -> bool:
        """Whether a token says something else than it did, other than by following a rename."""
        merging = self.merging(token)
        return not self.only_renames(merging.spelling(old), merging.spelling(token))

    def recomments(self, old: Node, token: Node) -> bool:
        """Whether there is a comment around a token that was not there."""
        then, now = (b" ".join((lead_of(each) + trail_of(each)).split()) for each in (old, token))
        return bool(now) and not self.only_renames(then, now) and now not in b" ".join(old.source.text.split())

    def words(self, node: Node) -> tuple[bytes | int, ...]:
        """Equal for code that differs only in layout and comments. No token need show how deep a statement lies."""
        merging, words = self.merging(node), list[bytes | int]()
        depths = {node.source.table.parents.item(node.row): 0}
        for each in (Node(node.source, row) for row in range(node.row, node.row + node.size)):
            depths[each.row] = depths[each.source.table.parents.item(each.row)] + (each.role in ("statement", "member"))
            if each.size == 1 and not merging.is_layout(each):
                words += [merging.spelling(each), depths[each.row]]
        return tuple(words)


class Sides:
    """The three states of a merge, each with its version of the documents that have trees and differ."""

    def __init__(self, origin: Forest, ours: Side, theirs: Side) -> None:
        self.origin, self.ours, self.theirs = origin, ours, theirs
        ours.other, theirs.other = theirs, ours

    @staticmethod
    def of(origin: View, ours: View, theirs: View, labels: tuple[str, str]) -> Sides:
        views = (origin, ours, theirs)
        changes = [pair for view in views[1:] for pair in view.manifest.changes_since(origin.manifest)]
        documents = []
        for document_id in sorted({entry.document_id for pair in changes for entry in pair if entry}):
            languages = {entry.language for view in views if (entry := view.manifest.entries.get(document_id))}
            if len(languages) == 1 and None not in languages:
                documents.append(document_id)
        found = [view.sources(list(filter(None, map(view.manifest.entries.get, documents)))) for view in views]
        # A missing child is no part of the text, so no parse would give it back.
        broken = {source.document_id for sources in found for source in sources if source.missing}
        olds, mine, others = ([each for each in sources if each.document_id not in broken] for sources in found)
        forest = Forest(origin, olds)
        return Sides(forest, Side(ours, mine, forest, labels[0]), Side(theirs, others, forest, labels[1]))

    def with_sources(self, ours: Mapping[DocumentId, Source], theirs: Mapping[DocumentId, Source]) -> Sides:
        mine, other = (
            Side(side.view, {**side.sources, **sources}.values(), self.origin, side.label)
            for side, sources in ((self.ours, ours), (self.theirs, theirs))
        )
        return Sides(self.origin, mine, other)

    def versions(self, node_id: NodeId) -> tuple[Node | None, Node | None, Node | None]:
        return self.origin.get(node_id), self.ours.get(node_id), self.theirs.get(node_id)


def _columns(source: Source, offset: int) -> Ids:
    """Spans and extents are those of tokens, and empty for other rows."""
    table, extents = source.table, source.derived(extents_of)
    after = np.minimum(np.arange(len(table)) + table.sizes, len(table) - 1)
    columns = np.zeros((9, len(table)), np.int64)
    columns[0], columns[1, 1:], columns[2], columns[3] = (
        table.ids,
        table.ids[table.parents[1:]],
        table.sizes,
        table.kinds,
    )
    columns[4] = np.where(table.parents[after] == table.parents, table.ids[after], 0)
    columns[5:, table.tokens] = np.array([table.token_starts, table.ends[table.tokens], extents.starts, extents.ends])
    columns[5:] += offset
    return columns


def _differ(text: NDArray[np.uint8], spans: Ids, other_text: NDArray[np.uint8], other_spans: Ids) -> Mask:
    """Whether each stretch of one text differs from its counterpart in another."""
    lengths = spans[1] - spans[0]
    unequal: Mask = lengths != other_spans[1] - other_spans[0]
    compared = np.flatnonzero(~unequal & (lengths > 0))
    lengths = lengths[compared]
    ends = np.cumsum(lengths)
    steps = np.arange(lengths.sum())
    here, there = (steps + np.repeat(each[0, compared] - ends + lengths, lengths) for each in (spans, other_spans))
    unequal[compared[ends.searchsorted(np.flatnonzero(text[here] != other_text[there]), "right")]] = True
    return unequal
