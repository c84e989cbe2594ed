"""What needs the person, kept up to date for the bars, the terminal and the inbox's screen."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from typing import Protocol, cast

from textual.dom import DOMNode
from textual.message import Message

from pando.app.workstation.host_link import HostLink
from pando.app.workstation.work_feed import WorkFeed
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.inbox import Inbox, InboxItem, ItemKind
from pando.backend.model.snapshots import MAIN, PERSON
from pando.widgets.work_rows import conflict_news

_LATER: dict[ItemKind, int] = {"conflict": 1, "review": 2, "reply": 3}


class InboxChanged(Message, bubble=False):
    pass


class InboxFeed:
    """`items` has those that are `due` first. `changed` gets those that have just become due, and call for the person.

    `visited` is the key of the item that the person last went to, with the screen on which that was.
    """

    def __init__(
        self,
        host: HostLink,
        work: WorkFeed,
        is_busy: Callable[[str], bool],
        changed: Callable[[list[InboxItem]], object],
    ) -> None:
        self._host, self._work, self._is_busy, self._changed = host, work, is_busy, changed
        self._asking = asyncio.Lock()
        self._listed: Inbox | None = None
        self._has_conflicts = False
        self.items: list[InboxItem] = []
        self.due: list[InboxItem] = []
        self.visited = "", ""

    @property
    def unlisted_count(self) -> int:
        return self._listed.unlisted_count if self._listed else 0

    async def refresh(self) -> None:
        async with self._asking:
            is_first = self._listed is None
            self._listed = await self._host.on(MAIN).ask("pane-inbox", Inbox)
            self._gather(calls=not is_first)

    async def dismiss(self, reply: InboxItem) -> None:
        with contextlib.suppress(Refusal):
            await self._host.on(MAIN).call("pane-seen", key=reply.key)
            await self.refresh()

    def note_work(self) -> None:
        """Marked conflicts come from the forks' work, which can take long. What was there at the start calls nobody."""
        self._gather(calls=self._has_conflicts)
        self._has_conflicts = bool(self._work.forks)

    def next_item(self, mode: str) -> InboxItem | None:
        """After the one that the person went to, while they are still on that screen."""
        keys, (key, visited_mode) = [item.key for item in self.due], self.visited
        position = keys.index(key) + 1 if key in keys and mode == visited_mode else 0
        return self.due[position % len(keys)] if keys else None

    def _gather(self, *, calls: bool) -> None:
        were_due = {item.key for item in self.due}
        items = [*self._marked_conflicts(), *(self._listed.items if self._listed else ())]
        items.sort(key=lambda item: _LATER.get(item.kind, 0))
        # Each approval has the other reviews checked again, which must not take them away from under the person.
        due = [item for item in items if not item.waits_for or (item.waits_for == "checks" and item.key in were_due)]
        items = [*due, *(item for item in items if item not in due)]
        if (items, due) != (self.items, self.due):
            self.items, self.due = items, due
            self._changed([item for item in due if calls and item.key not in were_due and item.agent != PERSON.name])

    def _marked_conflicts(self) -> Iterator[InboxItem]:
        for work in sorted(self._work.forks, key=lambda work: work.name != self._host.fork):
            if work.conflict_count:
                item = InboxItem(
                    f"marked {work.name}", "conflict", conflict_news(work, self._host.fork), work.agent, work.name
                )
                item.waits_for = "agent" if self._is_busy(work.agent) else None
                yield item


class _Fed(Protocol):
    inbox: InboxFeed


def inbox_of(node: DOMNode) -> InboxFeed:
    return cast(_Fed, node.app).inbox
