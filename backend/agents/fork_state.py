"""Opening a fork, and finding what work it holds."""

import itertools
import re
from collections.abc import Callable, Iterator
from typing import TypeVar

from pando.backend.jobs.service import Jobs
from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Refusal
from pando.backend.review.change_set import Unapproved
from pando.backend.review.records import Review
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.workspace import Workspace

T = TypeVar("T")


def open_fork(workspace: Workspace, name: str) -> Workspace:
    """With its folder, which is made in the background."""
    fork = workspace.on_fork(name)
    if fork is not fork.main:
        fork.service(Jobs)
    return fork


def read_all_forks(workspace: Workspace, read: Callable[[list[Workspace]], T]) -> T:
    """`main` comes first, and their folders are made side by side. If one is dropped meanwhile, it reads again."""
    while True:
        names = workspace.store.forks.names()
        try:
            return read([open_fork(workspace, name) for name in names])
        except (Refusal, OSError):
            if set(names) <= set(workspace.store.forks.names()):
                raise


def make_fork(workspace: Workspace, name: str, head: SnapshotId | None = None) -> Workspace:
    """It starts from the newest base by default."""
    workspace.new_fork(name, head or workspace.store.history.base_id)
    return open_fork(workspace, name)


def fork_stem(name: str) -> str:
    """An agent's or a recipe's name, as a fork can be called."""
    return re.sub(r"[^a-z0-9._-]+", "-", name.lower()).replace("pando", "p")[:32].strip("._-") or "agent"


def fork_names_for(agent: str) -> Iterator[str]:
    stem = fork_stem(agent)
    return itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))


def open_reviews(fork: Workspace) -> list[Review]:
    return fork.service(Reviews).newest(-1, state="open", fork=fork.fork)


def has_work(fork: Workspace) -> bool:
    return bool(fork.service(Jobs).busy or Unapproved.of(fork).changes or open_reviews(fork))
