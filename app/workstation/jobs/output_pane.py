"""A job's output."""

import bisect

from rich.cells import cell_len
from textual import events
from textual.content import Content

from pando.app.workstation.host_link import Loader, attempt, attempted, clock_of, host_of, tell
from pando.app.workstation.jobs.go_to_place import go_to_place
from pando.app.workstation.jobs.terminal_link import TerminalLink
from pando.backend.model.limits import JOB_OUTPUT_TAIL_BYTES, JOB_WINDOW_ROWS, MAX_JOB_OUTPUT_BYTES
from pando.backend.model.replies.events import Connected, Event, JobChanged, JobPrinted
from pando.backend.model.replies.jobs import JobMatch, JobRecord, JobWindow
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import clip
from pando.widgets.find_in_list import FindInList, find_keys
from pando.widgets.job_rows import closing_rows, opening_rows, screen_rows, state_of
from pando.widgets.keys import key, key_for
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import occurrences, set_titles, text_of, visible

_INDENT = [(" ", "")]
_STOP_TYPING = "ctrl+right_square_bracket"


class OutputPane(RowList, FindInList):
    """It holds only the rows around those in sight, so its cost does not depend on how much a job prints.

    A terminal's screen is the last of those rows. While the person `is_typing`, every key but one goes to the job.
    """

    FIND_IN = "the output"
    BINDING_GROUP_TITLE = "Job output"
    BINDINGS = [
        key(
            "output-stop-typing",
            _STOP_TYPING,
            "stop_typing",
            "stop typing",
            "Take the keys back from the job",
            show=True,
        ),
        key("output-type", "i", "type", "type", "Type into this job's terminal", show=True),
        key("output-go", "enter", "choose", "go to", "Go to the file and line that this row names", show=True),
        key("output-follow", "f", "follow", "follow", "Follow the end, or stay put", show=True),
        *find_keys("output", "Find text in the whole output", show=True),
        key("output-right", "l,right", "shift(1)", "right", "Scroll right"),
        key("output-left", "h,left", "shift(-1)", "left", "Scroll left"),
    ]

    def __init__(self) -> None:
        super().__init__("Output")
        # A scroll bar would tell of the window, not of the output.
        self.styles.scrollbar_size_vertical = 0
        self.job: JobRecord | None = None
        self.follows = True
        self.is_typing = False
        self._terminal = TerminalLink(self)
        self.placeholder = "The output of the job at the cursor appears here."
        # Each row's offset in the output. The command's rows count up to 0, and the ending's from the last byte on.
        self._offsets: list[int] = []
        self._window: JobWindow | None = None
        self._wanted: int | None = None
        self._is_placing = False
        self._loader = Loader(self, self._load, self._say)

    def show(self, job: JobRecord | None) -> None:
        if job and not (self.job and self.job.job_id == job.job_id):
            self.action_stop_typing()
            self.job, self.follows, self.sought, self.shift, self._wanted = job, True, "", 0, None
            self.reload()
        elif not job:
            self.job = None
            self._say(self.placeholder)

    def hear(self, event: Event) -> None:
        shown = self.job and self.job.job_id
        has_changed = isinstance(event, JobChanged) and event.job.job_id == shown
        has_printed = isinstance(event, JobPrinted) and event.job_id == shown
        if isinstance(event, Connected):
            self._terminal.forget_size()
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
        if self.takes_keys and job.author == PERSON.name and self.size.area:
            await self._terminal.resize(job.job_id, *self.terminal_size)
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
        screen = screen_rows(window.screen, shows_cursor=self.is_typing) if window.screen else []
        if window.screen and (self.is_typing or window.screen.is_full_screen):
            closing = []
        self.rows = [*opening, *(Row(runs) for _, runs in window.rows), *screen, *closing]
        own = (offset for offset, _ in window.rows)
        self._offsets = [*range(-len(opening), 0), *own, *range(size, size + len(screen) + len(closing))]
        if self.is_typing and not self.takes_keys:
            self.action_stop_typing()
            tell(self, "The job has ended. Your keys are Pando's again.")
            self._terminal.drop_keys()
        self.refresh_bindings()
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
        if self.is_typing:
            notes = ["keys go to the job", f"{key_for(self, 'output-stop-typing', _STOP_TYPING)} stops"]
        elif self.takes_keys:
            notes.append(f"{key_for(self, 'output-type', 'i')} types")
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

    @property
    def takes_keys(self) -> bool:
        return self.job is not None and self.job.terminal and self._is_running

    @property
    def terminal_size(self) -> tuple[int, int]:
        return max(self.size.width - len(_INDENT), 2), max(self.size.height, 1)

    @property
    def is_active(self) -> bool:
        """While typing, the cursor is the terminal's."""
        return self.has_focus and not self.is_typing

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if self.is_typing or action == "stop_typing":
            return self.is_typing and action == "stop_typing"
        return action != "type" or self.takes_keys

    def check_consume_key(self, key: str, character: str | None) -> bool:
        return self.is_typing

    def action_type(self) -> None:
        self.is_typing, self.shift = True, 0
        self._go(None)
        self.refresh_bindings()

    def action_stop_typing(self) -> None:
        if self.is_typing:
            self.is_typing = False
            self.reload()
            self.refresh_bindings()

    def on_blur(self) -> None:
        # The person has only gone to another window if the whole app has lost the focus.
        if self.app.app_focus:
            self.action_stop_typing()

    def on_key(self, event: events.Key) -> None:
        # While typing, the only binding that is left is the way out.
        if self.is_typing and self.job and event.key not in self.screen.active_bindings:
            event.stop()
            event.prevent_default()
            self._terminal.press(self.job.job_id, event)
            if not self.follows:
                self._go(None)

    def on_paste(self, event: events.Paste) -> None:
        if self.is_typing and self.job:
            event.stop()
            self._terminal.paste(self.job.job_id, event.text)

    def action_choose(self) -> None:
        if not (self.job and self._window and self.rows):
            return
        job_id, first, last = self.job.job_id, self.cursor, self.cursor
        screen, size = self._window.screen, self._window.total_bytes
        wrapping = {size + y for y in screen.wrapping} if screen else set()
        while first and self._offsets[first - 1] in wrapping:
            first -= 1
        while last + 1 < self.count and self._offsets[last] in wrapping:
            last += 1
        text = "".join(text_of(row.runs) for row in self.rows[first : last + 1])
        attempt(self, lambda: go_to_place(self, job_id, text))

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

    @attempted
    async def go_to_match(self, direction: int) -> None:
        if job := self.job:
            where = {"offset": max(self._offset_of(self.cursor), -1), "backward": direction < 0}
            found = await host_of(self).ask("pane-job-find", JobMatch, jobId=job.job_id, text=self.sought, **where)
            if found.offset is None:
                tell(self, f"“{self.sought}” is not in this output.")
            elif self.job and self.job.job_id == job.job_id:
                self._go(found.offset)
