"""When whose shell jobs ran, which is all that tells who wrote a draft."""

import contextlib
import math
import time

from pando.backend.model.events import Events
from pando.backend.model.limits import MAX_KEPT_JOBS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, JobChanged
from pando.backend.store.forks import ForkSettings

# The kernel stamps files from a clock that lags by up to a tick.
_TICK_SECONDS = 0.01
_SETTING = "job-spans"


class JobSpans:
    """Those of ended jobs are stored, since drafts outlive the host."""

    def __init__(self, events: Events, settings: ForkSettings) -> None:
        self._settings = settings
        stored = settings.setting(_SETTING) or {}
        self._spans: dict[str, tuple[str, float, float]] = {key: tuple(span) for key, span in stored.items()}
        events.subscribe(self._hear)

    def only_author_at(self, moment: float) -> str | None:
        authors = {author for author, start, end in list(self._spans.values()) if start <= moment <= end}
        return authors.pop() if len(authors) == 1 else None

    def latest_author_at(self, moment: float) -> str | None:
        """Of several jobs, the one that began last is likelier to have written than a server that had long run."""
        running = [(start, author) for author, start, end in list(self._spans.values()) if start <= moment <= end]
        return max(running)[1] if running else None

    def _hear(self, event: Event) -> None:
        if not isinstance(event, JobChanged):
            return
        job, now = event.job, time.time()
        author, start, _ = self._spans.get(job.job_id, (job.author, now - _TICK_SECONDS, now))
        self._spans[job.job_id] = (author, start, math.inf if job.state == "running" else now)
        if len(self._spans) > MAX_KEPT_JOBS:
            del self._spans[next(iter(self._spans))]
        if job.state != "running":
            ended = {key: span for key, span in self._spans.items() if span[2] < math.inf}
            with contextlib.suppress(Refusal):
                self._settings.set_setting(_SETTING, ended)
