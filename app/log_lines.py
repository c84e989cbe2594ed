"""History as lines of text, with a graph of its branches on the left."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice

from pando.backend.model.replies.forks import ForkHead
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.text import clip
from pando.widgets.lanes import edge_of, lay_out


def log_lines(
    entries: Iterable[SnapshotSummary], head: str, base: str, forks: Sequence[ForkHead] = (), limit: int | None = None
) -> Iterator[str]:
    """`entries` are newest first. Heads are named only if there are several forks."""
    by_id = {entry.id: entry for entry in entries}
    for row in lay_out(edge_of(entry, by_id) for entry in islice(by_id.values(), limit)):
        cells = [cell for cell, _ in row.cells(row.busy.bit_length())]
        if row.snapshot is None:
            yield "".join(cells).replace("┼", "│").rstrip()
            continue
        entry = by_id[row.snapshot]
        names = [f"[{fork.name}]" for fork in forks if fork.head == entry.snapshot_id and len(forks) > 1]
        is_head, is_base = entry.snapshot_id == head, entry.snapshot_id == base
        cells[row.lane] = "@ " if is_head else "◆ " if is_base else "● " if names else "○ "
        yield f"{''.join(cells)}{_described(entry, names)}"


def _described(entry: SnapshotSummary, fork_names: list[str]) -> str:
    time = datetime.fromisoformat(entry.created_at).astimezone()
    words = [entry.snapshot_id, *fork_names, f"{time:%Y-%m-%d %H:%M}", entry.author, entry.summary]
    if entry.title:
        words.append(f'"{clip(entry.title, 120)}"')
    if entry.label:
        words.append(f"({clip(entry.label, 60)})")
    words += [f"#{clip(tag, 60)}" for tag in entry.tags]
    if entry.semantic_status != "checked" and entry.parent_id:
        words.append(f"[{entry.semantic_status}]")
    # A line break in someone's words must not pass for another snapshot.
    return "  ".join(" ".join(word.split()) for word in words)
