"""Who wrote a draft. A file does not say, so it follows from when the file was last changed:

    just before a client's hook told of that file    that agent
    while only one author's jobs or turns ran        that author
    while nothing of any agent's can have written    the person
    otherwise                                        `unknown`

The trap is a server, which runs all afternoon while the person saves. So a job that has not ended by itself answers
only for its first minute.
"""

import contextlib
import math
import os
import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from pando.backend.model.limits import MAX_KEPT_JOBS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, JobChanged
from pando.backend.model.snapshots import PERSON, UNKNOWN
from pando.backend.workspace.client_saves import ClientSaves
from pando.backend.workspace.workspace import Workspace

# The kernel stamps files from a clock that lags by up to a tick.
_TICK_SECONDS = 0.01
_START_SECONDS = 60
_SETTING = "job-spans"


class _Span(NamedTuple):
    author: str
    start: float
    end: float
    has_exited: bool = False

    def answers_for(self, moment: float) -> bool:
        return self.has_exited or moment <= self.start + _START_SECONDS


class Credit(NamedTuple):
    """`is_told` if a hook or a job stands behind the name."""

    name: str
    is_told: bool = False


class DraftAuthors:
    """Of one fork. When ended jobs ran is stored, since drafts outlive the host."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._spans = {key: _Span(*span) for key, span in (workspace.settings.setting(_SETTING) or {}).items()}
        workspace.events.subscribe(self._hear)

    def credits(self, folder: Path, times: Mapping[str, float]) -> dict[str, Credit]:
        """For paths in the fork's folder, each with the time of its last change."""
        workspace, spans, root = self._workspace, list(self._spans.values()), os.path.realpath(folder)
        saves = ClientSaves(workspace.locations.folder)
        has_silent_agent = workspace.store.forks.may_have_untold_saves(workspace.fork)

        def credit(path: str, moment: float) -> Credit:
            if savers := saves.savers(f"{root}/{path}", moment):
                return Credit(savers[0], True) if savers[0] else Credit(UNKNOWN)
            running = [span for span in spans if span.start <= moment <= span.end]
            authors = {span.author for span in running}
            if len(authors) == 1 and any(span.answers_for(moment) for span in running):
                return Credit(authors.pop(), True)
            is_open = authors - {PERSON.name} or has_silent_agent or saves.may_be_a_commands(moment)
            return Credit(UNKNOWN if is_open else PERSON.name)

        return {path: credit(path, moment) for path, moment in times.items()}

    @contextlib.contextmanager
    def at_work(self, agent: str) -> Iterator[None]:
        """Around a turn of an agent that was started in this fork's folder."""
        start = time.time() - _TICK_SECONDS
        key = f"turn-{start}"
        self._note(key, _Span(agent, start, math.inf, has_exited=True))
        try:
            yield
        finally:
            self._note(key, _Span(agent, start, time.time(), has_exited=True))

    def _hear(self, event: Event) -> None:
        if not isinstance(event, JobChanged):
            return
        job, now = event.job, time.time()
        start = self._spans[job.job_id].start if job.job_id in self._spans else now - _TICK_SECONDS
        end = math.inf if job.state == "running" else now
        self._note(job.job_id, _Span(job.author, start, end, job.state == "exited"))

    def _note(self, key: str, span: _Span) -> None:
        self._spans[key] = span
        if len(self._spans) > MAX_KEPT_JOBS:
            del self._spans[next(iter(self._spans))]
        if span.end < math.inf:
            ended = {name: each for name, each in list(self._spans.items()) if each.end < math.inf}
            with contextlib.suppress(Refusal):
                self._workspace.settings.set_setting(_SETTING, ended)
