"""What is stored of a review."""

import os
from dataclasses import dataclass, field

from pando.backend.model.ids import SnapshotId
from pando.backend.model.replies.diffs import Change
from pando.backend.model.replies.review import Build, FileEntry, OmittedFile, ReviewDecision, ReviewFacts, ReviewState
from pando.backend.model.snapshots import MAIN, Author
from pando.backend.model.text import clip, counted, printable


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
    build: Build
    file_count: int
    added: int
    removed: int
    omitted: list[OmittedFile] = field(default_factory=list)


@dataclass(frozen=True)
class Review:
    id: int
    state: ReviewState
    staged: Staged
    decision: ReviewDecision | None = None
    fork: str = MAIN

    @property
    def title(self) -> str:
        return clip(self.staged.message.strip().splitlines()[0], 200)

    @property
    def warning(self) -> str | None:
        build = self.staged.build
        if build.status == "unavailable":
            return f"FORCED: this change was NOT BUILT. {build.reason}"
        if self.staged.forced:
            return f"FORCED: this change DOES NOT BUILD. It adds {counted(build.error_count, 'error')}."
        return None

    def to_reply(self) -> ReviewFacts:
        staged = self.staged
        return ReviewFacts(
            review_id=str(self.id),
            state=self.state,
            title=self.title,
            author=staged.author.name,
            created_at=staged.created_at,
            snapshot_id=str(staged.snapshot_id),
            base_snapshot_id=str(staged.base_id),
            branch=staged.branch,
            forced=staged.forced,
            file_count=staged.file_count,
            added=staged.added,
            removed=staged.removed,
            fork=self.fork,
        )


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

    @property
    def paths(self) -> set[str]:
        return {self.path, self.old_path}

    def to_reply(self) -> FileEntry:
        return FileEntry(
            file_id=str(self.number),
            path=printable(self.path),
            old_path=printable(self.old_path) if self.change == "moved" else "",
            change=self.change,
            kind=self.kind,
            added=self.added,
            removed=self.removed,
            hunk_count=len(self.hunks),
            mechanical_hunk_count=sum(map(bool, self.hunks)),
            mechanical=self.mechanical,
            authors=self.authors,
        )
