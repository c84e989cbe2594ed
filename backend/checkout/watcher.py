"""Noticing that the checkout changes, for as long as a host runs."""

import logging
import os
import sys
import threading
import time
from dataclasses import dataclass, field

from pando.backend.checkout.divergence import DivergenceNotices
from pando.backend.languages.packages.python_environment import site_packages
from pando.backend.model.limits import CHECKOUT_POLL_SECONDS, MAX_WATCHED_FOLDERS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, SnapshotAdded
from pando.backend.workspace.capture.git import ask_git
from pando.backend.workspace.workspace import Workspace

# A host's first answer comes before its first look.
_FIRST_LOOK_SECONDS = 0.5
_QUIET_MILLISECONDS = 200
# However busy the checkout is, looking gets no more than this share of the time.
_SHARE = 0.1
# macOS watches a whole tree for the price of one folder, and pays for each further one.
_WHOLE_TREES = sys.platform == "darwin"


@dataclass(frozen=True)
class _Plan:
    """Only folders that capture enters are watched, and those in which packages are installed.

    `ignored` are paths in them.
    """

    folders: frozenset[str] = frozenset()
    git_folder: str | None = None
    ignored: frozenset[str] = field(default=frozenset(), compare=False)

    def matters(self, path: str) -> bool:
        folder, name = os.path.split(path)
        if folder == self.git_folder:
            # A commit locks HEAD, though it changes only the branch.
            return name in ("HEAD", "HEAD.lock")
        return path not in self.ignored and name != ".git" and (folder in self.folders or path in self.folders)


class CheckoutWatcher:
    """`workspace.service(CheckoutWatcher)` starts it. Where the system will not watch, it looks every few seconds."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._divergence = workspace.service(DivergenceNotices)
        self._plan = _Plan()
        self._base_id = 0
        self._due = False
        self._stopped = threading.Event()
        self._stop_listening = workspace.all_events.subscribe(self._hear)
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._stop_listening()
        self._stopped.set()
        self._thread.join(2)

    def _hear(self, event: Event) -> None:
        if isinstance(event, SnapshotAdded):
            self._due |= self._workspace.store.history.base_id != self._base_id

    def _run(self) -> None:
        pause, complained = _FIRST_LOOK_SECONDS, False
        while not self._stopped.wait(pause):
            try:
                self._look()
                while not self._stopped.is_set():
                    self._watch()
            except Exception as error:
                if not (complained or self._stopped.is_set()):
                    is_expected = isinstance(error, OSError | Refusal)
                    logging.getLogger(__name__).warning("Polling the checkout: %s", error, exc_info=not is_expected)
                pause, complained = CHECKOUT_POLL_SECONDS, True

    def _watch(self) -> None:
        """It returns when other folders are to be watched."""
        # Imported here, so that a host does not wait for it to start.
        from watchfiles import Change, watch

        plan, checkout = self._plan, str(self._workspace.locations.checkout)
        if len(plan.folders) > MAX_WATCHED_FOLDERS and not _WHOLE_TREES:
            raise OSError(f"It has more than {MAX_WATCHED_FOLDERS:,} folders")
        # What changed before the watches were set has sent no event.
        self._due = True
        for changes in watch(
            *([checkout] if _WHOLE_TREES else plan.folders),
            *filter(None, [plan.git_folder]),
            watch_filter=lambda _, path: self._plan.matters(path),
            step=_QUIET_MILLISECONDS,
            rust_timeout=_QUIET_MILLISECONDS,
            yield_on_timeout=True,
            stop_event=self._stopped,
            recursive=_WHOLE_TREES,
            ignore_permission_denied=False,
        ):
            if changes or self._due:
                self._look()
            # A folder that was removed and made again has lost its watch.
            if self._plan != plan or any(kind != Change.modified and path in plan.folders for kind, path in changes):
                return

    def _look(self) -> None:
        began, self._due = time.thread_time(), False
        difference, checkout = self._divergence.look(), self._workspace.locations.checkout
        scan, self._base_id = difference.checkout.scan, difference.base_id
        ignored = {*scan.derived, *scan.caches, *scan.worktrees, *(path for path, _ in scan.skipped)}
        ignored |= scan.withheld.keys()
        ignored -= difference.checkout.tree.kinds.keys() | scan.secrets.keys()
        folders = {"", *scan.dependencies, *(found.path for found in scan.found if found.kind == "directory")}
        environments = self._workspace.dependencies.generations.checkout_environments(scan)
        folders.update(str(site_packages(environment.origin) or environment.origin) for environment in environments)
        readable = (str(checkout / path) for path in folders if os.access(checkout / path, os.R_OK))
        git_folder = ask_git(checkout, "rev-parse", "--absolute-git-dir")
        self._plan = _Plan(frozenset(readable), git_folder, frozenset(str(checkout / path) for path in ignored))
        self._stopped.wait((time.thread_time() - began) / _SHARE)
