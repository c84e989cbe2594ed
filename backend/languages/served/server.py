"""One language server, running on a mirror of whichever program was asked about last. All forks share it.

Bubblewrap dies with the thread that started it, and a call's thread is short-lived. So each server has a thread that
starts it, and stops it once it has been idle.
"""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from pando.backend.languages.interface import Program, Surroundings
from pando.backend.languages.json_rpc import retried
from pando.backend.languages.lsp.client import Client
from pando.backend.languages.served.description import ServerDescription
from pando.backend.languages.served.installed import Installed
from pando.backend.languages.served.machine import Machine, Mirror
from pando.backend.model import limits
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal

if TYPE_CHECKING:
    from pando.backend.languages.served.analysis import Analysis

T = TypeVar("T")


@dataclass
class Session:
    """A running server. `opened` has the key with which each open file was opened, the one used longest ago first."""

    description: ServerDescription
    client: Client
    mirror: Mirror
    surroundings: Surroundings
    shown: Analysis | None = None
    opened: dict[str, Hashable] = field(default_factory=dict)
    ending: threading.Event = field(default_factory=threading.Event)

    def open(self, entry: Entry) -> Path:
        assert self.shown and entry.language
        path, key = self.mirror.root / entry.path, self.description.opening_key(self.shown, entry)
        if entry.path not in self.opened or self.opened[entry.path] != key:
            self._close(entry.path)
            self.description.prepare(self.client, self.shown, entry, path)
        self.opened.pop(entry.path, None)
        self.opened[entry.path] = key
        self.client.open(path, entry.language, self.shown.program.content(entry))
        if len(self.opened) > self.description.most_open:
            self._close(next(iter(self.opened)))
        return path

    def show(self, analysis: Analysis) -> None:
        before, self.shown = self.shown, analysis
        changes = self.mirror.show(analysis.program)
        for path in analysis.files.outdated_by_others(before.files) if before and self.description.reopens else ():
            self._close(path)
        # An open file is given its new text, since a server then keeps what it knows of the rest. One that reads each
        # file alone gets it with the next question, and may never report on a text that nobody asks about.
        for path in list(self.opened):
            entry = analysis.files.sources.get(path)
            if entry is None:
                self._close(path)
            elif changes.pop(self.mirror.root / path, None) and not self.description.reopens:
                self._give_text(entry)
        self.client.files_changed(changes)
        for place in changes if self.description.opens_changes else ():
            if entry := analysis.files.sources.get(place.relative_to(self.mirror.root).as_posix()):
                self._give_text(entry)
        self.description.catch_up(self.client, changes)
        self.client.connection.wait_until(lambda: self.description.is_ready(self.client), "loading")

    def _give_text(self, entry: Entry) -> None:
        self.open(entry)
        self.description.await_text(self.client)

    def _close(self, path: str) -> None:
        self.opened.pop(path, None)
        self.client.close(self.mirror.root / path)


class Server:
    """It starts with the first question. Whoever asks holds `lock`, but any thread may close it."""

    def __init__(self, name: str, description: ServerDescription, machine: Machine, installed: Installed) -> None:
        self.lock = threading.RLock()
        self.session: Session | None = None
        self._name = name
        self._description = description
        self._machine = machine
        self._installed = installed
        self._keeper: threading.Thread | None = None
        self._asked_at = time.monotonic()
        self._closed = False

    def ask(self, analysis: Analysis, question: Callable[[Session], T]) -> T:
        try:
            return retried(lambda: question(self._showing(analysis)))
        except OSError as error:
            self.stop()
            message = f"{self._installed.titles[0]} could not be run: {error}"
            raise Refusal("compiler-failed", message, "Try again, or run `pando doctor`.") from error
        finally:
            self._asked_at = time.monotonic()

    def stop(self) -> None:
        session, keeper = self.session, self._keeper
        if session:
            session.ending.set()
        if keeper:
            keeper.join()

    def close(self) -> None:
        self._closed = True
        self.stop()

    def _showing(self, analysis: Analysis) -> Session:
        session, surroundings = self.session, analysis.program.surroundings
        if session and session.shown and session.shown is not analysis:
            old, new = map(self._description.set_up_key, (session.shown, analysis))
            session = session if old == new else None
        if not (session and session.client.connection.alive and session.surroundings == surroundings):
            self.stop()
            started: Future[Session] = Future()
            self._keeper = threading.Thread(target=self._keep, args=[analysis.program, started], name=self._name)
            self._keeper.daemon = True
            self._keeper.start()
            session = started.result()
        if session.shown is not analysis:
            try:
                session.show(analysis)
            except BaseException:
                # It may hold a part of each program.
                self.stop()
                raise
        return session

    def _keep(self, program: Program, started: Future[Session]) -> None:
        with contextlib.ExitStack() as closing:
            try:
                session = self._start(program, closing)
            except BaseException as error:
                started.set_exception(error)
                return
            started.set_result(session)
            while not (self._closed or session.ending.wait(limits.SERVER_IDLE_SECONDS / 10) or self._retires()):
                pass
            self.session = None

    def _start(self, program: Program, closing: contextlib.ExitStack) -> Session:
        if self._closed:
            raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
        mirror = closing.enter_context(self._machine.mirror(self._name, program.surroundings))
        mirror.show(program)
        self._description.set_up(mirror, program)
        launch = self._description.launch(mirror, self._installed.paths)
        command, variables = [*mirror.prefix, *launch.command], {**mirror.variables, **(launch.environment or {})}
        client = Client(replace(launch, command=command, environment=variables, patience=limits.SERVER_CALL_SECONDS))
        closing.callback(client.connection.close)
        self.session = Session(self._description, client, mirror, program.surroundings)
        return self.session

    def _retires(self) -> bool:
        if time.monotonic() - self._asked_at < limits.SERVER_IDLE_SECONDS or not self.lock.acquire(blocking=False):
            return False
        self.session = None
        self.lock.release()
        return True
