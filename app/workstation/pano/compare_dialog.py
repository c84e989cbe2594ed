"""The agents that work on one task, side by side: how each stands, its checks, and its fork's diff."""

from collections.abc import Iterator

from textual.app import ComposeResult
from textual.containers import Container

from pando.app.workstation.code.diff_list import KeyedDialog
from pando.app.workstation.code.place_list import PlaceList
from pando.app.workstation.host_link import HostEvent, Loader, attempted, host_of, tell
from pando.backend.model.limits import MAX_RIVALS
from pando.backend.model.replies.code import CodeSpot
from pando.backend.model.replies.diffs import ChangeRows
from pando.backend.model.replies.dispatch import Comparison, Rival, Taken
from pando.backend.model.replies.events import Connected, ForksChanged, HeadMoved, ReviewChanged, StartedAgentChanged
from pando.backend.model.replies.pano import Task
from pando.backend.model.text import counted
from pando.widgets.bars import KeyBar
from pando.widgets.diff_rows import count_runs, diff_rows
from pando.widgets.history_graph import author_run
from pando.widgets.keys import key
from pando.widgets.question import Answer, Question
from pando.widgets.review_summary import CHECK_STATES
from pando.widgets.row_list import Row
from pando.widgets.styled_text import plain, set_titles

_EVENTS = (Connected, ForksChanged, HeadMoved, ReviewChanged, StartedAgentChanged)
# Drafts are saved without any event.
_RELOAD_SECONDS = 5
_NARROWEST_COLUMN = 38
_FAILURES_SHOWN = 3
_PHASES = {
    "working": ("◐ working", "agent"),
    "asking": ("! waits for your answer", "warning"),
    "checking": ("◐ being checked", "agent"),
    "in-review": ("● ready", "checked"),
    "landed": ("✓ landed", "checked"),
    "idle": ("○ nothing in review", "warning"),
    "failed": ("✗ failed", "refused"),
    "stopped": ("■ stopped", "muted"),
    "dropped": ("✗ dropped", "muted"),
}


class RivalPane(PlaceList):
    """The diff is loaded again only when the fork's work has changed."""

    BINDING_GROUP_TITLE = "Best of several"
    BINDINGS = [key("rival-review", "enter,r", "choose", "review", "Open this one's review", show=True)]

    def __init__(self) -> None:
        super().__init__("")
        self.rival: Rival | None = None
        self._diff_start = 0

    async def show(self, rival: Rival) -> None:
        diff = self.rows[self._diff_start :]
        if not self.rival or (self.rival.fork, self.rival.stamp) != (rival.fork, rival.stamp):
            diff, self.next_offset = await self._page(rival, 0) if rival.file_count else ([], None)
        summary = list(_summary_rows(rival))
        self.rival, self._diff_start = rival, len(summary)
        set_titles(self, title=plain(rival.agent), subtitle=counted(rival.file_count, "file"))
        self.replace_rows([*summary, *(diff or [Row([(" Its fork has no changes.", "muted")])])])

    async def _page(self, rival: Rival, offset: int) -> tuple[list[Row[CodeSpot]], int | None]:
        page = await host_of(self).on(rival.fork).ask("pane-work-diff", ChangeRows, offset=offset)
        return list(diff_rows(page.rows)), page.next_offset

    async def page_at(self, offset: int) -> tuple[list[Row[CodeSpot]], int | None]:
        assert self.rival
        return await self._page(self.rival, offset)

    def action_choose(self) -> None:
        self.call_next(self.run_action, "screen.review")


def _summary_rows(rival: Rival) -> Iterator[Row[CodeSpot]]:
    words, meaning = _PHASES[rival.phase]
    yield Row([(f" {words}", f"{meaning} strong"), (f" · {rival.recipe}", "muted")])
    if review := rival.review:
        state = "" if review.state == "open" else f" ({review.state})"
        yield Row([(f" review {review.review_id}{state}", ""), *count_runs(review.added, review.removed)])
    if not rival.checks:
        yield Row([(" ○ this project has no checks" if review else " ○ checks run once it commits", "muted")])
    for check in rival.checks:
        mark, words, meaning = CHECK_STATES[check.state]
        yield Row([(f" {mark} {check.name} {words}", meaning)])
        yield from (Row([(f"   {failure}", "refused")]) for failure in check.failures[:_FAILURES_SHOWN])
    if rival.last_words:
        yield Row([(" ", ""), author_run(rival.agent), (f": {rival.last_words}", "muted")])
    yield Row([])


class CompareDialog(KeyedDialog[str]):
    """It is dismissed with the ID of a review to go to, or with none."""

    DEFAULT_CSS = """
    CompareDialog #rivals { height: 1fr; layout: horizontal; }
    CompareDialog #rivals > RivalPane { width: 1fr; height: 1fr; }
    CompareDialog #rivals.-stacked { layout: vertical; }
    CompareDialog #rivals.-stacked > RivalPane { height: 5; }
    CompareDialog #rivals.-stacked > RivalPane.-current { height: 1fr; }
    """
    BINDING_GROUP_TITLE = "Best of several"
    BINDINGS = [
        key("rival-take", "t", "take", "take", "Take this one, and drop the others. It asks first", show=True),
        key("rival-next", "tab", "app.focus_next", "next", "Go to the next agent", show=True),
        key("rival-previous", "shift+tab", "app.focus_previous", "previous", "Go to the previous agent"),
    ]

    def __init__(self, task: Task) -> None:
        super().__init__(f"Task {task.id}: {task.title}")
        self.frame.styles.max_width = "100%"
        self._task_id, self._is_taking = task.id, False
        self._panes = [RivalPane() for _ in range(MAX_RIVALS)]
        self._rivals = Container(*self._panes, id="rivals")
        self._loader = Loader(self, self._load, lambda why: tell(self, why, refused=True))
        for pane in self._panes[len(task.given_to) :]:
            pane.display = False

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self._rivals, KeyBar())

    def on_mount(self) -> None:
        self.set_interval(_RELOAD_SECONDS, self._loader.poll)
        self._loader.request()

    def on_host_event(self, message: HostEvent) -> None:
        if isinstance(message.event, _EVENTS):
            self._loader.request()

    def on_resize(self) -> None:
        shown = sum(pane.display for pane in self._panes)
        self._rivals.set_class(self.size.width < max(100, shown * _NARROWEST_COLUMN), "-stacked")

    def on_descendant_focus(self) -> None:
        for pane in self._panes:
            pane.set_class(pane is self.focused, "-current")

    async def _load(self) -> None:
        if self._is_taking:
            return
        rivals = (await host_of(self).ask("task-compare", Comparison, taskId=self._task_id)).rivals
        for number, pane in enumerate(self._panes):
            pane.display = number < len(rivals)
            if pane.display:
                await pane.show(rivals[number])

    @property
    def _current(self) -> Rival | None:
        return self.focused.rival if isinstance(self.focused, RivalPane) else None

    def action_review(self) -> None:
        if (rival := self._current) and rival.review:
            self.dismiss(rival.review.review_id)
        elif rival:
            tell(self, f"{rival.agent} has committed nothing yet.", refused=True)

    @attempted
    async def action_take(self) -> None:
        if not (chosen := self._current):
            return
        others = [pane.rival.agent for pane in self._panes if pane.display and pane.rival]
        others.remove(chosen.agent)
        lines = [
            f"{' and '.join(others)}: stopped, reviews closed, forks dropped. Their work stays in history.",
            f"The work of {chosen.agent} lands when you approve its review.",
        ]
        answers = [Answer("n", "Keep comparing"), Answer("y", "Take it")]
        failed = [check.name for check in chosen.checks if check.state == "failed"]
        question = Question(f"Take {chosen.agent}?", lines, answers, f"{failed[0]} fails" if failed else "")
        if not others or await self.app.push_screen_wait(question) == "y":
            tell(self, "Stopping the others, and dropping their forks…")
            self._is_taking = True
            try:
                taken = await host_of(self).ask("task-take", Taken, taskId=self._task_id, agent=chosen.agent)
            finally:
                self._is_taking = False
            dropped = (f"Dropped {fork.name}, whose work is in snapshot {fork.head}." for fork in taken.dropped)
            tell(self, " ".join([f"Took {chosen.agent}.", *dropped]))
            self.dismiss(taken.review_id)
