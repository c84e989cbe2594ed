"""History as lines of text, with a graph of its branches on the left."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.text import clip


def log_lines(entries: Iterable[SnapshotSummary], head: str) -> Iterator[str]:
    """`entries` are newest first. Each lane runs down to the snapshot that it waits for."""
    lanes: list[str | None] = []
    for entry in entries:
        own, parent = entry.snapshot_id, entry.parent_id
        if own not in lanes and None not in lanes:
            lanes.append(None)
        lane = lanes.index(own if own in lanes else None)
        marks = ["│" if waiting else " " for waiting in lanes]
        marks[lane] = "@" if own == head else "○" if parent else "◆"
        yield f"{' '.join(marks)} {_described(entry)}"
        if parent and parent in lanes:
            left, right = sorted((lane, lanes.index(parent)))
            yield _joining(lanes, left, right)
            lanes[left], lanes[right] = parent, None
        else:
            lanes[lane] = parent
        while lanes and lanes[-1] is None:
            lanes.pop()


def _joining(lanes: list[str | None], left: int, right: int) -> str:
    cells = [("│" if waiting else " ") + " " for waiting in lanes]
    cells[left : right + 1] = ["├─", *("│─" if waiting else "──" for waiting in lanes[left + 1 : right]), "╯ "]
    return "".join(cells).rstrip()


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
