"""Titles, labels and tags. Each change is a new fact, and a snapshot's annotation is what its facts add up to."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import accumulate
from typing import Literal

import msgspec

from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_ANNOTATION_LENGTH
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.snapshots import Snapshot
from pando.backend.store.database import StoreDatabase

Fact = tuple[Literal["title", "label", "add-tag", "remove-tag"], str]


@dataclass(frozen=True, slots=True)
class Annotation:
    title: str | None = None
    label: str | None = None
    tags: tuple[str, ...] = ()

    def after(self, fact: Fact) -> "Annotation":
        kind, value = fact
        if kind == "title":
            return replace(self, title=value)
        if kind == "label":
            return replace(self, label=value)
        if kind == "remove-tag":
            return replace(self, tags=tuple(tag for tag in self.tags if tag != value))
        return self if value in self.tags else replace(self, tags=(*self.tags, value))

    def summary_of(self, snapshot: Snapshot) -> SnapshotSummary:
        """For a listing: tags past a total length are left out, which `tag_count` shows."""
        summary = SnapshotSummary.of(snapshot)
        shown = sum(length <= MAX_ANNOTATION_LENGTH for length in accumulate(map(len, self.tags)))
        summary.title, summary.label, summary.tags = self.title or "", self.label or "", list(self.tags[:shown])
        summary.tag_count = len(self.tags) if shown < len(self.tags) else 0
        return summary


class Annotations:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database

    def add(self, snapshot_id: SnapshotId, facts: Iterable[Fact], author: str, now: str) -> None:
        self._database.write_many(
            "INSERT INTO annotations VALUES (NULL, ?, ?, ?, ?, ?)",
            ((snapshot_id, kind, value, author, now) for kind, value in facts),
        )

    def of(self, snapshot_ids: Iterable[SnapshotId]) -> dict[SnapshotId, Annotation]:
        """The annotation of each of any number of snapshots, in one query. It is empty where nothing was said."""
        found = dict.fromkeys(snapshot_ids, Annotation())
        for snapshot_id, kind, value in self._database.rows(
            """SELECT snapshot_id, kind, value FROM annotations
               WHERE snapshot_id IN (SELECT value FROM json_each(?)) ORDER BY id""",
            msgspec.json.encode(list(found)).decode(),
        ):
            found[snapshot_id] = found[snapshot_id].after((kind, value))
        return found
