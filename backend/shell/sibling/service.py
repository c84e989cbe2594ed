"""The sibling of an open workspace."""

import contextlib
import logging
import threading
import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path

from pando.backend.model.refusal import Json, Refusal
from pando.backend.program.drafts import Draft, Drafts
from pando.backend.program.view import View
from pando.backend.program.workspace import Workspace
from pando.backend.shell.sibling.comparing import Differences
from pando.backend.shell.sibling.following import Follower
from pando.backend.shell.sibling.placement import Placement
from pando.backend.shell.sibling.tree import Tree

# A search for drafts that takes longer than this is not repeated for every read, but gets this share of the time.
_QUICK_SECONDS = 0.01
_SHARE = 0.02
_OPENING_WAIT_SECONDS = 0.2


@dataclass(frozen=True)
class Site:
    """`path` is what people and jobs use. `remarks` say why it is not where or what they might expect."""

    path: Path
    tree: Tree
    follower: Follower
    remarks: tuple[str, ...]


class Sibling:
    """`workspace.service(Sibling)` opens it in the background. From then on it follows the head."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._placement = Placement(workspace.locations)
        self._head_at_start = workspace.head
        self._lock = threading.RLock()
        self._site: Site | None = None
        self._closed = False
        self._last_paths: list[str] = []
        self._search_due = 0.0
        self._returning = self._placement.files() is not None
        workspace.service(Drafts).layer = self
        self._stop_listening = workspace.events.subscribe(self._hear)
        begun = threading.Event()
        threading.Thread(target=self._open_soon, args=[begun], name="sibling", daemon=True).start()
        begun.wait()

    @property
    def path(self) -> Path:
        with self._in_step() as (site, _):
            return site.path

    def close(self) -> None:
        self._stop_listening()
        with self._lock:
            self._closed = True

    def paths(self, *, quickly: bool = False) -> list[str]:
        if not quickly:
            return [path for path, kind in self._differences().items() if kind != "directory"]
        # A sibling that is being made for the first time has no drafts to wait for.
        patience = _OPENING_WAIT_SECONDS if self._returning or self._site else 0
        if time.monotonic() >= self._search_due and self._lock.acquire(timeout=patience):
            try:
                began = time.thread_time()
                self._last_paths = self.paths() if self._site else []
                cost = time.thread_time() - began
                self._search_due = time.monotonic() + cost / _SHARE if cost > _QUICK_SECONDS else 0
            except Refusal:
                self._last_paths = []
            finally:
                self._lock.release()
        return self._last_paths

    def read(self) -> list[Draft]:
        with self._lock:
            paths = self._differences()
            return list(self._site.follower.read(paths)) if self._site else []

    def write(self, drafts: Collection[Draft]) -> None:
        with self._in_step() as (site, _):
            site.follower.write(drafts)

    def drop(self, drafts: Collection[Draft]) -> None:
        with self._in_step() as (site, head):
            present = set(site.follower.read(draft.path for draft in drafts))
            site.follower.show(head, [draft.path for draft in drafts if draft in present])

    def _differences(self) -> Differences:
        with self._lock:
            # A sibling that could never be made must not stop the edits that ask for its drafts.
            if self._site is None and not self._returning:
                return {}
            with self._in_step() as (site, head):
                return site.follower.comparer.differences(head)

    def _hear(self, event: Json) -> None:
        if event["kind"] == "head":
            with self._in_step():
                self._last_paths, self._search_due = [], 0

    def _open_soon(self, begun: threading.Event) -> None:
        with self._lock, self._workspace.indexer.giving_way():
            begun.set()
            try:
                with self._in_step():
                    pass
            except Refusal:
                logging.getLogger(__name__).exception("The sibling could not be opened")

    @contextlib.contextmanager
    def _in_step(self) -> Iterator[tuple[Site, View]]:
        """The sibling, showing the head. One that failed to open or was deleted is made anew."""
        with self._lock:
            if self._closed:
                raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
            try:
                if self._site is None or not self._placement.holds_files(self._site.tree.root):
                    self._site = None
                    self._site = self._open()
                yield self._site, self._site.follower.follow()
            except OSError as error:
                hint = "Check that its disk has room, and run `pando doctor`."
                raise Refusal("sibling-unavailable", f"The sibling cannot be written: {error}.", hint) from error

    def _open(self) -> Site:
        placement = self._placement
        obstacle, files = placement.obstacle(), placement.files()
        path = placement.spare if obstacle else placement.beside
        if files is None:
            Follower.start_afresh(self._workspace)
            placement.make_files(path)
        elif files != path:
            placement.move_files(files, path)
        tree = Tree(path)
        return Site(path, tree, Follower(self._workspace, tree, self._head_at_start), (obstacle,) if obstacle else ())
