"""A front end's connection to a workspace's host."""

from __future__ import annotations

import contextlib
import itertools
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, InvalidStateError
from typing import IO, Any

from pando.backend.host.launcher import connect_to_host, reach_host
from pando.backend.host.wire import encode, messages
from pando.backend.model.events import Listener
from pando.backend.model.limits import HOST_START_SECONDS, MAX_REQUEST_BYTES, MIB
from pando.backend.model.refusal import Json, Refusal, unless_refused
from pando.backend.model.replies.base import R, read_reply
from pando.backend.model.replies.events import Disconnected, read_event
from pando.backend.model.replies.scripts import ComposedPrompt
from pando.backend.model.snapshots import MAIN
from pando.backend.model.version import VERSION
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.session_locks import hold_session

_LOST = Refusal(
    "host-lost",
    "The workspace's host ended before it answered. An edit was either made whole or not made.",
    "The host restarts by itself. Check history before you repeat an edit.",
)


def without_nones(**fields: object) -> Json:
    """A request leaves out the fields that are not given."""
    return {name: value for name, value in fields.items() if value is not None}


class HostClient:
    """Any thread may call. It connects on first use, and again after the host has gone.

    `agent` is the name to act under; None is the person. `on_event` gets the workspace's events in a thread of the
    client's own, beginning with the current `Progress`, and `Disconnected` when the host goes.
    `is_session` is for an agent's MCP connection. With `starts_host` off, it only joins a host that runs.
    It joins `fork` on purpose. With `may_rename`, it is another agent than any that is connected under its name.
    """

    def __init__(
        self,
        locations: Locations,
        agent: str | None = None,
        on_event: Listener | None = None,
        *,
        is_session: bool = False,
        fork: str | None = None,
        may_rename: bool = False,
        key: str | None = None,
    ) -> None:
        self.locations = locations
        self.host_pid: int | None = None
        self.starts_host = True
        self._hello = {"hello": VERSION, "agent": agent, "events": bool(on_event), "session": is_session}
        self._key = key or secrets.token_hex(8)
        fork = fork or (None if locations.fork == MAIN else locations.fork)
        self._hello |= {"fork": fork, "mayRename": may_rename} | ({"key": self._key} if is_session else {})
        self._session_lock: IO[bytes] | None = None
        self._on_event = on_event
        self._lock = threading.RLock()
        self._link: socket.socket | None = None
        self._numbers = itertools.count(1)
        self._waiting: dict[int, Future[Json]] = {}
        self._passed_on: set[int] = set()

    def __enter__(self) -> HostClient:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def connect(self) -> socket.socket:
        """Raises a refusal if no host can be had."""
        with self._lock:
            deadline = time.monotonic() + HOST_START_SECONDS
            while self._link is None:
                if self.starts_host:
                    link: socket.socket | None = connect_to_host(self.locations, for_agent=bool(self._hello["agent"]))
                else:
                    link = reach_host(self.locations)
                if link is None:
                    raise Refusal("host-stopped", "The host was stopped.", "Start it, and try again.")
                if self._hello["session"] and not self._session_lock:
                    self._session_lock = hold_session(self.locations.folder, self._key)
                incoming = _incoming(link)
                with contextlib.suppress(OSError):
                    link.sendall(encode(self._hello))
                # Events that come before the welcome are older than the state that it reports.
                greeting = next((message for message in incoming if "event" not in message), None)
                if greeting and "refusal" in greeting:
                    raise Refusal.from_wire(greeting["refusal"])
                if greeting:
                    self._link, self._waiting, self.host_pid = link, {}, greeting["welcome"]
                    first = {"event": greeting["progress"]}
                    arguments = (link, itertools.chain([first], incoming), self._waiting)
                    threading.Thread(target=self._receive, args=arguments, name="host", daemon=True).start()
                elif time.monotonic() > deadline:
                    raise Refusal("host-unavailable", "The host does not answer.", f"See {self.locations.log}.")
            return self._link

    def close(self) -> None:
        with self._lock:
            if self._session_lock:
                self._session_lock.close()
                self._session_lock = None
            self._hang_up()

    def _hang_up(self) -> None:
        with self._lock:
            link, self._link = self._link, None
            if link:
                with contextlib.suppress(OSError):
                    link.shutdown(socket.SHUT_RDWR)

    def call(self, tool: str, arguments: Any, *, fork: str | None = None) -> Json:
        """The tool's result. A refusal is a result too."""
        return self.submit(tool, arguments, fork=fork).result()

    def require(self, tool: str, arguments: Any, *, fork: str | None = None) -> Json:
        """The tool's result, with a refusal raised."""
        return unless_refused(self.call(tool, arguments, fork=fork))

    def ask(self, tool: str, reply: type[R], /, **fields: object) -> R:
        """The same, as a reply of this type. Fields that are None are left out."""
        return read_reply(reply, self.require(tool, without_nones(**fields)))

    def submit(self, tool: str, arguments: Any, *, fork: str | None = None) -> Future[Json]:
        """Cancelling the future cancels the call. The person may name a `fork` for this one call."""
        return self._request({"tool": tool, "arguments": arguments, "fork": fork})

    def submit_to_pass_on(self, tool: str, arguments: Any) -> tuple[Future[Json], Callable[[bool], None]]:
        """The function is told whether the reply reached the agent. Until then its notices are not delivered."""
        number = next(self._numbers)
        self._passed_on.add(number)
        future = self._request({"tool": tool, "arguments": arguments}, number)
        return future, lambda is_read: self._tell({"confirm" if is_read else "cancel": number})

    def tools(self) -> list[Json]:
        tools: list[Json] = self._inquire({"ask": "tools"})["tools"]
        return tools

    def prompt(self, name: str, client_name: str, *, brief: bool = False) -> ComposedPrompt:
        question = {"ask": "prompt", "name": name, "client": client_name, "brief": brief}
        return read_reply(ComposedPrompt, self._inquire(question))

    def _inquire(self, question: Json) -> Json:
        return unless_refused(self._request(question).result())

    def _request(self, message: Json, number: int | None = None) -> Future[Json]:
        future: Future[Json] = Future()
        number = number or next(self._numbers)
        data = encode({"id": number, **message})
        try:
            if len(data) > MAX_REQUEST_BYTES:
                limit = f"{MAX_REQUEST_BYTES // MIB} MiB"
                raise Refusal("limit-exceeded", f"The request is larger than {limit}.", "Split it.")
            self._send(number, data, future)
        except Refusal as refusal:
            _settle(future, refusal.to_result())
        future.add_done_callback(lambda done: self._tell({"cancel": number}) if done.cancelled() else None)
        return future

    def _send(self, number: int, data: bytes, future: Future[Json]) -> None:
        with self._lock:
            # A request that could not be written never reached the host, so it is safe to send to the next one.
            for _ in range(2):
                link = self.connect()
                self._waiting[number] = future
                try:
                    link.sendall(data)
                    return
                except OSError:
                    del self._waiting[number]
                    self._hang_up()
            raise _LOST

    def _tell(self, message: Json) -> None:
        with self._lock, contextlib.suppress(OSError):
            if self._link:
                self._link.sendall(encode(message))

    def _receive(self, link: socket.socket, incoming: Iterator[Json], waiting: dict[int, Future[Json]]) -> None:
        try:
            for message in incoming:
                if "event" not in message:
                    number, future = message["id"], waiting.pop(message["id"])
                    if message.get("confirm") and number not in self._passed_on and not future.cancelled():
                        self._tell({"confirm": number})
                    self._passed_on.discard(number)
                    _settle(future, message["result"])
                elif self._on_event:
                    self._on_event(read_event(message["event"]))
        finally:
            with self._lock:
                lost = self._link is link
                if lost:
                    self._link = None
                unanswered = list(waiting.values())
            for future in unanswered:
                _settle(future, _LOST.to_result())
            if lost and self._on_event:
                self._on_event(Disconnected())


def _incoming(link: socket.socket) -> Iterator[Json]:
    with link, link.makefile("rb") as stream:
        yield from messages(stream)


def _settle(future: Future[Json], result: Json) -> None:
    with contextlib.suppress(InvalidStateError):
        future.set_result(result)
