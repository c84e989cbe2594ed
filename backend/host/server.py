"""The process that owns a workspace, and its lifetime."""

import contextlib
import logging
import os
import select
import signal
import socket
import threading
import time

from pando.backend.host.attachment import Attachment
from pando.backend.host.job_commands import offer_commands
from pando.backend.host.post import Post
from pando.backend.model.events import Events
from pando.backend.model.limits import HOST_IDLE_SECONDS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import counted
from pando.backend.pano.seat import WorkspaceSeat
from pando.backend.program.locations import Locations
from pando.backend.program.workspace import Workspace
from pando.backend.review.journal import Journal
from pando.backend.review.watching import CheckoutWatcher
from pando.backend.shell.jobs.service import Jobs
from pando.backend.shell.sibling.service import Sibling

_FAREWELL_SECONDS = 5
_LONGEST_CLOSING_SECONDS = 30


class Host:
    def __init__(self, locations: Locations, post: Post) -> None:
        self.locations = locations
        self.events = Events()
        self.progress: Json = {"stage": "capture", "done": 0, "total": 0}
        self.attachments: set[Attachment] = set()
        self._post = post
        self._workspace: Workspace | None = None
        self._opening = threading.Lock()
        self._stopping = False
        self._wake, self._woken = socket.socketpair()
        self.events.subscribe(self._hear)

    def workspace(self) -> Workspace:
        """Waits for the capture. If opening was refused it is tried again, since the cause may have been mended."""
        with self._opening:
            if self._stopping or not self._post.is_held:
                raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
            if self._workspace is None:
                try:
                    self._workspace = Workspace(self.locations, events=self.events)
                except Refusal as refusal:
                    self.events.publish("progress", stage="failed", done=0, total=0, refusal=refusal.to_wire())
                    raise
                # An approval that cannot be taken back now is tried again before the next.
                with contextlib.suppress(Refusal):
                    Journal(self._workspace).finish()
                # Not even a full disk may let the sibling stop the host from working.
                with contextlib.suppress(OSError):
                    self._workspace.service(Sibling)
                    offer_commands(self._workspace)
                self._workspace.service(CheckoutWatcher)
                self._workspace.service(WorkspaceSeat)
                self._workspace.indexer.start()
            return self._workspace

    def refuse_if_in_use(self, asker: Attachment) -> None:
        authors = (each.connection and each.connection.author for each in list(self.attachments) if each is not asker)
        users = {"you, in another window" if each.is_person else each.name for each in authors if each}
        if not users and len(self.attachments) > 1:
            users.add("a `pando serve` or another front end")
        with contextlib.suppress(OSError):
            if self._workspace and (count := self._workspace.service(Jobs).running_count):
                users.add(counted(count, "running job"))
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
            listener = self._post.listener
            is_called = listener in select.select([listener, self._woken], [], [], 0.5)[0]
            if not self._post.is_held:
                break
            if is_called:
                attachment = Attachment(self, listener.accept()[0])
                self.attachments.add(attachment)
                attachment.start()
                needed_at = time.monotonic()
            self._post.stay_reachable()
            if self.attachments or self._opening.locked() or (self._workspace and self._workspace.busy):
                needed_at = time.monotonic()
        self._close()

    def _open(self) -> None:
        with contextlib.suppress(Refusal):
            workspace = self.workspace()
            # `pando serve` is still starting, and its first call will need them. One who is here already would wait.
            if not self.attachments:
                workspace.languages.used_in(workspace.view().manifest)

    def _hear(self, event: Json) -> None:
        if event["kind"] == "progress":
            self.progress = {key: value for key, value in event.items() if key != "kind"}

    def _close(self) -> None:
        self._stopping = True
        # A thread that is stuck, say on a dead disk, must not keep the lock from the next host.
        deadline = threading.Timer(_LONGEST_CLOSING_SECONDS, os._exit, [1])
        deadline.daemon = True
        deadline.start()
        self._post.leave()
        if workspace := self._workspace:
            # An edit under way may finish and be acknowledged. One that takes too long is dropped whole.
            workspace.writing.acquire(timeout=_FAREWELL_SECONDS)
            workspace.close()
        for attachment in list(self.attachments):
            attachment.flush()
        logging.shutdown()
        # Threads may still be in a capture or a call. Neither has committed anything.
        os._exit(0)
