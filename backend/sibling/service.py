"""The sibling of an open workspace."""

import contextlib
import logging
import threading
import time
from collections.abc import Collection, Iterator
from pathlib import Path

from pando.backend.model.manifest import folders_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, HeadMoved
from pando.backend.model.snapshots import Author
from pando.backend.model.text import counted
from pando.backend.sibling.bytecode import remove_doubtful_bytecode
from pando.backend.sibling.copy_drafts import Copied
from pando.backend.sibling.dropped import take_back
from pando.backend.sibling.extras import Extras
from pando.backend.sibling.find_drafts import Differences
from pando.backend.sibling.granted_files import GrantedFiles
from pando.backend.sibling.once_ignored import IGNORED_SETTING
from pando.backend.sibling.packages import PACKAGES_SETTING
from pando.backend.sibling.placement import Placement
from pando.backend.sibling.setup import Builder, SiblingLocation
from pando.backend.sibling.tree import Tree
from pando.backend.sibling.update import SHOWN_SETTING, Updater, named_paths, tell_news
from pando.backend.workspace.draft_copies import Occasion
from pando.backend.workspace.drafts import Draft, Drafts
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import PerFork, Workspace

# A search for drafts that takes longer than this is not repeated for every read, but gets this share of the time.
_QUICK_SECONDS = 0.01
_SHARE = 0.02
_WAIT_SECONDS = 0.3


class Sibling(PerFork):
    """`workspace.service(Sibling)` opens it in the background. From then on it follows the head.

    Locks are taken in this order: that of the extras, `workspace.writing`, the sibling's, the store's.
    """

    _updater: Updater
    _tree: Tree

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._head_at_start = workspace.head
        self._lock = threading.RLock()
        self._placement = Placement(workspace.locations)
        self._location: SiblingLocation | None = None
        self._closed = False
        self._found: Differences = {}
        self._search_due = 0.0
        self._returning = self._placement.files() is not None
        self.granted = GrantedFiles(workspace)
        self.extras = Extras(workspace, self.in_step, self._ignored_paths)
        self._builder = Builder(workspace.locations, self._placement, self.extras.wake)
        workspace.service(Drafts).layer = self
        self._stop_listening = workspace.events.subscribe(self._hear)
        begun = threading.Event()
        self._thread = threading.Thread(target=self._run, args=[begun], name="sibling", daemon=True)
        self._thread.start()
        begun.wait()

    @property
    def busy(self) -> bool:
        return self.extras.busy

    @property
    def path(self) -> Path:
        """Where it is, or will be once it is made."""
        if location := self._location:
            return location.path
        return self._placement.expected_place()

    def in_step(self) -> tuple[SiblingLocation, View]:
        """The sibling and the head, which its files now show. One that failed, died or was deleted is made anew."""
        with self._changing() as head:
            assert self._location
            return self._location, head

    def refuse_further_work(self) -> None:
        """The first half of closing: nobody is kept waiting for a copy, but the files stay in sight."""
        self._closed = True
        self.extras.stop()

    def close(self) -> None:
        self._stop_listening()
        self.refuse_further_work()
        self._thread.join(5)
        with self._lock:
            self._builder.clear()

    def paths(self, *, quickly: bool = False) -> list[str]:
        found = self._recent_differences() if quickly else self._differences()
        return [path for path, kind in found.items() if kind != "directory"]

    def read(self) -> list[Draft]:
        with self._lock:
            paths = self._differences()
            return list(self._updater.read(paths)) if paths else []

    def derived_output(self) -> list[str]:
        with self._changing() as head:
            return self._updater.finder.derived_output(head)

    def ignored(self) -> tuple[Path, list[str]]:
        """The real files' folder, and its ignored paths. A sibling that cannot be opened has none."""
        with self._lock:
            return (self._tree.root, self._ignored_paths()) if self._location else (self.path, [])

    def ignored_of(self, paths: Collection[str]) -> list[str]:
        with self._lock:
            return list(filter(self.would_ignore, paths)) if self._location else []

    def remove_doubtful_bytecode(self) -> None:
        """For the start of a job."""
        drafts = self.paths()
        with self._changing() as head:
            remove_doubtful_bytecode(self._tree, head.manifest, drafts)

    def would_ignore(self, path: str) -> bool:
        with self._lock:
            return self._updater.finder.would_ignore(path)

    def written_at(self, paths: Collection[str]) -> dict[str, float]:
        """What is deleted has the time of the nearest folder."""
        with self._lock:
            nearest = {path: filter(None, map(self._tree.status, [path, *folders_of(path)[::-1]])) for path in paths}
            return {path: (next(each, None) or self._tree.root.stat()).st_ctime for path, each in nearest.items()}

    def restore(self, drafts: Collection[Draft], occasion: Occasion) -> tuple[list[Draft], str]:
        with self._changing() as head:
            return self._updater.restore(head, drafts, occasion)

    def before_job(self, author: Author, command: str) -> Copied:
        with self._changing() as head:
            occasion = Occasion("job-start", author.name, command)
            return self._updater.copier.copy(head.snapshot_id, self._updater.differences(head), occasion)

    def after_job(self, author: Author, command: str, before: Copied) -> str | None:
        """Copy the drafts again. If some of those that were there before are gone, the result says so."""
        # The folder of a job on a snapshot goes with all that is in it.
        if not self._workspace.is_stored:
            return None
        with self._changing() as head:
            updater = self._updater
            updater.merge_late_saves(head, waiting=True)
            found = updater.differences(head)
            after = updater.copier.copy(head.snapshot_id, found, Occasion("job-end", author.name, command))
            gone = updater.copier.destroyed(before, after, found)
        if not gone:
            return None
        loss = (
            f"{counted(len(gone), 'draft')} that the job did not write: {named_paths(gone)}. To have them back, run "
            f'`drafts restore {before.copy_id}`, or call change with action "restore" and copyId "{before.copy_id}".'
        )
        news = f"While a job of {author.name} ran, the sibling lost {loss}"
        tell_news(self._workspace, "drafts-destroyed", news, author)
        return f"While this job ran, the sibling lost {loss}"

    def _ignored_paths(self) -> list[str]:
        with self._changing() as head:
            return self._updater.finder.ignored_by_rules(head)

    def _differences(self) -> Differences:
        with self._lock:
            # A sibling that cannot be opened shows no drafts, and must not stop the edits that ask for them.
            if self._location is None:
                return {}
            with self._changing() as head:
                self._found = self._updater.differences(head)
            return self._found

    def _recent_differences(self) -> Differences:
        # A sibling that is being made for the first time has no drafts to wait for.
        wait = _WAIT_SECONDS if self._returning or self._location else 0
        if time.monotonic() >= self._search_due and self._lock.acquire(timeout=wait):
            began = time.thread_time()
            try:
                with contextlib.suppress(Refusal):
                    self._differences()
            finally:
                self._lock.release()
            cost = time.thread_time() - began
            self._search_due = time.monotonic() + cost / _SHARE if cost > _QUICK_SECONDS else 0
        return self._found

    def _hear(self, event: Event) -> None:
        if isinstance(event, HeadMoved):
            with self._lock:
                self._found, self._search_due = {}, 0
                try:
                    if self._location:
                        self.in_step()
                except Refusal as refusal:
                    message = f"The sibling does not show the head. {refusal.explanation}"
                    # A full disk is the usual cause, and takes no notice either.
                    with contextlib.suppress(Refusal):
                        tell_news(self._workspace, "sibling-behind", message)
            self.extras.wake()

    def _run(self, begun: threading.Event) -> None:
        try:
            with self._lock, self._workspace.indexer.giving_way():
                begun.set()
                self.in_step()
        except Refusal as refusal:
            logging.getLogger(__name__).warning("The sibling could not be opened: %s", refusal.message)
            self.extras.pause()
        self.extras.run()

    @contextlib.contextmanager
    def _changing(self) -> Iterator[View]:
        with self._lock:
            if self._closed:
                raise Refusal("host-stopped", "The workspace is closing.", "Try again.")
            try:
                location = self._location
                if not (location and self._is_intact(location)):
                    self._location = None
                    take_back(self._workspace, self._placement)
                    self._location = location = self._builder.build(self._fill, self._start_afresh)
                    if location.mount:
                        self._updater.count_changes = location.mount.count_changes
                try:
                    yield self._updater.show_head()
                finally:
                    location.announce(self._tree)
            except OSError as error:
                hint = "Check that its disk has room, and run `pando doctor`."
                raise Refusal("sibling-unavailable", f"The sibling cannot be written: {error}.", hint) from error

    def _is_intact(self, location: SiblingLocation) -> bool:
        return self._placement.holds_files(location.files) and (not location.mount or location.mount.running)

    def _fill(self, files: Path) -> None:
        self._tree = Tree(files)
        self._updater = Updater(self._workspace, self._tree, self._head_at_start, self.granted.stand_ins)
        self._head_at_start = self._updater.show_head().snapshot_id
        self._tree.touched.clear()

    def _start_afresh(self) -> None:
        """The files are about to be a new, empty folder."""
        settings = self._workspace.settings
        for name in filter(settings.setting, (SHOWN_SETTING, IGNORED_SETTING, PACKAGES_SETTING)):
            settings.set_setting(name, None)
