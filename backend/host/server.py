"""The process that owns a workspace, and its lifetime."""

import contextlib
import logging
import os
import select
import signal
import socket
import threading
import time
from functools import partial

from pando.backend.agents.fork_state import open_fork
from pando.backend.attachments.staged_files import Stage
from pando.backend.checkout.followers import Followers
from pando.backend.checkout.journal import Journal
from pando.backend.checkout.watcher import CheckoutWatcher
from pando.backend.context.lua.scripts import Scripts
from pando.backend.dispatch.service import Dispatcher
from pando.backend.host.connection import ClientConnection
from pando.backend.host.job_commands import offer_commands
from pando.backend.host.lock_and_socket import HostLock
from pando.backend.jobs.language_servers import LanguageServers
from pando.backend.jobs.service import Jobs
from pando.backend.maintenance.drop_fork import remove_leftovers
from pando.backend.maintenance.purge.run import finish_purge
from pando.backend.model.events import Events
from pando.backend.model.limits import HOST_IDLE_SECONDS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.events import Event, Progress
from pando.backend.model.text import counted
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.review.checks.service import Checks
from pando.backend.review.git_commits import GitCommits
from pando.backend.sibling.service import Sibling
from pando.backend.started.service import StartedAgents
from pando.backend.tools.middleware.lua_filters import notices_for_a_prompt
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace

_FAREWELL_SECONDS = 5
_LONGEST_CLOSING_SECONDS = 30


def _for_a_prompt(workspace: Workspace, agent: str, notices: list[Json]) -> list[Json]:
    return notices_for_a_prompt(workspace.service(Scripts), agent, notices)


class Host:
    def __init__(self, locations: Locations, lock: HostLock) -> None:
        self.locations = locations
        self.events = Events()
        self.progress = Progress("capture", 0, 0)
        self.connections: set[ClientConnection] = set()
        self._lock = lock
        self._workspace: Workspace | None = None
        self._opening = threading.Lock()
        self._stopping = False
        self._wake, self._woken = socket.socketpair()
        self.events.subscribe(self._hear)

    def workspace(self) -> Workspace:
        """Waits for the capture. If opening was refused it is tried again, since the cause may have been mended."""
        with self._opening:
            if self._stopping or not self._lock.is_held:
                raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
            if self._workspace is None:
                try:
                    self._workspace = Workspace(self.locations, events=self.events)
                except Refusal as refusal:
                    self.events.publish(Progress("failed", 0, 0, refusal.explanation))
                    raise
                with contextlib.suppress(OSError, Refusal):
                    finish_purge(self.locations, self._workspace.store.database)
                with contextlib.suppress(Refusal):
                    self._workspace.service(Stage).settle()
                with contextlib.suppress(OSError, Refusal):
                    self._workspace.service(LanguageServers)
                # An approval that cannot be taken back now is tried again before the next.
                with contextlib.suppress(Refusal):
                    Journal(self._workspace).finish()
                    GitCommits(self._workspace).settle()
                # Not even a full disk may let the sibling stop the host from working.
                with contextlib.suppress(OSError):
                    self._workspace.service(Sibling)
                    offer_commands(self._workspace)
                with contextlib.suppress(OSError, Refusal):
                    remove_leftovers(self._workspace)
                for name in self._workspace.store.forks.names():
                    with contextlib.suppress(OSError):
                        open_fork(self._workspace, name)
                self._workspace.service(CheckoutWatcher)
                self._workspace.service(Followers)
                with contextlib.suppress(OSError, Refusal):
                    self._workspace.service(Checks).resume()
                self._workspace.service(WorkspaceBoardSession)
                with contextlib.suppress(Refusal):
                    self._workspace.service(StartedAgents).open(partial(_for_a_prompt, self._workspace))
                    self._workspace.service(Dispatcher).open()
                self._workspace.indexer.start()
            return self._workspace

    def refuse_if_in_use(self, asker: ClientConnection) -> None:
        authors = (each.connection and each.connection.author for each in list(self.connections) if each is not asker)
        users = {"you, in another window" if each.is_person else each.name for each in authors if each}
        if not users and len(self.connections) > 1:
            users.add("a `pando serve` or another front end")
        with contextlib.suppress(OSError):
            if self._workspace and (count := self._workspace.service(Jobs).chosen_count):
                users.add(counted(count, "running job"))
        if self._workspace:
            users.update(self._workspace.service(StartedAgents).awake)
        if users:
            hint = "Close the workstation and the agents, and let the jobs end or run `pando stop`."
            raise Refusal("in-use", f"The workspace is in use by {'; '.join(sorted(users))}.", hint)

    def stop(self) -> None:
        self._stopping = True
        self._wake.send(b"!")

    def run(self) -> None:
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, lambda *_: self.stop())
        threading.Thread(target=self._open, name="open", daemon=True).start()
        needed_at = time.monotonic()
        while not self._stopping and time.monotonic() - needed_at < HOST_IDLE_SECONDS:
            listener = self._lock.listener
            is_called = listener in select.select([listener, self._woken], [], [], 0.5)[0]
            if not self._lock.is_held:
                break
            if is_called:
                connection = ClientConnection(self, listener.accept()[0])
                self.connections.add(connection)
                connection.start()
                needed_at = time.monotonic()
            self._lock.stay_reachable()
            if self.connections or self._opening.locked() or (self._workspace and self._workspace.busy):
                needed_at = time.monotonic()
        self._close()

    def _open(self) -> None:
        with contextlib.suppress(Refusal):
            workspace = self.workspace()
            # `pando serve` is still starting, and its first call will need them. One who is here already would wait.
            if not self.connections:
                workspace.languages.used_in(workspace.view().manifest)

    def _hear(self, event: Event) -> None:
        if isinstance(event, Progress):
            self.progress = event

    def _close(self) -> None:
        self._stopping = True
        # A thread that is stuck, say on a dead disk, must not keep the lock from the next host.
        deadline = threading.Timer(_LONGEST_CLOSING_SECONDS, os._exit, [1])
        deadline.daemon = True
        deadline.start()
        # While the socket is there, no `pando serve` of theirs starts another host.
        with contextlib.suppress(Refusal):
            if self._workspace:
                self._workspace.service(Dispatcher).close()
                self._workspace.service(StartedAgents).close()
        self._lock.leave()
        if workspace := self._workspace:
            # An edit under way may finish and be acknowledged. One that takes too long is dropped whole.
            farewell = time.monotonic() + _FAREWELL_SECONDS
            for fork in workspace.open_forks:
                fork.writing.acquire(timeout=max(farewell - time.monotonic(), 0))
            workspace.close()
        for connection in list(self.connections):
            connection.flush()
        logging.shutdown()
        # Threads may still be in a capture or a call. Neither has committed anything.
        os._exit(0)
