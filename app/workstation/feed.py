"""The live feed of calls, snapshots and messages, which the Code and the Agents screen both show."""

from pando.app.workstation.host_link import Loader, host_of, tell
from pando.backend.model.limits import MAX_ACTIVITY_ENTRIES
from pando.backend.model.replies.agents import ActivityEntries, ActivityEntry
from pando.backend.model.replies.events import ActivityChanged, Connected, Event
from pando.widgets.activity_rows import entry_rows
from pando.widgets.keys import key
from pando.widgets.row_list import Row, RowList


class Feed(RowList[ActivityEntry]):
    """It follows its end unless the person is reading further up. With `agent` it shows only what concerns that one."""

    ONLY_TARGETS = True
    BINDING_GROUP_TITLE = "Activity"
    BINDINGS = [
        key("activity-view", "enter", "choose", "view", "Read this row's change, or its whole refusal", show=True),
        key("activity-right", "l,right", "shift(1)", "right", "Scroll right"),
        key("activity-left", "h,left", "shift(-1)", "left", "Scroll left"),
    ]

    def __init__(self, title: str, *, id: str) -> None:
        super().__init__(title, id=id)
        self.agent: str | None = None
        self.when_empty = ""
        # A new host counts from 1 again, so an entry is known by its time too.
        self._entries: dict[tuple[str, int], tuple[ActivityEntry, list[Row[ActivityEntry]]]] = {}
        self._loader = Loader(self, self._load, lambda _: None)

    def show_snapshot(self, snapshot_id: str) -> None:
        raise NotImplementedError

    def hear(self, event: Event) -> None:
        if isinstance(event, Connected):
            self._loader.request()
        elif isinstance(event, ActivityChanged):
            self._take([event.entry])

    def show_agent(self, agent: str) -> None:
        if agent != self.agent:
            self.agent, self.rows = agent, []
            self._take([entry for entry, _ in self._entries.values()])

    async def _load(self) -> None:
        self._take((await host_of(self).ask("pane-activity", ActivityEntries)).entries)

    def _take(self, entries: list[ActivityEntry]) -> None:
        reading = self.target if self.has_focus and any(row.target for row in self.rows[self.cursor + 1 :]) else None
        for entry in entries:
            is_shown = self.agent is None or self.agent == (entry.author or entry.agent)
            rows = entry_rows(entry, with_author=self.agent is None) if is_shown else []
            self._entries[entry.at, entry.number] = entry, rows
        self._entries = dict(sorted(self._entries.items())[-MAX_ACTIVITY_ENTRIES:])
        self.replace_rows([row for _, rows in self._entries.values() for row in rows], self.when_empty)
        if reading:
            self.place_cursor(next((index for index, row in enumerate(self.rows) if row.target is reading), 0))
        else:
            self._follow()

    def _follow(self) -> None:
        """The last entry's own row matters more than the places below it."""
        self.cursor = next((index for index in reversed(range(self.count)) if self.is_stop(index)), 0)
        self.scroll_to(y=min(self.count - self.size.height, self.cursor), animate=False, force=True, immediate=True)
        self.redraw()

    def on_resize(self) -> None:
        if not self.has_focus:
            self._follow()

    def action_choose(self) -> None:
        if not (entry := self.target):
            return
        if text := entry.refusal or entry.message or entry.text:
            tell(self, text, refused=not entry.text)
        elif str(entry.snapshot_id).isdecimal():
            self.show_snapshot(str(entry.snapshot_id))
