"""Snapshots and the moves of the head."""

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.forks import ForkHead
from pando.backend.model.snapshots import MAIN, HistoryType, SemanticStatus, Snapshot


class SnapshotSummary(Reply, eq=False):
    """`pane-head` gives one without its annotation. `tagCount` is there if some tags are left out.

    Only `pane-history` gives `baseId`, and the `fork` on which it was made unless that is `main`.
    """

    snapshot_id: str
    parent_id: str | None
    type: HistoryType
    operation: str
    summary: str
    author: str
    created_at: str
    semantic_status: SemanticStatus
    title: str = ""
    label: str = ""
    tags: list[str] = []
    tag_count: int = 0
    base_id: str = ""
    merged_id: str = ""
    fork: str = MAIN

    @classmethod
    def of(cls, snapshot: Snapshot) -> "SnapshotSummary":
        parent_id = None if snapshot.parent_id is None else str(snapshot.parent_id)
        described = (snapshot.type, snapshot.operation, snapshot.summary, snapshot.author, snapshot.created_at)
        return cls(
            str(snapshot.id), parent_id, *described, snapshot.semantic_status, merged_id=str(snapshot.merged_id or "")
        )

    @property
    def id(self) -> int:
        return int(self.snapshot_id)

    @property
    def parent(self) -> int | None:
        return int(self.parent_id) if self.parent_id else None


class Timeline(Reply):
    """`head` is that of the caller's fork, and `baseId` the newest base.

    Forks store their snapshots out of order. So to hear of all new ones, ask after the first page's `settledId`.
    """

    head: str
    snapshots: list[SnapshotSummary]
    exhausted: bool
    settled_id: str
    base_id: str
    forks: list[ForkHead]


class LargeSnapshots(Reply):
    snapshot_ids: list[str]
    exhausted: bool


class Selected(Reply):
    head: str
    selected: SnapshotSummary


class WholeAnnotation(Reply):
    snapshot_id: str
    tags: list[str]
    title: str = ""
    label: str = ""


class HeadStep(Reply):
    """`summary` is that of the snapshot that was undone or redone."""

    head: str
    summary: str


class Exported(Reply):
    snapshot_id: str
    file_count: int
    skipped_count: int
    skipped_paths: list[str]
