"""Carrying keys and a pane's size to a job's terminal."""

from collections import deque
from typing import NamedTuple

from textual import events
from textual.keys import key_to_character
from textual.widget import Widget

from pando.app.workstation.host_link import Loader, host_of, tell
from pando.widgets.type_ahead import TypeAheadApp

_MOST_KEYS_AT_ONCE = 1000


class _Input(NamedTuple):
    job_id: str
    keys: list[str] | None
    paste: str | None


class TerminalLink:
    """One call is under way at a time, since the host answers calls side by side and keys must keep their order."""

    def __init__(self, pane: Widget) -> None:
        self._pane = pane
        self._waiting: deque[_Input] = deque()
        self._size: tuple[str, int, int] | None = None
        self._sender = Loader(pane, self._send, lambda why: tell(pane, why, refused=True))

    def press(self, job_id: str, event: events.Key) -> None:
        last = self._waiting[-1] if self._waiting else None
        if last and last.job_id == job_id and last.keys and len(last.keys) < _MOST_KEYS_AT_ONCE:
            last.keys.append(_name_of(event))
        else:
            self._waiting.append(_Input(job_id, [_name_of(event)], None))
        self._sender.request()

    def paste(self, job_id: str, text: str) -> None:
        self._waiting.append(_Input(job_id, None, text))
        self._sender.request()

    def drop_keys(self) -> None:
        """What was typed for a job that has ended must not pass for commands."""
        self._waiting.clear()
        if isinstance(self._pane.app, TypeAheadApp):
            self._pane.app.drop_typed_ahead()

    async def resize(self, job_id: str, columns: int, rows: int) -> None:
        if (job_id, columns, rows) != self._size:
            await host_of(self._pane).call("pane-job-resize", jobId=job_id, columns=columns, rows=rows)
            self._size = job_id, columns, rows

    def forget_size(self) -> None:
        self._size = None

    async def _send(self) -> None:
        try:
            while self._waiting:
                job_id, keys, paste = self._waiting.popleft()
                await host_of(self._pane).call("pane-job-input", jobId=job_id, keys=keys, paste=paste)
        finally:
            # After a refusal the rest would arrive with a hole before it.
            self._waiting.clear()


def _name_of(event: events.Key) -> str:
    """Textual spells signs out, as in `ctrl+backslash`."""
    *held, name = event.key.split("+")
    if event.is_printable and event.character and set(held) <= {"shift"}:
        return event.character
    character = key_to_character(name)
    return "+".join([*held, character if character and character.isprintable() else name])
