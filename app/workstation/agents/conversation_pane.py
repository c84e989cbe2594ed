"""What a started agent says and does, as it happens.

It holds one stretch of the conversation, which grows at the end that comes near. So the length of the conversation
does not matter. An event says only from which entry on something has changed, and only those are laid out again.
"""

from collections.abc import Collection

from textual import events

from pando.app.workstation.agents.jumps import follow_link
from pando.app.workstation.host_link import Loader, attempt, host_of, tell
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Connected, ConversationChanged, Event
from pando.backend.model.replies.started import ConversationEntry, ConversationPage
from pando.widgets.conversation_rows import EntrySpot, can_fold, entry_rows
from pando.widgets.keys import key, key_for
from pando.widgets.row_list import Row, RowList
from pando.widgets.styled_text import occurrences, set_titles, text_of

_PAGE_ENTRIES = 60
_MOST_HELD = 600
_LAST = 0


class ConversationPane(RowList[EntrySpot]):
    """It follows the end, until the person moves away from there. It loads nothing while it is out of sight."""

    BINDING_GROUP_TITLE = "Conversation"
    BINDINGS = [
        key(
            "talk-open", "enter", "choose", "open", "Open this row's snapshot, job or request, or unfold it", show=True
        ),
        key("talk-fold", "space", "fold", "unfold", "Show all of this call or thought, or fold it", show=True),
        key("talk-next", "J", "heading(1)", "next call", "Go to the next call or prompt"),
        key("talk-previous", "K", "heading(-1)", "previous call", "Go to the previous call or prompt"),
        key("talk-copy", "y", "copy", "copy", "Copy this message or call"),
    ]

    def __init__(self) -> None:
        super().__init__("", id="conversation")
        self.agent: str | None = None
        self.total = 0
        self._note = ""
        self.loader = Loader(self, self._load, lambda why: self.set_count(self.count, why))
        self._entries: dict[int, ConversationEntry] = {}
        self._rows_of: dict[int, list[Row[EntrySpot]]] = {}
        self._starts: dict[int, int] = {}
        self._unfolded: set[int] = set()
        self._open_requests: Collection[str] = ()
        self._follows = True
        self._width = 0
        # The entry to go to, and the first that has changed since the last load.
        self._goal: int | None = None
        self._stale_from: int | None = None

    def show_agent(self, agent: str | None) -> None:
        """The old rows stay until the new ones come, since an empty pane would have the screen laid out twice."""
        if agent != self.agent:
            self.agent, self.total, self._note, self._unfolded = agent, 0, "", set()
            if not agent:
                self._clear()
            self.go_to(_LAST)

    def _clear(self) -> None:
        self._entries, self._rows_of = {}, {}
        self.show_rows([])

    def show_requests(self, open_requests: Collection[str]) -> None:
        if open_requests != self._open_requests:
            self._open_requests = open_requests
            self._lay_out([number for number, entry in self._entries.items() if entry.request_id])

    def show_note(self, note: str) -> None:
        self._note = note
        self._retitle()

    def go_to(self, number: int, sought: str = "") -> None:
        self._goal, self.sought = number, sought
        self.catch_up()

    def hear(self, event: Event) -> None:
        if isinstance(event, ConversationChanged) and event.agent == self.agent:
            self._stale_from, self.total = min(event.first, self._stale_from or event.first), event.total
        elif isinstance(event, Connected):
            self._stale_from = 1
        else:
            return
        self.catch_up()

    def catch_up(self) -> None:
        if self.agent and self.is_attached and self.screen.is_current:
            self.loader.request()

    async def _page(self, **bounds: int) -> list[ConversationEntry]:
        """Empty, if the person has gone elsewhere meanwhile."""
        agent = self.agent
        page = await host_of(self).ask(
            "agent-conversation", ConversationPage, name=agent, limit=_PAGE_ENTRIES, **bounds
        )
        if agent != self.agent or self._goal is not None:
            return []
        self.total = max(self.total, page.total)
        return page.entries

    async def _load(self) -> None:
        if not self.agent:
            return
        first, last = min(self._entries, default=0), max(self._entries, default=0)
        goal, stale_from = self._goal, self._stale_from
        is_far_behind = self._follows and self.total - last > _PAGE_ENTRIES
        self._goal = self._stale_from = None
        try:
            if goal is not None or is_far_behind or not self._entries:
                await self._jump_to(goal or _LAST)
            elif stale_from and (stale_from <= last or self._follows):
                await self._read_again(min(max(stale_from, first), last + 1), self.total if self._follows else last)
            elif first > 1 and self.scroll_offset.y < 2 * self.size.height:
                self._take(await self._page(before=first))
            elif last < self.total and self.scroll_offset.y + 3 * self.size.height > self.count:
                self._take(await self._page(first=last + 1))
        except Refusal:
            if goal is not None and self._goal is None:
                self._goal = goal
                self._clear()
            raise
        if (first, last) != (min(self._entries, default=0), max(self._entries, default=0)) or goal is not None:
            self._extend_if_near()
        self._retitle()

    async def _jump_to(self, number: int) -> None:
        entries = await (self._page(first=number) if number else self._page())
        if self._goal is None:
            self._entries, self._rows_of, self.rows, self._follows = {}, {}, [], number == _LAST
            if self.sought:
                self._unfolded.add(number)
            self._take(entries)
            if number in self._starts:
                rows = enumerate(self._rows_of[number], self._starts[number])
                found = (index for index, row in rows if self.sought and occurrences(text_of(row.runs), self.sought))
                self._keep_in_sight(next(found, self._starts[number]))

    def _keep_in_sight(self, index: int) -> None:
        self.scroll_to(y=max(index - self.size.height // 3, 0), animate=False, force=True, immediate=True)
        self.place_cursor(index)

    async def _read_again(self, first: int, last: int) -> None:
        while entries := await self._page(first=first):
            self._take(entries)
            if (first := entries[-1].number + 1) > last:
                return

    def _take(self, entries: list[ConversationEntry]) -> None:
        changed = {entry.number: entry for entry in entries if self._entries.get(entry.number) != entry}
        held = sorted((self._entries | changed).items())
        if len(held) > _MOST_HELD:
            here = held[-1][0] if self._follows else self._place_of(self.scroll_offset.y)[0]
            held = [(number, entry) for number, entry in held if abs(number - here) < _MOST_HELD // 2]
        self._entries = dict(held)
        self._lay_out(changed)

    def _lay_out(self, changed: Collection[int]) -> None:
        """The row at the top stays there, and the cursor on its row."""
        places = [self._place_of(index) for index in (self.cursor, self.scroll_offset.y)]
        # One cell is the scrollbar's.
        self._width = width = (self.size.width or 80) - 1
        known, self._rows_of, self._starts, self.rows = self._rows_of, {}, {}, []
        for number, entry in self._entries.items():
            rows = known.get(number)
            if rows is None or number in changed:
                looks = {"is_unfolded": number in self._unfolded, "is_asking": entry.request_id in self._open_requests}
                rows = entry_rows(entry, self.agent or "", width, **looks)
            self._rows_of[number], self._starts[number] = rows, len(self.rows)
            self.rows += rows
        self.set_count(len(self.rows), "")
        cursor, top = (self.count - 1, self.count) if self._follows else map(self._index_of, places)
        self.cursor = max(cursor, 0)
        self.scroll_to(y=top, animate=False, force=True, immediate=True)

    def _place_of(self, index: int) -> tuple[int, int]:
        spot = self.rows[index].target if index < len(self.rows) else None
        return (spot.number, index - self._starts[spot.number]) if spot else (0, 0)

    def _index_of(self, place: tuple[int, int]) -> int:
        number, offset = place
        return self._starts[number] + min(offset, len(self._rows_of[number]) - 1) if number in self._starts else 0

    def _extend_if_near(self) -> None:
        top, height = self.scroll_offset.y, self.size.height
        if self._entries and height:
            has_earlier = min(self._entries) > 1 and top < 2 * height
            if has_earlier or (max(self._entries) < self.total and top + 3 * height > self.count):
                self.catch_up()

    def _retitle(self) -> None:
        number, pressed = self.target.number if self.target else 0, key_for(self, "bottom", "G")
        position = "" if self._follows else f"{number:,} of {self.total:,} · {pressed} follows"
        set_titles(self, subtitle=" · ".join(filter(None, [self._note, position])))

    def _follow_if(self, is_at_end: bool) -> None:
        self._follows = is_at_end and max(self._entries, default=0) >= self.total
        self._extend_if_near()
        self._retitle()

    def moved(self) -> None:
        self._follow_if(self.cursor == self.count - 1)

    def on_mouse_scroll_up(self, _: events.MouseScrollUp) -> None:
        self.call_after_refresh(lambda: self._follow_if(self.scroll_y >= self.max_scroll_y))

    on_mouse_scroll_down = on_mouse_scroll_up

    def on_resize(self) -> None:
        if self.size.width:
            self._lay_out(self._entries if self.size.width - 1 != self._width else ())
            self._extend_if_near()

    def back(self) -> bool:
        """Drop the search, if there is one."""
        was_seeking, self.sought, self._note = bool(self.sought), "", ""
        self._retitle()
        self.redraw()
        return was_seeking

    def _go_in_turn(self, number: int) -> None:
        self.go_to(number, self.sought)
        attempt(self, self.loader.finished)

    def action_top(self) -> None:
        self._go_in_turn(1)

    def action_bottom(self) -> None:
        self._go_in_turn(_LAST)

    def action_heading(self, direction: int) -> None:
        rows = range(self.cursor + direction, self.count if direction > 0 else -1, direction)
        self.move_cursor(next((index for index in rows if self.rows[index].is_heading), rows.stop), direction)

    def action_choose(self) -> None:
        if self.target and (link := self.target.link):
            attempt(self, lambda: follow_link(self, link))
        else:
            self.action_fold()

    def action_fold(self) -> None:
        if self.target and can_fold(self._entries[number := self.target.number]):
            self._unfolded ^= {number}
            self._follows = False
            self._lay_out([number])
            start, height = self._starts[number], self.size.height
            end = start + len(self._rows_of[number])
            top = min(max(self.scroll_offset.y, end - height), start if end - start <= height else self.cursor)
            self.scroll_to(y=top, animate=False, force=True, immediate=True)
            self.moved()

    def action_copy(self) -> None:
        if self.target:
            entry = self._entries[self.target.number]
            parts = (entry.text, entry.detail, *(step.text for step in entry.plan))
            self.app.copy_to_clipboard("\n".join(filter(None, parts)))
            tell(self, "Copied.")
