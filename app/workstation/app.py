"""The workstation's application. It holds the link to the host, and hands its events to the screens."""

import asyncio
import contextlib
import os
from collections.abc import Awaitable, Callable
from datetime import UTC, datetime
from functools import partial
from importlib.resources import files

import msgspec
from textual.binding import Binding

from pando.app.workstation.host_link import HostEvent, HostLink, Loader, attempt, tell
from pando.app.workstation.inbox.alerts import Alerts
from pando.app.workstation.inbox.feed import InboxChanged, InboxFeed
from pando.app.workstation.last_visit import LastVisit
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import AGENTS, CHANGES, INBOX, SCREENS, Listing
from pando.app.workstation.settings import UserFiles, read_settings
from pando.app.workstation.status import Status, StatusLoaded
from pando.app.workstation.theme_choice import POLL_SECONDS, Theming
from pando.app.workstation.work_feed import WORK_POLL_SECONDS, WorkChanged, WorkFeed
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.agents import AgentStates
from pando.backend.model.replies.checkout import Divergence
from pando.backend.model.replies.events import (
    CallEnded,
    Connected,
    ConversationChanged,
    Disconnected,
    Diverged,
    Event,
    ForksChanged,
    HeadMoved,
    PanoChanged,
    PresenceChanged,
    Progress,
    RequestChanged,
    ReviewChanged,
    ScriptFailed,
    ScriptsReloaded,
    SiblingChanged,
    StartedAgentChanged,
)
from pando.backend.model.replies.forks import ForkConflictList, ForkHeads
from pando.backend.model.replies.git import GitStatus
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.replies.inbox import InboxItem
from pando.backend.model.replies.scripts import ScriptsState
from pando.backend.model.snapshots import MAIN
from pando.backend.workspace.locations import Locations
from pando.widgets.bars import ScreenLabel, screen_items, title_runs
from pando.widgets.fork_rows import bar_runs
from pando.widgets.inbox_rows import headline, verb_for
from pando.widgets.keys import UNBOUND, first_key, key, key_for
from pando.widgets.styled_text import colour_agents, meanings_of
from pando.widgets.type_ahead import TypeAheadApp

_RECONNECT_SECONDS = 1.0
# An agent falls idle without any event.
_STATUS_SECONDS = 5


def _key_to_open(screen: Listing) -> Binding:
    name = f"screen-{screen.label.lower()}"
    return key(name, str(screen.number), f"open({screen.number})", screen.label, f"Open {screen.label}")


def _changes_badge(work: WorkFeed) -> str:
    conflicts, files = sum(fork.conflict_count for fork in work.forks), sum(fork.file_count for fork in work.forks)
    return f"≠{conflicts}" if conflicts else f"●{files}" if files else ""


class Workstation(TypeAheadApp, inherit_bindings=False):
    CSS = (files("pando.themes") / "workstation.tcss").read_text()
    ENABLE_COMMAND_PALETTE = False
    BINDING_GROUP_TITLE = "Everywhere"
    BINDINGS = [
        *map(_key_to_open, SCREENS),
        key(
            "run",
            "dollar_sign",
            "run_job",
            "run",
            "Run a command as a job, on the head or the snapshot in view",
            show=True,
        ),
        key(
            "message",
            "greater_than_sign",
            "message",
            "message",
            "Write to an agent, with the node, hunk or job at the cursor attached",
            show=True,
        ),
        key("answer", "A", "answer", "next", "Go to the next thing that needs you"),
        key("bisect", "percent_sign", "bisect", "bisect", "Find the edit at which a command began to fail"),
        key("forks", "B", "forks", "forks", "List the forks, to view, merge or drop one"),
        key("drafts", "C", "drafts", "copies", "List the copies of drafts, to restore one"),
        key("stage", "ctrl+o", "stage", "stage", "Stage a file: hand it to agents"),
        key("sync", "ctrl+s", "sync", "sync", "Take the checkout's changes in as a snapshot"),
        key("git", "ctrl+g", "git", "git", "Push the branch, open a pull request, or try a git commit again"),
        key("help", "question_mark", "help", "help", "List the keys that apply here", show=True),
        key("commands", "ctrl+p", "commands", "commands", "List every action", show=True),
        key("theme", "ctrl+t", "pick_theme", "theme", "Change the theme"),
        key("reload", "ctrl+r", "reload", "reload", "Load everything again"),
        key("quit", "q,ctrl+c", "quit", "quit", "Quit. Agents keep working"),
    ]

    def __init__(
        self,
        locations: Locations,
        clock: Callable[[], datetime] = lambda: datetime.now(UTC),
        user_files: UserFiles | None = None,
    ) -> None:
        """Raises a refusal if the user's settings are wrong."""
        super().__init__(ansi_color=True if os.environ.get("NO_COLOR") else None)
        self.no_color = bool(os.environ.get("NO_COLOR"))
        user_files = user_files or UserFiles.found()
        settings = read_settings(user_files)
        self.user_keys = settings.keys
        self.theming = Theming(self, user_files, settings.theme, self._show_status)
        self._styled_with = self.get_css_variables()
        self.stylesheet.set_variables(self._styled_with)
        self.animation_level = "none"
        self.locations = locations
        self.clock = clock
        self.host = HostLink(locations, self.post_message, partial(key_for, self))
        self.work = WorkFeed(self.host, self._work_changed)
        self._last_visit = LastVisit(locations.folder)
        self.status = Status()
        self.inbox = InboxFeed(self.host, self.work, self.status.is_busy, self._inbox_changed)
        self._alerts = Alerts(self._write_to_terminal, settings.alerts, locations.checkout.name)
        self._connected = False
        self._opened: list[WorkstationScreen] = []
        self._badges: dict[int, str] = {}
        self._caption = "", ""
        self._head_loader = self._status_loader(self._load_head)
        self._forks_loader = self._status_loader(self._load_forks)
        self._conflicts_loader = self._status_loader(self._load_conflicts)
        self._agents_loader = self._status_loader(self._load_agents)
        self._badge_loader = self._status_loader(self._load_badges)
        self._divergence_loader = self._status_loader(self._load_divergence)
        self._branch_loader = self._status_loader(self._load_branch)
        self._scripts_loader = self._status_loader(self._load_scripts)
        self._inbox_loader = Loader(self, self.inbox.refresh, lambda _: None)
        self._work_loader = Loader(self, partial(self.work.refresh, quickly=True), lambda _: None)
        for screen in SCREENS:
            self.add_mode(str(screen.number), screen.make)
        self._first = next((screen for screen in SCREENS if screen.number == self._last_visit.screen), SCREENS[0])
        # Before the terminal is cleared, and while the host is still starting.
        self._first.load()

    def get_theme_variable_defaults(self) -> dict[str, str]:
        return meanings_of(self).variables()

    def refresh_css(self, animate: bool = True) -> None:
        """Textual parses every stylesheet anew for each screen that opens, though only a theme can change them."""
        if (variables := self.get_css_variables()) != self._styled_with:
            self._styled_with = variables
            super().refresh_css(animate)

    def on_mount(self) -> None:
        self.set_keymap(self.user_keys)
        self.app_suspend_signal.subscribe(self, lambda _: self.drop_typed_ahead(), immediate=True)
        self.action_open(self._first.number)
        if unbound := [name for name, keys in self.user_keys.items() if keys.startswith(UNBOUND)]:
            advice = f"Remap that too, or use {key_for(self, 'commands', 'ctrl+p')}."
            tell(self, f"Your own keys leave none for {', '.join(unbound)}. {advice}")
        self._alerts.show_count(0)
        self.run_worker(self._connect(0))
        self.theme_changed_signal.subscribe(self, lambda _: self.theming.repaint())
        self.set_interval(POLL_SECONDS, self.theming.poll)
        self.set_interval(_STATUS_SECONDS, self._show_status)
        # Drafts are saved without any event.
        self.set_interval(_STATUS_SECONDS, self._look_for_conflicts)
        # A fork falls behind without any event.
        self.set_interval(_STATUS_SECONDS, self._look_at_inbox)
        self.set_interval(WORK_POLL_SECONDS, self._look_at_work)
        # A terminal that is closed leaves no time for it.
        self.set_interval(_STATUS_SECONDS, self._save_visit)

    async def on_unmount(self) -> None:
        self._save_visit()
        self._alerts.restore_title()
        await asyncio.to_thread(self.host.client.close)

    def on_workstation_screen_opened(self, message: WorkstationScreen.Opened) -> None:
        self._opened.append(message.screen)
        if place := self._last_visit.places.get(message.screen.NUMBER):
            with contextlib.suppress(msgspec.ValidationError):
                message.screen.return_to(place)
        if self._connected:
            message.screen.post_message(HostEvent(Connected()))
        self._show_status()

    def _save_visit(self) -> None:
        if self.current_mode.isdecimal():
            places = {screen.NUMBER: place for screen in self._opened if (place := screen.place())}
            self._last_visit.save(int(self.current_mode), places)

    def _look_at_work(self) -> None:
        if self._connected and self.status.head:
            self._work_loader.poll()

    def _work_changed(self) -> None:
        for screen in self._opened:
            screen.post_message(WorkChanged())
        self.inbox.note_work()
        self._show_status()

    def _look_at_inbox(self) -> None:
        if self._connected and len(self.status.forks) > 1:
            self._inbox_loader.poll()

    def _inbox_changed(self, new: list[InboxItem]) -> None:
        if not self.is_running:
            return
        self._alerts.show_count(len(self.inbox.due))
        if new:
            self._alerts.call(new)
        for screen in self._opened:
            screen.post_message(InboxChanged())
        self._show_status()

    def on_inbox_changed(self) -> None:
        self._show_status()

    def _write_to_terminal(self, text: str) -> None:
        if self._driver:
            self._driver.write(text)

    def on_resize(self) -> None:
        self.call_later(self._show_status)

    def on_host_event(self, message: HostEvent) -> None:
        event = message.event
        if isinstance(event, ConversationChanged):
            # Each agent that speaks sends ten a second, and they concern nothing else.
            for screen in filter(lambda screen: AGENTS.number == screen.NUMBER, self._opened):
                screen.post_message(HostEvent(event))
            return
        if isinstance(event, Disconnected):
            self._connected = False
            self._tell_lost("The host is gone. Every snapshot is safe. Reconnecting…")
            self.run_worker(self._connect(_RECONNECT_SECONDS), group="connect", exclusive=True)
        elif not self._connected:
            self._connected, self.status.lost, self.host.client.starts_host = True, "", True
            self._reload()
        if isinstance(event, Progress):
            if self.status.note_progress(event):
                self._reload()
        elif isinstance(event, HeadMoved | ForksChanged):
            self._forks_loader.request()
            self._look_at_work()
            if isinstance(event, HeadMoved) and event.fork == self.host.fork:
                self._head_loader.request()
        elif isinstance(event, Diverged):
            self.status.divergence = event.divergence
        elif isinstance(event, ScriptFailed | ScriptsReloaded):
            self._scripts_loader.request()
            if isinstance(event, ScriptFailed):
                tell(self, event.message, refused=True)
        elif isinstance(event, SiblingChanged) and event.what == "files-rescued":
            tell(self, event.message if event.fork == self.host.fork else f"Fork {event.fork}: {event.message}")
        elif isinstance(event, ReviewChanged) and event.what == "check-failed":
            tell(self, f"Review {event.review_id} fails a check: {event.title}", refused=True)
        elif isinstance(event, CallEnded):
            self.status.note_call(event)
            if all(agent.name != event.author for agent in self.status.agents):
                self._agents_loader.request()
        elif isinstance(event, PresenceChanged | StartedAgentChanged):
            self._agents_loader.request()
        if isinstance(event, RequestChanged | ReviewChanged | PanoChanged | StartedAgentChanged | ForksChanged):
            self._inbox_loader.request()
        if isinstance(event, Diverged | ReviewChanged):
            self._branch_loader.request()
        self._hand_on(event)
        self._show_status()

    def action_open(self, number: int) -> None:
        self.switch_mode(str(number))

    def action_reload(self) -> None:
        self.host.client.starts_host = True
        self._reload()

    def _reload(self) -> None:
        self._scripts_loader.request()
        self._head_loader.request()
        self._forks_loader.request()
        self._divergence_loader.request()
        self._branch_loader.request()
        self._agents_loader.request()
        self._inbox_loader.request()
        self._work_loader.request()
        self._hand_on(Connected())

    def action_run_job(self) -> None:
        from pando.app.workstation.start_job import ask_for_command

        ask_for_command(self)

    def action_bisect(self) -> None:
        from pando.app.workstation.bisect import ask_to_bisect

        ask_to_bisect(self)

    def action_answer(self) -> None:
        from pando.app.workstation.inbox.jumps import go_to_next

        attempt(self, lambda: go_to_next(self))

    def action_forks(self, start_on: str = "") -> None:
        from pando.app.workstation.forks.dialog import ForksDialog

        self.push_screen(ForksDialog(self.status, self.work_on, start_on))

    def action_drafts(self) -> None:
        from pando.app.workstation.forks.draft_copies import choose_copy

        attempt(self, lambda: choose_copy(self, self.host))

    def work_on(self, fork: str) -> None:
        """The person's keys act on that fork from now on."""
        self.host.fork = fork
        self._reload()
        self._show_status()

    def action_stage(self) -> None:
        from pando.app.workstation.stage_file import ask_for_file

        ask_for_file(self)

    def action_sync(self) -> None:
        from pando.app.workstation.sync import sync

        attempt(self, lambda: sync(self, {}))

    def action_git(self) -> None:
        from pando.app.workstation.git import show_git

        attempt(self, lambda: show_git(self))

    def action_message(self) -> None:
        from pando.app.workstation.agents.send_message import write_message

        attempt(self, lambda: write_message(self))

    def action_help(self) -> None:
        from pando.app.workstation.palette import show_help

        show_help(self, self.user_keys)

    def action_commands(self) -> None:
        from pando.app.workstation.palette import show_palette

        show_palette(self, self.user_keys)

    def action_pick_theme(self) -> None:
        self.theming.pick()

    def show_caption(self, label: str, text: str) -> None:
        self._caption = label, text
        self._show_status()

    def _hand_on(self, event: Event) -> None:
        for screen in [*self._opened, *self.screen_stack[1:]]:
            screen.post_message(HostEvent(event))
        if isinstance(event, Connected) or any(isinstance(event, screen.badge_events) for screen in SCREENS):
            self._badge_loader.request()

    async def _connect(self, delay: float) -> None:
        while True:
            await asyncio.sleep(delay)
            try:
                return await self.host.connect()
            except Refusal as refusal:
                self._tell_lost(f"{refusal.explanation} Trying again…")
                delay = min(2 * delay + _RECONNECT_SECONDS, 10) if self.host.client.starts_host else _RECONNECT_SECONDS

    def _tell_lost(self, why: str) -> None:
        pressed = first_key(self, "reload", "ctrl+r")
        stopped = f"The host was stopped. Every snapshot is safe. Press {pressed} to start it."
        self.status.lost = why if self.host.client.starts_host else stopped
        self._show_status()

    def _status_loader(self, load: Callable[[], Awaitable[None]]) -> Loader:
        async def load_and_show() -> None:
            await load()
            self._show_status()
            for dialog in self.screen_stack[1:]:
                dialog.post_message(StatusLoaded())

        # A workspace that cannot be opened says so in a progress event, which the banner shows.
        return Loader(self, load_and_show, lambda _: None)

    async def _load_head(self) -> None:
        self.status.head = await self.host.ask("pane-head", SnapshotSummary)

    async def _load_forks(self) -> None:
        self.status.forks = forks = (await self.host.on(MAIN).ask("pane-forks", ForkHeads)).forks
        names = {fork.name for fork in forks}
        self.status.conflicts = [each for each in self.status.conflicts if names.issuperset(each.forks)]
        self._look_for_conflicts()
        if self.host.fork not in names:
            tell(self, f"Fork {self.host.fork} was dropped. You work on {MAIN} now.")
            self.work_on(MAIN)

    def _look_for_conflicts(self) -> None:
        if len(self.status.forks) > 1 and not self.status.lost:
            self._conflicts_loader.request()

    async def _load_conflicts(self) -> None:
        self.status.conflicts = (await self.host.on(MAIN).ask("pane-conflicts", ForkConflictList)).conflicts

    async def _load_divergence(self) -> None:
        self.status.divergence = await self.host.ask("divergence", Divergence)

    async def _load_branch(self) -> None:
        git = await self.host.ask("git-status", GitStatus)
        self.status.branch = git.branch or ("detached" if git.is_repository else "")

    async def _load_scripts(self) -> None:
        try:
            scripts = await self.host.ask("scripts", ScriptsState)
        except Refusal as refusal:
            self.status.script_problem = refusal.explanation if refusal.code == "invalid-settings" else ""
        else:
            self.status.script_problem = next((file.problem for file in scripts.files if file.problem), "")
            if scripts.untrusted_count:
                tell(self, ".pando.toml names scripts, servers or commands. They wait for `pando trust`.")

    async def _load_badges(self) -> None:
        for screen in SCREENS:
            self._badges[screen.number] = await screen.badge(self.host) if screen.badge else ""

    async def _load_agents(self) -> None:
        self.status.agents = (await self.host.ask("pane-agents", AgentStates)).agents
        self.inbox.note_work()
        if colour_agents(self, {agent.name: agent.number for agent in self.status.agents}):
            self.theming.repaint()

    def _key_of(self, screen: Listing) -> str:
        return first_key(self, f"screen-{screen.label.lower()}", str(screen.number))

    def _show_status(self) -> None:
        title = title_runs(self.locations.checkout.name, self.status.branch, self.size.width)
        states, agents = self.status.states(self.work.own, self.size.width), self.status.agent_states(self.clock())
        badges = self._badges | {
            AGENTS.number: f"●{len(agents)}" if agents else "",
            CHANGES.number: _changes_badge(self.work),
            INBOX.number: f"!{len(self.inbox.due)}" if self.inbox.due else "",
        }
        labels = [
            ScreenLabel(each.number, each.label, badges.get(each.number, ""), self._key_of(each)) for each in SCREENS
        ]
        for screen in filter(lambda screen: screen.top_bar.is_attached, self._opened):
            screen.top_bar.show(screen_items(title, labels, screen.NUMBER, states, self.size.width), states, agents)
            forks = partial(bar_runs, self.status.forks, self.host.fork, self.status.conflicts)
            screen.fork_bar.show(forks, first_key(self, "forks", "B"))
            screen.caption.show(*self._caption)
            screen.banner.show(self.status.trouble or self.theming.problem)
            self._show_need(screen)
            screen.offer.show(self.status.news, first_key(self, "sync", "ctrl+s"), "sync")

    def _show_need(self, screen: WorkstationScreen) -> None:
        due, item = self.inbox.due, self.inbox.next_item(str(screen.NUMBER))
        if item and not all(map(screen.shows, due)):
            position = f"{due.index(item) + 1} of {len(due)}: " if len(due) > 1 else ""
            screen.inbox_bar.show(position + headline(item), first_key(self, "answer", "A"), verb_for(item))
        else:
            screen.inbox_bar.show("", "", "")
