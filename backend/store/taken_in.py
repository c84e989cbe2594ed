"""Versions that are read in another language than the one that their snapshots state.

A snapshot never changes, so the entries that it stores are amended each time they are read. `workspace/take_in.py`
decides on the amendments.
"""

import posixpath
from collections.abc import Mapping
from dataclasses import replace

from pando.backend.model.ids import SnapshotId, VersionId
from pando.backend.model.manifest import Delta, Entry, Manifest
from pando.backend.store.database import StoreDatabase

# A version's language, or else why it has none, under each suffix that its file has had.
Amendments = Mapping[tuple[VersionId, str], tuple[str | None, str | None]]
_UP_TO = "taken-in-up-to"


def suffix_of(path: str) -> str:
    return "." + posixpath.basename(path).rpartition(".")[2]


class TakenIn:
    """A snapshot from before the last amendment does not say which facts it outdates, so it has facts of its own."""

    def __init__(self, database: StoreDatabase) -> None:
        self._database = database
        self._up_to: int = database.setting(_UP_TO) or 0
        rows = database.rows("SELECT version_id, suffix, language, opaque_reason FROM taken_in") if self._up_to else []
        self._amendments = {(row[0], row[1]): (row[2], row[3]) for row in rows}

    def add(self, amendments: Amendments, up_to: SnapshotId) -> None:
        rows = ((*key, *recognised) for key, recognised in amendments.items())
        self._database.write_many("INSERT OR REPLACE INTO taken_in VALUES (?, ?, ?, ?)", rows)
        self._database.set_setting(_UP_TO, up_to)
        self._amendments |= amendments
        self._up_to = up_to

    def delta(self, stored: Delta, snapshot_id: SnapshotId) -> Delta:
        if snapshot_id > self._up_to:
            return stored
        return replace(stored, written=tuple(map(self._entry, stored.written)), reindex=None)

    def manifest(self, stored: Manifest, snapshot_id: SnapshotId) -> Manifest:
        if snapshot_id > self._up_to:
            return stored
        entries = {key: self._entry(entry) for key, entry in stored.entries.items()}
        return Manifest(entries, snapshot_id, carried=stored.carried)

    def _entry(self, entry: Entry) -> Entry:
        if not (amendment := self._amendments.get((entry.version_id, suffix_of(entry.path)))):
            return entry
        return replace(entry, language=amendment[0], opaque_reason=amendment[1])
