"""Snapshots, their manifests and receipts, and the head of each fork."""

import threading
from collections.abc import Iterable
from dataclasses import astuple

from pando.backend.model.cache import Cache
from pando.backend.model.ids import DocumentId, NodeId, SnapshotId
from pando.backend.model.manifest import Delta, Entry, Manifest
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.receipts import Caveats, Provenance
from pando.backend.model.snapshots import Snapshot
from pando.backend.store.database import DAMAGE_HINT, StoreDatabase
from pando.backend.store.formats import pack, pack_delta, pack_manifest, unpack, unpack_delta, unpack_manifest
from pando.backend.store.taken_in import Amendments, TakenIn

# A snapshot stores its difference from its parent, and this often a whole manifest, which bounds the replay.
CHECKPOINT_INTERVAL = 128
_CACHED_MANIFESTS = 32

SNAPSHOT_COLUMNS = """id, parent_id, base_id, type, operation, summary, author, created_at, semantic_status,
    dependency_generation, fork, merged_id"""


def snapshots_where(database: StoreDatabase, clauses: str, *parameters: object) -> list[Snapshot]:
    rows = database.rows(f"SELECT {SNAPSHOT_COLUMNS} FROM snapshots WHERE {clauses}", *parameters)
    return [Snapshot(*row) for row in rows]


class History:
    def __init__(self, database: StoreDatabase) -> None:
        self._database = database
        self._manifests: Cache[SnapshotId, Manifest] = Cache(_CACHED_MANIFESTS)
        self._taken_in = TakenIn(database)
        self._reserved: set[SnapshotId] = set()
        self._reserving = threading.Lock()

    def head(self, fork: str) -> SnapshotId | None:
        head: SnapshotId | None = self._database.value("SELECT snapshot_id FROM heads WHERE name = ?", fork)
        return head

    def move_head(self, fork: str, snapshot_id: SnapshotId) -> None:
        self._database.write("INSERT OR REPLACE INTO heads VALUES (?, ?)", fork, snapshot_id)

    @property
    def next_id(self) -> SnapshotId:
        """It is above all that are stored."""
        return SnapshotId(self._database.value("SELECT coalesce(max(id), 0) + 1 FROM snapshots"))

    def reserve_id(self) -> SnapshotId:
        """For a fork's `WriteLock`. Not inside a transaction."""
        with self._reserving:
            reserved = SnapshotId(max(self.next_id, max(self._reserved, default=0) + 1))
            self._reserved.add(reserved)
            return reserved

    def release_ids(self, snapshot_ids: Iterable[SnapshotId]) -> None:
        with self._reserving:
            self._reserved.difference_update(snapshot_ids)

    @property
    def settled_id(self) -> SnapshotId:
        """No snapshot up to this number is still to be stored."""
        with self._reserving:
            return SnapshotId(min([self.next_id, *self._reserved]) - 1)

    def add(self, snapshot: Snapshot, delta: Delta, receipt: Json) -> None:
        """Store a snapshot and make it the head of its fork. A later base is for all forks, and moves no head."""
        database = self._database
        with database.transaction():
            # A snapshot that was rolled back may have had this number.
            self._manifests.discard(snapshot.id)
            depth, checkpoint = 0, None
            if snapshot.parent_id is not None:
                depth = database.value("SELECT depth + 1 FROM snapshots WHERE id = ?", snapshot.parent_id)
                if depth % CHECKPOINT_INTERVAL == 0:
                    checkpoint = pack_manifest(self.manifest(snapshot.parent_id).apply(delta, snapshot.id))
            row = (*astuple(snapshot), depth)
            database.write(
                f"INSERT INTO snapshots ({SNAPSHOT_COLUMNS}, depth) VALUES (?{', ?' * (len(row) - 1)})", *row
            )
            database.write(
                "INSERT INTO snapshot_data VALUES (?, ?, ?, ?)",
                *(snapshot.id, pack(receipt), pack_delta(delta), checkpoint),
            )
            changed = [*(entry.document_id for entry in delta.written), *delta.removed]
            database.write_many("INSERT INTO document_changes VALUES (?, ?)", ((key, snapshot.id) for key in changed))
            if not (snapshot.is_base and snapshot.parent_id):
                self.move_head(snapshot.fork, snapshot.id)

    def snapshot(self, snapshot_id: int) -> Snapshot | None:
        return next(iter(snapshots_where(self._database, "id = ?", snapshot_id)), None)

    def since(self, snapshot_id: int, limit: int) -> list[Snapshot]:
        """Snapshots newer than this one on any branch, oldest first."""
        return snapshots_where(self._database, "id > ? ORDER BY id LIMIT ?", snapshot_id, limit)

    def newest_of(self, fork: str) -> SnapshotId:
        """The last snapshot that this fork has made, or 0. Its next one has a higher number."""
        newest = self._database.value("SELECT id FROM snapshots WHERE fork = ? ORDER BY id DESC LIMIT 1", fork)
        return SnapshotId(newest or 0)

    def keeps_of(self, fork: str, after: int, up_to: int) -> list[Snapshot]:
        """The snapshots that this fork has made of its drafts, oldest first."""
        clauses = "id > ? AND id <= ? AND fork = ? AND operation = 'keep' ORDER BY id"
        return snapshots_where(self._database, clauses, after, up_to, fork)

    def ancestors(self, snapshot_id: SnapshotId, limit: int = -1) -> list[SnapshotId]:
        """This snapshot and its line of first parents, newest first. `workspace/descent.py` follows merges too."""
        return self._database.column(
            """WITH RECURSIVE line (id) AS (
                 SELECT ? UNION ALL SELECT parent_id FROM snapshots JOIN line USING (id) WHERE parent_id LIMIT ?)
               SELECT id FROM line""",
            *(snapshot_id, limit),
        )

    @property
    def base_id(self) -> SnapshotId:
        """The newest base, which is that of all forks that are not behind."""
        return SnapshotId(self._database.value("SELECT max(id) FROM snapshots WHERE id = base_id"))

    def reviewed_for(self, snapshot: Snapshot) -> SnapshotId | None:
        """For an approval, the snapshot that its review was staged from."""
        if snapshot.operation != "approve":
            return None
        statement = "SELECT json_extract(CAST(staged AS TEXT), '$.snapshot_id') FROM reviews WHERE id = ?"
        reviewed: SnapshotId | None = self._database.value(statement, int(self.provenance(snapshot.id).review_id))
        return reviewed

    def children(self, snapshot_id: SnapshotId) -> list[SnapshotId]:
        """With the approvals of its work, but not the merges that took it into another line."""
        statement = "SELECT id FROM snapshots WHERE parent_id = ?1 OR (merged_id = ?1 AND id = base_id) ORDER BY id"
        return self._database.column(statement, snapshot_id)

    def receipt(self, snapshot_id: SnapshotId) -> Json:
        receipt: Json = unpack(
            self._database.value("SELECT receipt FROM snapshot_data WHERE snapshot_id = ?", snapshot_id)
        )
        return receipt

    def provenance(self, snapshot_id: SnapshotId) -> Provenance:
        return read_reply(Provenance, self.receipt(snapshot_id))

    def caveats(self, snapshot_id: SnapshotId) -> Caveats:
        return read_reply(Caveats, self.receipt(snapshot_id))

    def given_arguments(self, document_id: DocumentId) -> dict[NodeId, str | None]:
        """For each parameter that the parameter tool has added to this document: what it had every call pass."""
        receipts = self._database.column(
            """SELECT receipt FROM document_changes JOIN snapshots ON id = snapshot_id
               JOIN snapshot_data USING (snapshot_id) WHERE document_id = ? AND operation = ?""",
            *(document_id, "change-callable-parameters-and-invocations"),
        )
        given = (unpack(receipt).get("givenArguments", {}) for receipt in receipts)
        return {NodeId(int(key)): code for arguments in given for key, code in arguments.items()}

    def changes_of(self, document_id: DocumentId) -> list[SnapshotId]:
        """The snapshots, on any branch, that wrote or removed this document, newest first."""
        return self._database.column(
            "SELECT snapshot_id FROM document_changes WHERE document_id = ? ORDER BY 1 DESC", document_id
        )

    def wider_than(self, files: int, after: int, limit: int) -> list[SnapshotId]:
        """The snapshots after this one that changed more documents than that, oldest first."""
        return self._database.column(
            """SELECT snapshot_id FROM document_changes WHERE snapshot_id > ?
               GROUP BY 1 HAVING count(*) > ? ORDER BY 1 LIMIT ?""",
            *(after, files, limit),
        )

    def written(self, snapshot_id: SnapshotId, document_id: DocumentId) -> Entry | None:
        """The entry that this very snapshot wrote for a document."""
        return next((entry for entry in self.delta(snapshot_id).written if entry.document_id == document_id), None)

    def delta(self, snapshot_id: SnapshotId) -> Delta:
        stored = self._database.value("SELECT delta FROM snapshot_data WHERE snapshot_id = ?", snapshot_id)
        return self._taken_in.delta(unpack_delta(stored), snapshot_id)

    def take_in(self, amendments: Amendments) -> None:
        self._taken_in.add(amendments, SnapshotId(self.next_id - 1))
        self._manifests = Cache(_CACHED_MANIFESTS)

    def manifest(self, snapshot_id: SnapshotId) -> Manifest:
        if known := self._manifests.get(snapshot_id):
            return known
        line = self._database.rows(
            """WITH RECURSIVE line (id, delta, checkpoint) AS (
                 SELECT snapshot_id, delta, checkpoint FROM snapshot_data WHERE snapshot_id = ?
                 UNION ALL SELECT d.snapshot_id, d.delta, d.checkpoint FROM line JOIN snapshots USING (id)
                 JOIN snapshot_data AS d ON d.snapshot_id = parent_id WHERE line.checkpoint IS NULL)
               SELECT * FROM line""",
            snapshot_id,
        )
        manifest, pending = Manifest(), []
        for ancestor_id, delta, checkpoint in line:
            if (start := self._manifests.get(ancestor_id)) or checkpoint:
                manifest = start or self._taken_in.manifest(unpack_manifest(checkpoint), ancestor_id)
                break
            pending.append((self._taken_in.delta(unpack_delta(delta), ancestor_id), ancestor_id))
        else:
            if not line or line[-1][0] != 1:
                message = f"Part of the history of snapshot {snapshot_id} is missing from the store."
                raise Refusal("store-unavailable", message, DAMAGE_HINT)
        return self._manifests.put(snapshot_id, manifest.apply_all(reversed(pending)))
