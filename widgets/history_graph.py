"""The history graph: every branch in lanes, newest first."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from functools import lru_cache

from pando.backend.model.replies.forks import ForkHead
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.replies.jobs import JobMark
from pando.backend.model.snapshots import MAIN, PANDO, PERSON, UNKNOWN
from pando.themes.agent_colours import agent_meaning
from pando.widgets.lanes import MOST_LANES, Edge, GraphRow, edge_of, lay_out
from pando.widgets.line_list import LineList
from pando.widgets.styled_text import Run, clipped, spread, text_of, width_of

# What a path loses where room is short, so that its name stays.
_FOLDERS = re.compile(r"(?<!\S)(?:[\w.@()[\]-]+/)+(?=[\w[\]-]+\.\w)")
_AGES = ((365 * 86400, "y"), (7 * 86400, "w"), (86400, "d"), (3600, "h"), (60, "m"))


def badges_of(entry: SnapshotSummary) -> list[Run]:
    return [(f"{badge} ", "label") for badge in (entry.label, *(f"#{tag}" for tag in entry.tags)) if badge]


def matches(entry: SnapshotSummary, words: list[str]) -> bool:
    tags = (f"#{tag}" for tag in entry.tags)
    fork = "" if entry.fork == MAIN else f"[{entry.fork}]"
    text = " ".join((entry.snapshot_id, entry.summary, entry.author, entry.title, entry.label, fork, *tags)).lower()
    return all(word in text for word in words)


_NOT_AGENTS = {PERSON.name: "person", PANDO.name: "muted", UNKNOWN: "muted"}


def author_run(name: str, width: int | None = None) -> Run:
    """A name that is cut to a `width` keeps its number, which tells two windows of one client apart."""
    return short_name(name, width) if width else name, _NOT_AGENTS.get(name) or agent_meaning(name)


def short_name(name: str, width: int) -> str:
    stem, _, number = name.rpartition("-")
    if width_of([(name, "")]) > width and number.isdecimal() and len(number) < width - 2:
        return text_of(clipped([(f"{stem}-", "")], width - len(number))) + number
    return text_of(clipped([(name, "")], width))


def fork_meaning(name: str, agent: str) -> str:
    """A fork has the colour of its agent, and `main` is the person's too."""
    return "head" if name == MAIN else agent_meaning(agent) if agent else "person"


def fork_run(name: str, agent: str, width: int = 40) -> Run:
    return f"[{short_name(name, width)}]", fork_meaning(name, agent)


def age(created_at: str, now: datetime) -> str:
    seconds = int((now - datetime.fromisoformat(created_at)).total_seconds())
    return next((f"{seconds // unit}{letter}" for unit, letter in _AGES if seconds >= unit), "now")


class HistoryGraph(LineList):
    """The cursor stays on its snapshot whatever is added, filtered or folded."""

    def __init__(self, clock: Callable[[], datetime], *, id: str | None = None) -> None:
        super().__init__("History", id=id)
        self.entries: dict[int, SnapshotSummary] = {}
        self.job_marks: dict[str, JobMark] = {}
        self.draft_counts: Counter[int] = Counter()
        self.head = 0
        self.checkout = 0
        self.forks: dict[str, ForkHead] = {}
        self.compared: int | None = None
        self.filter = ""
        self.folding = False
        self.large: set[int] = set()
        self._clock = clock
        self._rows: list[GraphRow] = []
        self._folded: Counter[int] = Counter()

    @property
    def current(self) -> SnapshotSummary | None:
        snapshot = self._rows[self.cursor].snapshot if self._rows else None
        return None if snapshot is None else self.entries[snapshot]

    def add(self, snapshots: Iterable[SnapshotSummary]) -> None:
        """Oldest first, though some may be older than those that are there. Call `lay_out_again` afterwards."""
        newest, is_in_order = next(reversed(self.entries), 0), True
        for entry in snapshots:
            # A parent that was stored between two pages comes with the next load, and this one again with it.
            if all(int(parent) in self.entries for parent in (entry.parent_id, entry.merged_id) if parent):
                is_in_order &= entry.id > newest or entry.id in self.entries
                self.entries[entry.id] = entry
        if not is_in_order:
            self.entries = dict(sorted(self.entries.items()))

    def lay_out_again(self, cursor_on: int | None = None) -> None:
        """Lay the graph out again. A snapshot that is asked for is shown even if it would be left out."""
        current, above = self.current, self.cursor - self.scroll_offset.y
        wanted = cursor_on or (current.id if current else None)
        self._rows = lay_out(reversed(list(self._edges(cursor_on if self.filter else wanted))))
        self.set_count(len(self._rows), f"No snapshot matches “{self.filter}”." if self.entries else self.placeholder)
        index = self._index_of(wanted) or 0
        if current and wanted == current.id and self.scroll_offset.y:
            self.scroll_to(y=index - above, animate=False, force=True, immediate=True)
        self.place_cursor(index, centre=not current or wanted != current.id)

    def go_to(self, snapshot: int) -> None:
        index = self._index_of(snapshot)
        if index is None:
            self.lay_out_again(snapshot)
        else:
            self.place_cursor(index, centre=True)
        self.moved()

    def _index_of(self, snapshot: int | None) -> int | None:
        rows = enumerate(self._rows) if snapshot else ()
        return next((index for index, row in rows if row.snapshot == snapshot), None)

    def _edges(self, kept: int | None) -> Iterator[Edge]:
        """Each snapshot that shows, with the nearest of its ancestors that does."""
        self._folded = Counter()
        if not self.filter and not self.folding:
            yield from (edge_of(entry, self.entries) for entry in self.entries.values())
            return
        words, inner = self.filter.lower().split(), self._inside_runs() if self.folding else set()
        if kept and kept in inner:
            # It was asked for by itself, so it stands alone.
            inner -= {kept, self.entries[kept].parent}
        nearest: dict[int | None, int | None] = {None: None}
        for entry in self.entries.values():
            edge = edge_of(entry, self.entries)
            if entry.id == kept or (matches(entry, words) if words else entry.id not in inner):
                nearest[entry.id] = entry.id
                yield edge._replace(parent=nearest[edge.parent], merged=nearest[edge.merged])
            else:
                nearest[entry.id] = nearest[edge.parent]
            if not words and entry.parent in inner:
                self._folded[entry.id] = self._folded[entry.parent] + 1

    def _inside_runs(self) -> set[int]:
        """The small edits whose only child is a small edit by the same author, and that nothing sets apart."""
        children = Counter(entry.parent for entry in self.entries.values())
        merges = [entry for entry in self.entries.values() if entry.merged_id]
        apart = {int(fork.head) for fork in self.forks.values()}
        apart.update(each for entry in merges for each in (entry.id, entry.parent or 0, int(entry.merged_id)))
        pairs = ((self.entries[entry.parent], entry) for entry in self.entries.values() if entry.parent)
        return {
            parent.id
            for parent, child in pairs
            if children[parent.id] == 1
            and (parent.author, parent.fork, parent.semantic_status)
            == (child.author, child.fork, child.semantic_status)
            if child.id not in self.large
            and not (parent.title or badges_of(parent) or parent.snapshot_id in self.job_marks)
        } - {1, self.head, self.checkout, self.compared, *self.large, *apart}

    def before_run(self, entry: SnapshotSummary) -> int | None:
        """For a row that has others folded into it, the snapshot that the first of them builds on."""
        before = entry.parent
        for _ in range(self._folded[entry.id]):
            before = self.entries[before].parent if before else None
        return before if before != entry.parent else None

    def is_stop(self, index: int) -> bool:
        return self._rows[index].snapshot is not None

    def runs_at(self, index: int, width: int) -> list[Run]:
        row = self._rows[index]
        lanes = [(cell, self._lane_meaning(fork)) for cell, fork in row.cells()]
        if row.snapshot is None:
            return [(" ", ""), *lanes]
        entry, own = self.entries[row.snapshot], min(row.lane, MOST_LANES - 1)
        heads = [fork for fork in self.forks.values() if fork.head == entry.snapshot_id and len(self.forks) > 1]
        colour = "" if entry.fork == MAIN else self._lane_meaning(entry.fork)
        if entry.id == self.head:
            lanes[own] = ("@ ", "head")
        elif entry.id == self.checkout:
            lanes[own] = ("◆ ", "checkout")
        else:
            lanes[own] = ("● " if heads else "○ ", colour)
        roles = (entry.id == self.head, entry.id == self.checkout, entry.id == self.compared)
        notes = (self._folded[entry.id], self.job_marks.get(entry.snapshot_id), age(entry.created_at, self._clock()))
        labels = tuple((fork.name, fork.agent) for fork in heads)
        return _runs(tuple(lanes), labels, entry, width, *roles, self.draft_counts[entry.id], *notes)

    def _lane_meaning(self, name: str) -> str:
        return fork_meaning(name, self.forks[name].agent) if name != MAIN and name in self.forks else "muted"


def _labels(heads: tuple[tuple[str, str], ...], room: int) -> list[Run]:
    """The first in any case, as many more as fit, and the number of the rest."""
    labels: list[Run] = []
    for index, (name, agent) in enumerate(heads):
        label = fork_run(name, agent, max(room - 2, 8))
        if labels and width_of([*labels, label]) > room:
            return [*labels, (f"[+{len(heads) - index}] ", "muted")]
        labels.append(label)
    return [*labels, (" ", "")] if labels else []


@lru_cache(512)
def _runs(
    lanes: tuple[Run, ...],
    heads: tuple[tuple[str, str], ...],
    entry: SnapshotSummary,
    width: int,
    is_head: bool,
    is_checkout: bool,
    is_compared: bool,
    drafts: int,
    folded: int,
    verdict: str | None,
    old: str,
) -> list[Run]:
    left = [(" ", ""), *lanes, (f"{entry.id} ", "head" if is_head else "muted"), *_labels(heads, width // 3)]
    if drafts:
        left.append((f"✎{drafts} ", "warning"))
    if is_compared:
        left.append(("⇄ ", "warning"))
    if is_checkout:
        left.append(("checkout ", "checkout"))
    if folded:
        left.append((f"+{folded} ", "muted"))
    left += clipped(badges_of(entry), width // 3)
    # A label that says the author's name stands for it.
    is_named = bool(heads) and heads[0][0] == entry.author
    right = [] if is_named else [(" ", ""), author_run(entry.author, 11 if width >= 42 else 7)]
    if entry.semantic_status != "checked" and entry.parent:
        right.insert(0, (" !", "warning"))
    if verdict:
        right.insert(0, (" ✓", "checked") if verdict == "passed" else (" ✗", "refused"))
    right.append((f" {old:>3} ", "muted"))
    right = right if width - width_of(right) > 12 else []
    text = entry.title or entry.summary
    if not entry.title and width_of([*left, (text, ""), *right]) > width:
        text = _FOLDERS.sub("", text)
    return spread([*left, (text, "strong" if is_head else "")], right, width)
