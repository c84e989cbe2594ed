"""The Jobs screen."""

from textual.app import ComposeResult
from textual.containers import Container
from textual.widget import Widget

from pando.app.workstation.attachable import Attachable, of_job
from pando.app.workstation.host_link import attempt, tell
from pando.app.workstation.jobs.job_list import JobList
from pando.app.workstation.jobs.output_pane import OutputPane
from pando.app.workstation.jobs.sibling_pane import SiblingPane
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import JOBS
from pando.backend.model.refusal import Json
from pando.backend.model.replies.events import Event
from pando.backend.model.replies.jobs import JobRecord
from pando.backend.model.snapshots import PERSON
from pando.widgets.keys import key
from pando.widgets.question import Answer, Question

_MOST_PINNED = 3


class JobsScreen(WorkstationScreen):
    NUMBER = JOBS.number
    AUTO_FOCUS = "#jobs"
    DEFAULT_CSS = """
    JobsScreen {
        #body { height: 1fr; layout: horizontal; }
        #side { width: 30%; min-width: 38; max-width: 60; }
        #sibling { height: auto; max-height: 50%; }
        #outputs { width: 1fr; layout: grid; grid-size: 1 1; }
        #outputs.-two { grid-size: 2 1; }
        #outputs.-more { grid-size: 2 2; }
        #outputs > .pane { height: 100%; }
        #outputs > .-tall { row-span: 2; }
        &.-narrow #body { layout: vertical; }
        &.-narrow #side { layout: horizontal; width: 100%; max-width: 100%; height: 35%; max-height: 12; }
        &.-narrow #jobs { width: 3fr; }
        &.-narrow #sibling { width: 2fr; height: 100%; max-height: 100%; }
        &.-zoomed #side { display: none; }
    }
    """
    BINDING_GROUP_TITLE = "Jobs screen"
    BINDINGS = [
        key("jobs-rerun", "r", "rerun", "rerun", "Run this job's command again", show=True),
        key("jobs-cancel", "c", "cancel", "cancel", "Cancel this job", show=True),
        key("jobs-pin", "space", "pin", "pin", "Keep this job's output beside the others, or let it go", show=True),
        key("jobs-zoom", "z", "zoom", "zoom", "Give the output the whole screen, or give it back"),
        key("jobs-back", "escape", "back", "back", "Go back: from a search, a zoom or a pane"),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.list = JobList()
        self.sibling = SiblingPane()
        self.outputs = [OutputPane() for _ in range(_MOST_PINNED + 1)]
        self._grid = Container(*self.outputs, id="outputs")

    def compose_body(self) -> ComposeResult:
        yield Container(Container(self.list, self.sibling, id="side"), self._grid, id="body")

    def on_mount(self) -> None:
        self.on_item_list_moved()

    def hear(self, event: Event) -> None:
        self.list.hear(event)
        self.sibling.hear(event)
        for pane in self.outputs:
            pane.hear(event)

    def place(self) -> Json:
        return {"jobId": job.job_id} if (job := self.list.current) else {}

    def return_to(self, place: Json) -> None:
        self.list.start_on = str(place.get("jobId"))

    async def attachable(self) -> Attachable | None:
        return of_job(job.job_id, job.command) if (job := self._job_at_cursor) else None

    def concerned_agent(self) -> str | None:
        return job.author if (job := self._job_at_cursor) else None

    def on_screen_resume(self) -> None:
        self.sibling.reload()
        for pane in self.outputs:
            pane.reload()

    def show_job(self, job: JobRecord) -> None:
        self.list.go_to(job)
        self.bring_forward(self.list)

    async def terminal_size(self) -> tuple[int, int]:
        """That of an output pane, once the screen is laid out."""
        await self.wait_for_refresh()
        return self._output.terminal_size

    def on_item_list_moved(self) -> None:
        """The pinned jobs, and that at the cursor. A job that shows already keeps its pane, and so its place."""
        listed = {job.job_id: job for job in self.list.items}
        current = [self.list.current.job_id] if self.list.current else []
        wanted = [job_id for job_id in dict.fromkeys([*self.list.pinned, *current]) if job_id in listed]
        kept = {pane.job.job_id: pane for pane in self.outputs if pane.job and pane.job.job_id in wanted}
        new = (listed[job_id] for job_id in wanted if job_id not in kept)
        for pane in self.outputs:
            if pane not in kept.values():
                pane.show(next(new, None))
        shown = [pane for pane in self.outputs if pane.job] or self.outputs[:1]
        for pane in self.outputs:
            pane.display = pane in shown
            pane.set_class(len(shown) == 3 and pane is shown[0], "-tall")
        self._grid.update_classes({"-two": len(shown) == 2, "-more": len(shown) > 2})
        if isinstance(self.focused, OutputPane) and self.focused not in shown:
            self.bring_forward(self._output)

    @property
    def _job_at_cursor(self) -> JobRecord | None:
        return self.focused.job if isinstance(self.focused, OutputPane) else self.list.current

    @property
    def _job(self) -> JobRecord | None:
        """The job that keys act on."""
        if not (job := self._job_at_cursor):
            tell(self, "There is no job yet.")
        return job

    @property
    def _output(self) -> OutputPane:
        job_id = self.list.current and self.list.current.job_id
        return next((pane for pane in self.outputs if pane.job and pane.job.job_id == job_id), self.outputs[0])

    def on_item_list_chosen(self) -> None:
        self.bring_forward(self._output)

    def bring_forward(self, pane: Widget) -> None:
        if not isinstance(pane, OutputPane):
            self.remove_class("-zoomed")
        self.set_focus(pane if pane.display else self._output)

    def action_next_pane(self, direction: int) -> None:
        side: list[Widget] = [] if self.has_class("-zoomed") else [self.sibling, self.list]
        panes = [*side, *(pane for pane in self.outputs if pane.display)]
        position = panes.index(self.focused) if self.focused in panes else 0
        self.bring_forward(panes[(position + direction) % len(panes)])

    def action_find(self) -> None:
        self.bring_forward(self._output)
        self._output.action_find()

    def action_type(self) -> None:
        if not (job := self._job):
            return
        if job.state != "running":
            tell(self, "This job has ended.")
        elif not job.terminal:
            tell(self, "This job was started without a terminal.")
        else:
            self.bring_forward(self._output)
            self._output.action_type()

    def action_zoom(self) -> None:
        if not isinstance(self.focused, OutputPane):
            self.bring_forward(self._output)
        self.toggle_class("-zoomed")

    def action_back(self) -> None:
        if not (isinstance(self.focused, OutputPane) and self.focused.back()):
            self.bring_forward(self.list)

    def action_pin(self) -> None:
        if not (job := self._job):
            return
        if job.job_id in self.list.pinned:
            self.list.pinned.remove(job.job_id)
        elif len(self.list.pinned) < _MOST_PINNED:
            self.list.pinned.append(job.job_id)
        else:
            tell(self, f"{_MOST_PINNED} jobs are pinned. Let one go first.", refused=True)
        self.list.redraw()
        self.on_item_list_moved()

    def action_rerun(self) -> None:
        async def rerun(job_id: str) -> None:
            started = await self.host.ask("rerun-job", JobRecord, jobId=job_id)
            self.list.pinned = [started.job_id if each == job_id else each for each in self.list.pinned]
            self.list.go_to(started)
            self.list.moved()

        if job := self._job:
            attempt(self, lambda: rerun(job.job_id))

    def action_cancel(self) -> None:
        if not (job := self._job):
            return

        def cancel(answer: str | None) -> None:
            if answer == "y":
                attempt(self, lambda: self.host.call("shell", action="cancel", jobId=job.job_id))

        if job.state != "running":
            tell(self, "This job has ended.")
        elif job.author == PERSON.name:
            cancel("y")
        else:
            lines = [f"{job.author} started it and may be waiting for it.", f"$ {job.command}"]
            answers = [Answer("y", "Cancel it"), Answer("n", "Let it run")]
            self.app.push_screen(Question("Cancel this job?", lines, answers), cancel)
