"""One job, from its start to its final record."""

import contextlib
import logging
import re
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from pathlib import Path

from pando.backend.jobs.colours import uncoloured
from pando.backend.jobs.command_folders import place_elsewhere
from pando.backend.jobs.confinement.agreement import ask_to_run_unconfined, require_agreement, waiting_message
from pando.backend.jobs.confinement.loopback import Loopback
from pando.backend.jobs.job_grants import JobGrants
from pando.backend.jobs.launcher import Launcher
from pando.backend.jobs.network_hint import Failures, lacked_network, withheld_command
from pando.backend.jobs.output import STREAMS, OutputFile, last_text
from pando.backend.jobs.project_files import ProjectFiles
from pando.backend.jobs.records import Job, JobTable
from pando.backend.jobs.sandbox import job_settings
from pando.backend.jobs.supervisor import Supervisor
from pando.backend.jobs.terminal.service import Terminals
from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, HeadMoved, JobChanged, JobPrinted
from pando.backend.model.text import clip, printable
from pando.backend.sibling.extras import drift_message
from pando.backend.sibling.service import Sibling
from pando.backend.sibling.setup import SiblingLocation
from pando.backend.workspace.grants import Need
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace

_ANNOUNCE_SECONDS = 0.1
_ECHO_SECONDS = 0.04
_NOT_LAUNCHED = 126
_OPTIONS = r"(?>(?: +(?:(?:--filter|-F|-C|--dir|--prefix|--cwd|--directory|--project|workspace) +\S+|-\S+))*)"
_INSTALL = re.compile(
    rf"\b((npm|pnpm|yarn|bun){_OPTIONS} +(install|ci|i|add)"
    rf"|(uv|poetry|pdm|pipenv){_OPTIONS} +(install|sync|add|remove))"
    r"\b(?!.*-only\b|.*--(dry-run|no-sync|check|lock)\b)"
)
_UNINSTALL = re.compile(rf"\b(npm|pnpm|yarn|bun|pip3?){_OPTIONS} +(uninstall|remove|rm)\b")
# Why a job failed is near the end of its output.
_EXPLAINING_BYTES = 256 * 1024


class RunningJob:
    """`job` is the latest record, and `finish` gets the last one."""

    def __init__(
        self,
        workspace: Workspace,
        launcher: Launcher,
        job: Job,
        asked: Collection[Need],
        output: Path,
        finish: Callable[[Job], None],
    ) -> None:
        self.workspace = workspace
        self._launcher = launcher
        self._finish = finish
        self._grants = JobGrants(workspace, job, asked)
        self._sibling = workspace.service(Sibling)
        self._head_moved = False
        self._announced = (0.0, 0)
        self._failures = Failures()
        self._output = output
        self.job = self._grants.as_waiting(job)
        self.cancelled = threading.Event()
        self.ended = threading.Event()
        output.mkdir(parents=True)
        self._files = {stream: OutputFile(output / stream) for stream in STREAMS}
        terminals, write = workspace.service(Terminals), partial(self._write, "stdout")
        self.terminal = terminals.open(job.author, output, write) if job.terminal else None

    def start(self) -> None:
        stop_listening = self.workspace.events.subscribe(self._hear)
        self._head_moved = self.workspace.head != self.job.snapshot_id
        threading.Thread(target=self._run, args=[stop_listening], name="job", daemon=True).start()

    def now(self) -> Job:
        return replace(self.job, head_moved=self._head_moved, dropped_bytes=self._dropped())

    def _run(self, stop_listening: Callable[[], None]) -> None:
        extras = self._sibling.extras
        extras.jobs.add(self)
        try:
            ending = self._execute()
        except Exception as error:
            if not isinstance(error, Refusal | OSError):
                logging.getLogger(__name__).exception("A job failed")
            reason = error.explanation if isinstance(error, Refusal) else str(error)
            self._write("stderr", f"pando: {reason}\n".encode(errors="replace"))
            ending = replace(self.job, state="exited", exit_code=_NOT_LAUNCHED, inexact="It was not launched")
            ending = ending.warned("not-launched", reason[:500])
        stop_listening()
        if self.terminal:
            self.terminal.close()
        for file in self._files.values():
            file.close()
        try:
            ending = replace(ending, head_moved=self._head_moved, dropped_bytes=self._dropped())
            if all(code != "not-launched" for code, _ in ending.warnings):
                ending = self._take_in_install(self._with_hints(ending))
            self._finish(replace(ending, ended_at=self.workspace.now()))
        finally:
            extras.jobs.discard(self)
            self.ended.set()

    def _await_agreement(self) -> None:
        request = None if self.job.author.is_person else ask_to_run_unconfined(self.workspace)
        if request:
            job = self.job
            self._update(job.warned("waits-for-person", waiting_message(request)))
            requests = self.workspace.service(Requests)
            request = requests.wait(request.request_id, job.timeout_ms / 1000, self.cancelled.is_set)
            self._update(job)
            if not self.cancelled.is_set():
                require_agreement(request)

    def _update(self, job: Job) -> None:
        self.job = job
        self.workspace.events.publish(JobChanged(self.now().to_reply()))

    def _execute(self) -> Job:
        if (answered := self._grants.wait(self.job, self.cancelled.is_set)) != self.job:
            self._update(answered)
        self._await_agreement()
        location, drifted = self._sibling.extras.ready()
        if drifted:
            self.job = self.job.warned("dependencies-differ", drift_message(drifted))
        if self.cancelled.is_set():
            return replace(self.job, state="cancelled")
        self.job = self._grants.take(self.job)
        self._sibling.remove_doubtful_bytecode()
        manifest = self.workspace.view(self.job.snapshot_id).manifest
        with contextlib.closing(ProjectFiles(location.files, location.path, manifest, self.job.command)) as files:
            drafts = files.mattering(self._sibling.paths())
            elsewhere = place_elsewhere(self.job.command, location.path, manifest.by_path)
            self.job = replace(self.job, drafts_present=bool(drafts))
            if elsewhere is not None:
                self.job = replace(self.job, inexact=f"It ran on {_named([elsewhere])}, which may not be the project")
            elif drafts:
                self.job = replace(self.job, inexact=f"There were drafts ({_named(drafts)})")
            before = self._sibling.before_job(self.job.author, self.job.command)
            job = self._run_command(location, files)
            with contextlib.suppress(Refusal):
                if loss := self._sibling.after_job(job.author, job.command, before):
                    job = job.warned("drafts-destroyed", loss)
            if job.state == "cancelled" or job.inexact or self._head_moved:
                return job
            return replace(job, inexact=self._changes_meanwhile(files))

    def _run_command(self, sibling: SiblingLocation, files: ProjectFiles) -> Job:
        settings, loopback, grants = job_settings(), self.workspace.service(Loopback), self._grants
        with (
            grants.files(self.job, sibling) as granted,
            self._launcher.launch(
                self.job,
                sibling.path,
                network=grants.network,
                variables=grants.variables,
                files=granted,
                terminal=self.terminal,
            ) as process,
        ):
            if granted or grants.variables:
                self.job = replace(self.job, saw_withheld=True)
                # Its output outlasts a crash of the host.
                JobTable(self.workspace.store.database).save(self.job)
            supervisor = Supervisor(self.job, process, loopback, settings)
            deadline = time.monotonic() + self.job.timeout_ms / 1000

            def should_stop() -> bool:
                self._announce_output()
                files.new_names.collect()
                if (ports := supervisor.look()) is not None:
                    self._update(replace(self.job, ports=ports))
                return self.cancelled.is_set() or time.monotonic() > deadline

            with contextlib.closing(supervisor):
                exit_code = process.run(self._write, should_stop)
        self.job = replace(self.job, ports=())
        if supervisor.excess:
            self.job = self.job.warned(*supervisor.excess)
        self._failures = process.failures
        if exit_code is None and self.cancelled.is_set():
            return replace(self.job, state="cancelled")
        return replace(self.job, state="timed-out" if exit_code is None else "exited", exit_code=exit_code)

    def _changes_meanwhile(self, files: ProjectFiles) -> str | None:
        try:
            changed = files.changed(self._sibling.paths(), self._sibling.would_ignore)
        except Refusal:
            return "The sibling could not be read afterwards"
        return f"Files were written while it ran ({_named(changed)})" if changed else None

    def _with_hints(self, job: Job) -> Job:
        if job.state == "cancelled" or job.exit_code == 0:
            return job
        output = uncoloured(last_text(self._output / "both", _EXPLAINING_BYTES))
        no_network = None if self._grants.network else self._why_network_was_needed(job, output)
        return self._grants.with_hint(job, output, self._launcher.withheld_variables, no_network)

    def _why_network_was_needed(self, job: Job, output: str) -> str | None:
        if command := withheld_command(output, self._launcher.finds):
            return f"`{command}` is withheld until the network is allowed."
        if job.confined and lacked_network(self._failures, output):
            return "This job needed the network and had none, not even for a local database."
        return None

    def _take_in_install(self, job: Job) -> Job:
        """Before the job reads as ended, so that whoever waits for it can use the new package at once."""
        installed = job.exit_code == 0 and bool(_INSTALL.search(job.command))
        try:
            self._sibling.extras.after_job(job.author, installed=installed)
        except Refusal as refusal:
            job = replace(job, inexact=job.inexact or "Its dependencies could not be compared afterwards")
            return job if refusal.code == "host-stopped" else job.warned(refusal.code, refusal.message)
        # What a job installs and removes again leaves no trace.
        if self._has_installed_since(job.snapshot_id) or _UNINSTALL.search(job.command):
            job = replace(job, inexact=job.inexact or "The installed packages changed")
        outdated = ("dependencies-differ",) if installed else ()
        return replace(job, warnings=tuple(each for each in job.warnings if each[0] not in outdated))

    def _has_installed_since(self, snapshot_id: SnapshotId) -> bool:
        head = self.workspace.head
        line = self.workspace.store.history.ancestors(head, max(head - snapshot_id, 0))
        return any(self.workspace.snapshot(each).operation == "install" for each in line if each > snapshot_id)

    def _write(self, stream: str, data: bytes) -> None:
        self._files[stream].write(data)
        self._files["both"].write(data)

    def _dropped(self) -> int:
        return self._files["stdout"].dropped + self._files["stderr"].dropped

    def _announce_output(self) -> None:
        (at, announced), now, size = self._announced, time.monotonic(), self._files["both"].size
        progress, pause = (self.terminal.changes, _ECHO_SECONDS) if self.terminal else (size, _ANNOUNCE_SECONDS)
        if progress != announced and now - at > pause:
            self._announced = (now, progress)
            self.workspace.events.publish(JobPrinted(self.job.id, size))

    def _hear(self, event: Event) -> None:
        if isinstance(event, HeadMoved):
            self._head_moved = True


def _named(paths: list[str]) -> str:
    named = ", ".join(clip(printable(path), 100) for path in paths[:3])
    return f"{named} and {len(paths) - 3} more" if len(paths) > 3 else named
