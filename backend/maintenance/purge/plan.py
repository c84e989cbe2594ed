"""Finding what a purge is to take out. It only reads the store."""

import hashlib
import os
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass

from pando.backend.model.ids import DocumentId
from pando.backend.model.paths import is_within
from pando.backend.store.database import StoreDatabase
from pando.backend.store.formats import decompress, unpack_delta

_DRAFTS = """SELECT path, content FROM drafts WHERE kind = 'file' UNION ALL
    SELECT DISTINCT path, data FROM draft_copy_files JOIN draft_contents USING (digest) WHERE kind = 'file'"""


@dataclass(frozen=True)
class Plan:
    """A file goes under all the `names` that it has had. `paths` are those that no other file has had, and those named.

    `copies` are other files that have had just the same content.
    """

    paths: frozenset[str]
    names: frozenset[str]
    documents: frozenset[DocumentId]
    version_count: int
    copies: frozenset[str]
    other_paths: frozenset[str]

    def covers(self, path: str) -> bool:
        return any(is_within(path, each) for each in self.paths)


def plan_purge(database: StoreDatabase, named: Collection[str]) -> Plan:
    paths_of, folders = defaultdict[DocumentId, set[str]](set), set[DocumentId]()
    for (delta,) in database.stream("SELECT delta FROM snapshot_data"):
        for entry in unpack_delta(delta).written:
            paths_of[entry.document_id].add(entry.path)
            if entry.kind == "directory":
                folders.add(entry.document_id)

    def goes(document_id: DocumentId) -> bool:
        # Under another name, a folder may have held files that stay.
        quantifier = all if document_id in folders else any
        return quantifier(any(is_within(path, each) for each in named) for path in paths_of[document_id])

    documents = frozenset(filter(goes, paths_of))
    names = frozenset(path for each in documents for path in paths_of[each])
    others = frozenset(path for each in paths_of.keys() - documents for path in paths_of[each])
    former = (path for path in names - others if not any(is_within(path, each) for each in named))
    empty = hashlib.sha256().digest()
    versions = database.rows(
        "SELECT document_id, blob_id FROM versions JOIN blobs ON blobs.id = blob_id WHERE digest != ?", empty
    )
    blobs = [blob_id for document_id, blob_id in versions if document_id in documents]
    purged_blobs = set(blobs)
    twins = {document_id for document_id, blob_id in versions if blob_id in purged_blobs} - documents
    copies = frozenset(path for each in twins for path in paths_of[each])
    return Plan(frozenset({*named, *former}), names, documents, len(blobs), copies, others)


def stored_contents(database: StoreDatabase, plan: Plan, *, purged: bool) -> Iterator[tuple[str, bytes]]:
    """Of the versions and drafts that go, or of those that stay. A draft comes with its path, a version with none."""
    pairs = database.rows("SELECT DISTINCT document_id, blob_id FROM versions")
    for blob_id in {blob_id for document_id, blob_id in pairs if (document_id in plan.documents) == purged}:
        yield "", decompress(database.value("SELECT data FROM blobs WHERE id = ?", blob_id))
    for path, data in database.stream(_DRAFTS):
        if plan.covers(os.fsdecode(path)) == purged:
            yield os.fsdecode(path), decompress(data)
