"""The files of docs. Bytes are stored before a doc names them and removed after it stops, so none is ever missing."""

import contextlib
import secrets
from collections.abc import Iterator, Sequence
from sqlite3 import Row

from pando.backend.model.limits import MAX_DOC_FILES
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.pano import (
    DocFile,
)
from pando.backend.pano.database import BoardDatabase
from pando.backend.pano.storage import Storage, chosen_storage, open_storage
from pando.backend.pano.validation import Upload, check_file_count

# How long an upload may take before it counts as abandoned, and how long a failed removal waits.
_GRACE_HOURS = 1


class Files:
    def __init__(self, database: BoardDatabase) -> None:
        self._database = database

    def of(self, doc_id: int) -> list[Row]:
        return self._database.rows("SELECT * FROM files WHERE doc_id = ? ORDER BY id", doc_id)

    def with_secret(self, secret: str) -> Row | None:
        query = "SELECT files.* FROM files JOIN docs ON docs.id = doc_id WHERE secret = ? AND expires_at > ?"
        file: Row | None = self._database.row(query, secret, self._database.now())
        return file

    def content(self, file: Row) -> bytes:
        return self._storage(file["storage"]).get(file_key(file["folder"], file["id"]))

    @contextlib.contextmanager
    def uploaded(self, doc_id: int, uploads: Sequence[Upload], *, linked: bool) -> Iterator[list[int]]:
        """Stores the bytes without holding the database. Files that the block does not `adopt` are discarded."""
        if not uploads:
            yield []
            return
        database, name = self._database, chosen_storage()
        storage = self._storage(name)
        with database.transaction():
            folder = f"pano/u-{database.value('SELECT id FROM account')}/pano-{doc_id}"
            file_ids = [
                database.write(
                    "INSERT INTO files VALUES (NULL, NULL, ?, ?, ?, ?, ?, ?, ?, ?)",
                    *(upload.filename, upload.mime_type, len(upload.content), linked, secrets.token_urlsafe(32)),
                    *(name, folder, database.now(hours=_GRACE_HOURS)),
                )
                for upload in uploads
            ]
        try:
            for file_id, upload in zip(file_ids, uploads, strict=True):
                storage.put(file_key(folder, file_id), upload.content)
            yield file_ids
        except Exception:
            database.write_many("UPDATE files SET discard_at = '' WHERE id = ?", [(each,) for each in file_ids])
            raise

    def adopt(self, doc_id: int, file_ids: list[int]) -> None:
        for file_id in file_ids:
            query = "UPDATE files SET doc_id = ?, discard_at = '' WHERE id = ? AND discard_at > ? RETURNING id"
            if not self._database.rows(query, doc_id, file_id, self._database.now()):
                raise Refusal("storage-unavailable", "The upload took more than an hour.", "Send the files again.")
        check_file_count(len(self.of(doc_id)))

    def drop(self, file: Row) -> None:
        self._database.write("UPDATE files SET doc_id = NULL WHERE id = ?", file["id"])

    def remove_discarded(self) -> None:
        database, failed = self._database, set()
        query = "SELECT * FROM files WHERE doc_id IS NULL AND discard_at <= ? LIMIT ?"
        for file in database.rows(query, database.now(), MAX_DOC_FILES):
            if file["storage"] not in failed:
                try:
                    self._storage(file["storage"]).delete(file_key(file["folder"], file["id"]))
                    database.write("DELETE FROM files WHERE id = ?", file["id"])
                except Refusal:
                    failed.add(file["storage"])
        for name in failed:
            query = "UPDATE files SET discard_at = ? WHERE doc_id IS NULL AND discard_at <= ? AND storage = ?"
            database.write(query, database.now(hours=_GRACE_HOURS), database.now(), name)

    def _storage(self, name: str) -> Storage:
        return open_storage(name, self._database.home)


def describe_file(file: Row, url: str = "", data: str | None = None, linked: bool | None = None) -> DocFile:
    return DocFile(str(file["id"]), file["filename"], file["mime_type"], file["size"], url, data, linked)


def file_key(folder: str, file_id: int) -> str:
    return f"{folder}/{file_id}"
