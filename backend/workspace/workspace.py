"""A project's versioned store, open for use on one of its forks.

    main = Workspace(locations)
    ash = main.new_fork("ash", main.head)     # the same store, compilers and views; another head, lock and folder

Code that is handed a `Workspace` works on that fork, and need not know of others.
"""

from __future__ import annotations

import contextlib
import copy
import threading
import time
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, TypeVar

from pando.backend.languages.registry import Languages
from pando.backend.model.cache import Cache
from pando.backend.model.events import Events
from pando.backend.model.file_locks import locked
from pando.backend.model.ids import SnapshotId
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, ForksChanged, HeadMoved
from pando.backend.model.snapshots import MAIN, Author, Snapshot, check_fork_name
from pando.backend.model.text import clip
from pando.backend.store.forks import ForkSettings
from pando.backend.store.store import Store
from pando.backend.workspace.capture.first_snapshot import capture
from pando.backend.workspace.dependencies import Dependencies
from pando.backend.workspace.index.indexer import Indexer
from pando.backend.workspace.index.syntax_trees import Trees
from pando.backend.workspace.locations import Locations, check_capturable, unusable
from pando.backend.workspace.moved_checkout import note_checkout, refuse_if_store_is_lost
from pando.backend.workspace.take_in import take_in_source
from pando.backend.workspace.view import View
from pando.backend.workspace.write_lock import WriteLock

T = TypeVar("T")
Clock = Callable[[], datetime]
_SELECTS = "selects"
_ACTIVE_SECONDS = 600


def system_clock() -> datetime:
    return datetime.now(UTC)


def _no_fork(name: str) -> Refusal:
    return Refusal("not-found", f"There is no fork {clip(name, 60)!r}.", "List them with `fork`.")


class PerFork:
    """Marks a service of which each fork has its own. Any other is shared, and is made with `main`."""


class Workspace:
    """Opening one captures the checkout if that has not been done. Only one can be open on a store at a time.

    Any thread may read. Whoever changes the head holds `writing`.
    `events` are this fork's, and `all_events` those of every fork.
    """

    def __init__(self, locations: Locations, *, events: Events | None = None, clock: Clock = system_clock) -> None:
        self.main = self
        self.all_events = events or Events()
        self.clock = clock
        self._views: Cache[SnapshotId, View] = Cache(32)
        self._forks: dict[str, Workspace] = {MAIN: self}
        self._forks_lock = threading.Lock()
        self._last_moved: SnapshotId | None = None
        self.locations = locations
        with contextlib.ExitStack() as closing:
            self._lock_folder(closing)
            refuse_if_store_is_lost(locations)
            self.store = Store(locations.store)
            closing.callback(self.store.database.close)
            self._begin(locations)
            self.store.facts.drop_provisional()
            self.languages = Languages()
            self.trees = Trees(self.store, self.languages)
            take_in_source(self.store, self.trees)
            self.dependencies = Dependencies(locations, self.store.database)
            self.indexer = Indexer(self.all_events, lambda: self.view(self._last_moved))
            for step in (self.indexer.join, self.languages.close, self.indexer.stop, self.dependencies.close):
                closing.callback(step)
            if self.store.history.head(MAIN) is None:
                capture(locations, self.store, self.dependencies.generations, self.events, self.now())
            self.dependencies.generations.complete_records()
            self.dependencies.withdraw_private_copies()
            self.dependencies.start_copying(self.snapshot(self.head).dependency_generation)
            note_checkout(locations, [entry.path for entry in self.view().manifest if entry.kind == "file"])
            self._closing = closing.pop_all()

    def _begin(self, locations: Locations) -> None:
        """Set up what a fork does not share."""
        self.locations, self.fork = locations, locations.fork
        self._fixed_head: SnapshotId | None = None
        self._fixed_view: View | None = None
        self.events = Events()
        self.events.subscribe(self._pass_on)
        self.writing = WriteLock(self.store.history)
        self.settings = ForkSettings(self.store.database, self.fork)
        self._services: dict[Callable[[Workspace], Any], Any] = {}
        self._services_lock = threading.RLock()
        self._closing = contextlib.ExitStack()

    def _pass_on(self, event: Event) -> None:
        event.fork = self.fork
        if isinstance(event, HeadMoved):
            # One indexer serves all forks, and works where the last change was made.
            self.main._last_moved = SnapshotId(int(event.snapshot_id))
        self.all_events.publish(event)

    def on_fork(self, name: str) -> Workspace:
        with self._forks_lock:
            if name != MAIN and self.store.history.head(name) is None:
                raise _no_fork(name)
            if name not in self._forks:
                self._forks[name] = self._sharing_with_main(name)
            return self._forks[name]

    def _sharing_with_main(self, name: str) -> Workspace:
        fork = copy.copy(self.main)
        fork._begin(replace(self.locations, fork=name))
        return fork

    def new_fork(self, name: str, head: SnapshotId) -> Workspace:
        if not self.is_free_name(check_fork_name(name)) and name not in self.store.forks.names():
            raise Refusal("in-use", f"Fork {name} is being dropped.", "Try again in a moment.")
        self.store.forks.add(name, head)
        fork = self.on_fork(name)
        fork.events.publish(ForksChanged())
        return fork

    def is_free_name(self, name: str) -> bool:
        return name not in self.store.forks.names() and not replace(self.locations, fork=name).fork_data.exists()

    def unstored_fork(self, name: str, head: SnapshotId, view: View | None = None) -> Workspace:
        """A fork that nothing lists and whose head stays, so nothing may be committed on it. Its maker closes it.

        It shows `view` in the place of its head, if one is given.
        """
        fork = self._sharing_with_main(name)
        fork._fixed_head, fork._fixed_view = head, view
        return fork

    @property
    def is_stored(self) -> bool:
        return self._fixed_head is None

    @property
    def open_forks(self) -> list[Workspace]:
        """Those that have been used since the workspace was opened, `main` first."""
        with self._forks_lock:
            return list(self._forks.values())

    @property
    def active_forks(self) -> int:
        """How many have been edited lately, and at least one."""
        since = time.monotonic() - _ACTIVE_SECONDS
        return max(sum(fork.writing.taken_at > since for fork in self.open_forks), 1)

    def __enter__(self) -> Workspace:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Closing `main` closes all."""
        for fork in self.open_forks[1:] if self is self.main else ():
            # No fork's folder is to wait for a copy.
            self.dependencies.close()
            fork.close()
        self._closing.close()
        if self is not self.main and self.is_stored:
            with self._forks_lock:
                self._forks.pop(self.fork, None)

    def service(self, kind: Callable[[Workspace], T]) -> T:
        """The one instance of a higher layer's class, made on first use and closed with the workspace."""
        if self is not self.main and PerFork not in getattr(kind, "__mro__", ()):
            return self.main.service(kind)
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
        services = [service for fork in self.open_forks for service in list(fork._services.values())]
        return self.dependencies.copying or any(getattr(service, "busy", False) for service in services)

    @property
    def indexing_failed(self) -> bool:
        return self.indexer.state.stage == "failed"

    def now(self) -> str:
        return self.clock().astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    @property
    def head(self) -> SnapshotId:
        head = self._fixed_head or self.store.history.head(self.fork)
        if head is None:
            raise _no_fork(self.fork)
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
        if self._fixed_view and key == self._fixed_head:
            return self._fixed_view
        if view := self._views.get(key):
            return view
        generation = self.snapshot(key, field_name).dependency_generation
        return self._views.put(key, View(self.main, key, self.store.history.manifest(key), generation))

    def adopt_candidate(self, snapshot: Snapshot, candidate: View) -> None:
        """Let a new snapshot take over what the compiler holds loaded for the candidate that it was made from."""
        manifest, generation = self.store.history.manifest(snapshot.id), snapshot.dependency_generation
        self._views.put(snapshot.id, View(self.main, snapshot.id, manifest, generation, identity=candidate.identity))

    @property
    def select_count(self) -> int:
        """It tells a select from the other moves of the head, which carry drafts along."""
        return self.settings.setting(_SELECTS) or 0

    def select(self, snapshot_id: int, author: Author) -> Snapshot:
        """Move the head. Nothing is lost: the next edit branches."""
        with self.writing:
            snapshot, previous = self.snapshot(snapshot_id, "select"), self.head
            if snapshot.id != previous:
                with self.store.database.transaction():
                    self.store.history.move_head(self.fork, snapshot.id)
                    self.settings.set_setting(_SELECTS, self.select_count + 1)
                    action = f"selected snapshot {snapshot.id} ({snapshot.summary})"
                    self.store.agents.tell_head_moved(self.fork, author, action)
                self.events.publish(HeadMoved(str(snapshot.id), author.name))
            return snapshot

    def _lock_folder(self, closing: contextlib.ExitStack) -> None:
        folder = self.locations.folder
        if not self.locations.store.exists():
            check_capturable(self.locations.checkout)
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            closing.enter_context(locked(self.locations.store_lock, waiting=False))
        except BlockingIOError as error:
            raise Refusal("store-unavailable", f"Another process has {folder} open.", "Run `pando stop`.") from error
        except OSError as error:
            raise unusable(folder, error) from error
