"""A job on any snapshot. It gets a folder of its own, which goes when it ends, so no head moves and no draft stays."""

import contextlib
import secrets
from collections.abc import Collection

from pando.backend.jobs.records import Job
from pando.backend.jobs.service import Jobs
from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import Author
from pando.backend.sibling.removal import remove_fork_folder
from pando.backend.workspace.grants import Need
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
    # It lies beside the checkout as any fork's does, so that paths which leave the project lead to the same places.
    fork = workspace.unstored_fork(f"at-{snapshot_id}-{secrets.token_hex(3)}", snapshot_id)

    def clear_away() -> None:
        fork.close()
        # The next host removes what is left.
        with contextlib.suppress(Refusal):
            remove_fork_folder(fork.main, fork.locations)
            fork.store.forks.remove(fork.fork)

    try:
        jobs = fork.service(Jobs)
        jobs.after_job = clear_away
        return jobs.start(command, author, timeout_ms, joins_streams=joins_streams, terminal=terminal, asked=asked)
    except BaseException:
        clear_away()
        raise
