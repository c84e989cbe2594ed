"""Each fork's unapproved work, as the Changes screen shows it."""

from typing import Literal

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.diffs import Change, LineRow

WorkPart = Literal["conflicts", "drafts", "kept"]
ConflictSide = Literal["ours", "theirs", "both"]


class WorkFile(Reply):
    """A draft is a change to the head, and what is kept a change to the base. So one file may be listed as both."""

    path: str
    part: WorkPart
    change: Change
    authors: list[str]
    old_path: str = ""
    conflict_count: int = 0


class ForkWork(Reply):
    """`files` are in the order of their parts. `draftIds` are the head's documents that a draft changes, with their
    folders. `conflictPaths` are the first few. `stamp` changes whenever any of its work does.
    """

    name: str
    head: str
    stamp: str
    file_count: int
    draft_count: int
    conflict_count: int
    conflict_paths: list[str]
    draft_ids: list[str]
    agent: str = ""
    files: list[WorkFile] = []
    unlisted_count: int = 0
    trouble: str = ""


class Work(Reply):
    """Without `forks` if the `digest` is the one that was held."""

    digest: str
    forks: list[ForkWork] | None = None


class ShownSide(Reply):
    """`label` is what its marker says."""

    label: str
    lines: list[LineRow]


class ShownConflict(Reply):
    """With the lines around it. In one that `isWholeFile`, a side without lines has deleted the file."""

    line: int
    before: list[LineRow]
    ours: ShownSide
    theirs: ShownSide
    after: list[LineRow]
    is_whole_file: bool = False


class MarkedFile(Reply):
    """`conflicts` are the first of `conflictCount`. There are none if the markers leave the sides in doubt."""

    digest: str
    first_line: int
    conflict_count: int
    conflicts: list[ShownConflict]


class DraftText(Reply):
    digest: str
    content_base64: str


class DraftsWritten(Reply):
    """`conflictCount` is what is left in those files. `copyId` holds the drafts that made way, if any did."""

    undo_id: str
    conflict_count: int
    copy_id: str = ""
