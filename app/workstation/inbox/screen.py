"""The Inbox screen: all that needs the person, with what there is to read about each, and its answers.

An item that has been dealt with stays under the cursor until the person moves on. Otherwise the next one would slide
there, and a key that is pressed twice, or just as an agent withdraws its request, would answer what nobody has read.
"""

from collections.abc import Awaitable, Callable, Iterable, Iterator
from functools import partial
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult

from pando.app.workstation.agents.jumps import show_agent
from pando.app.workstation.host_link import Loader, attempt, clock_of, tell
from pando.app.workstation.inbox.answer_dialog import AnswerDialog
from pando.app.workstation.inbox.feed import inbox_of
from pando.app.workstation.inbox.jumps import go_to_item, screen_for
from pando.app.workstation.pano.links import Followed
from pando.app.workstation.screen import WorkstationScreen
from pando.app.workstation.screens import CODE, INBOX, PANO
from pando.backend.model.replies.inbox import InboxItem
from pando.backend.model.replies.requests import Choice, PersonRequest
from pando.backend.model.replies.review import ReviewOverview
from pando.backend.model.snapshots import PANDO, PERSON
from pando.backend.model.text import counted
from pando.widgets.cached_widget import Panes
from pando.widgets.fitted_pane import FittedPane
from pando.widgets.inbox_rows import closed_runs, item_runs, opening_rows
from pando.widgets.item_list import ItemList
from pando.widgets.keys import key, key_for, spelled
from pando.widgets.patch_rows import patch_rows
from pando.widgets.review_summary import summary_rows
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, plain, set_titles, wrapped_code

# A digit changes the screen, so the choices that have one take these in turn.
_SPARE_KEYS = "abcdefmprtuwxz"
_REDRAW_SECONDS = 20
_EMPTY = (
    "Nothing needs you. Agents' questions, their requests for permission, reviews, conflicts and crashes appear here, "
    "and ring the terminal's bell."
)


class _Way(NamedTuple):
    """One thing that the person can do about an item."""

    key: str
    label: str
    act: Callable[[], Awaitable[object]]


class InboxList(ItemList[InboxItem]):
    BINDING_GROUP_TITLE = "Inbox screen"
    BINDINGS = [
        key("inbox-open", "enter", "choose", "open", "Go to where this is dealt with", show=True),
        key("inbox-read-on", "space", "screen.turn_page(1)", "scroll", "Show the next page of this item", show=True),
        key("inbox-read-back", "backspace", "screen.turn_page(-1)", "back", "Show the previous page of this item"),
    ]

    def __init__(self) -> None:
        super().__init__("Needs you", id="items")
        # What became of the item at the cursor, by its key.
        self.outcomes: dict[str, str] = {}

    def is_open(self, item: InboxItem) -> bool:
        return item.key not in self.outcomes and any(each.key == item.key for each in inbox_of(self).items)

    def show(self, kept: InboxItem | None) -> None:
        inbox = inbox_of(self)
        self.items = items = [*inbox.items]
        keys = [item.key for item in items]
        if kept and kept.key not in keys:
            items.insert(self.cursor, kept)
        self.outcomes = {
            name: text for name, text in self.outcomes.items() if name in keys or (kept and name == kept.key)
        }
        self.set_count(len(items), _EMPTY)
        self.place_cursor(next((at for at, item in enumerate(items) if kept and item.key == kept.key), 0))
        waiting, unlisted = len(inbox.items) - len(inbox.due), inbox.unlisted_count
        notes = [f"{waiting} not yet" if waiting else "", f"{unlisted:,} more" if unlisted else ""]
        set_titles(self, subtitle=" · ".join(filter(None, notes)))

    def runs_at(self, index: int, width: int) -> list[Run]:
        item = self.items[index]
        if not self.is_open(item):
            return closed_runs(item, self.outcomes.get(item.key, "No longer waits"))
        return item_runs(item, clock_of(self)(), width, is_due=item in inbox_of(self).due)


class ItemPane(FittedPane[object]):
    """Its frame says how much is left to read."""

    def show(self, rows_for: Callable[[int], Iterable[Row]], placeholder: str) -> None:
        super().show(rows_for, placeholder)
        self._note_hidden()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._note_hidden()

    def _note_hidden(self) -> None:
        hidden = self.count - round(self.scroll_y) - self.size.height
        more = f"{counted(hidden, 'more row')} · {key_for(self, 'inbox-read-on', 'space')} scrolls"
        set_titles(self, subtitle=more if hidden > 0 else "")

    def turn_page(self, direction: int) -> None:
        top = self.scroll_offset.y + direction * max(self.size.height - 1, 1)
        self.scroll_to(y=top, animate=False, force=True, immediate=True)
        self.cursor = min(self.scroll_offset.y + self.size.height // 2, self.count - 1)


class WayList(FittedPane[_Way]):
    ONLY_TARGETS = True
    BINDING_GROUP_TITLE = "Inbox screen"
    BINDINGS = [key("inbox-choose", "enter", "choose", "choose", "Give this answer", show=True)]

    def action_choose(self) -> None:
        if self.target:
            attempt(self, self.target.act)

    def clicked(self, column: int) -> None:
        self.action_choose()


class InboxScreen(WorkstationScreen):
    NUMBER = INBOX.number
    AUTO_FOCUS = "#items"
    DEFAULT_CSS = """
    InboxScreen {
        #body { height: 1fr; layout: horizontal; }
        #items { width: 40%; max-width: 72; }
        #main { width: 1fr; }
        #ways { height: auto; max-height: 50%; }
        &.-narrow #body { layout: vertical; }
        &.-narrow #items { width: 100%; max-width: 100%; height: auto; min-height: 3; max-height: 6; }
        &.-empty #main { display: none; }
        &.-empty #body #items { width: 100%; max-width: 100%; height: 100%; max-height: 100%; }
    }
    """
    BINDING_GROUP_TITLE = "Inbox screen"
    BINDINGS = [
        key("inbox-agent", "v", "agent", "agent", "Go to the agent that this is from", show=True),
        key("inbox-back", "escape", "back", "back", "Leave it open, and go back", show=True),
    ]

    def __init__(self) -> None:
        super().__init__()
        self.items = InboxList()
        self.detail, self.ways = ItemPane("", id="item"), WayList("", id="ways")
        self._shown: InboxItem | None = None
        self._about: PersonRequest | ReviewOverview | None = None
        # The screen from which the key for the next item has led here.
        self._origin = ""
        self._loader = Loader(self, self._load, lambda why: tell(self, why, refused=True))

    def compose_body(self) -> ComposeResult:
        yield Panes(self.items, Panes(self.detail, self.ways, id="main"), id="body")

    def on_mount(self) -> None:
        self.set_interval(_REDRAW_SECONDS, self.items.redraw)

    def shows(self, item: InboxItem) -> bool:
        return True

    def concerned_agent(self) -> str | None:
        return self.items.current.agent if self.items.current else None

    async def show_item(self, item: InboxItem, origin: str) -> None:
        self._origin = self._origin if origin == str(self.NUMBER) else origin
        self._list(item)
        self.set_focus(self.items)
        await self._loader.finished()

    def on_screen_resume(self) -> None:
        current = self.items.current
        self._list(current if current and (self.items.is_open(current) or current.key in self.items.outcomes) else None)

    def on_screen_suspend(self) -> None:
        if self.app.current_mode != str(self.NUMBER):
            self._origin, self.items.outcomes = "", {}

    def on_inbox_changed(self) -> None:
        if self.app.current_mode == str(self.NUMBER):
            self._list(self.items.current)

    def on_item_list_moved(self) -> None:
        self._list(self.items.current)

    def _list(self, kept: InboxItem | None) -> None:
        self.items.show(kept)
        self.set_class(not self.items.count, "-empty")
        if (item := self.items.current) and self.app.current_mode == str(self.NUMBER):
            inbox_of(self).visited = item.key, str(self.NUMBER)
        self._loader.request()

    async def _load(self) -> None:
        if not (item := self.items.current):
            return
        about = self._about if self._shown and self._shown.key == item.key else None
        if item.request_id and not about:
            about = await self.host.ask("pane-request", PersonRequest, requestId=item.request_id)
        elif item.review_id and (item != self._shown or not about):
            about = await self.host.ask("review-show", ReviewOverview, reviewId=item.review_id)
        if not self._shown or self._shown.key != item.key:
            self.detail.show_rows([])
            self.ways.show_rows([])
        self._shown, self._about = item, about
        self.detail.show(partial(self._detail_rows, item), "")
        self.ways.show(partial(self._way_rows, item), "")
        asker = f" · {item.agent}" if item.agent not in ("", item.fork) else ""
        set_titles(self.detail, title=plain(f"{item.kind.capitalize()}{asker} · fork {item.fork}"))

    def _detail_rows(self, item: InboxItem, width: int) -> Iterator[Row]:
        if isinstance(about := self._about, ReviewOverview):
            pressed = key_for(self, "review-revert", "u")
            yield from summary_rows(about, width, unfolded=False, is_whole=False, revert_key=pressed)
            return
        yield from opening_rows(item, width)
        if about and about.detail:
            yield Row([])
            yield from patch_rows(about.detail, width, [(" ", "")])

    def _way_rows(self, item: InboxItem, width: int) -> Iterator[Row[_Way]]:
        if not self.items.is_open(item):
            following = f" {key_for(self, 'answer', 'A')} goes to the next." if inbox_of(self).due else ""
            yield Row([(f" ✓ {self.items.outcomes.get(item.key, 'It no longer waits')}.", "checked"), (following, "")])
            return
        for way in self._ways(item):
            label = f" {spelled([way.key])}  "
            for column, runs in wrapped_code([(way.label, "")], width - len(label)):
                yield Row(runs, [(" " * len(label) if column else label, "key")], target=None if column else way)

    def _ways(self, item: InboxItem) -> Iterator[_Way]:
        if isinstance(request := self._about, PersonRequest):
            spare = (each for each in _SPARE_KEYS if all(choice.key != each for choice in request.choices))
            for choice in request.choices:
                pressed = next(spare) if choice.key.isdigit() else choice.key
                yield _Way(pressed, choice.label, partial(self._answer, item, choice))
        elif item.task_id:
            if item.kind == "question":
                yield _Way("s", "Answer, as a reply to the task", partial(self._reply, item))
            yield _Way("o", "Open the task on the Pano", partial(self._show_task, item))
        elif (screen := screen_for(item)) is not INBOX:
            yield _Way("enter", f"Go to it, on the {screen.label} screen", partial(go_to_item, self.app, item))
        else:
            yield _Way("enter", "List the forks, to catch this one up or drop it", partial(self._show_fork, item))

    async def _answer(self, item: InboxItem, choice: Choice) -> None:
        def send(text: str) -> Awaitable[None]:
            return self.host.call("answer-request", requestId=item.request_id, answer=choice.name, text=text)

        if not choice.takes_text:
            await send("")
            await self._close(item, choice.label)
        elif await self.app.push_screen_wait(AnswerDialog(item, send)):
            await self._close(item, "Answered")

    async def _reply(self, item: InboxItem) -> None:
        def send(text: str) -> Awaitable[None]:
            return self.host.call("task", action="reply", payload={"id": item.task_id, "text": text})

        if await self.app.push_screen_wait(AnswerDialog(item, send)):
            await self._close(item, "Answered")

    async def _show_task(self, item: InboxItem) -> None:
        await self.app.switch_mode(str(PANO.number))
        self.app.screen.post_message(Followed(f"pando://task/{item.task_id}"))

    async def _show_fork(self, item: InboxItem) -> None:
        await self.app.run_action(f"forks({item.fork!r})")

    async def _close(self, item: InboxItem, outcome: str) -> None:
        self.items.outcomes[item.key] = outcome
        await inbox_of(self).refresh()
        self._list(self.items.current)
        self.set_focus(self.items)
        await self._loader.finished()
        if self._origin and not inbox_of(self).due and self.is_current:
            await self.app.switch_mode(self._origin)

    def _offered(self) -> list[_Way]:
        """Only for the item that is in sight, and that the cursor has not left."""
        item = self.items.current
        is_in_sight = item and self._shown and item.key == self._shown.key and self.items.is_open(item)
        return [row.target for row in self.ways.rows if row.target] if is_in_sight else []

    def on_key(self, event: events.Key) -> None:
        if way := next((way for way in self._offered() if way.key == event.character), None):
            event.stop()
            event.prevent_default()
            attempt(self, way.act)

    def on_item_list_chosen(self) -> None:
        """Enter never gives an answer at once."""
        if ways := self._offered():
            if len(ways) == 1 and not isinstance(self._about, PersonRequest):
                attempt(self, ways[0].act)
            else:
                self.set_focus(self.ways)

    def action_turn_page(self, direction: int) -> None:
        self.detail.turn_page(direction)

    def action_agent(self) -> None:
        item = self.items.current
        if item and item.agent.lower() not in ("", PANDO.name.lower(), PERSON.name):
            attempt(self, lambda: show_agent(self.app, item.agent))
        else:
            tell(self, "This is from no agent.")

    def action_back(self) -> None:
        if self.focused is not self.items:
            self.set_focus(self.items)
        else:
            self.app.switch_mode(self._origin or str(CODE.number))
