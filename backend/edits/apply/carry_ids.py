"""Carrying node IDs from old trees to a new one, and proving that the new one has the planned shape.

    f(a, b)   with `, c` put after `b`      -> f(a, b, c)   the call, its list, `a` and `b` keep their IDs
    a * b     with `x + y` in place of `a`  -> x + y * b    refused as `shape-changed`, so parentheses are tried

Nothing is guessed from likeness. A kept token is found at its shifted offset, and its parents follow upwards; a node
with no token, such as an empty list, is known by its slot. Then each match must have its old kind, parent and slot,
unless the plan lists it as moved or reshaped. That catches text which parses but changes its neighbours: an open
comment, two tokens that fuse, a lost semicolon. `shifted` proves nothing, so it is only for a plain respelling.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pando.backend.edits.apply.splices import Spliced
from pando.backend.model.id_arrays import pair_in_order
from pando.backend.model.refusal import Refusal
from pando.backend.model.splices import Rewrite
from pando.backend.model.syntax import Ids, Mask, Node, Source, SyntaxTable


def shifted(spliced: Spliced) -> SyntaxTable:
    """The old table at its new offsets, for a rewrite that changed only spellings and comments."""
    table = spliced.old.table
    moves = [(kept.start, kept.end, kept.at, kept.at + kept.end - kept.start) for kept in spliced.stretches]
    moves += [(token.start, token.end, start, end) for token, start, end in spliced.respelled]
    old_starts, old_ends, new_starts, new_ends = np.array(sorted(moves), np.int64).T
    by_start = np.searchsorted(old_starts, table.starts, "right") - 1
    by_end = np.minimum(np.searchsorted(old_ends, table.ends), len(moves) - 1)
    ends = table.ends + (new_ends - old_ends)[by_end]
    starts = np.where(table.starts == table.ends, ends, table.starts + (new_starts - old_starts)[by_start])
    starts[0], ends[0] = 0, len(spliced.text)
    return replace(table, starts=starts.astype(np.int32), ends=ends.astype(np.int32))


def carried_ids(spliced: Spliced, new: SyntaxTable, rewrite: Rewrite, missing: Mapping[int, Node] | None = None) -> Ids:
    """An ID for stretch row of the new table, or 0 where the node is new. A result of another shape is refused.

    `missing` has the old missing children by their new rows.
    """
    matcher = _Matcher(spliced, new, rewrite, missing or {})
    matcher.match_tokens()
    matcher.match_upwards()
    matcher.match_downwards()
    matcher.verify()
    return np.where(matcher.origins >= 0, matcher.ids[matcher.origins], 0)


class _Matcher:
    """The old sources that the new text draws on are laid end to end as one forest, the document's own first."""

    def __init__(self, spliced: Spliced, new: SyntaxTable, rewrite: Rewrite, missing: Mapping[int, Node]) -> None:
        self._spliced = spliced
        self._new = new
        drawn_on = [
            spliced.old,
            *(stretch.source for stretch in spliced.stretches),
            *(token.source for token, _, _ in spliced.respelled),
            *(node.source for node in missing.values()),
        ]
        self._bases: dict[Source, int] = {}
        for source in dict.fromkeys(drawn_on):
            self._bases[source] = sum(len(earlier.table) for earlier in self._bases)
        tables = [(source.table, base) for source, base in self._bases.items()]
        self.ids = np.concatenate([table.ids for table, _ in tables])
        self._kinds = np.concatenate([table.kinds for table, _ in tables])
        self._fields = np.concatenate([table.fields for table, _ in tables])
        self._parents = np.concatenate([np.maximum(table.parents, 0) + base for table, base in tables])
        sizes = np.concatenate([table.sizes for table, _ in tables])

        removed, moved, self._reshaped = (
            np.isin(self.ids, list(ids)) for ids in (rewrite.removed, rewrite.moved, rewrite.reshaped)
        )
        self._gone: Mask = np.zeros(len(sizes), np.bool_)
        # In preorder, so that what moves out of a removed subtree lives on, and what is removed within it does not.
        for row in np.flatnonzero(removed | moved).tolist():
            self._gone[row : row + sizes[row]] = removed[row]
        self._detached = moved | self._gone[self._parents]
        self._detached[list(self._bases.values())] = True
        self.origins = np.full(len(new), -1, np.int64)
        self.origins[0] = 0
        for row, node in missing.items():
            self.origins[row] = node.row + self._bases[node.source]

    def match_tokens(self) -> None:
        for stretch in self._spliced.stretches:
            table = stretch.source.table
            first, stop = np.searchsorted(table.token_starts, [stretch.start, stretch.end])
            rows: Ids = table.tokens[first:stop].astype(np.int64)
            rows = rows[table.ends[rows] <= stretch.end]
            shift = np.int64(stretch.at - stretch.start)
            self._pin(rows + self._bases[stretch.source], table.starts[rows] + shift, table.ends[rows] + shift)
        if self._spliced.respelled:
            pins = [
                (token.row + self._bases[token.source], start, end) for token, start, end in self._spliced.respelled
            ]
            self._pin(*np.array(pins, np.int64).T)

    def _pin(self, rows: Ids, starts: Ids, ends: Ids) -> None:
        new, kept = self._new, ~self._gone[rows]
        rows, starts, ends = rows[kept], starts[kept], ends[kept]
        self._require(rows, np.full(len(rows), len(new.tokens) > 0), "would become part of a comment")
        found = new.tokens[np.minimum(np.searchsorted(new.token_starts, starts), len(new.tokens) - 1)]
        whole = (new.starts[found] == starts) & (new.ends[found] == ends)
        self._require(rows, whole, "would merge with the text beside it")
        self.origins[found] = rows

    def match_upwards(self) -> None:
        frontier = np.flatnonzero(self.origins >= 0)
        while len(frontier):
            frontier = frontier[~self._detached[self.origins[frontier]] & (frontier > 0)]
            parents, old_parents = self._new.parents[frontier], self._parents[self.origins[frontier]]
            unmatched = self.origins[parents] < 0
            self.origins[parents[unmatched]] = old_parents[unmatched]
            frontier = np.unique(parents[unmatched]).astype(np.int64)

    def match_downwards(self) -> None:
        """Nodes with no kept token, such as empty lists, are known by their slot in a matched parent."""
        new = self._new
        while True:
            places = np.full(len(self.ids), -1, np.int64)
            places[self.origins[self.origins >= 0]] = np.flatnonzero(self.origins >= 0)
            olds = np.flatnonzero((places < 0) & ~self._gone & ~self._detached & (places[self._parents] >= 0))
            before = int((self.origins >= 0).sum())
            for by_kind, candidates in ((1, olds[~self._reshaped[olds]]), (0, olds[self._reshaped[olds]])):
                news = np.flatnonzero(self.origins < 0)
                old_slots = self._fields[candidates].astype(np.int64) << 16 | self._kinds[candidates] * by_kind
                new_slots = new.fields[news].astype(np.int64) << 16 | new.kinds[news] * by_kind
                old_keys = places[self._parents[candidates]] << 32 | old_slots
                ours, theirs = pair_in_order(old_keys, new.parents[news].astype(np.int64) << 32 | new_slots)
                self.origins[news[theirs]] = candidates[ours]
            if (self.origins >= 0).sum() == before:
                return

    def verify(self) -> None:
        new = self._new
        rows = np.flatnonzero(self.origins >= 0)
        olds = self.origins[rows]
        self._require(
            olds, (new.kinds[rows] == self._kinds[olds]) | self._reshaped[olds], "would be read as other syntax"
        )
        self._require(olds, np.bincount(olds)[olds] == 1, "would be split in two")
        attached = ~self._detached[olds]
        rows, olds = rows[attached], olds[attached]
        same_parent = self.origins[new.parents[rows]] == self._parents[olds]
        same_slot = (new.fields[rows] == self._fields[olds]) | self._reshaped[self._parents[olds]]
        self._require(olds, same_parent & same_slot, "would group differently with the code around it")

    def _require(self, rows: Ids, holds: Mask, otherwise: str) -> None:
        if holds.all():
            return
        row = int(rows[~holds][0])
        source, base = [(source, base) for source, base in self._bases.items() if base <= row][-1]
        node = Node(source, row - base)
        place = node.place(f"`{node.preview}` {otherwise}")
        raise Refusal(
            "shape-changed",
            f"The edit would change code that it does not name: {place.message} at {place}.",
            "Make sure that the new text is complete and fits its slot; add parentheses or a semicolon if needed.",
            places=[place],
        )
