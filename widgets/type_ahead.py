"""Keys that are typed ahead take their turn, as if the person had waited for each to show its effect.

Textual sends a key to whatever has the focus when it arrives. `>` asks the host before it opens its dialog, so of
`>use a guard` in one burst, `u` would undo and `s` would move the head. Here the next key is held until:

- the last one has been handled, with the messages and the changes of focus that follow from it, and
- each worker of `run_in_turn` has ended, waits for a dialog, or has told the person something.

If the key was refused, or handed the terminal to another program, what was typed ahead of that is dropped: it was meant
for a place that never opened. Loads in the background hold no key.
"""

import asyncio
import time
from collections import deque
from collections.abc import Awaitable
from typing import Any
from weakref import WeakSet

from textual import events
from textual.app import App
from textual.dom import DOMNode
from textual.screen import Screen
from textual.worker import Worker, active_worker

_IN_TURN = "in-turn"
_POLL_SECONDS = 0.005
_PATIENCE_SECONDS = 1.0
_WAITING = "Still working. What you type waits for it, and esc drops that."

_Typed = events.Key | events.Paste


def run_in_turn(node: DOMNode, work: Awaitable[object]) -> None:
    """For what the person has asked for. Work that takes long should say so at once, which frees the keys."""
    node.run_worker(work, group=_IN_TURN)


class TypeAheadApp(App[None], inherit_bindings=False):
    def __init__(self, *, ansi_color: bool | None = None) -> None:
        super().__init__(ansi_color=ansi_color)
        self._held: deque[_Typed] = deque()
        self._answered: WeakSet[Worker[Any]] = WeakSet()
        self._is_taking_turns = self._is_handling = self._is_overdue = False
        self._dropped_until = 0.0

    async def on_event(self, event: events.Event) -> None:
        if not isinstance(event, _Typed) or event.is_forwarded:
            await super().on_event(event)
            return
        if self._is_overdue and isinstance(event, events.Key) and event.key in ("escape", "ctrl+c"):
            self._held.clear()
            self._answered.update(self._awaited())
        self._held.append(event)
        if not self._is_taking_turns:
            self._is_taking_turns = True
            self.run_worker(self._take_turns())
            if not self._awaited():
                await self._deliver()

    async def push_screen_wait(self, screen: Screen[Any] | str, *, mode: str | None = None) -> Any:
        self._answered.add(worker := active_worker.get())
        try:
            return await super().push_screen_wait(screen, mode=mode)
        finally:
            self._answered.discard(worker)

    def note_told(self, *, refused: bool) -> None:
        """The person is being told something. If a key does that without any work, it has not done what it is for."""
        worker = next((each for each in self.workers if each._task is asyncio.current_task()), None)
        if worker:
            self._answered.add(worker)
        if (refused and worker.group == _IN_TURN) if worker else self._is_handling:
            self.drop_typed_ahead()

    def drop_typed_ahead(self) -> None:
        self._dropped_until = time.monotonic()

    def _awaited(self) -> list[Worker[Any]]:
        in_turn = (worker for worker in self.workers if worker.group == _IN_TURN)
        return [worker for worker in in_turn if not worker.is_finished and worker not in self._answered]

    async def _deliver(self) -> None:
        event = self._held.popleft()
        if event.time > self._dropped_until or self._is_in_text_field():
            self._is_handling = True
            await super().on_event(event)

    def _is_in_text_field(self) -> bool:
        # The text area takes long to import, and the first paint needs none.
        from textual.widgets import Input, TextArea

        return isinstance(self.focused, Input | TextArea)

    async def _take_turns(self) -> None:
        try:
            while True:
                await self._until_handled()
                self._is_handling = False
                if not self._held:
                    return
                if self._awaited():
                    await self._until_answered()
                else:
                    self.call_later(self._deliver)
        finally:
            self._is_taking_turns = False

    async def _until_handled(self) -> None:
        """A key bubbles up to the app before its action runs, and what that action posts bubbles up once more."""
        await _caught_up(self)
        chain, rounds_left = self._focus_chain(), 2
        while rounds_left:
            for node in chain:
                await _caught_up(node)
            before, chain = chain, self._focus_chain()
            rounds_left = rounds_left - 1 if chain == before else 1

    def _focus_chain(self) -> list[DOMNode]:
        return (self.focused or self.screen).ancestors_with_self if self.screen_stack else []

    async def _until_answered(self) -> None:
        overdue_at = time.monotonic() + _PATIENCE_SECONDS
        while self._awaited():
            if not self._is_overdue and time.monotonic() > overdue_at:
                self._is_overdue = True
                self.notify(_WAITING)
            await asyncio.sleep(_POLL_SECONDS)
        self._is_overdue = False


async def _caught_up(node: DOMNode) -> None:
    """Until it has handled the messages that it has now, or is gone."""
    reached = asyncio.get_running_loop().create_future()
    if node._task and node.call_later(reached.set_result, None):
        await asyncio.wait([reached, node._task], return_when=asyncio.FIRST_COMPLETED)
