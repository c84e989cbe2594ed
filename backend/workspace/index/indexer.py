"""Parsing and indexing the head in the background, giving way to calls."""

import contextlib
import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from pando.backend.model.events import Events
from pando.backend.model.limits import MAX_INDEXED_AHEAD_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.events import Event, HeadMoved, Progress, Stage
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.view import View

# Calls tend to come in runs, so the indexer holds back a little after each; but it is never shut out for long.
_QUIET_SECONDS = 0.15
_LONGEST_PAUSE_SECONDS = 3.0
# The work is by turns the compiler's and ours, so it takes several to keep both busy.
_WORKERS = 3


class Indexer:
    """Nothing depends on it: whoever needs a tree or facts that are not there yet computes them."""

    def __init__(self, events: Events, head: Callable[[], View]) -> None:
        self._events, self._head = events, head
        self._changed = threading.Condition()
        self._wanted = True
        self._closed = False
        self._calls = 0
        self._last_call = 0.0
        self._thread = threading.Thread(target=self._run, name="indexer", daemon=True)
        self.state = Progress("parse", 0, 0)

    def start(self) -> None:
        self._events.subscribe(self._hear)
        self._thread.start()

    def stop(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join()

    @contextlib.contextmanager
    def giving_way(self) -> Iterator[None]:
        with self._changed:
            self._calls += 1
        try:
            yield
        finally:
            with self._changed:
                self._calls -= 1
                self._last_call = time.monotonic()

    def index_head(self) -> None:
        """Parse and index all of the head. It stops early if the head moves."""
        view = self._head()
        languages = view.workspace.languages
        stages: dict[Stage, list[Entry]] = {
            "parse": view.unparsed(),
            "index": [each for each in view.unindexed() if languages[each.language or ""].is_indexed_ahead],
        }
        for stage, entries in stages.items():
            waiting = [entry for entry in entries if entry.size <= MAX_INDEXED_AHEAD_BYTES]
            batches, done = list(in_batches(waiting)), 0
            if batches:
                self._report(Progress(stage, done, len(waiting)))
            with ThreadPoolExecutor(_WORKERS, "indexer") as pool:
                for count in pool.map(partial(self._work_on, view, stage), batches):
                    if not count:
                        return
                    done += count
                    self._report(Progress(stage, done, len(waiting)))
        self._report(Progress("ready", len(view.manifest.managed), len(view.manifest.managed)))

    def _work_on(self, view: View, stage: str, batch: list[Entry]) -> int:
        """The size of the batch, or 0 if it was given up."""
        for part in [batch] if stage == "parse" else ([entry] for entry in batch):
            if self._is_past(view) or not self._wait_for_quiet() or self._is_past(view):
                return 0
            view.sources(part)
            if stage == "index":
                view.facts(part[0])
        return len(batch)

    def _is_past(self, view: View) -> bool:
        return self._closed or self._head().snapshot_id != view.snapshot_id

    def _report(self, state: Progress) -> None:
        self.state = state
        self._events.publish(state)

    def _hear(self, event: Event) -> None:
        if isinstance(event, HeadMoved):
            with self._changed:
                self._wanted = True
                self._changed.notify_all()

    def _wait_for_quiet(self) -> bool:
        deadline = time.monotonic() + _LONGEST_PAUSE_SECONDS
        with self._changed:
            while not self._closed and time.monotonic() < deadline:
                if not self._calls and time.monotonic() - self._last_call > _QUIET_SECONDS:
                    break
                self._changed.wait(_QUIET_SECONDS / 2)
            return not self._closed

    def _run(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._wanted or self._closed)
                if self._closed:
                    return
                self._wanted = False
            try:
                self.index_head()
            except Exception as error:
                if self._closed:
                    return
                logging.getLogger(__name__).warning("Indexing failed", exc_info=not isinstance(error, Refusal))
                why = error.explanation if isinstance(error, Refusal) else f"{error!r} See host.log."
                self._report(Progress("failed", 0, 0, why))
