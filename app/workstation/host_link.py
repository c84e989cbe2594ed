"""The workstation's connection to the host. Nothing here ever makes the interface wait."""

import asyncio
import copy
import functools
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast

from textual.dom import DOMNode
from textual.message import Message

from pando.app.workstation.hints import for_the_person
from pando.backend.host.client import HostClient, without_nones
from pando.backend.model.refusal import Refusal, unless_refused
from pando.backend.model.replies.base import R, Reply, read_reply
from pando.backend.model.replies.events import Event, HostStopped
from pando.backend.workspace.locations import Locations
from pando.widgets.styled_text import visible
from pando.widgets.type_ahead import TypeAheadApp, run_in_turn

Node = TypeVar("Node", bound=DOMNode)
P = ParamSpec("P")


@dataclass
class HostEvent(Message, bubble=False):
    event: Event


class HostLink:
    """Calls are made on `fork`, the one that the person works on. Hints name keys, which `key_of` spells."""

    def __init__(
        self, locations: Locations, hear: Callable[[HostEvent], object], key_of: Callable[[str, str], str]
    ) -> None:
        def pass_on(event: Event) -> None:
            if isinstance(event, HostStopped):
                self.client.starts_host = False
            hear(HostEvent(event))

        self.client = HostClient(locations, on_event=pass_on)
        self.fork = locations.fork
        self._key_of = key_of

    def on(self, fork: str) -> "HostLink":
        """The same connection, for calls on another fork."""
        link = copy.copy(self)
        link.fork = fork
        return link

    def brief_path(self, path: str) -> str:
        """From the checkout, for a folder that is beside it."""
        return f"../{Path(path).name}" if Path(path).parent == self.client.locations.checkout.parent else path

    async def connect(self) -> None:
        await asyncio.to_thread(self.client.connect)

    async def ask(self, tool: str, reply: type[R], /, **arguments: Any) -> R:
        """Call a tool as the person. A refusal is raised. Arguments that are None are left out."""
        # Sending and cancelling both wait for the connection, so neither is done in the interface's thread.
        fork = None if self.fork == self.client.locations.fork else self.fork
        future = await asyncio.to_thread(self.client.submit, tool, without_nones(**arguments), fork=fork)
        try:
            result = await asyncio.shield(asyncio.wrap_future(future))
        except asyncio.CancelledError:
            asyncio.get_running_loop().run_in_executor(None, future.cancel)
            raise
        try:
            return read_reply(reply, unless_refused(result))
        except Refusal as refusal:
            refusal.hint = for_the_person(refusal.hint, self._key_of)
            raise

    async def call(self, tool: str, /, **arguments: Any) -> None:
        """The same, for a call whose reply is not read."""
        await self.ask(tool, Reply, **arguments)


class _Linked(Protocol):
    host: HostLink
    clock: Callable[[], datetime]


def host_of(node: DOMNode) -> HostLink:
    return cast(_Linked, node.app).host


def clock_of(node: DOMNode) -> Callable[[], datetime]:
    return cast(_Linked, node.app).clock


def tell(node: DOMNode, text: str, *, refused: bool = False) -> None:
    """A short message in the corner, in place of the one before."""
    if isinstance(node.app, TypeAheadApp):
        node.app.note_told(refused=refused)
    node.app.clear_notifications()
    node.app.notify(visible(text), severity="warning" if refused else "information", markup=False)


def attempt(node: DOMNode, work: Callable[[], Awaitable[object]]) -> None:
    """Do something that the person asked for in a worker, and tell them if it is refused."""

    async def run() -> None:
        try:
            await work()
        except Refusal as refusal:
            tell(node, refusal.explanation, refused=True)

    run_in_turn(node, run())


def attempted(work: Callable[Concatenate[Node, P], Awaitable[object]]) -> Callable[Concatenate[Node, P], None]:
    """Like Textual's `@work`: a call of the method starts it as an `attempt`, and returns at once."""

    @functools.wraps(work)
    def start(node: Node, /, *arguments: P.args, **options: P.kwargs) -> None:
        attempt(node, lambda: work(node, *arguments, **options))

    return start


class Loader:
    """Runs a load in a worker, one at a time. Requests that come meanwhile amount to one more run.

    So a held key keeps the host busy with one call for each pane, and the last run always sees the last state.
    """

    def __init__(self, node: DOMNode, load: Callable[[], Awaitable[None]], refused: Callable[[str], None]) -> None:
        self._node, self._load, self._refused = node, load, refused
        self._idle = asyncio.Event()
        self._idle.set()
        self.is_behind = False

    def request(self) -> None:
        self.is_behind = True
        if self._idle.is_set():
            self._idle.clear()
            self._node.run_worker(self._run())

    def poll(self) -> None:
        """A request from a timer, which a slow host must not turn into a queue."""
        if self._idle.is_set():
            self.request()

    async def finished(self) -> None:
        await self._idle.wait()

    async def _run(self) -> None:
        try:
            while self.is_behind:
                self.is_behind = False
                try:
                    await self._load()
                except Refusal as refusal:
                    # The banner tells of a lost host, and what is on the screen stays there to be read.
                    if refusal.code not in ("host-lost", "host-stopped", "host-unavailable"):
                        self._refused(refusal.explanation)
        finally:
            self._idle.set()
