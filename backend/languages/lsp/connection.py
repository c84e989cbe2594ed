"""JSON-RPC with a language server: many requests under way at once, and answers to its own questions."""

import contextlib
import os
import select
import subprocess
import threading
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pando.backend.languages.json_rpc import Message, RpcProcess, ServerLost, framed
from pando.backend.model.limits import COMPILER_CALL_SECONDS
from pando.backend.model.refusal import Json

# Few enough that a server which queues its requests without limit stays small.
_IN_FLIGHT = 256
_TRIES = 4
# Cancelled by the server, and overtaken by a change: both mean "ask again".
_PASSING_ERRORS = (-32802, -32801)
_METHOD_NOT_FOUND = -32601
_ACKNOWLEDGED = (
    *("client/registerCapability", "client/unregisterCapability", "window/workDoneProgress/create"),
    *("window/showMessageRequest", "workspace/diagnostic/refresh"),
)


@dataclass(frozen=True)
class Launch:
    """How to start a server. `title` names it in refusals, and `settings` answer its questions by section.

    `options` are its `initializationOptions`, and `capabilities` what the client claims besides the usual, by section.
    `patience` is how long it may take over one answer.
    """

    title: str
    command: Sequence[str | Path]
    folder: Path
    environment: Mapping[str, str] | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    patience: float = COMPILER_CALL_SECONDS
    options: Json | None = None
    capabilities: Mapping[str, Json] = field(default_factory=dict)


class Connection(RpcProcess):
    """One exchange runs at a time. It reads while it writes, so that neither side can block on a full pipe.

    `hear` gets the server's notifications. They are read only during an exchange, and it must not begin another.
    """

    def __init__(self, launch: Launch, hear: Callable[[str, Any], None] = lambda *_: None) -> None:
        super().__init__(launch.title, launch.command, launch.folder, launch.environment, subprocess.DEVNULL)
        self._launch = launch
        self._hear = hear
        self._lock = threading.Lock()
        self._last_id = 0
        self._unsent = bytearray()
        os.set_blocking(self._input.fileno(), False)

    def close(self) -> None:
        self._kill()
        with self._lock:
            self._close_pipes()

    def notify(self, method: str, parameters: Json) -> None:
        """It goes out ahead of the next request."""
        with self._lock:
            self._queue({"method": method, "params": parameters})

    def request(self, method: str, parameters: Json | None) -> Any:
        return self.requests(method, [parameters])[0]

    def requests(self, method: str, parameters: Iterable[Json | None], *, lenient: bool = False) -> list[Any]:
        """The results of many requests, which are all under way together. If `lenient`, an error gives None."""
        with self._lock:
            try:
                replies = self._exchange(method, list(parameters))
            except BaseException as error:
                self._abort(method, error)
        return [None if lenient and _is_declined(each) else self._result(method, each) for each in replies]

    def wait_until(self, is_done: Callable[[], object], awaited: str) -> None:
        """Listen until what was heard makes it true. Reports of progress renew the patience, up to a limit."""
        with self._lock:
            limit = time.monotonic() + max(self._launch.patience, COMPILER_CALL_SECONDS)
            deadline = time.monotonic() + self._launch.patience
            try:
                while not is_done():
                    self._transfer(deadline)
                    while message := self._next_message():
                        self._answer(message)
                        if message.method == "$/progress":
                            deadline = min(time.monotonic() + self._launch.patience, limit)
            except BaseException as error:
                self._abort(awaited, error)

    def _exchange(self, method: str, parameters: list[Json | None]) -> list[Message]:
        replies: dict[int, Message] = {}
        unasked = [(position, 1) for position in reversed(range(len(parameters)))]
        asked: dict[int, tuple[int, int]] = {}
        deadline = time.monotonic() + self._launch.patience
        while unasked or asked:
            while unasked and len(asked) < _IN_FLIGHT:
                self._last_id += 1
                position, _ = asked[self._last_id] = unasked.pop()
                self._queue({"id": self._last_id, "method": method, "params": parameters[position]})
            self._transfer(deadline)
            while message := self._next_message():
                if message.method:
                    self._answer(message)
                elif message.id in asked:
                    position, tries = asked.pop(message.id)
                    replies[position], deadline = message, time.monotonic() + self._launch.patience
                    if message.error and message.error.get("code") in _PASSING_ERRORS and tries < _TRIES:
                        unasked.append((position, tries + 1))
        return [replies[position] for position in range(len(parameters))]

    def _answer(self, message: Message) -> None:
        if message.id is None:
            self._hear(message.method or "", message.params)
        elif message.method == "workspace/configuration":
            sections = [self._launch.settings.get(item.get("section", "")) for item in message.params["items"]]
            self._queue({"id": message.id, "result": sections})
        elif message.method in _ACKNOWLEDGED:
            self._queue({"id": message.id, "result": None})
        else:
            self._queue({"id": message.id, "error": {"code": _METHOD_NOT_FOUND, "message": "Not supported"}})

    def _queue(self, message: Json) -> None:
        self._unsent += framed(message)

    def _transfer(self, deadline: float) -> None:
        waiting = select.poll()
        waiting.register(self._output, select.POLLIN)
        if self._unsent:
            waiting.register(self._input, select.POLLOUT)
        left = deadline - time.monotonic()
        if left <= 0 or not (ready := dict(waiting.poll(left * 1000))):
            raise ServerLost(self._launch.title, f"gave no answer in {self._launch.patience:g} s")
        if self._input.fileno() in ready:
            with contextlib.suppress(BlockingIOError):
                del self._unsent[: os.write(self._input.fileno(), self._unsent[:65_536])]
        if self._output.fileno() in ready:
            self._read_more()


def _is_declined(reply: Message) -> bool:
    """A request that was given up was not answered, and must not read as one that has no answer."""
    return bool(reply.error) and reply.error.get("code") not in _PASSING_ERRORS
