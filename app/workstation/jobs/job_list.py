"""The list of jobs."""

from pando.app.workstation.host_link import Loader, clock_of, host_of
from pando.backend.model.limits import MAX_KEPT_JOBS
from pando.backend.model.replies.events import Connected, Event, JobChanged
from pando.backend.model.replies.jobs import JobPage, JobRecord
from pando.widgets.item_list import ItemList
from pando.widgets.job_rows import job_runs
from pando.widgets.keys import key, key_for
from pando.widgets.styled_text import Run, set_titles


class JobList(ItemList[JobRecord]):
    """Newest first. The cursor stays on its job, except on the first row, where it takes each new one."""

    BINDING_GROUP_TITLE = "Job list"
    BINDINGS = [
        key("jobs-view", "enter,l,right", "choose", "view", "Read this job's output", show=True),
        key("jobs-type", "i", "screen.type", "type", "Type into this job's terminal"),
        key("jobs-find", "slash", "screen.find", "find", "Find text in this job's output"),
    ]

    def __init__(self) -> None:
        super().__init__("Jobs", id="jobs")
        self.pinned: list[str] = []
        self.start_on: str | None = None
        self._heard: list[JobRecord] | None = None
        self._is_loaded = self._was_sent = False
        self._loader = Loader(self, self._load, lambda why: self.set_count(self.count, why))

    def on_mount(self) -> None:
        self.set_interval(1, self._tick)

    def hear(self, event: Event) -> None:
        if isinstance(event, Connected):
            self._loader.request()
        elif isinstance(event, JobChanged):
            self._note(event.job)

    def go_to(self, job: JobRecord) -> None:
        """No event may have told of it yet, and the list may not be loaded."""
        self._was_sent = not self._is_loaded
        if self._index_of(job.job_id) is None:
            self._note(job)
        self.move_cursor(self._index_of(job.job_id) or 0)

    def _index_of(self, job_id: str | None) -> int | None:
        return next((index for index, job in enumerate(self.items) if job.job_id == job_id), None)

    def _note(self, job: JobRecord) -> None:
        if self._heard is not None:
            self._heard.append(job)
        self._show(_with(self.items, job))

    async def _load(self) -> None:
        self._heard, jobs = [], list[JobRecord]()
        try:
            while True:
                page = await host_of(self).ask(
                    "list-jobs", JobPage, before=jobs[-1].job_id if jobs else None, limit=500
                )
                jobs += page.jobs
                if page.exhausted:
                    break
            for job in self._heard:
                jobs = _with(jobs, job)
        finally:
            self._heard = None
        self._show(jobs)
        if not (self._is_loaded or self._was_sent):
            self.move_cursor(self._index_of(self.start_on) or 0)
        self._is_loaded, self._was_sent = True, False

    def _show(self, jobs: list[JobRecord]) -> None:
        is_being_read = bool(self.items) and self.screen.is_current and not self.has_focus
        stays_on = (
            self.items[self.cursor].job_id if self.cursor or is_being_read or (self._was_sent and self.items) else None
        )
        self.items = jobs
        self.set_count(len(jobs), f"No job has run. {key_for(self, 'run', 'dollar_sign')} starts one, as agents can.")
        if (index := self._index_of(stays_on) or 0) != self.cursor:
            self.place_cursor(index)
        running = sum(job.state == "running" for job in jobs)
        set_titles(self, subtitle=f"{running} running" if running else "")
        self.moved()

    def _tick(self) -> None:
        if self.screen.is_current:
            self.redraw()

    def runs_at(self, index: int, width: int) -> list[Run]:
        job = self.items[index]
        return job_runs(job, clock_of(self)(), width, job.job_id in self.pinned)


def _with(jobs: list[JobRecord], job: JobRecord) -> list[JobRecord]:
    """A record that has ended is final, in whichever order replies and events come."""
    if all(old.job_id != job.job_id for old in jobs):
        return [job, *jobs[: MAX_KEPT_JOBS - 1]]
    return [job if old.job_id == job.job_id and old.state == "running" else old for old in jobs]
