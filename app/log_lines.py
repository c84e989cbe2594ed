"""History as lines of text, with a graph of its branches on the left."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.text import clip
from pando.widgets.lanes import lay_out


def log_lines(entries: Iterable[SnapshotSummary], head: str) -> Iterator[str]:
    """`entries` are newest first."""
    by_id = {entry.id: entry for entry in entries}
    for row in lay_out((entry.id, entry.parent) for entry in by_id.values()):
        marks = ["│" if row.busy >> lane & 1 else " " for lane in range(row.busy.bit_length())]
        if row.snapshot is None:
            joined = "─".join(["├", *marks[row.lane + 1 : row.joining], "╯"]).replace(" ", "─")
            yield " ".join([*marks[: row.lane], joined, *marks[row.joining + 1 :]])
        else:
            entry = by_id[row.snapshot]
            marks[row.lane] = "@" if entry.snapshot_id == head else "○" if entry.parent else "◆"
            yield f"{' '.join(marks)} {_described(entry)}"


def _described(entry: SnapshotSummary) -> str:
    time = datetime.fromisoformat(entry.created_at).astimezone()
    words = [entry.snapshot_id, f"{time:%Y-%m-%d %H:%M}", entry.author, entry.summary]
    if entry.title:
        words.append(f'"{clip(entry.title, 120)}"')
    if entry.label:
        words.append(f"({clip(entry.label, 60)})")
    words += [f"#{clip(tag, 60)}" for tag in entry.tags]
    if entry.semantic_status != "checked" and entry.parent_id:
        words.append(f"[{entry.semantic_status}]")
    # A line break in someone's words must not pass for another snapshot.
    return "  ".join(" ".join(word.split()) for word in words)
