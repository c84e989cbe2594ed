"""The list of forks, which opens over any screen."""

from collections.abc import Callable

from textual.app import ComposeResult
from textual.message import Message

from pando.app.workstation.code.diff_list import KeyedDialog
from pando.app.workstation.code.messages import MergeWanted
from pando.app.workstation.code.screen import CodeScreen
from pando.app.workstation.forks.draft_copies import choose_copy
from pando.app.workstation.host_link import HostEvent, Loader, attempt, host_of, tell
from pando.app.workstation.questions import ask, offer
from pando.app.workstation.status import Status
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.checkout import Merged
from pando.backend.model.replies.events import Connected, ForksChanged, HeadMoved, JobChanged, SiblingChanged
from pando.backend.model.replies.forks import DroppedFork, ForkConflict, ForkHead, ForkList
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.replies.jobs import JobMarks
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import counted
from pando.widgets.bars import KeyBar
from pando.widgets.fork_rows import ForkFacts, detail_rows, fork_runs, heading_runs
from pando.widgets.keys import key
from pando.widgets.question import Answer, Question
from pando.widgets.row_list import Row, RowList

_EVENTS = (Connected, ForksChanged, HeadMoved, JobChanged, SiblingChanged)
# Drafts are saved without any event.
_RELOAD_SECONDS = 5


class ForkTable(RowList[ForkHead]):
    RESTING = "resting"
    ONLY_TARGETS = True

    class Moved(Message):
        pass

    def moved(self) -> None:
        self.post_message(self.Moved())

    def action_choose(self) -> None:
        self.call_next(self.run_action, "screen.view")


class ForksDialog(KeyedDialog[None]):
    """The cursor stays on its fork. Below the list is what else there is to say about that one.

    Counting changes waits for each fork's folder, so the names come first, and the keys work meanwhile.
    """

    DEFAULT_CSS = """
    ForksDialog ForkTable { height: 2; max-height: 55%; }
    ForksDialog #about { border-top: solid $pando-line; }
    ForksDialog #about:focus { border-top: solid $primary; }
    """
    BINDING_GROUP_TITLE = "Forks"
    BINDINGS = [
        key("fork-view", "enter", "view", "view", "Follow this fork in History. No head moves", show=True),
        key("fork-merge", "m", "merge", "merge", "Merge this fork into yours. It shows a preview", show=True),
        key("fork-work", "w", "work", "work", "Make this the fork that your keys act on", show=True),
        key("fork-catch-up", "u", "catch_up", "catch up", "Take the base into this fork now", show=True),
        key("fork-drop", "d", "drop", "drop", "Drop this fork. It asks first", show=True),
        key("fork-drafts", "c", "drafts", "copies", "List the copies of this fork's drafts", show=True),
        key("fork-pane", "tab,shift+tab", "app.focus_next", "pane", "Go to the details, or back"),
    ]

    def __init__(self, status: Status, work_on: Callable[[str], None], start_on: str) -> None:
        super().__init__("Forks")
        self._status, self._work_on, self._start_on = status, work_on, start_on
        self._table, self._about = ForkTable(), RowList[None](id="about")
        self._table.placeholder = "Looking at the forks…"
        self._facts: dict[str, ForkFacts] = {}
        self._loader = Loader(self, self._load, lambda why: tell(self, why, refused=True))

    def compose(self) -> ComposeResult:
        with self.frame:
            yield from (self._table, self._about, KeyBar())

    def on_mount(self) -> None:
        self.set_interval(_RELOAD_SECONDS, self._loader.request)
        self._loader.request()

    def on_host_event(self, message: HostEvent) -> None:
        if isinstance(message.event, _EVENTS):
            self._loader.request()

    def on_status_loaded(self) -> None:
        self._draw()

    def on_resize(self) -> None:
        self.call_after_refresh(self._draw)

    def on_fork_table_moved(self) -> None:
        self._draw_details()

    async def _load(self) -> None:
        host = host_of(self).on(MAIN)
        forks = (await host.ask("fork", ForkList, action="list")).forks
        marks, facts = (await host.ask("job-marks", JobMarks)).marks, {}
        for fork in forks:
            fork.path = host.brief_path(fork.path)
            head = await host.ask("pane-head", SnapshotSummary, snapshotId=fork.head)
            facts[fork.name] = ForkFacts(fork, head, marks.get(fork.head))
        self._facts = facts
        self._draw()

    def _conflicts_of(self, fork: ForkHead) -> list[ForkConflict]:
        return [conflict for conflict in self._status.conflicts if fork.name in conflict.forks]

    def _draw(self) -> None:
        if not (forks := self._status.forks):
            return
        table, own, width = self._table, host_of(self).fork, self._about.size.width
        names = [fork.name for fork in forks]
        chosen = (
            table.target.name if table.target else self._start_on or next((name for name in names if name != own), own)
        )
        rows: list[Row[ForkHead]] = [Row(heading_runs(width))]
        for fork in forks:
            conflicts, facts = bool(self._conflicts_of(fork)), self._facts.get(fork.name)
            rows.append(Row(fork_runs(fork, facts, width, is_own=fork.name == own, conflicts=conflicts), target=fork))
        table.rows, table.styles.height = rows, len(rows)
        table.set_count(len(rows))
        table.place_cursor(names.index(chosen) + 1 if chosen in names else max(table.cursor, 1))
        self._draw_details()

    def _draw_details(self) -> None:
        if fork := self._table.target:
            rows = list(detail_rows(fork, self._facts.get(fork.name), self._conflicts_of(fork), self._about.size.width))
            if len(self._status.forks) == 1:
                rows += [Row([]), Row([(" Agents that work at the same time get a fork each.", "muted")])]
            if rows != self._about.rows:
                self._about.show_rows(rows)

    def _on_code_screen(self, act: Callable[[CodeScreen], object]) -> None:
        app = self.app

        async def go() -> None:
            await self.dismiss()
            await app.switch_mode(str(CodeScreen.NUMBER))
            if isinstance(app.screen, CodeScreen):
                app.screen.bring_forward(app.screen.history)
                act(app.screen)

        attempt(app, go)

    def action_view(self) -> None:
        if fork := self._table.target:
            self._on_code_screen(lambda code: code.history.view_fork(fork.name))

    def action_merge(self) -> None:
        if (fork := self._table.target) and fork.name == host_of(self).fork:
            tell(self, f"You work on {fork.name}. Choose the fork to merge into it.")
        elif fork:
            self._on_code_screen(lambda code: code.post_message(MergeWanted("merge", fork.name)))

    def action_work(self) -> None:
        if fork := self._table.target:
            self._work_on(fork.name)
            tell(self, f"Your edits, undos and jobs are on {fork.name} now.")
            self.dismiss()

    def action_catch_up(self) -> None:
        if fork := self._table.target:
            attempt(self, lambda: self._catch_up(fork.name, conflicts=False))

    async def _catch_up(self, fork: str, *, conflicts: bool) -> None:
        try:
            merged = await host_of(self).on(fork).ask("fork", Merged, action="catch-up", conflicts=conflicts)
        except Refusal as refusal:
            if refusal.code != "conflict":
                raise
            ways = {Answer("m", "Bring them in as marked drafts"): lambda: self._catch_up(fork, conflicts=True)}
            offer(self, refusal, f"Fork {fork} conflicts with the base", ways)
            return
        if merged.conflict_count:
            count = counted(merged.conflict_count, "conflict")
            tell(self, f"{fork} has caught up, with {count} to resolve in Changes.", refused=True)
        elif merged.snapshot_id == merged.previous_snapshot_id:
            tell(self, f"{fork} is not behind.")
        else:
            tell(self, f"{fork} has caught up.")

    def action_drafts(self) -> None:
        if fork := self._table.target:
            attempt(self, lambda: choose_copy(self, host_of(self).on(fork.name)))

    def action_drop(self) -> None:
        if not (fork := self._table.target):
            return
        if fork.name == MAIN:
            tell(self, f"{MAIN} cannot be dropped.")
            return

        async def drop(answer: str) -> None:
            if answer == "y":
                dropped = await host_of(self).on(MAIN).ask("fork", DroppedFork, action="drop", name=fork.name)
                kept = f" Its other files are in {host_of(self).brief_path(dropped.kept)}." if dropped.kept else ""
                tell(self, f"Dropped {fork.name}. Its work is in snapshot {dropped.head}.{kept}")

        facts = self._facts.get(fork.name)
        changes = f"It has {counted(facts.entry.changed_file_count, 'changed file')}. " if facts else ""
        lines = [
            f"{changes}Its snapshots and drafts stay in history.",
            "Its folder goes. Git work and ignored files that were written there are kept.",
        ]
        if any(agent.connected and agent.fork == fork.name for agent in self._status.agents):
            lines.append("An agent is working there, and will be told.")
        ask(self, Question(f"Drop fork {fork.name}?", lines, [Answer("n", "Keep it"), Answer("y", "Drop it")]), drop)
