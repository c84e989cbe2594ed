"""The replies of the `change` tool's actions `drafts` and `restore`."""

from typing import Literal

from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import Reply

CopyReason = Literal["job-start", "job-end", "head-move", "restore", "set-aside", "discard", "resolve", "save"]


class DraftCopy(Reply):
    """Drafts as they once stood on a snapshot. `paths` are the first few.

    A copy that was made for a job has its `author` and `command`. Drafts that are set aside have no `createdAt`.
    """

    copy_id: str
    snapshot_id: str
    reason: CopyReason
    file_count: int
    paths: list[str]
    created_at: str = ""
    author: str = ""
    command: str = ""


class DraftCopies(Reply):
    """Those of one fork: what is set aside, then the copies, each newest first."""

    copies: list[DraftCopy]
    exhausted: bool
    next_request: Json | None = None


class CopiedDraft(Reply):
    path: str
    kind: Literal["file", "symlink", "deleted"]
    byte_length: int


class CopiedDrafts(Reply):
    copy_id: str
    files: list[CopiedDraft]
    exhausted: bool
    next_request: Json | None = None


class Restored(Reply):
    """`paths` are the first of those that were written, and `conflicts` of those that got markers.

    If other drafts had to make way, `previousCopyId` is the copy that brings them back.
    """

    file_count: int
    paths: list[str]
    conflict_count: int
    conflicts: list[str]
    previous_copy_id: str = ""
