"""Forks."""

from pando.backend.model.replies.base import Reply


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
    """`head` holds all its work, with what were its drafts."""

    name: str
    head: str
