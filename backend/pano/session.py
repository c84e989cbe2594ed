"""One process's use of the board."""

from __future__ import annotations

import contextlib
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from sqlite3 import Row
from typing import TYPE_CHECKING

from pando.backend.model.limits import PANO_LINK_SECONDS, PANO_POLL_SECONDS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, PanoChanged, ReviewChanged, SnapshotAdded
from pando.backend.model.snapshots import Author
from pando.backend.model.unread import Unread
from pando.backend.pano.board import Board
from pando.backend.pano.database import board_file
from pando.backend.pano.members import Member, Writer, note_listening
from pando.backend.store.agents import MESSAGE
from pando.backend.workspace.workspace import Clock, Workspace

if TYPE_CHECKING:
    from pando.backend.pano.downloads import Downloads


class BoardSession:
    """`folder` is that of its workspace. The board is opened, and the listener started, only when they are needed.

    A process that is about to end hands out no links: it has `serves_links` off.
    """

    def __init__(self, home: Path, folder: Path, clock: Clock, *, serves_links: bool = True) -> None:
        self._home, self._folder, self._clock, self._serves_links = home, folder, clock, serves_links
        self._lock = threading.RLock()
        self._closed = threading.Event()
        self._board: Board | None = None
        self._member: Member | None = None
        self._downloads: Downloads | None = None
        self._links_needed_until = 0.0

    @property
    def board(self) -> Board:
        with self._lock:
            if self._closed.is_set():
                raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
            self._board = self._board or Board(self._home, self._clock)
            return self._board

    @property
    def member(self) -> Member:
        self._member = self._member or self.board.members.in_folder(self._folder)
        return self._member

    @property
    def busy(self) -> bool:
        """A link that was just handed out should outlive the client that asked for it."""
        return time.monotonic() < self._links_needed_until

    def close(self) -> None:
        with self._lock:
            self._closed.set()
            if self._downloads:
                self._downloads.close()
            if self._board:
                self._board.database.close()

    @contextlib.contextmanager
    def using_board(self) -> Iterator[Board]:
        """The board for one call, after which whatever has expired or was dropped is cleared away."""
        board = self.board
        try:
            yield board
        finally:
            with contextlib.suppress(Refusal):
                board.tidy()

    def writer(self, author: Author) -> Writer:
        return Writer() if author.is_person else Writer(self.member, author.name)

    def unread(self, agent: Author) -> list[Unread]:
        """Trouble with the board is for its own tools to report, and does not spoil the replies of others."""
        try:
            is_started = self._is_started(agent)
            # It would not hear of a task for the whole workspace.
            if not is_started:
                note_listening(self._folder, self._clock())
            if not board_file(self._home).exists():
                return []
            return [self.board.notices.unread(self.writer(agent), is_started=is_started)]
        except Refusal:
            return []

    def wait(self, author: Author, seconds: float, cancelled: threading.Event) -> bool:
        """Whether a task or other news came in time."""
        deadline = time.monotonic() + seconds
        while not self._has_news(author):
            if not author.is_person:
                note_listening(self._folder, self._clock())
            left = deadline - time.monotonic()
            if left <= 0 or cancelled.wait(min(left, PANO_POLL_SECONDS)):
                return False
        return True

    def _has_news(self, author: Author) -> bool:
        board, listener = self.board, self.writer(author)
        if board.tasks.next_for(self.member, listener.agent):
            return True
        return bool(board.notices.unheard(listener, is_started=self._is_started(author)))

    def _is_started(self, agent: Author) -> bool:
        return False

    def link(self, file: Row) -> str:
        if not self._serves_links:
            return ""
        from pando.backend.pano.downloads import Downloads

        database = self.board.database
        with self._lock:
            if self._downloads is None:
                # The port is remembered, so that a link is the same after a restart.
                port = database.value("SELECT port FROM workspaces WHERE id = ?", self.member.id)
                self._downloads = Downloads(self.board.files, port)
                query = "UPDATE workspaces SET port = ? WHERE id = ?"
                database.write(query, self._downloads.server_port, self.member.id)
        self._links_needed_until = time.monotonic() + PANO_LINK_SECONDS
        return self._downloads.link(file["secret"])


class WorkspaceBoardSession(BoardSession):
    """A workspace's service. It links the workspace's work to its ongoing tasks."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace.locations.home, workspace.locations.folder, workspace.clock)
        self._events = workspace.all_events
        self._agents = workspace.store.agents
        self._watching = False
        self._events.subscribe(self._hear)

    def _has_news(self, author: Author) -> bool:
        return self._agents.has_unread(author.name, MESSAGE) or super()._has_news(author)

    def _is_started(self, agent: Author) -> bool:
        return self._agents.was_started(agent.name)

    def watch(self) -> None:
        """From now on, publish a `pano` event whenever any process changes the board or starts or stops listening."""
        with self._lock:
            starts, self._watching = not self._watching, True
        if starts:
            threading.Thread(target=self._watch, args=[self._state()], name="pano", daemon=True).start()

    def _watch(self, seen: object) -> None:
        while not self._closed.wait(PANO_POLL_SECONDS):
            if (state := self._state()) != seen:
                seen = state
                self._events.publish(PanoChanged())

    def _state(self) -> object:
        try:
            board = self.board
            board.docs.delete_expired()
            listening = [(member.id, board.members.is_listening(member)) for member in board.members.present()]
            return board.database.value("SELECT revision FROM account"), listening
        except Refusal as refusal:
            return refusal.code

    def _hear(self, event: Event) -> None:
        if isinstance(event, SnapshotAdded):
            self._link_work(event.author, "snapshot", event.snapshot_id, event.summary)
        elif isinstance(event, ReviewChanged) and event.what == "staged":
            self._link_work(event.author, "review", event.review_id, event.title)

    def _link_work(self, author: str, kind: str, target: str, summary: str) -> None:
        if board_file(self._home).exists():
            with contextlib.suppress(Refusal):
                self.board.tasks.link_work(self.member, author, kind, target, summary)
