"""What the sibling holds besides the snapshot: dependencies, seeded output, a repository and `.pando`.

Copying these can be slow, so it happens beside edits. Jobs wait for it.
"""

import contextlib
import logging
import os
import threading
from collections.abc import Callable, Iterator

from pando.backend.model.refusal import Refusal
from pando.backend.model.snapshots import PERSON, Author
from pando.backend.sibling.dot_pando import DotPando
from pando.backend.sibling.earlier_copies import remove_earlier_copies
from pando.backend.sibling.git.repository import provide_repository
from pando.backend.sibling.packages import Packages
from pando.backend.sibling.setup import SiblingLocation
from pando.backend.sibling.tree import Tree, is_scratch
from pando.backend.sibling.update import tell_news
from pando.backend.workspace.drafts import Drafts
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_ROUND_SECONDS = 3


class Extras:
    def __init__(
        self,
        workspace: Workspace,
        in_step: Callable[[], tuple[SiblingLocation, View]],
        ignored: Callable[[], list[str]],
    ) -> None:
        self._workspace = workspace
        self._in_step = in_step
        self._ignored = ignored
        self._dot_pando = workspace.service(DotPando)
        self._lock = threading.Lock()
        self._woken = threading.Event()
        self._stopped = False
        self._paused = False
        self._last_seen: object = None
        self._told: list[str] = []
        self.busy = False
        self.jobs: set[object] = set()

    def ready(self) -> tuple[SiblingLocation, list[str]]:
        """Wait until the sibling is complete. It comes with the lock files that differ from what is installed."""
        with self._completed() as (location, head, packages):
            return location, packages.drifted_locks(head)

    @contextlib.contextmanager
    def held(self) -> Iterator[SiblingLocation]:
        """The complete sibling. For the length of the block no job begins and no install is recorded."""
        with self._completed() as (location, _, _):
            yield location

    def after_job(self, author: Author, *, installed: bool) -> None:
        with self._completed() as (_, head, packages):
            changed = packages.has_changed(head)
            if installed and not changed:
                packages.accept_locks(head)
            regenerated = packages.regenerated(head, self._ignored())
            if changed or regenerated:
                packages.record_install(head, author, regenerated, installed=changed)

    def wake(self) -> None:
        self._woken.set()

    def pause(self) -> None:
        """What has failed is not tried again until somebody asks for the sibling."""
        self._paused = True

    def stop(self) -> None:
        self._stopped = True
        if self._workspace is self._workspace.main:
            self._workspace.dependencies.close()
        self._woken.set()

    def run(self) -> None:
        woken = True
        while not self._stopped:
            try:
                if not self._paused:
                    self._round(woken)
            except Exception as error:
                self.pause()
                if not self._stopped:
                    log, is_bug = logging.getLogger(__name__), not isinstance(error, Refusal | OSError)
                    log.warning("The sibling could not be completed: %s", error, exc_info=is_bug)
            woken = self._woken.wait(_ROUND_SECONDS)
            self._woken.clear()

    def _round(self, woken: bool) -> None:
        with self._completed() as (_, head, packages):
            if woken:
                self._tell_of_drift(packages.drifted_locks(head))
            elif not self.jobs:
                # An install from a terminal is taken in once it has come to rest.
                before, self._last_seen = self._last_seen, packages.state(head)
                if before == self._last_seen and packages.has_changed(head):
                    name = self._workspace.service(Drafts).credits([packages.last_changed(head)]).popitem()[1].name
                    packages.record_install(head, PERSON if name == PERSON.name else Author(name))

    def _tell_of_drift(self, locks: list[str]) -> None:
        if locks and locks != self._told:
            tell_news(self._workspace, "dependencies-differ", drift_message(locks))
        self._told = locks

    @contextlib.contextmanager
    def _completed(self) -> Iterator[tuple[SiblingLocation, View, Packages]]:
        with self._lock:
            location, head = self._in_step()
            tree = Tree(location.files)
            packages = Packages(self._workspace, location, tree)
            try:
                try:
                    self.busy = packages.are_missing(head)
                    if self.busy:
                        for name in filter(is_scratch, os.listdir(location.files)):
                            tree.erase(name)
                    remove_earlier_copies(self._workspace, head, tree)
                    provide_repository(self._workspace, head, tree, location.path)
                    self._dot_pando.provide(tree)
                    location.announce(tree)
                    packages.provide(head)
                finally:
                    self.busy = False
                    location.announce(tree)
                self._paused = False
                yield location, head, packages
            except OSError as error:
                message = f"The sibling's dependencies cannot be copied: {error}."
                raise Refusal("sibling-unavailable", message, "Check that the disk has room.") from error


def drift_message(locks: list[str]) -> str:
    return (
        f"The lock file {', '.join(locks[:3])} differs from the installed dependencies. "
        "Install them in the sibling, which needs the network to be allowed."
    )
