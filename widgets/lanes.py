"""Laying a tree of snapshots out in lanes, newest first."""

from collections.abc import Iterable
from typing import NamedTuple

MOST_LANES = 6


class GraphRow(NamedTuple):
    """A snapshot in its lane or, with no snapshot, the line on which lane `joining` runs into `lane`.

    `busy` has a bit for each lane that is in use on this row.
    """

    snapshot: int | None
    lane: int
    busy: int
    joining: int = 0

    def drawn(self) -> tuple[str, str]:
        """What stands before and after the snapshot's own mark. Lanes past the limit share the last column."""
        last = MOST_LANES - 1
        lanes = range(min(self.busy.bit_length(), MOST_LANES))
        cells = [
            "┊ " if lane == last and self.busy >> MOST_LANES else "│ " if self.busy >> lane & 1 else "  "
            for lane in lanes
        ]
        own, other = min(self.lane, last), min(self.joining, last)
        if self.snapshot is not None:
            return "".join(cells[:own]), " " + "".join(cells[own + 1 :])
        if own < other:
            between = ["┼─" if cell == "│ " else "──" for cell in cells[own + 1 : other]]
            cells[own : other + 1] = ["├─", *between, "┤ " if cells[other] == "┊ " else "╯ "]
        return "".join(cells), ""


def lay_out(edges: Iterable[tuple[int, int | None]]) -> list[GraphRow]:
    """From each snapshot and its parent, children first. A branch joins its sibling's lane as soon as it ends."""
    rows: list[GraphRow] = []
    awaited: dict[int, int] = {}
    busy = 0
    for snapshot, parent in edges:
        lane = awaited.pop(snapshot, None)
        if lane is None:
            lane = (~busy & (busy + 1)).bit_length() - 1
            busy |= 1 << lane
        rows.append(GraphRow(snapshot, lane, busy))
        if parent is None:
            busy &= ~(1 << lane)
        elif (other := awaited.setdefault(parent, lane)) != lane:
            awaited[parent], ending = min(lane, other), max(lane, other)
            rows.append(GraphRow(None, awaited[parent], busy, ending))
            busy &= ~(1 << ending)
    return rows
