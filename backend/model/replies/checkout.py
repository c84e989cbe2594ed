"""How the checkout differs from what Pando last took in, and taking that in."""

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.receipts import GitPosition, PathReason, Receipt, ReportedPlace


class Divergence(Reply):
    """What a sync would take in. `baseBranch` is the git branch that the base was recorded on."""

    diverged: bool
    base_snapshot_id: str
    changed_file_count: int
    changed_paths: list[str]
    dependencies_changed: bool
    branch_switched: bool
    branch: str | None
    base_branch: str | None
    message: str


class ReportedConflict(ReportedPlace):
    """`drafts` are the paths at which it is laid out in the sibling. One in source has its node, and the beginning
    of the code that each side has there."""

    kind: str
    drafts: list[str]
    node_id: str | None = None
    ours: str | None = None
    theirs: str | None = None


class Synced(Receipt, kw_only=True):
    """If there was nothing to take in, `synced` is false and the optional fields are absent."""

    synced: bool
    base_snapshot_id: str
    skipped: list[PathReason]
    skipped_count: int
    git: GitPosition | None = None
    dependencies_changed: bool | None = None
    conflicts: list[ReportedConflict] | None = None
    conflict_count: int | None = None
    kept_snapshot_id: str = ""
    parked_fork: str = ""


class Merged(Receipt, kw_only=True):
    """Of a merge, a pick, a revert or a catch-up. It has `conflicts` if they were asked in as marked drafts."""

    conflicts: list[ReportedConflict] = []
    conflict_count: int = 0
