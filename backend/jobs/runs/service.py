"""A workspace's runs. Use `workspace.service(Runs)`."""

import contextlib
import os
import threading
from dataclasses import dataclass

from msgspec.structs import asdict

from pando.backend.jobs.job_grants import may_see_withheld
from pando.backend.jobs.output import last_text, size_of
from pando.backend.jobs.records import Job
from pando.backend.jobs.service import Jobs
from pando.backend.model.limits import MAX_KEPT_RUNS, RUN_ERROR_BYTES
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, JobChanged
from pando.backend.model.replies.jobs import RunState
from pando.backend.model.snapshots import Author
from pando.backend.model.text import clip, printable
from pando.backend.sibling.dot_pando import RUNS, DotPando, HostFolder
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.workspace import PerFork, Workspace

# The last two are for the command that waits for the run, which keeps the streams apart.
_LIVE_FILES = {"log": "both", ".stdout": "stdout", ".stderr": "stderr"}


@dataclass(frozen=True)
class RunRecord:
    number: int
    job_id: str
    kind: str
    target: str
    agent: str

    @property
    def folder(self) -> str:
        return f"{RUNS}/{self.number}"


class Runs(PerFork):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.store.database
        self._jobs = workspace.service(Jobs)
        self._dot_pando = workspace.service(DotPando)
        self._lock = threading.Lock()
        workspace.events.subscribe(self._hear)
        # Those that were running when an earlier host ended.
        for run in self._select("WHERE NOT is_settled") if workspace is workspace.main else ():
            self._settle(run)

    def start(self, kind: str, target: str, command: str, author: Author, timeout_ms: int) -> RunRecord:
        is_private = may_see_withheld(self._workspace, author, command)
        job = self._jobs.start(command, author, timeout_ms)
        try:
            with self._lock:
                row = (job.id, author.name, kind, clip(target, 200))
                number = self._database.write("INSERT INTO runs VALUES (NULL, ?, ?, ?, ?, 0)", *row)
                run = self.get(number)
                files = self._dot_pando.private_to(author) if is_private else self._dot_pando
                if is_private:
                    with self._dot_pando.opened() as tree:
                        tree.put(Draft(run.folder, "symlink", 0o777, os.fsencode(files.root / run.folder)))
                for name, stream in _LIVE_FILES.items():
                    files.share(f"{run.folder}/{name}", self._jobs.output_file(job, stream))
                files.write(f"{run.folder}/status", "running\n")
                self._make_room()
        except Refusal:
            self._jobs.cancel(job.id)
            raise
        self._settle(run)
        return run

    def get(self, number: int) -> RunRecord:
        if not (found := self._select("WHERE number = ?", number)):
            raise Refusal("not-found", f"There is no run {number}.", "`run list` gives the numbers.")
        return found[0]

    def of(self, author: Author) -> list[RunRecord]:
        """Oldest first. The person gets everyone's."""
        return self._select("WHERE (? OR agent = ?) AND job_id IN (SELECT id FROM jobs)", author.is_person, author.name)

    def describe(self, run: RunRecord) -> RunState:
        """If it says that the run has ended, its folder is complete."""
        job = self._jobs.get(run.job_id)
        if job.state != "running":
            self._settle(run)
        folder = printable(str(self._dot_pando.root / run.folder))
        return RunState(str(run.number), run.kind, run.target, _status(job), folder, **asdict(job.to_reply()))

    def _hear(self, event: Event) -> None:
        if isinstance(event, JobChanged) and event.job.state != "running":
            for run in self._select("WHERE job_id = ?", event.job.job_id):
                self._settle(run)

    def _settle(self, run: RunRecord) -> None:
        """The status is written last, so whoever sees that it has ended finds the rest."""
        with self._lock, contextlib.suppress(Refusal):
            job = self._jobs.get(run.job_id)
            if job.state == "running" or not self._select("WHERE number = ? AND NOT is_settled", run.number):
                return
            files = self._files_of(run)
            if _status(job) != "succeeded":
                files.write(f"{run.folder}/error", self._error_of(job))
            elif size_of(output := self._jobs.output_file(job, "stdout")):
                files.share(f"{run.folder}/output", output)
            files.write(f"{run.folder}/status", f"{_status(job)}\n")
            self._database.write("UPDATE runs SET is_settled = 1 WHERE number = ?", run.number)

    def _error_of(self, job: Job) -> str:
        """The end of what it complained of. Many test runners complain on their output."""
        errors, output = (
            last_text(self._jobs.output_file(job, name), RUN_ERROR_BYTES) for name in ("stderr", "stdout")
        )
        said = errors if errors.strip() else output
        endings = {"cancelled": "It was cancelled.", "timed-out": "It ran out of time.", "lost": "Its host ended."}
        ending = endings.get(job.state, f"It ended with exit code {job.exit_code}.")
        return f"{said.rstrip()}\n{ending}\n".lstrip("\n")

    def _make_room(self) -> None:
        """A folder goes with its job's output too, which it would otherwise keep on the disk."""
        ended = self._select("WHERE is_settled")
        for position, run in enumerate(reversed(ended), 1):
            job = self._jobs.table.get(run.job_id)
            if position >= MAX_KEPT_RUNS or not job or not self._jobs.output_file(job, "both").exists():
                self._database.write("DELETE FROM runs WHERE number = ?", run.number)
                for files in (self._files_of(run), self._dot_pando):
                    with files.opened() as tree:
                        tree.erase(run.folder)

    def _files_of(self, run: RunRecord) -> HostFolder:
        """The output of a run that had withheld files or variables is not for other agents."""
        is_private = (self._dot_pando.root / run.folder).is_symlink()
        return self._dot_pando.private_to(Author(run.agent)) if is_private else self._dot_pando

    def _select(self, clauses: str, *parameters: object) -> list[RunRecord]:
        statement = f"SELECT number, job_id, kind, target, agent FROM runs {clauses} ORDER BY number"
        return [RunRecord(*row) for row in self._database.rows(statement, *parameters)]


def _status(job: Job) -> str:
    if job.state != "exited":
        return job.state
    return "failed" if job.exit_code else "succeeded"
