"""What is known of a job, and the table that keeps it."""

from dataclasses import dataclass, replace

import msgspec

from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_KEPT_JOBS
from pando.backend.model.replies.jobs import JobMark, JobPort, JobRecord, JobState, JobWarning
from pando.backend.model.snapshots import MAIN, Author
from pando.backend.model.text import clip
from pando.backend.store.database import StoreDatabase
from pando.backend.workspace.grants import Need

_NOT_FOUND = 127


@dataclass(frozen=True)
class Job:
    """`network` says whether it could reach one, allowed or not. `warnings` are codes with messages.

    `inexact` says what, other than a move of the head, kept it from running on just its snapshot.
    `fork` is empty if it ran on a snapshot, in a folder of its own. `folder` is the one that it ran in.
    One that `joins_streams` writes its errors to stdout, since only a single pipe keeps the order of the two.
    The output of one that `saw_withheld` files or variables is not for other agents. `lacked` is what it may
    have failed for want of. One that `is_automatic` is a review's check or a step of a bisection.
    """

    id: str
    command: str
    author: Author
    snapshot_id: SnapshotId
    timeout_ms: int
    started_at: str
    state: JobState = "running"
    ended_at: str | None = None
    exit_code: int | None = None
    head_moved: bool = False
    drafts_present: bool = False
    confined: bool = False
    network: bool = True
    dropped_bytes: int = 0
    warnings: tuple[tuple[str, str], ...] = ()
    inexact: str | None = None
    fork: str = MAIN
    joins_streams: bool = False
    terminal: bool = False
    folder: str = ""
    ports: tuple[JobPort, ...] = ()
    saw_withheld: bool = False
    lacked: tuple[Need, ...] = ()
    is_automatic: bool = False

    @property
    def why_not_counted(self) -> str | None:
        if self.head_moved:
            return "The head moved meanwhile"
        return self.inexact or ("There were drafts" if self.drafts_present else None)

    @property
    def is_exact(self) -> bool:
        """Whether it ran on just its snapshot, and to its end."""
        return not self.why_not_counted and self.state in ("exited", "timed-out")

    @property
    def is_check(self) -> bool:
        from pando.backend.jobs.is_check import is_check

        return is_check(self.command)

    def warned(self, code: str, message: str) -> "Job":
        return replace(self, warnings=(*self.warnings, (code, message)))

    def to_reply(self) -> JobRecord:
        return JobRecord(
            job_id=self.id,
            state=self.state,
            exit_code=self.exit_code,
            snapshot_id=str(self.snapshot_id),
            command=clip(self.command, 200),
            author=self.author.name,
            fork=self.fork,
            started_at=self.started_at,
            ended_at=self.ended_at or "",
            head_moved=self.head_moved,
            drafts_present=self.drafts_present,
            why_not_counted=self.why_not_counted or "",
            confined=self.confined,
            network=self.network,
            terminal=self.terminal,
            dropped_bytes=self.dropped_bytes,
            warnings=[JobWarning(*warning) for warning in self.warnings],
            ports=list(self.ports),
        )


class JobTable:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database

    def save(self, job: Job) -> None:
        self._database.write(
            """INSERT INTO jobs (id, snapshot_id, state, record) VALUES (?, ?, ?, ?)
               ON CONFLICT (id) DO UPDATE SET state = excluded.state, record = excluded.record""",
            *(job.id, job.snapshot_id, job.state, msgspec.json.encode(job)),
        )

    def get(self, job_id: str) -> Job | None:
        return next(iter(self._select("WHERE id = ?", job_id)), None)

    def newest(self, limit: int, snapshot_id: int | None = None, before: str | None = None) -> list[Job]:
        return self._select(
            """WHERE (?1 IS NULL OR snapshot_id = ?1)
               AND (?2 IS NULL OR number < (SELECT number FROM jobs WHERE id = ?2)) ORDER BY number DESC LIMIT ?3""",
            *(snapshot_id, before, limit),
        )

    def marks(self) -> dict[str, JobMark]:
        """Whether a snapshot passed: of each check, the last exact run there counts."""
        checks = (job for job in self._select("ORDER BY number") if job.is_exact and job.is_check)
        # Nobody chose to run an automatic one, which may not be able to.
        checks = (job for job in checks if not (job.is_automatic and (job.lacked or job.exit_code == _NOT_FOUND)))
        last = {(job.snapshot_id, job.command): job for job in checks}.values()
        failed = {job.snapshot_id for job in last if job.exit_code != 0}
        return {str(job.snapshot_id): "failed" if job.snapshot_id in failed else "passed" for job in last}

    def mark_lost(self) -> list[Job]:
        lost = [replace(job, state="lost") for job in self._select("WHERE state = 'running'")]
        for job in lost:
            self.save(job)
        return lost

    def prune(self) -> list[str]:
        """Forget the oldest jobs past the limit, and return the IDs of the rest, newest first."""
        self._database.write(
            "DELETE FROM jobs WHERE state != 'running' AND number <= (SELECT max(number) FROM jobs) - ?", MAX_KEPT_JOBS
        )
        return self._database.column("SELECT id FROM jobs ORDER BY number DESC")

    def _select(self, clauses: str, *parameters: object) -> list[Job]:
        records = self._database.column(f"SELECT record FROM jobs {clauses}", *parameters)
        return [msgspec.json.decode(record, type=Job) for record in records]
