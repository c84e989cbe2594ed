"""A job's output."""

import bisect

from rich.cells import cell_len
from textual.content import Content

from pando.app.workstation.host_link import Loader, attempt, clock_of, host_of, tell
from pando.backend.model.limits import JOB_OUTPUT_TAIL_BYTES, JOB_WINDOW_ROWS, MAX_JOB_OUTPUT_BYTES
from pando.backend.model.replies.events import Connected, Event, JobChanged, JobPrinted
from pando.backend.model.replies.jobs import JobMatch, JobRecord, JobWindow
from pando.backend.model.text import clip
from pando.widgets.find_in_list import FindInList, find_keys
from pando.widgets.job_rows import closing_rows, opening_rows, state_of
from pando.widgets.keys import key
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import occurrences, set_titles, text_of, visible

_INDENT = [(" ", "")]


class OutputPane(RowList, FindInList):
    """It holds only the rows around those in sight, so its cost does not depend on how much a job prints."""

    FIND_IN = "the output"
    BINDING_GROUP_TITLE = "Job output"
    BINDINGS = [
        key("output-follow", "f", "follow", "follow", "Follow the end, or stay put", show=True),
        *find_keys("output", "Find text in the whole output", show=True),
        key("output-right", "l,right", "shift(1)", "right", "Scroll right"),
        key("output-left", "h,left", "shift(-1)", "left", "Scroll left"),
    ]

    def __init__(self) -> None:
        super().__init__(classes="pane")
        # A scroll bar would tell of the window, not of the output.
        self.styles.scrollbar_size_vertical = 0
        self.job: JobRecord | None = None
        self.follows = True
        self.border_title = "Output"
        self.placeholder = "The output of the job at the cursor appears here."
        # Each row's offset in the output. The command's rows count up to 0, and the ending's from the last byte on.
        self._offsets: list[int] = []
        self._window: JobWindow | None = None
        self._wanted: int | None = None
        self._is_placing = False
        self._loader = Loader(self, self._load, self._say)

    def show(self, job: JobRecord | None) -> None:
        if job and not (self.job and self.job.job_id == job.job_id):
            self.job, self.follows, self.sought, self.shift, self._wanted = job, True, "", 0, None
            self.reload()
        elif not job:
            self.job = None
            self._say(self.placeholder)

    def hear(self, event: Event) -> None:
        shown = self.job and self.job.job_id
        has_changed = isinstance(event, JobChanged) and event.job.job_id == shown
        has_printed = isinstance(event, JobPrinted) and event.job_id == shown
        if isinstance(event, Connected) or has_changed or (has_printed and (self.follows or self._is_near_edge(1))):
            self.reload()

    def reload(self) -> None:
        if self.job and self.screen.is_current:
            self._loader.request()

    def on_resize(self) -> None:
        self.reload()

    def _say(self, text: str) -> None:
        self._offsets, self._window = [], None
        self.show_rows([], text)
        self._retitle()

    async def _load(self) -> None:
        if not (job := self.job):
            return
        asked = (job.job_id, self.follows, self._wanted)
        around = self._offset_of(self.scroll_offset.y + self.size.height // 2) if self._wanted is None else self._wanted
        offset = None if self.follows else max(around, 0)
        window = await host_of(self).ask("pane-job", JobWindow, jobId=job.job_id, offset=offset)
        if self.job and asked == (self.job.job_id, self.follows, self._wanted):
            self._is_placing = True
            self._take(window)
            self._is_placing = False
            self._retitle()
        else:
            self._loader.is_behind = True

    def _take(self, window: JobWindow) -> None:
        top, cursor = self._offset_of(self.scroll_offset.y), self._offset_of(self.cursor)
        self.job, self._window, size, width = window.job, window, window.total_bytes, self.size.width
        is_full = size >= MAX_JOB_OUTPUT_BYTES - JOB_OUTPUT_TAIL_BYTES
        opening = list(opening_rows(window.job, width)) if window.at_start else []
        closing = list(closing_rows(window.job, clock_of(self)(), width, is_full)) if window.at_end else []
        self.rows = [*opening, *(Row(runs) for _, runs in window.rows), *closing]
        own = (offset for offset, _ in window.rows)
        self._offsets = [*range(-len(opening), 0), *own, *range(size, size + len(closing))]
        self.set_count(len(self.rows))
        if self.follows:
            top, self.cursor = max(self.count - self.size.height, 0), self.count - 1
        elif self._wanted is not None:
            self.cursor, self._wanted = self._index_of(self._wanted), None
            top = max(self.cursor - self.size.height // 3, 0)
            self._shift_to_match()
        else:
            top, self.cursor = self._index_of(top), self._index_of(cursor)
        self.scroll_to(y=top, animate=False, force=True, immediate=True)
        self.redraw()

    def _offset_of(self, index: int) -> int:
        return self._offsets[min(index, self.count - 1)] if self._offsets else 0

    def _index_of(self, offset: int) -> int:
        return min(bisect.bisect_left(self._offsets, offset), self.count - 1)

    def _shift_to_match(self) -> None:
        text = text_of(self.rows[self.cursor].runs)
        matches = occurrences(text, self.sought) if self.sought else []
        end = cell_len(visible(text[: matches[0].end()])) if matches else 0
        self.shift = end - self.size.width * 2 // 3 if end > self.size.width - 2 else 0

    def _retitle(self) -> None:
        if not self.job:
            set_titles(self, title=Content("Output"), subtitle="")
            return
        mark, words, _ = state_of(self.job)
        size = self._window.total_bytes if self._window else 0
        share = f"{min(max(self._offset_of(self.cursor), 0) * 100 // size, 100)}%" if size else ""
        following = "following" if self._is_running else ""
        notes = [f"/{clip(self.sought, 20)}" if self.sought else "", words, following if self.follows else share]
        title = Content(f"{mark} {visible(clip(self.job.command, 200))}")
        set_titles(self, title=title, subtitle=" · ".join(filter(None, notes)))

    def _is_near_edge(self, direction: int) -> bool:
        top = self.scroll_offset.y
        return (top if direction < 0 else self.count - top - self.size.height) < JOB_WINDOW_ROWS // 2

    def gutter_at(self, index: int) -> list[tuple[str, str]]:
        return _INDENT

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        if self._is_placing or not self._window:
            return
        if self.follows and new_value < min(old_value, self.count - self.size.height):
            self.follows = False
            self._retitle()
        direction = -1 if new_value < old_value else 1
        is_whole = self._window.at_start if direction < 0 else self._window.at_end and not self._is_running
        if not self.follows and not is_whole and self._is_near_edge(direction):
            self.reload()

    @property
    def _is_running(self) -> bool:
        return self.job is not None and self.job.state == "running"

    def moved(self) -> None:
        self.follows = False
        self._retitle()

    def _go(self, offset: int | None) -> None:
        """None is the end."""
        self.follows, self._wanted = offset is None, offset
        self.reload()

    def back(self) -> bool:
        was_seeking = super().back()
        self._retitle()
        return was_seeking

    def action_top(self) -> None:
        self._go(-JOB_WINDOW_ROWS)

    def action_bottom(self) -> None:
        self._go(None)

    def action_follow(self) -> None:
        if self.follows:
            self.moved()
        else:
            self._go(None)

    def go_to_match(self, direction: int) -> None:
        async def seek(job: JobRecord) -> None:
            where = {"offset": max(self._offset_of(self.cursor), -1), "backward": direction < 0}
            found = await host_of(self).ask("pane-job-find", JobMatch, jobId=job.job_id, text=self.sought, **where)
            if found.offset is None:
                tell(self, f"“{self.sought}” is not in this output.")
            elif self.job and self.job.job_id == job.job_id:
                self._go(found.offset)

        if job := self.job:
            attempt(self, lambda: seek(job))
