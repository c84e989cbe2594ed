"""A workspace's jobs. Use `workspace.service(Jobs)`.

A `job` event carries a job's record when it starts, when it changes and when it ends. `job-output` says, at most ten
times a second, that there is more to read.
"""

import contextlib
import shutil
import tempfile
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from pando.backend.jobs.command_folders import named_output
from pando.backend.jobs.excerpt import excerpt
from pando.backend.jobs.job import RunningJob
from pando.backend.jobs.launcher import Launcher
from pando.backend.jobs.output import STREAMS, opened_output, read_output, size_of
from pando.backend.jobs.project_files import matters
from pando.backend.jobs.records import Job, JobTable
from pando.backend.jobs.terminal.service import COLOURED, has_ended, recover_screen
from pando.backend.model.limits import JOB_GRACE_SECONDS, MAX_KEPT_OUTPUT_BYTES, MAX_RUNNING_JOBS
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.replies.events import JobChanged
from pando.backend.model.snapshots import MAIN, Author
from pando.backend.sibling.service import Sibling
from pando.backend.workspace.grants import Need
from pando.backend.workspace.workspace import PerFork, Workspace

if TYPE_CHECKING:
    from pando.backend.jobs.terminal.device import Terminal

_ENDING_SECONDS = JOB_GRACE_SECONDS + 8
_NO_SNAPSHOT = "It ran on a merge or a part of some work, which no snapshot holds"


class _AllJobs:
    """What the forks share: the jobs that run on any, and the room for output."""

    def __init__(self, workspace: Workspace) -> None:
        self.runs: dict[str, RunningJob] = {}
        self.sizes: dict[str, int] = {}
        self.lock = threading.Lock()
        self.output = workspace.locations.folder / "jobs/output"
        for job in JobTable(workspace.store.database).mark_lost():
            recover_screen(self.output / job.id)

    @property
    def busy(self) -> bool:
        return bool(self.runs)


class Jobs(PerFork):
    """It starts and counts its own fork's jobs. It reads, waits for and cancels those of any fork."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        # Services close in reverse order, and jobs must end before their sibling goes.
        self._sibling = workspace.service(Sibling)
        self._runs: dict[str, RunningJob] = {}
        self._all = workspace.service(_AllJobs)
        self._lock, self._output = self._all.lock, self._all.output
        # For a fork that lasts as long as its one job. It is called before the job reads as ended.
        self.after_job: Callable[[], None] | None = None
        self._closed = False
        self.launcher = Launcher(workspace, workspace.locations.fork_data / "jobs")
        self.table = JobTable(workspace.store.database)

    @property
    def busy(self) -> bool:
        return bool(self._runs)

    @property
    def running_ids(self) -> list[str]:
        return list(self._runs)

    @property
    def all_running_ids(self) -> list[str]:
        return list(self._all.runs)

    @property
    def chosen_count(self) -> int:
        """Of the running jobs of all forks, those that somebody started. The next host starts the others again."""
        return sum(not run.job.is_automatic for run in list(self._all.runs.values()))

    def fork_of(self, job: Job) -> Workspace:
        """That of a running job."""
        return self._all.runs[job.id].workspace

    def start(
        self,
        command: str,
        author: Author,
        timeout_ms: int,
        *,
        joins_streams: bool = False,
        terminal: bool = False,
        asked: Collection[Need] = (),
        is_automatic: bool = False,
    ) -> Job:
        """The job begins once the sibling has its dependencies and the person has granted what is `asked`.

        Its time counts from then.
        """
        if "\0" in command:
            raise invalid("command holds a NUL character.", "Write it as printf '\\0'.")
        workspace, confined = self._workspace, self.launcher.confines()
        location, head = self._sibling.in_step()
        described = (str(uuid.uuid4()), command, author, head.snapshot_id, timeout_ms, workspace.now())
        # For the first reply. The job looks again as it begins.
        output = named_output(command, location.path)
        drafts_present = any(matters(path, head.manifest, output) for path in self._sibling.paths(quickly=True))
        job = Job(*described, drafts_present=drafts_present, confined=confined, joins_streams=joins_streams)
        job = replace(
            job, fork=workspace.fork if workspace.is_stored else "", terminal=terminal, folder=str(location.path)
        )
        job = replace(job, is_automatic=is_automatic, inexact=None if head.committed else _NO_SNAPSHOT)
        with self._lock:
            if self._closed:
                raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
            if sum(run.job.fork == job.fork for run in self._all.runs.values()) >= MAX_RUNNING_JOBS:
                message = f"{MAX_RUNNING_JOBS} jobs are running."
                raise Refusal("limit-exceeded", message, "Wait for one to end, or cancel one.")
            try:
                run = RunningJob(workspace, self.launcher, job, asked, self._output / job.id, self._finish)
            except OSError as error:
                message = f"The job's output cannot be kept: {error.strerror}."
                raise Refusal("store-unavailable", message, "Check that the disk has room.") from error
            job = run.job
            self.table.save(job)
            self._runs[job.id] = self._all.runs[job.id] = run
            workspace.events.publish(JobChanged(job.to_reply()))
            run.start()
        return job

    def get(self, job_id: str) -> Job:
        run = self._all.runs.get(job_id)
        job = run.now() if run else self.table.get(job_id)
        if job is None:
            raise Refusal("not-found", f"There is no job {job_id}.", "Use the jobId that start returned.")
        return job

    def wait(self, job_id: str, seconds: float, is_cancelled: Callable[[], bool] = bool) -> Job:
        run, deadline = self._all.runs.get(job_id), time.monotonic() + seconds
        while run and not is_cancelled() and (left := deadline - time.monotonic()) > 0:
            if run.ended.wait(min(left, 0.2)):
                break
        return self.get(job_id)

    def cancel(self, job_id: str) -> Job:
        """A job that has ended stays as it is."""
        if run := self._all.runs.get(job_id):
            run.cancelled.set()
        return self.wait(job_id, _ENDING_SECONDS)

    def terminal_of(self, job: Job) -> "Terminal | None":
        """None for a job that has none or has ended."""
        run = self._all.runs.get(job.id)
        return run.terminal if run else None

    def require_terminal(self, job: Job) -> "Terminal":
        if not job.terminal:
            hint = "Start it again with one: `terminal: true`."
            raise invalid("The job has no terminal, so it takes no input.", hint)
        if terminal := self.terminal_of(job):
            return terminal
        raise has_ended()

    def output_file(self, job: Job, stream: str) -> Path:
        return self._output / job.id / stream

    def read(self, job: Job, stream: str, offset: int, most: int) -> Json:
        with self.with_screen(job, stream) as path:
            return read_output(path, offset, most, finished=job.state != "running")

    def excerpt(self, job: Job) -> str:
        with self.with_screen(job, "both") as path, opened_output(path) as file:
            return excerpt(file)

    def close(self) -> None:
        with self._lock:
            # Jobs on snapshots end with `main`.
            self._closed, runs = True, list((self._all.runs if self._workspace.fork == MAIN else self._runs).values())
        for run in runs:
            run.cancelled.set()
        self._sibling.refuse_further_work()
        deadline = time.monotonic() + _ENDING_SECONDS
        for run in runs:
            run.ended.wait(max(deadline - time.monotonic(), 0))

    @contextlib.contextmanager
    def with_screen(self, job: Job, stream: str) -> Iterator[Path]:
        """A stream's file. While a terminal runs that is a copy which ends in its screen, so the two read as one."""
        terminal, path = self.terminal_of(job), self.output_file(job, stream)
        if not terminal or stream == "stderr":
            yield path
            return
        with tempfile.TemporaryDirectory(dir=path.parent, ignore_cleanup_errors=True) as folder:
            with terminal.held():
                copy, screen = shutil.copyfile(path, Path(folder, stream)), terminal.screen_text()
            with open(copy, "ab") as file:
                file.write(screen.encode())
            yield copy

    def _finish(self, job: Job) -> None:
        try:
            if self.after_job:
                del self._runs[job.id]
                self.after_job()
            self.table.save(job)
        except BaseException:
            # The store has failed, and the next host will find the job lost.
            self._forget(job)
            raise
        with self._lock:
            self._forget(job)
            self._workspace.events.publish(JobChanged(job.to_reply()))
            self._make_room()

    def _forget(self, job: Job) -> None:
        self._runs.pop(job.id, None)
        del self._all.runs[job.id]

    def _make_room(self) -> None:
        kept, sizes, total = set(self._all.runs), self._all.sizes, 0
        for job_id in self.table.prune():
            if job_id not in self._all.runs and job_id not in sizes:
                sizes[job_id] = sum(size_of(self._output / job_id / stream) for stream in (*STREAMS, COLOURED))
            total += sizes.get(job_id, 0)
            if total <= MAX_KEPT_OUTPUT_BYTES:
                kept.add(job_id)
        for folder in self._output.iterdir():
            if folder.name not in kept:
                shutil.rmtree(folder, ignore_errors=True)
