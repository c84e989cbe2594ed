"""The host's side of one client's connection."""

from __future__ import annotations

import contextlib
import logging
import os
import queue
import socket
import threading
from dataclasses import replace
from typing import Protocol

from pando.backend.agents.delivery import Delivery
from pando.backend.agents.fork_state import open_fork
from pando.backend.context.prompts import compose
from pando.backend.context.settings import has_servers
from pando.backend.host.wire import encode, messages
from pando.backend.model.events import Events
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.events import HostStopped, Progress
from pando.backend.model.snapshots import PERSON, agent_named, check_fork_name
from pando.backend.model.version import VERSION
from pando.backend.tools.middleware.fork_choice import leave, placed
from pando.backend.tools.middleware.lua_hooks import arrive, depart
from pando.backend.tools.registry import call_tool, describe_tools
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace

# A client this far behind has stopped reading. It is dropped, and catches up by connecting again.
_MOST_UNSENT = 10_000


class Host(Protocol):
    """What a connection needs of the server."""

    locations: Locations
    events: Events
    progress: Progress
    connections: set[ClientConnection]

    def workspace(self) -> Workspace: ...

    def refuse_if_in_use(self, asker: ClientConnection) -> None: ...

    def stop(self) -> None: ...


def _connection_for(hello: Json) -> Connection:
    name, fork, key = (hello.get(field) for field in ("agent", "fork", "key"))
    connection = Connection(
        PERSON if name is None else agent_named(str(name)),
        is_session=bool(hello.get("session")),
        fork=None if fork is None else check_fork_name(str(fork)),
        may_rename=bool(hello.get("mayRename")),
    )
    # It names a file.
    if isinstance(key, str) and key.isalnum():
        connection.key = key
    return connection


class ClientConnection:
    """Each call runs in a thread of its own, so a slow one holds up no other."""

    def __init__(self, host: Host, link: socket.socket) -> None:
        self._host = host
        self._link = link
        self._unsent: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._running: dict[object, threading.Event] = {}
        self._deliveries: dict[object, Delivery] = {}
        self._writer = threading.Thread(target=self._write, name="send", daemon=True)
        self.connection: Connection | None = None

    def start(self) -> None:
        self._writer.start()
        threading.Thread(target=self._read, name="receive", daemon=True).start()

    def flush(self) -> None:
        self._unsent.put(None)
        self._writer.join(1)

    def _send(self, message: Json) -> None:
        if self._unsent.qsize() > _MOST_UNSENT:
            with contextlib.suppress(OSError):
                self._link.shutdown(socket.SHUT_RDWR)
        else:
            self._unsent.put(encode(message))

    def _write(self) -> None:
        with contextlib.suppress(OSError):
            while (data := self._unsent.get()) is not None:
                self._link.sendall(data)

    def _read(self) -> None:
        with contextlib.ExitStack() as leaving:
            leaving.callback(self._host.connections.discard, self)
            leaving.enter_context(self._link)
            leaving.callback(self.flush)
            incoming = messages(leaving.enter_context(self._link.makefile("rb")))
            hello = next(incoming, None)
            if hello is None or not (connection := self._greet(hello)):
                return
            leaving.callback(depart, connection)
            leaving.callback(leave, connection)
            if hello.get("events"):
                leaving.callback(self._host.events.subscribe(lambda event: self._send({"event": to_wire(event)})))
            self._send({"welcome": os.getpid(), "progress": to_wire(self._host.progress)})
            leaving.callback(self._abandon_deliveries)
            for message in incoming:
                if "cancel" in message:
                    self._running.get(message["cancel"], threading.Event()).set()
                    self._deliveries.pop(message["cancel"], Delivery()).abandon()
                elif "confirm" in message:
                    self._confirm(message["confirm"])
                else:
                    self._deliveries[message.get("id")] = Delivery()
                    self._running[message.get("id")] = threading.Event()
                    threading.Thread(target=self._answer, args=[connection, message], name="call", daemon=True).start()
            for cancelled in list(self._running.values()):
                cancelled.set()

    def _confirm(self, number: object) -> None:
        """The last one is kept, since a cancellation may yet follow."""
        if (confirmed := self._deliveries.get(number)) is None or not confirmed.has_notices:
            return
        for earlier, delivery in list(self._deliveries.items()):
            if delivery.is_confirmed:
                self._deliveries.pop(earlier, None)
        confirmed.confirm()

    def _abandon_deliveries(self) -> None:
        for delivery in list(self._deliveries.values()):
            if not delivery.is_confirmed:
                delivery.abandon()

    def _greet(self, hello: Json) -> Connection | None:
        if hello.get("stop"):
            self._host.events.publish(HostStopped())
            self._host.stop()
            return None
        try:
            if "vacate" in hello:
                self._host.refuse_if_in_use(self)
                if hello["vacate"]:
                    self._host.stop()
                return None
            if hello.get("hello") != VERSION:
                # A front end holds the host with a silent link while it starts. That is no client yet.
                has_clients = any(each.connection for each in list(self._host.connections))
                if not has_clients and not self._host.workspace().busy:
                    # The client finds the connection closed, and starts a host of its own version.
                    self._host.stop()
                    return None
                message = f"Pando {VERSION} is serving this workspace to others."
                raise Refusal("host-unavailable", message, "Close its clients or run `pando stop`, then try again.")
            self.connection = _connection_for(hello)
        except Refusal as refusal:
            self._send(refusal.to_result())
        return self.connection

    def _answer(self, connection: Connection, message: Json) -> None:
        number = message.get("id")
        if (delivery := self._deliveries.get(number)) is None:
            # It has been cancelled already.
            delivery = Delivery()
            delivery.abandon()
        try:
            if message.get("ask") == "tools":
                result = {"tools": describe_tools(connection.author, has_servers=has_servers(self._host.locations))}
            elif message.get("ask") == "prompt":
                workspace, asked = self._host.workspace(), (str(message.get("name")), str(message.get("client")))
                if connection.is_session:
                    arrive(call := placed(Call(workspace, connection)))
                    workspace = call.workspace
                brief = bool(message.get("brief"))
                result = to_wire(compose(workspace, *asked, connection.author, connection.identity, brief=brief))
            else:
                call = Call(self._host.workspace(), connection, self._running[number], delivery=delivery)
                if (fork := message.get("fork")) is not None:
                    if not connection.author.is_person:
                        raise invalid("An agent's call is made on its own fork.", "Use `switch` of the fork tool.")
                    call = replace(call, workspace=open_fork(call.workspace, str(fork)), is_pinned=True)
                result = call_tool(call, str(message.get("tool")), message.get("arguments"))
            self._send({"id": number, "result": result, "confirm": delivery.has_notices})
        except Exception as error:
            delivery.abandon()
            if not isinstance(error, Refusal):
                logging.getLogger(__name__).exception("A request failed")
                error = Refusal("internal-error", repr(error), f"The details are in {self._host.locations.log}.")
            self._send({"id": number, "result": error.to_result()})
        finally:
            self._running.pop(number, None)
            if not delivery.has_notices:
                self._deliveries.pop(number, None)
