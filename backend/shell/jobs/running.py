"""One job, from its start to its final record."""

import logging
import re
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pando.backend.model.refusal import Json, Refusal
from pando.backend.program.rights import Rights
from pando.backend.program.workspace import Workspace
from pando.backend.shell.jobs.launching import Launcher
from pando.backend.shell.jobs.output import STREAMS, Spool
from pando.backend.shell.jobs.records import Job
from pando.backend.shell.sibling.furnishing import drift_message
from pando.backend.shell.sibling.service import Sibling

_ANNOUNCE_SECONDS = 0.1
_NOT_LAUNCHED = 126
_OPTIONS = r"(?>(?: +(?:(?:--filter|-F|-C|--dir|--prefix|--cwd|--directory|--project|workspace) +\S+|-\S+))*)"
_INSTALL = re.compile(
    rf"\b((npm|pnpm|yarn|bun){_OPTIONS} +(install|ci|i|add)|(uv|poetry|pdm|pipenv){_OPTIONS} +(install|sync|add|remove))"
    r"\b(?!.*-only\b|.*--(dry-run|no-sync|check|lock)\b)"
)
_NO_NETWORK = (
    "This job had no network, not even for a local database. If that is why it failed, "
    "the person can run `pando allow network on`."
)


class Run:
    """`job` is the latest record, and `finish` gets the last one."""

    def __init__(
        self, workspace: Workspace, launcher: Launcher, job: Job, output: Path, finish: Callable[[Job], None]
    ) -> None:
        self._workspace = workspace
        self._launcher = launcher
        self._finish = finish
        self._network = workspace.service(Rights).allows(job.author, "network")
        self._sibling = workspace.service(Sibling)
        self._head_moved = False
        self._announced = (0.0, 0)
        self.job = replace(job, network=self._network or not job.confined)
        self.cancelled = threading.Event()
        self.ended = threading.Event()
        output.mkdir(parents=True)
        self._spools = {stream: Spool(output / stream) for stream in STREAMS}

    def start(self) -> None:
        stop_listening = self._workspace.events.subscribe(self._hear)
        self._head_moved = self._workspace.head != self.job.snapshot_id
        threading.Thread(target=self._run, args=[stop_listening], name="job", daemon=True).start()

    def now(self) -> Job:
        return replace(self.job, head_moved=self._head_moved, dropped_bytes=self._dropped())

    def _run(self, stop_listening: Callable[[], None]) -> None:
        furnisher = self._sibling.furnisher
        furnisher.jobs.add(self)
        try:
            ending = self._execute()
        except Exception as error:
            if not isinstance(error, Refusal | OSError):
                logging.getLogger(__name__).exception("A job failed")
            reason = f"{error.message} {error.hint}" if isinstance(error, Refusal) else str(error)
            self._write("stderr", f"pando: {reason}\n".encode(errors="replace"))
            ending = replace(self.job, state="exited", exit_code=_NOT_LAUNCHED).warned("not-launched", reason[:500])
        stop_listening()
        for spool in self._spools.values():
            spool.close()
        try:
            ending = replace(ending, head_moved=self._head_moved, dropped_bytes=self._dropped())
            self._finish(replace(self._take_in_install(ending), ended_at=self._workspace.now()))
        finally:
            furnisher.jobs.discard(self)
            self.ended.set()

    def _execute(self) -> Job:
        site, drifted = self._sibling.furnisher.ready()
        if drifted:
            self.job = self.job.warned("dependencies-differ", drift_message(drifted))
        if self.cancelled.is_set():
            return replace(self.job, state="cancelled")
        self._sibling.remove_doubtful_bytecode()
        with self._launcher.launch(self.job, site.path, network=self._network) as process:
            deadline = time.monotonic() + self.job.timeout_ms / 1000

            def should_stop() -> bool:
                self._announce_output()
                return self.cancelled.is_set() or time.monotonic() > deadline

            exit_code = process.run(self._write, should_stop)
        if exit_code is None and self.cancelled.is_set():
            return replace(self.job, state="cancelled")
        job = replace(self.job, state="timed-out" if exit_code is None else "exited", exit_code=exit_code)
        return job if exit_code == 0 or self._network else job.warned("no-network", self._network_hint())

    def _network_hint(self) -> str:
        if self.job.confined:
            return _NO_NETWORK
        return "Networking commands were withheld. If this job needs one, the person can run `pando allow network on`."

    def _take_in_install(self, job: Job) -> Job:
        """Before the job reads as ended, so that whoever waits for it can use the new package at once."""
        if any(code == "not-launched" for code, _ in job.warnings):
            return job
        installed = job.exit_code == 0 and bool(_INSTALL.search(job.command))
        try:
            self._sibling.furnisher.after_job(job.author, installed=installed)
        except Refusal as refusal:
            return job if refusal.code == "host-stopped" else job.warned(refusal.code, refusal.message)
        outdated = ("dependencies-differ",) if installed else ()
        return replace(job, warnings=tuple(each for each in job.warnings if each[0] not in outdated))

    def _write(self, stream: str, data: bytes) -> None:
        self._spools[stream].write(data)
        self._spools["both"].write(data)

    def _dropped(self) -> int:
        return self._spools["stdout"].dropped + self._spools["stderr"].dropped

    def _announce_output(self) -> None:
        (at, size), now = self._announced, time.monotonic()
        if self._spools["both"].size != size and now - at > _ANNOUNCE_SECONDS:
            self._announced = (now, self._spools["both"].size)
            self._workspace.events.publish("job-output", jobId=self.job.id, totalBytes=self._announced[1])

    def _hear(self, event: Json) -> None:
        if event["kind"] == "head":
            self._head_moved = True
