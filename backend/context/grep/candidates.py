"""Which files a search reads, and in what order. Use `workspace.service(Candidates)`."""

import logging
import threading
from collections.abc import Sequence
from typing import NamedTuple

from pando.backend.context.working_files import is_draft
from pando.backend.model.cache import Cache
from pando.backend.model.ids import SnapshotId, VersionId
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.capture.gitignore import IgnoreRules
from pando.backend.workspace.index.syntax_trees import in_batches
from pando.backend.workspace.index.trigrams import TextIndex, is_indexable
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_CAPTURE = 1


class _Listed(NamedTuple):
    """`ignored_at` is the longest path, its own or a folder's, that a rule ignores; empty if there is none."""

    entry: Entry
    ignored_at: str


class Candidates:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._index = workspace.service(TextIndex)
        self._listings: Cache[SnapshotId, list[_Listed]] = Cache(2)
        self._captured_at: dict[VersionId, int] | None = None
        self._indexed: set[VersionId] = set()
        self._filling = threading.Lock()
        self._closed = False

    def below(self, view: View, path: str) -> list[Entry]:
        """The files at or below a path, newest first. What the path names is searched even if it is ignored."""
        listing = (view.committed and self._listings.get(view.snapshot_id)) or self._list(view)
        if view.committed:
            self._listings.put(view.snapshot_id, listing)
        prefix = f"{path}/" if path else ""
        return [
            entry
            for entry, ignored_at in listing
            if len(ignored_at) <= len(path) and (entry.path == path or entry.path.startswith(prefix))
        ]

    def narrowed(self, view: View, entries: list[Entry], query: str) -> list[Entry]:
        """Less those that the index rules out. Scanning is quicker than indexing, so a search never waits for it."""
        if not self._filling.acquire(blocking=False):
            return entries
        self._filling.release()
        known = [entry for entry in entries if entry.version_id in self._indexed]
        possible = {entry.version_id for entry in self._index.matching(view, known, query)} if known else set()
        ruled_out = {entry.version_id for entry in known} - possible
        new = [e for e in entries if e.version_id not in self._indexed and not is_draft(e) and is_indexable(e)]
        if new:
            threading.Thread(target=self._fill, args=(view, new, query), name="text-index", daemon=True).start()
        return [entry for entry in entries if entry.version_id not in ruled_out]

    def close(self) -> None:
        self._closed = True
        with self._filling:
            self._indexed.clear()

    def _fill(self, view: View, entries: Sequence[Entry], query: str) -> None:
        with self._filling:
            try:
                for batch in in_batches(entries):
                    if self._closed:
                        return
                    self._index.matching(view, batch, query)
                    self._indexed.update(entry.version_id for entry in batch)
            except Refusal as refusal:
                logging.getLogger(__name__).warning("Searches go on without the index. %s", refusal.message)

    def _list(self, view: View) -> list[_Listed]:
        folders = {"": (_with_rules_of(view, "", (IgnoreRules(), IgnoreRules())), "")}
        listing = []
        for entry in view.manifest:
            rules, ignored_at = folders.get(entry.folder, folders[""])
            if any(each.ignores(entry.path, entry.kind == "directory") for each in rules):
                ignored_at = entry.path
            if entry.kind == "directory":
                folders[entry.path] = (_with_rules_of(view, entry.path, rules), ignored_at)
            elif entry.kind == "file":
                listing.append(_Listed(entry, ignored_at))
        captured_at = self._times_of_captured()

        def recency(listed: _Listed) -> tuple[int, int]:
            version_id = listed.entry.version_id
            if version_id in captured_at:
                return 0, captured_at[version_id]
            return 2 if is_draft(listed.entry) else 1, version_id

        return sorted(listing, key=recency, reverse=True)

    def _times_of_captured(self) -> dict[VersionId, int]:
        """Snapshots hold no times. Later versions go by their IDs, and captured ones by the checkout's files."""
        if self._captured_at is None:
            times = {}
            for entry in self._workspace.view(_CAPTURE).manifest:
                try:
                    times[entry.version_id] = (self._workspace.locations.checkout / entry.path).lstat().st_mtime_ns
                except OSError:
                    times[entry.version_id] = 0
            self._captured_at = times
        return self._captured_at


def _with_rules_of(view: View, folder: str, inherited: Sequence[IgnoreRules]) -> list[IgnoreRules]:
    """The two kinds are kept apart, so that neither can take back what the other ignores."""
    stacked = []
    for name, rules in zip((".gitignore", ".pandoignore"), inherited, strict=True):
        entry = view.manifest.by_path.get(f"{folder}/{name}" if folder else name)
        stacked.append(rules.with_text(view.content(entry), folder) if entry and entry.kind == "file" else rules)
    return stacked
