"""Checklists that are handed out, and agents that work on the same task."""

from typing import Literal

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.checks import Check
from pando.backend.model.replies.forks import DroppedFork
from pando.backend.model.replies.pano import Task
from pando.backend.model.replies.review import ReviewEntry
from pando.backend.model.text import counted

Phase = Literal["working", "asking", "checking", "in-review", "landed", "idle", "failed", "stopped", "dropped"]


class PlannedItem(Reply):
    """`number` counts the doc's items from 1, and `after` has the numbers of the open ones that it waits for.

    One that is `skipped` has a task already, and is left to it.
    """

    number: int
    title: str
    after: list[int] = []
    skipped: bool = False
    task: Task | None = None

    @property
    def line(self) -> str:
        facts = [f"after {', '.join(map(str, self.after))}"] if self.after else []
        if task := self.task:
            whom = ", ".join(task.given_to) or (f"@{task.workspace}" if self.skipped else "waits")
            facts.append(f"{'stays with ' if self.skipped else ''}task {task.id}: {whom}")
        return " · ".join([f"{self.number}. {self.title}", *facts])


class HandOut(Reply):
    """The open items of a doc. At most `limit` of their agents work at once."""

    id: str
    version: int
    recipe: str
    limit: int
    items: list[PlannedItem]

    @property
    def lines(self) -> list[str]:
        return [item.line for item in self.items]


class CancelledHandOut(Reply):
    """`withdrawnCount` items had not started. The `stopped` agents keep their forks and reviews."""

    withdrawn_count: int
    stopped: list[str]

    @property
    def sentence(self) -> str:
        stopped = f" Stopped {', '.join(self.stopped)}. No fork was dropped." if self.stopped else ""
        return f"Withdrew {counted(self.withdrawn_count, 'item')}.{stopped}"


class Rival(Reply):
    """`note` words its `phase`. `checks` are those of its latest `review`, and `lastWords` what it last said.

    `fileCount` is of its fork's unapproved work, which `stamp` identifies.
    """

    agent: str
    recipe: str
    fork: str
    phase: Phase
    note: str
    file_count: int = 0
    stamp: str = ""
    review: ReviewEntry | None = None
    checks: list[Check] = []
    last_words: str = ""


class Comparison(Reply):
    task: Task
    rivals: list[Rival]


class Taken(Reply):
    """`reviewId` is the open review of the one that was taken, if it has one. Taking approves nothing."""

    agent: str
    dropped: list[DroppedFork]
    review_id: str = ""
