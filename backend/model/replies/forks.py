"""Forks."""

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.receipts import ReportedPlace


class ForkEntry(Reply, kw_only=True):
    """`changedFileCount` includes drafts. `behind` counts the syncs and approvals that it has not taken in,
    and `behindReason` says why.

    `agent` works there, or did last.
    """

    name: str
    head: str
    agent: str = ""
    path: str = ""
    changed_file_count: int
    behind: int
    behind_reason: str = ""


class ForkList(Reply):
    """`main` comes first. An agent's `current` fork is listed only once it is used."""

    current: str
    forks: list[ForkEntry]


class DroppedFork(Reply):
    """`head` holds all its work, with what were its drafts. The folder `kept` has what else was written in its own."""

    name: str
    head: str
    kept: str = ""


class ForkHead(Reply):
    """`agent` works there, or did last."""

    name: str
    head: str
    agent: str = ""


class ForkHeads(Reply):
    """`main` comes first."""

    forks: list[ForkHead]


class ForkConflict(Reply):
    """Two forks that would conflict, drafts included, if they were merged now. `places` are the first few."""

    forks: tuple[str, str]
    places: list[ReportedPlace]
    place_count: int


class ForkConflictList(Reply):
    conflicts: list[ForkConflict]
