"""What is stored of a review."""

import os
from dataclasses import dataclass, field
from typing import Literal

from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Json
from pando.backend.model.replies.diffs import Change
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip, printable

State = Literal["open", "approved", "rejected", "changes-requested", "superseded", "conflicted"]


@dataclass(frozen=True)
class Staged:
    """The review shows some files of `snapshot_id` against `base_id`; all that differ, if it is `whole`.

    `build` is the result of building just those. A `forced` review was staged although that failed.
    """

    author: Author
    message: str
    base_id: SnapshotId
    snapshot_id: SnapshotId
    whole: bool
    branch: str | None
    created_at: str
    forced: bool
    build: Json
    file_count: int
    added: int
    removed: int


@dataclass(frozen=True)
class Review:
    """`decision` is in wire form."""

    id: int
    state: State
    staged: Staged
    decision: Json | None = None

    def to_wire(self) -> Json:
        staged = self.staged
        return {
            "reviewId": str(self.id),
            "state": self.state,
            "title": clip(staged.message.strip().splitlines()[0], 200),
            "author": staged.author.name,
            "createdAt": staged.created_at,
            "snapshotId": str(staged.snapshot_id),
            "baseSnapshotId": str(staged.base_id),
            "branch": staged.branch,
            "forced": staged.forced,
            "fileCount": staged.file_count,
            "added": staged.added,
            "removed": staged.removed,
        }


@dataclass(frozen=True)
class ReviewFile:
    """`number` counts from 1. `hunks` says of each why it is mechanical, or is "" where it needs thought."""

    number: int
    stored_path: bytes
    stored_old_path: bytes
    change: Change
    kind: str
    added: int
    removed: int
    mechanical: bool
    hunks: list[str] = field(default_factory=list)
    authors: list[str] = field(default_factory=list)

    @property
    def path(self) -> str:
        return os.fsdecode(self.stored_path)

    @property
    def old_path(self) -> str:
        return os.fsdecode(self.stored_old_path)

    def to_wire(self) -> Json:
        return {
            "fileId": str(self.number),
            "path": printable(self.path),
            **({"oldPath": printable(self.old_path)} if self.change == "moved" else {}),
            "change": self.change,
            "kind": self.kind,
            "added": self.added,
            "removed": self.removed,
            "hunkCount": len(self.hunks),
            "mechanicalHunkCount": sum(map(bool, self.hunks)),
            "mechanical": self.mechanical,
            "authors": self.authors,
        }
