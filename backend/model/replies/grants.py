"""What agents' jobs are given beyond the project."""

from typing import Literal

from pando.backend.model.replies.base import Reply

NeedKind = Literal["network", "file", "variable"]


class Grant(Reply):
    """Without an `agent` it is for all of them. With a `command` it is for one run of exactly that."""

    kind: NeedKind
    name: str = ""
    agent: str = ""
    command: str = ""


class WithheldPath(Reply):
    path: str
    reason: Literal["ignored", "secret", "purged"]


class GrantList(Reply):
    grants: list[Grant]
    grant_count: int
    withheld: list[WithheldPath]
    withheld_count: int
