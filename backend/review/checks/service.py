"""Keeping the checks of open reviews up to date. Use `workspace.service(Checks)`.

A report holds for a *stamp*: the base, known saves in the checkout, the rejections, the settings and the rights, all
cheap to read. When it changes, a thread works out the trees again and examines them. An older thread stops only if
the trees have changed, so a run that is still wanted is not lost. Each host examines an open review once, which starts
no job if all is known.

Trap: a save in the checkout changes what approval would write, and the watcher may not have told of it yet. So
approval does not trust the stamp, but compares the trees (`gate.py`).
"""

import contextlib
import hashlib
import logging
import threading
import time
from collections.abc import Callable
from dataclasses import replace

from msgspec import structs
from msgspec.json import decode, encode

from pando.backend.checkout.divergence import Difference
from pando.backend.checkout.new_base import git_of
from pando.backend.jobs.confinement.agreement import has_agreed
from pando.backend.model.cache import Cache
from pando.backend.model.limits import MAX_CHECKS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.checks import Check
from pando.backend.model.replies.events import (
    Diverged,
    Event,
    RequestChanged,
    ReviewChanged,
    RightsChanged,
    SnapshotAdded,
)
from pando.backend.review.checks.examination import Examination
from pando.backend.review.checks.find import configured_checks, found_checks
from pando.backend.review.checks.records import ProjectCheck, Report
from pando.backend.review.checks.runs import Runs
from pando.backend.review.checks.subject import Subject
from pando.backend.review.checks.words import failure_notice
from pando.backend.review.landing import plan_landing
from pando.backend.review.partial_approval import choose
from pando.backend.review.records import Review
from pando.backend.review.rejections import Rejections
from pando.backend.review.reviews import Reviews
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.capture.checkout import read_checkout
from pando.backend.workspace.capture.stable_read import stamp_of
from pando.backend.workspace.grants import Grants
from pando.backend.workspace.rights import Rights
from pando.backend.workspace.workspace import Workspace

CHECK_FAILED = "check-failed"
# The person often rejects several parts in a row.
_PAUSE_SECONDS = 0.3
_CLOSING_SECONDS = 15


class Checks:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._database = workspace, workspace.store.database
        self._reviews = workspace.service(Reviews)
        self._lock = threading.RLock()
        self._closed = False
        self._threads: set[threading.Thread] = set()
        # By review: the stamp of its latest thread, and the digest of the trees that are wanted.
        self._stamps: dict[int, str] = {}
        self._trees: dict[int, str] = {}
        self._found: Cache[int, list[ProjectCheck]] = Cache(64)
        self._divergence: tuple[int, list[str]] = (0, [])
        self._stop_listening = workspace.all_events.subscribe(self._hear)

    @property
    def busy(self) -> bool:
        return bool(self._threads)

    def close(self) -> None:
        self._stop_listening()
        self._closed = True
        deadline = time.monotonic() + _CLOSING_SECONDS
        while self._threads and time.monotonic() < deadline:
            time.sleep(0.01)

    def resume(self) -> None:
        """Go on with what the last host left unfinished."""
        for review in self._reviews.newest(-1, state="open"):
            if not ((stored := self.stored(review)) and stored.is_complete):
                self.refresh(review)

    def report(self, review: Review) -> Report | None:
        """None for a closed review that never had any. An outdated result is not shown."""
        if review.state != "open":
            return (stored := self.stored(review)) and _given_up(stored, "The review was closed first.")
        stamp, stored = self.refresh(review), self.stored(review)
        return stored if stored and stored.stamp == stamp else self._pending(review)

    def last_known(self, review: Review) -> Report:
        """It may be outdated, and starts nothing."""
        return self.stored(review) or self._pending(review)

    def refresh(self, review: Review, pause: float = 0) -> str:
        """Start its examination, unless there has been one for the present stamp, which is returned."""
        stamp, pending = self.stamp(review), self._pending(review)
        with self._lock:
            if self._stamps.get(review.id) != stamp:
                self._stamps[review.id] = stamp
                if pending.is_complete:
                    self._trees.pop(review.id, None)
                else:
                    self._start(lambda: self._examine(review, stamp, pending, pause))
        return stamp

    def run_again(self, review: Review) -> None:
        """Without the results that there are for its trees."""
        with self._lock:
            if stored := self.stored(review):
                for digest in stored.trees.split():
                    self._workspace.service(Runs).forget(digest)
            self._database.write("DELETE FROM review_checks WHERE review_id = ?", review.id)
            self._stamps.pop(review.id, None)
        self.refresh(review)

    def stamp(self, review: Review) -> str:
        workspace = self._workspace
        try:
            settings: object = configured_checks(workspace.locations)
        except Refusal as refusal:
            settings = refusal.message
        rejections = workspace.service(Rejections).effects(review)
        rights = (workspace.service(Rights).all(), workspace.service(Grants).all(), has_agreed(workspace))
        checkout, (count, paths) = Tree(workspace.locations.checkout), self._divergence
        saves = [(path, (status := checkout.status(path)) and stamp_of(status)) for path in paths]
        conditions = (workspace.store.history.base_id, count, saves, rejections, settings, rights)
        return hashlib.sha256(ascii(conditions).encode()).hexdigest()

    def stored(self, review: Review) -> Report | None:
        record = self._database.value("SELECT record FROM review_checks WHERE review_id = ?", review.id)
        return decode(record, type=Report) if record else None

    def store(self, review: Review, report: Report) -> None:
        """Its author hears of each failure once."""
        with self._lock:
            stored = self.stored(review) or Report([])
            is_repeat = (stored.stamp, stored.trees) == (report.stamp, report.trees) and stored.is_complete
            failed = {f"{check.name} {check.first_failing_snapshot_id}": check for check in report.failed}
            news = [check for key, check in failed.items() if key not in stored.told]
            report = replace(report, told=sorted({*stored.told, *failed}))
            if report == stored or (is_repeat and not report.is_complete):
                return
            with self._database.transaction():
                self._database.write("INSERT OR REPLACE INTO review_checks VALUES (?, ?)", review.id, encode(report))
                for check in news:
                    self._reviews.tell(review, CHECK_FAILED, failure_notice(review, check))
        if (report.checks, report.warnings, report.stamp) != (stored.checks, stored.warnings, stored.stamp):
            self._reviews.announce(review, CHECK_FAILED if news else "checked")

    def _pending(self, review: Review) -> Report:
        """The checks that it will probably get, which is known before its trees are."""
        try:
            checks = configured_checks(self._workspace.locations)
        except Refusal as refusal:
            return Report([Check("[checks]", "", "not-run", reason=refusal.message)])
        if checks is None:
            trees = (self._workspace.store.history.base_id, review.staged.snapshot_id)
            checks = list({check.name: check for key in trees for check in self._found_in(key)}.values())
        return Report([Check(check.name, check.command, "running") for check in checks[:MAX_CHECKS]])

    def _found_in(self, snapshot_id: int) -> list[ProjectCheck]:
        known = self._found.get(snapshot_id)
        return self._found.put(snapshot_id, found_checks(self._workspace.view(snapshot_id))) if known is None else known

    def _start(self, work: Callable[[], None]) -> None:
        def run() -> None:
            try:
                with contextlib.suppress(Refusal):
                    work()
            finally:
                self._threads.discard(thread)

        if not self._closed:
            self._threads.add(thread := threading.Thread(target=run, name="checks", daemon=True))
            thread.start()

    def _examine(self, review: Review, stamp: str, pending: Report, pause: float) -> None:
        def is_latest() -> bool:
            return self._stamps.get(review.id) == stamp and not self._closed

        def publish(report: Report) -> None:
            with self._lock:
                if is_latest():
                    self.store(review, replace(report, stamp=stamp))

        time.sleep(pause)
        if not is_latest():
            return
        try:
            subject = self._subject(review)
            digest = subject.digest
            with self._lock:
                if not is_latest() or self._reviews.get(review.id).state != "open":
                    return
                self._trees[review.id] = digest
            publish(Examination(subject, lambda: self._is_unwanted(review, digest), publish).carry_out())
        except Exception as error:
            if not (isinstance(error, Refusal) or self._closed):
                logging.getLogger(__name__).exception("The checks of review %s failed", review.id)
            if not (isinstance(error, Refusal) and error.code in ("cancelled", "host-stopped")):
                with self._lock:
                    if is_latest():
                        self._trees.pop(review.id, None)
                    publish(_given_up(pending, error.message if isinstance(error, Refusal) else repr(error)))

    def _is_unwanted(self, review: Review, digest: str) -> bool:
        return self._closed or review.id not in self._stamps or self._trees.get(review.id) != digest

    def _subject(self, review: Review) -> Subject:
        """It takes no lock. If an approval is writing the checkout just now, the base is about to move."""
        workspace, base_id = self._workspace, self._workspace.store.history.base_id
        difference = Difference(base_id, read_checkout(workspace.view(base_id)), False, git_of(workspace, base_id))
        landing = plan_landing(workspace, review, choose(workspace, review, ()), difference, checked=False)
        if landing.conflicts:
            raise Refusal("conflict", f"The review conflicts with the checkout, at {landing.conflicts[0].place}.", "")
        return Subject(workspace, review, landing, base_id)

    def _hear(self, event: Event) -> None:
        """It takes no lock, since an event may come from inside a transaction."""
        if isinstance(event, Diverged):
            # The person is at work there, so this waits until somebody looks at a review.
            self._divergence = (event.divergence.changed_file_count, event.divergence.changed_paths)
        elif isinstance(event, ReviewChanged) and event.what == "decided":
            self._stamps.pop(int(event.review_id), None)
            self._trees.pop(int(event.review_id), None)
        elif self._stamps and self._may_change_stamps(event):
            self._start(self._refresh_all)

    def _may_change_stamps(self, event: Event) -> bool:
        if isinstance(event, SnapshotAdded):
            return int(event.snapshot_id) == self._workspace.store.history.base_id
        if isinstance(event, RequestChanged):
            return event.state != "open"
        return isinstance(event, RightsChanged) or (isinstance(event, ReviewChanged) and event.what == "marked")

    def _refresh_all(self) -> None:
        for review in self._reviews.newest(-1, state="open"):
            self.refresh(review, _PAUSE_SECONDS)


def _given_up(report: Report, reason: str) -> Report:
    def ended(check: Check) -> Check:
        return structs.replace(check, state="not-run", reason=reason) if check.state == "running" else check

    return replace(report, checks=list(map(ended, report.checks)))
