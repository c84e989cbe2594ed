"""Laying snapshots out in lanes, newest first.

○ 5        has the parents 3 and 4
├─╮        a merge's line to its second parent
│ ○ 4
○ │ 3
├─╯        a lane ends where another awaits the same parent
○ 2
"""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.snapshots import MAIN

MOST_LANES = 6


class Edge(NamedTuple):
    """`merged` is a second parent, and `merged_fork` the fork of the line to it."""

    snapshot: int
    parent: int | None
    fork: str = MAIN
    merged: int | None = None
    merged_fork: str = MAIN


class GraphRow(NamedTuple):
    """A snapshot in its lane or, with no snapshot, a line from `lane` to lane `joining`, which is further right.

    `busy` has a bit for each lane that is in use on this row, and `forks` says whose each is. `corners` are the ends
    of the line.
    """

    snapshot: int | None
    lane: int
    busy: int
    forks: tuple[str, ...]
    joining: int = 0
    corners: str = "├╯"

    def cells(self, most: int = MOST_LANES) -> list[tuple[str, str]]:
        """Two characters for each lane, with its fork. Lanes past the limit share the last column."""
        last, forks = most - 1, list(self.forks[:most])
        cells = [
            "┊ " if lane == last and self.busy >> most else "│ " if self.busy >> lane & 1 else "  "
            for lane in range(min(self.busy.bit_length(), most))
        ]
        own, other = min(self.lane, last), min(self.joining, last)
        if self.snapshot is None and own < other:
            between = ["┼─" if cell == "│ " else "──" for cell in cells[own + 1 : other]]
            end = "┤" if cells[other] == "┊ " else self.corners[1]
            cells[own : other + 1] = [f"{self.corners[0]}─", *between, f"{end} "]
            forks[own + 1 : other] = [forks[other]] * len(between)
        return list(zip(cells, forks, strict=False))


def edge_of(entry: SnapshotSummary, entries: Mapping[int, SnapshotSummary]) -> Edge:
    """An approval of all that `main` did since the last base only continues that line, and is drawn so."""
    if not entry.merged_id:
        return Edge(entry.id, entry.parent, entry.fork)
    merged = entries.get(int(entry.merged_id))
    if entry.base_id != entry.snapshot_id:
        return Edge(entry.id, entry.parent, entry.fork, int(entry.merged_id), merged.fork if merged else MAIN)
    if merged and merged.fork == MAIN and merged.base_id == entry.parent_id:
        return Edge(entry.id, merged.id)
    return Edge(entry.id, entry.parent, MAIN, int(entry.merged_id), merged.fork if merged else MAIN)


def lay_out(edges: Iterable[Edge]) -> list[GraphRow]:
    """Children first. A branch joins its sibling's lane as soon as it ends."""
    rows: list[GraphRow] = []
    awaited: dict[int, int] = {}
    busy, forks = 0, tuple[str, ...]()
    for snapshot, parent, fork, merged, merged_fork in edges:
        lane = awaited.pop(snapshot, None)
        if lane is None:
            lane = _first_free(busy)
        busy, forks = busy | 1 << lane, _given(forks, lane, fork)
        rows.append(GraphRow(snapshot, lane, busy, forks))
        if merged is not None and merged != parent:
            is_new = merged not in awaited
            other = awaited.setdefault(merged, _first_free(busy))
            if is_new:
                busy, forks = busy | 1 << other, _given(forks, other, merged_fork)
            corners = "├┤" if not is_new else "├╮" if other > lane else "╭┤"
            rows.append(GraphRow(None, min(lane, other), busy, forks, max(lane, other), corners))
        if parent is None:
            busy &= ~(1 << lane)
        elif (other := awaited.setdefault(parent, lane)) != lane:
            awaited[parent], ending = min(lane, other), max(lane, other)
            rows.append(GraphRow(None, awaited[parent], busy, forks, ending))
            busy &= ~(1 << ending)
    return rows


def _first_free(busy: int) -> int:
    return (~busy & (busy + 1)).bit_length() - 1


def _given(forks: tuple[str, ...], lane: int, fork: str) -> tuple[str, ...]:
    """Rows share the tuple for as long as it holds."""
    return forks if forks[lane : lane + 1] == (fork,) else (*forks[:lane], fork, *forks[lane + 1 :])
