"""What one connection has read, so that its edits do not overwrite what it has not seen."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from pando.backend.edits.candidate import Candidate
from pando.backend.edits.node_changes import NodeChanges
from pando.backend.model.ids import DocumentId, SnapshotId
from pando.backend.model.limits import PAGE_SIZE
from pando.backend.model.refusal import Place, Refusal
from pando.backend.model.replies.receipts import Provenance
from pando.backend.model.snapshots import PANDO, PERSON, Author, Snapshot
from pando.backend.model.syntax import Node, Source
from pando.backend.workspace.descent import parents_of, split
from pando.backend.workspace.view import View


class Reading(NamedTuple):
    snapshot_id: SnapshotId
    selects_before: int


@dataclass
class ReadMarks:
    """By node or document ID, the snapshot in which it was last `read`, or only `listed` by a search.

    `written` are the connection's own snapshots. Its name would not tell, since two windows of one client share it.
    `selects` are its own moves of the head, each from one snapshot to another. `unbroken` has its latest snapshots
    in order, as far back as each stands on the one before, and the snapshot on which they began.
    """

    read: dict[int, Reading] = field(default_factory=dict)
    listed: dict[int, Reading] = field(default_factory=dict)
    written: set[SnapshotId] = field(default_factory=set)
    selects: list[tuple[SnapshotId, SnapshotId]] = field(default_factory=list)
    unbroken: dict[SnapshotId | None, None] = field(default_factory=dict)

    def note_read(self, snapshot_id: SnapshotId, ids: Iterable[int]) -> None:
        _note(self.read, Reading(snapshot_id, len(self.selects)), ids)

    def note_listed(self, snapshot_id: SnapshotId, ids: Iterable[int]) -> None:
        _note(self.listed, Reading(snapshot_id, len(self.selects)), ids)

    def note_written(self, snapshot: Snapshot, node_changes: NodeChanges) -> None:
        """An author has read what it wrote."""
        self.written.add(snapshot.id)
        if not self.unbroken or next(reversed(self.unbroken)) != snapshot.parent_id:
            self.unbroken = {snapshot.parent_id: None}
        self.unbroken[snapshot.id] = None
        self.note_read(snapshot.id, [node.id for node in node_changes.created_roots()])

    def is_fresh(self, reading: Reading, head: SnapshotId) -> bool:
        """Whether nobody else has changed anything since. If they have, the code itself must be compared."""
        is_own_since = reading.snapshot_id in self.unbroken and next(reversed(self.unbroken)) == head
        return reading.snapshot_id == head or is_own_since


class _Seen:
    """The marks within one file, oldest first, as stretches of its rows."""

    def __init__(self, marks: dict[int, Reading], source: Source) -> None:
        table = source.table
        present = np.flatnonzero(np.isin(table.ids, list(marks)))
        rows = dict(zip(table.ids[present].tolist(), present.tolist(), strict=True)) | {source.document_id: 0}
        self._readings = [reading for key, reading in marks.items() if key in rows]
        self._starts = np.array([rows[key] for key in marks if key in rows], dtype=np.int64)
        self._ends = self._starts + table.sizes[self._starts]

    def latest(self, node: Node, *, around: bool = False, within: bool = False) -> Reading | None:
        is_around = (self._starts <= node.row) & (node.row < self._ends)
        is_within = (node.row <= self._starts) & (self._starts < node.row + node.size)
        found = np.flatnonzero((is_around & around) | (is_within & within))
        return self._readings[found[-1]] if len(found) else None


def _last_seen(marks: ReadMarks) -> Callable[[Node], Reading | None]:
    """The latest reading that covers a node; failing that of a part of it; failing that, a listing."""
    in_file = cache(lambda source: (_Seen(marks.read, source), _Seen(marks.listed, source)))

    def of(node: Node) -> Reading | None:
        read, listed = in_file(node.source)
        found = read.latest(node, around=True) or read.latest(node, within=True)
        return found or listed.latest(node, around=True, within=True)

    return of


def _note(marks: dict[int, Reading], reading: Reading, ids: Iterable[int]) -> None:
    for key in ids:
        # The dictionary's order is the order of reading.
        marks.pop(key, None)
        marks[key] = reading


def refuse_if_stale(
    marks: ReadMarks, author: Author, candidate: Candidate, node_changes: NodeChanges, kept: Provenance | None
) -> None:
    """`kept` is that of the drafts that the candidate builds on, if there are any."""
    base = candidate.base
    readings = (*marks.read.values(), *marks.listed.values())
    if not kept and all(marks.is_fresh(reading, base.snapshot_id) for reading in set(readings)):
        return
    overwritten = {document_id for document_id, whole in candidate.edited_as_text.items() if whole}
    for document_id in sorted(overwritten | candidate.named_by_line):
        _refuse_if_file_changed(marks, author, base, document_id, kept)
    last_seen = _last_seen(marks)
    # Whoever quotes the old text has seen it.
    found = [
        (node, change)
        for node, whole in _overwritten(candidate, node_changes)
        if node.source.document_id not in candidate.edited_as_text
        if (reading := last_seen(node)) and (kept or not marks.is_fresh(reading, base.snapshot_id))
        for code in [_Code(node.source.document_id, partial(_text, node=node), whole)]
        if (change := _unseen_change(marks, author, base, code, reading, kept))
    ]
    if found:
        places = [Place(node.source.path, node.line, f"`{node.preview}` {change}") for node, change in found]
        raise Refusal(
            "stale",
            f"The edit would overwrite code that changed after you read it. {places[0]}: {places[0].message}.",
            "Read the code of these nodes again with read-node, then repeat the edit if it still applies.",
            places=places,
            details={"nodeIds": [str(node.id) for node, _ in found[:PAGE_SIZE]]},
        )


def _refuse_if_file_changed(
    marks: ReadMarks, author: Author, base: View, document_id: DocumentId, kept: Provenance | None
) -> None:
    if (reading := marks.read.get(document_id)) is None:
        return

    def content(view: View) -> bytes | None:
        entry = view.manifest.entries.get(document_id)
        return view.content(entry) if entry else None

    entry = base.manifest.entries.get(document_id)
    if entry and (change := _unseen_change(marks, author, base, _Code(document_id, content, True), reading, kept)):
        hint = "View it again, so that your edit builds on that change."
        raise Refusal("stale", f"{entry.path} is not as you read it: it {change}.", hint)


def _overwritten(candidate: Candidate, node_changes: NodeChanges) -> Iterator[tuple[Node, bool]]:
    """Each node whose text the edit takes away, and whether the node itself goes."""
    yield from (
        (node, True) for node in node_changes.removed_roots() if node.role != "separator" and node.end > node.start
    )
    for source in node_changes.old:
        yield from ((node, False) for node in source.nodes(np.isin(source.table.ids, list(candidate.retouched))))


def _text(view: View, node: Node) -> tuple[bytes, bytes] | None:
    """A node's comments and code in some snapshot."""
    there = view.find_node(node.id)
    return (there.source.text[there.full_start : there.start].strip(), there.code) if there else None


class _Code(NamedTuple):
    """A file or a node. `text_in` gives None where it is absent, and `whole` says that the edit takes it all."""

    document_id: DocumentId
    text_in: Callable[[View], object]
    whole: bool


def _unseen_change(
    marks: ReadMarks, author: Author, base: View, code: _Code, reading: Reading, kept: Provenance | None
) -> str | None:
    # Whoever selects a snapshot asks for its code. So what was fresh before a select is fresh after it.
    seen = reading.snapshot_id
    for left, selected in marks.selects[reading.selects_before :]:
        if not _change_since(seen, marks, author, base.workspace.view(left), code, None):
            seen = selected
    return _change_since(seen, marks, author, base, code, kept)


def _change_since(
    seen: SnapshotId, marks: ReadMarks, author: Author, base: View, code: _Code, kept: Provenance | None
) -> str | None:
    then = code.text_in(base.workspace.view(seen))
    # A rename may respell a reference that someone added meanwhile: nothing of theirs is lost.
    if then == code.text_in(base) or (then is None and not code.whole):
        return None

    def view(snapshot_id: SnapshotId | None) -> View:
        return base.workspace.view(snapshot_id) if snapshot_id else base

    own = False
    for step in _steps_since(base, seen, code.document_id, kept):
        is_own = _is_own(step, marks, author)
        # One change of its own explains the difference. Reading them all would cost more with every edit.
        if not (own and is_own) and code.text_in(view(step.before)) != code.text_in(view(step.after)):
            if not is_own:
                where = f"snapshot {step.after}" if step.after else "a draft"
                return f"was changed {_who(step.writer, author)} in {where}"
            own = True
    return None if own else f"differs from snapshot {seen}, in which you read it"


def _who(writer: str | None, author: Author) -> str:
    if writer is None:
        return "in the sibling,"
    name = {PERSON.name: "the person", PANDO.name: "a sync or an approval"}.get(writer, writer)
    return f"by {name}, through another connection," if writer == author.name else f"by {name}"


class _Step(NamedTuple):
    """`after` is None for the drafts that are not kept yet."""

    before: SnapshotId
    after: SnapshotId | None
    writer: str | None
    is_draft: bool


def _is_own(step: _Step, marks: ReadMarks, author: Author) -> bool:
    return step.writer == author.name if step.is_draft else step.after in marks.written


def _steps_since(base: View, seen: SnapshotId, document_id: DocumentId, kept: Provenance | None) -> Iterator[_Step]:
    """Each change of a document that was not seen, newest first."""
    workspace, history = base.workspace, base.workspace.store.history
    if kept:
        yield _Step(base.snapshot_id, None, kept.writer_of(document_id), True)
    changes, wanted = set(history.changes_of(document_id)), base.snapshot_id
    for snapshot in split(workspace, [base.snapshot_id], [seen]).ours:
        if snapshot.id != wanted:
            continue
        wanted = next(iter(parents_of(workspace, snapshot)), snapshot.id)
        if snapshot.id not in changes and snapshot.parent_id == wanted:
            continue
        if snapshot.is_base and snapshot.merged_id:
            approved = workspace.view(snapshot.merged_id).manifest.entries.get(document_id)
            # An approval that took the file as it was changed nothing for whoever wrote it.
            if approved == workspace.view(snapshot.id).manifest.entries.get(document_id):
                wanted = snapshot.merged_id
                continue
        is_keep = snapshot.type == "compatibility"
        writer = history.provenance(snapshot.id).writer_of(document_id) if is_keep else snapshot.author
        yield _Step(wanted, snapshot.id, writer, is_keep)
