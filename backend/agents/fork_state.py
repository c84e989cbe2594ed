"""Opening a fork, and finding what work it holds."""

from collections.abc import Callable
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


def open_reviews(fork: Workspace) -> list[Review]:
    return fork.service(Reviews).newest(-1, state="open", fork=fork.fork)


def has_work(fork: Workspace) -> bool:
    return bool(fork.service(Jobs).busy or Unapproved.of(fork).changes or open_reviews(fork))
