"""A project's versioned store, open for use."""

from __future__ import annotations

import contextlib
import fcntl
import threading
from collections.abc import Callable
from datetime import UTC, datetime
from typing import Any, TypeVar

from pando.backend.languages.registry import Languages
from pando.backend.model.cache import Cache
from pando.backend.model.events import Events
from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import HeadMoved
from pando.backend.model.snapshots import Author, Snapshot
from pando.backend.store.store import Store
from pando.backend.workspace.capture.first_snapshot import capture
from pando.backend.workspace.dependencies import Dependencies
from pando.backend.workspace.index.indexer import Indexer
from pando.backend.workspace.index.syntax_trees import Trees
from pando.backend.workspace.locations import Locations, check_capturable, unusable
from pando.backend.workspace.moved_checkout import note_checkout, refuse_if_store_is_lost
from pando.backend.workspace.view import View

T = TypeVar("T")
Clock = Callable[[], datetime]


def system_clock() -> datetime:
    return datetime.now(UTC)


class Workspace:
    """Opening one captures the checkout if that has not been done. Only one can be open on a store at a time.

    Any thread may read. Whoever changes the head holds `writing`.
    """

    def __init__(self, locations: Locations, *, events: Events | None = None, clock: Clock = system_clock) -> None:
        self.locations = locations
        self.events = events or Events()
        self.clock = clock
        self.writing = threading.RLock()
        self._views: Cache[SnapshotId, View] = Cache(16)
        self._services: dict[Callable[[Workspace], Any], Any] = {}
        self._services_lock = threading.RLock()
        with contextlib.ExitStack() as closing:
            self._lock_folder(closing)
            refuse_if_store_is_lost(locations)
            self.store = Store(locations.store)
            closing.callback(self.store.database.close)
            self.languages = Languages()
            self.trees = Trees(self.store, self.languages)
            self.dependencies = Dependencies(locations, self.store.database)
            self.indexer = Indexer(self.events, self.view)
            for step in (self.indexer.join, self.languages.close, self.indexer.stop, self.dependencies.close):
                closing.callback(step)
            if self.store.history.head is None:
                capture(locations, self.store, self.dependencies.generations, self.events, self.now())
            self.dependencies.generations.complete_records()
            self.dependencies.start_copying(self.snapshot(self.head).dependency_generation)
            note_checkout(locations, [entry.path for entry in self.view().manifest if entry.kind == "file"])
            self._closing = closing.pop_all()

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.close()

    def service(self, kind: Callable[[Workspace], T]) -> T:
        """This workspace's one instance of a higher layer's class, made on first use and closed with the workspace."""
        with self._services_lock:
            if kind not in self._services:
                self._services[kind] = service = kind(self)
                if hasattr(service, "close"):
                    self._closing.callback(service.close)
            found: T = self._services[kind]
            return found

    @property
    def busy(self) -> bool:
        """Whether work is going on that should outlive the last client. A service says so with its own `busy`."""
        return self.dependencies.copying or any(getattr(each, "busy", False) for each in list(self._services.values()))

    @property
    def indexing_failed(self) -> bool:
        return self.indexer.state.stage == "failed"

    def now(self) -> str:
        return self.clock().astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def head(self) -> SnapshotId:
        head = self.store.history.head
        assert head is not None
        return head

    def snapshot(self, snapshot_id: int, field_name: str = "snapshotId") -> Snapshot:
        snapshot = self.store.history.snapshot(snapshot_id)
        if snapshot is None:
            raise Refusal(
                "not-found", f"{field_name} {snapshot_id} is no snapshot.", "List the snapshots with history."
            )
        return snapshot

    def view(self, snapshot_id: int | None = None, field_name: str = "snapshotId") -> View:
        """A snapshot to read; the head by default."""
        key = self.head if snapshot_id is None else SnapshotId(snapshot_id)
        if view := self._views.get(key):
            return view
        generation = self.snapshot(key, field_name).dependency_generation
        return self._views.put(key, View(self, key, self.store.history.manifest(key), generation))

    def adopt_candidate(self, snapshot: Snapshot, candidate: View) -> None:
        """Let a new snapshot take over what the compiler holds loaded for the candidate that it was made from."""
        manifest, generation = self.store.history.manifest(snapshot.id), snapshot.dependency_generation
        self._views.put(snapshot.id, View(self, snapshot.id, manifest, generation, identity=candidate.identity))

    def select(self, snapshot_id: int, author: Author) -> Snapshot:
        """Move the head. Nothing is lost: the next edit branches."""
        with self.writing:
            snapshot, previous = self.snapshot(snapshot_id, "select"), self.head
            if snapshot.id != previous:
                with self.store.database.transaction():
                    self.store.history.move_head(snapshot.id)
                    self.store.agents.tell_head_moved(author, f"selected snapshot {snapshot.id} ({snapshot.summary})")
                self.events.publish(HeadMoved(str(snapshot.id), author.name))
            return snapshot

    def _lock_folder(self, closing: contextlib.ExitStack) -> None:
        folder = self.locations.folder
        if not self.locations.store.exists():
            check_capturable(self.locations.checkout)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            fcntl.flock(closing.enter_context(self.locations.store_lock.open("w")), fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError as error:
            raise Refusal("store-unavailable", f"Another process has {folder} open.", "Run `pando stop`.") from error
        except OSError as error:
            raise unusable(folder, error) from error
