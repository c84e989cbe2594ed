"""A job on any snapshot. It gets a folder of its own, which goes when it ends, so no head moves and no draft stays."""

import contextlib
import secrets
from collections.abc import Collection, Iterator

from pando.backend.jobs.records import Job
from pando.backend.jobs.service import Jobs
from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Author
from pando.backend.sibling.removal import remove_fork_folder
from pando.backend.sibling.service import Sibling
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.grants import Need
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


def start_on_snapshot(
    workspace: Workspace,
    snapshot_id: SnapshotId,
    command: str,
    author: Author,
    timeout_ms: int,
    *,
    joins_streams: bool,
    terminal: bool = False,
    asked: Collection[Need] = (),
) -> Job:
    with _jobs_on(workspace, workspace.view(snapshot_id), ()) as jobs:
        return jobs.start(command, author, timeout_ms, joins_streams=joins_streams, terminal=terminal, asked=asked)


def start_on_view(
    workspace: Workspace, view: View, command: str, author: Author, timeout_ms: int, without: Collection[str]
) -> Job:
    """An automatic job, on files that need be no snapshot's. Its folder lacks the derived output at `without`."""
    with _jobs_on(workspace, view, without) as jobs:
        return jobs.start(command, author, timeout_ms, joins_streams=True, is_automatic=True)


@contextlib.contextmanager
def _jobs_on(workspace: Workspace, view: View, without: Collection[str]) -> Iterator[Jobs]:
    # It lies beside the checkout as any fork's does, so that paths which leave the project lead to the same places.
    fork = workspace.unstored_fork(f"at-{view.snapshot_id}-{secrets.token_hex(3)}", view.snapshot_id, view)

    def clear_away() -> None:
        fork.close()
        # The next host removes what is left.
        with contextlib.suppress(Refusal):
            remove_fork_folder(fork.main, fork.locations)
            fork.store.forks.remove(fork.fork)

    try:
        jobs = fork.service(Jobs)
        jobs.after_job = clear_away
        if without:
            with fork.service(Sibling).extras.held() as location:
                tree = Tree(location.files)
                for path in (path for path in without if path not in view.manifest.by_path):
                    tree.erase(path)
                location.announce(tree)
        yield jobs
    except BaseException:
        clear_away()
        raise
