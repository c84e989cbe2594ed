"""The project's own checks on a review, and bisecting."""

from typing import Literal

from pando.backend.model.replies.base import Reply

CheckState = Literal["running", "passed", "failed", "failed-before", "not-run"]
NO_CHECKS = "This project has no checks that Pando can find. Name them under [checks] in .pando.toml."


class Culprit(Reply):
    """The edit that broke something. `suspects` are earlier ones that may have, on which the command told nothing.

    It `mends` if the command no longer fails so without just this edit.
    """

    snapshot_id: str
    summary: str
    author: str
    suspects: list[str] = []
    mends: bool = False

    @property
    def sentence(self) -> str:
        edit = f"napshot {self.snapshot_id} ({self.summary}, by {self.author})"
        if self.suspects:
            return f"It first fails at s{edit}. The cause may also be {', '.join(self.suspects)}, which told nothing."
        return f"S{edit} broke it.{' Reverting that edit mends it.' if self.mends else ''}"


class Check(Reply):
    """`reason` says what the state does not. `failures` are the first new ones, and `output` is a part of the job's."""

    name: str
    command: str
    state: CheckState
    job_id: str = ""
    first_failing_snapshot_id: str = ""
    culprit: Culprit | None = None
    reason: str = ""
    failures: list[str] = []
    output: str = ""


class Bisected(Reply):
    """Without a `culprit`, `reason` says why there is none. `jobId` and `output` are of a run that failed."""

    command: str
    first_failing_snapshot_id: str = ""
    culprit: Culprit | None = None
    reason: str = ""
    job_id: str = ""
    output: str = ""


class RevertedEdit(Reply):
    """`snapshotId` is the fork's new head. `reviewId` is the next round, unless nothing is left to review."""

    reverted_snapshot_id: str
    snapshot_id: str
    review_id: str = ""
