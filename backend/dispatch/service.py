"""Following the tasks that were given to agents. Use `workspace.service(Dispatcher)`.

No event is acted on by itself. Each only starts a *round*, which reads how every followed task stands and does what
follows from that. So a round can be repeated at any time, and the first one of a new host needs no recovery.

Traps:
- The Pano and the store share no transaction. A task is marked as followed first, and gets its `Dispatch` after that.
  One that a crash leaves without can simply be given again.
- The store's listeners write to the Pano, so nothing may touch the store inside a transaction of the Pano's.
- Removing a fork's folder can take long, so no fork is dropped under the lock of the rounds.
"""

import contextlib
import logging
import threading
from collections.abc import Iterator

from pando.backend.dispatch.attempts import resume_if_cut_short, retire
from pando.backend.dispatch.round import Round
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import (
    Event,
    ForksChanged,
    RequestChanged,
    ReviewChanged,
    SnapshotAdded,
    StartedAgentChanged,
)
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.store.dispatches import Attempt, DispatchTable
from pando.backend.workspace.workspace import Workspace

# Other hosts write the Pano too, and send no event.
_POLL_SECONDS = 1.0
_PAUSE_SECONDS = 0.05
_CLOSING_SECONDS = 5


class Dispatcher:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.table = DispatchTable(workspace.store.database)
        self._lock = threading.RLock()
        self._woken, self._closed = threading.Event(), threading.Event()
        self._thread: threading.Thread | None = None
        self._retiring: set[threading.Thread] = set()
        # Held while rivals are dropped, or taking two at once would drop both.
        self.taking = threading.Lock()

    @property
    def busy(self) -> bool:
        return bool(self._retiring)

    def open(self) -> None:
        """For the host's start, after the started agents'."""
        if dispatches := self.table.all():
            for attempt in (attempt for dispatch in dispatches for attempt in dispatch.attempts):
                with contextlib.suppress(Refusal):
                    resume_if_cut_short(self._workspace, attempt)
            self._follow()

    def close(self) -> None:
        """Before the agents are ended, so that the next host knows which were in a turn."""
        self._closed.set()
        self._woken.set()
        if self._thread:
            self._thread.join(_CLOSING_SECONDS)

    @contextlib.contextmanager
    def changing(self) -> Iterator[None]:
        """No round runs during the block, and one runs at its end."""
        with self._lock:
            try:
                yield
                Round(self._workspace, self.table, self._retire).run()
            finally:
                self._follow()

    def _follow(self) -> None:
        self._woken.set()
        if self._thread is None:
            self._workspace.all_events.subscribe(self._hear)
            self._thread = threading.Thread(target=self._run, name="dispatcher", daemon=True)
            self._thread.start()

    def _retire(self, attempt: Attempt) -> None:
        """A fork that cannot be dropped just stays."""

        def run() -> None:
            try:
                with contextlib.suppress(Refusal, OSError):
                    retire(self._workspace, attempt)
            finally:
                self._retiring.discard(thread)

        self._retiring.add(thread := threading.Thread(target=run, name="retire", daemon=True))
        thread.start()

    def _hear(self, event: Event) -> None:
        if isinstance(event, ReviewChanged | StartedAgentChanged | ForksChanged | RequestChanged | SnapshotAdded):
            self._woken.set()

    def _run(self) -> None:
        seen: object = None
        while not self._closed.wait(_PAUSE_SECONDS):
            is_woken = self._woken.wait(_POLL_SECONDS)
            self._woken.clear()
            try:
                if self._closed.is_set() or not self.table.all():
                    continue
                board = self._workspace.service(WorkspaceBoardSession).board
                revision = board.database.value("SELECT revision FROM account")
                if is_woken or revision != seen:
                    # What is refused now, as on a full disk, is tried again at the next poll.
                    seen = None
                    with self._lock:
                        is_settled = Round(self._workspace, self.table, self._retire).run()
                    seen = revision if is_settled else None
            except Refusal:
                continue
            except Exception:
                if not self._closed.is_set():
                    logging.getLogger(__name__).exception("The followed tasks could not be brought up to date")
