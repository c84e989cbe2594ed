"""Document versions: their bytes, their trees, and which document a node lives in."""

import hashlib
import threading
from dataclasses import dataclass

import numpy as np

from pando.backend.model.cache import Cache
from pando.backend.model.facts import DeclaredNames
from pando.backend.model.ids import ID_STEP, DocumentId, NodeId, VersionId
from pando.backend.model.limits import MIB
from pando.backend.model.syntax import Ids, SyntaxTable
from pando.backend.store.database import StoreDatabase
from pando.backend.store.formats import compress, decompress, pack_table, unpack_table


@dataclass(frozen=True)
class PackedTree:
    """A tree that is ready to be stored, with the declared `names` and `aliases` to find its document by."""

    root_id: NodeId
    data: bytes
    is_incomplete: bool
    names: set[str]
    aliases: set[str]

    @staticmethod
    def of(table: SyntaxTable, declared: DeclaredNames) -> "PackedTree":
        names = {name for name, kind in zip(declared.names, declared.kinds, strict=True) if kind != "alias"}
        aliases = set(declared.names) - names
        return PackedTree(NodeId(table.ids.item(0)), pack_table(table), bool(table.predecessors), names, aliases)


class Documents:
    """A version never changes. Its tree may be added later than its bytes, once: capture does not wait for parsing."""

    def __init__(self, database: StoreDatabase) -> None:
        self._database = database
        self._next_id: int = database.setting("next-id") or ID_STEP
        self._counter_lock = threading.Lock()
        self._contents: Cache[VersionId, bytes] = Cache(128 * MIB)
        # The versions that have missing children, each with its document.
        self.incomplete: dict[VersionId, DocumentId] = dict(database.rows("SELECT * FROM incomplete_versions"))

    def allocate(self, count: int) -> Ids:
        """Fresh IDs. They become durable with the next version or tree that is stored."""
        with self._counter_lock:
            first = self._next_id
            self._next_id += count * ID_STEP
        return np.arange(first, first + count * ID_STEP, ID_STEP, dtype=np.int64)

    def allocate_one(self) -> int:
        return int(self.allocate(1)[0])

    def reserve(self, count: int) -> list[int]:
        """Fresh IDs for what is no version or tree. They are durable at once, or with the caller's transaction."""
        with self._database.transaction():
            ids: list[int] = self.allocate(count).tolist()
            self._database.set_setting("next-id", self._next_id)
        return ids

    def add_version(self, version_id: VersionId, document_id: DocumentId, content: bytes) -> None:
        digest = hashlib.sha256(content).digest()
        database = self._database
        with database.transaction():
            blob_id = database.value("SELECT id FROM blobs WHERE digest = ?", digest) or database.write(
                "INSERT INTO blobs (digest, data) VALUES (?, ?)", digest, compress(content)
            )
            database.write("INSERT INTO versions VALUES (?, ?, ?)", version_id, document_id, blob_id)
            database.set_setting("next-id", self._next_id)

    def add_tree(self, version_id: VersionId, document_id: DocumentId, tree: PackedTree) -> None:
        database = self._database
        with database.transaction():
            database.write("INSERT INTO trees VALUES (?, ?, ?)", version_id, tree.root_id, tree.data)
            if tree.is_incomplete:
                database.write("INSERT INTO incomplete_versions VALUES (?, ?)", version_id, document_id)
                self.incomplete = {**self.incomplete, version_id: document_id}
            for table, names in (("name_postings", tree.names), ("alias_postings", tree.aliases)):
                statement = f"INSERT OR IGNORE INTO {table} VALUES (?, ?)"
                database.write_many(statement, ((name, document_id) for name in names))
            database.set_setting("next-id", self._next_id)

    def set_tree_aside(self, version_id: VersionId) -> VersionId:
        """Pass a version's tree to a copy that is in no snapshot, so that the version can be parsed in another way."""
        (copy,) = self.reserve(1)
        database = self._database
        database.write(
            "INSERT INTO versions SELECT ?, document_id, blob_id FROM versions WHERE id = ?", copy, version_id
        )
        database.write("UPDATE trees SET version_id = ? WHERE version_id = ?", copy, version_id)
        return VersionId(copy)

    def add_nodes(self, document_id: DocumentId, ids: Ids) -> None:
        """Record that these nodes are now in this document: born here, or moved or restored here."""
        database = self._database
        if not len(ids):
            return
        ordered = np.sort(ids)
        for run in np.split(ordered, np.flatnonzero(np.diff(ordered) != ID_STEP) + 1):
            first, last = run.item(0), run.item(-1)
            known = database.rows(
                """SELECT first, last, document_id FROM node_runs WHERE last >= ?1 AND first <= ?2
                   AND first >= coalesce((SELECT max(first) FROM node_runs WHERE first <= ?1), 0) ORDER BY first""",
                *(first, last),
            )
            for start, end, home in [*known, (last + ID_STEP, last, document_id)]:
                if first < start:
                    database.write("INSERT INTO node_runs VALUES (?, ?, ?)", first, start - ID_STEP, document_id)
                if home != document_id:
                    moved = range(max(first, start), min(last, end) + 1, ID_STEP)
                    database.write_many(
                        "INSERT OR IGNORE INTO moved_nodes VALUES (?, ?)", ((n, document_id) for n in moved)
                    )
                first = end + ID_STEP

    def content(self, version_id: VersionId) -> bytes:
        content = self._contents.get(version_id)
        if content is None:
            content = decompress(
                self._database.value(
                    "SELECT data FROM versions JOIN blobs ON blobs.id = blob_id WHERE versions.id = ?", version_id
                )
            )
            self._contents.put(version_id, content, len(content) + 200)
        return content

    def forget(self, version_id: VersionId) -> None:
        """Drop a version's bytes from memory."""
        self._contents.discard(version_id)

    def tree(self, version_id: VersionId) -> SyntaxTable | None:
        data = self._database.value("SELECT data FROM trees WHERE version_id = ?", version_id)
        return None if data is None else unpack_table(data)

    def root_node_id(self, version_id: VersionId) -> NodeId | None:
        """None while the version has no tree."""
        root: NodeId | None = self._database.value("SELECT root_node_id FROM trees WHERE version_id = ?", version_id)
        return root

    def homes_of(self, node_id: int) -> list[DocumentId]:
        """Every document that has held this node in some snapshot; none if the number is not a node's."""
        if node_id % ID_STEP:
            return []
        return self._database.column(
            """SELECT document_id FROM (SELECT * FROM node_runs WHERE first <= ?1 ORDER BY first DESC LIMIT 1)
               WHERE last >= ?1 UNION SELECT document_id FROM moved_nodes WHERE node_id = ?1""",
            node_id,
        )

    def declaring(self, name: str, *, with_aliases: bool = True) -> list[DocumentId]:
        """The documents that declare this name in some parsed version."""
        return self._database.column(
            """SELECT document_id FROM name_postings WHERE name = ?1
               UNION SELECT document_id FROM alias_postings WHERE ?2 AND name = ?1""",
            *(name, with_aliases),
        )

    def declared_names(self) -> list[str]:
        """Every name that some parsed version declares."""
        return self._database.column("SELECT name FROM name_postings UNION SELECT name FROM alias_postings")
