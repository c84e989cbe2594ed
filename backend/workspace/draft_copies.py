"""Recoverable copies of a fork's drafts. Use `workspace.service(DraftCopyTable)`.

A copy lists each draft with the digest of its bytes, which are stored once for all copies and forks. Its ID is a
number. The drafts that are set aside with snapshot 7 are offered like a copy, as `aside-7`.
"""

import hashlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import DRAFT_COPY_DAYS, MAX_DRAFT_COPIES, MAX_KEPT_DRAFT_BYTES
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.drafts import CopyReason, DraftCopy
from pando.backend.model.text import clip, printable
from pando.backend.store.database import StoreDatabase
from pando.backend.store.formats import compress, decompress
from pando.backend.workspace.drafts import Draft, Drafts
from pando.backend.workspace.workspace import PerFork, Workspace

_ASIDE = "aside-"
_NAMED_PATHS = 3
# The newest copy of each fork stays, whatever its size and age.
_EXPENDABLE = "id NOT IN (SELECT max(id) FROM draft_copies WHERE fork IN (SELECT name FROM heads) GROUP BY fork)"


@dataclass(frozen=True)
class Occasion:
    reason: CopyReason
    author: str = ""
    command: str = ""


def digest_of(draft: Draft) -> bytes:
    return hashlib.sha256(draft.content).digest()


class DraftCopyTable(PerFork):
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._database = workspace.store.database
        self._fork = workspace.fork

    def add(self, snapshot_id: SnapshotId, drafts: Sequence[Draft], occasion: Occasion) -> str:
        """The ID of a copy of these drafts, which is the newest one's if that holds the same."""
        database = self._database
        files = sorted((os.fsencode(draft.path), draft.kind, draft.mode, digest_of(draft)) for draft in drafts)
        newest = database.value("SELECT max(id) FROM draft_copies WHERE fork = ?", self._fork)
        held = "SELECT path, kind, mode, digest FROM draft_copy_files WHERE copy_id = ? ORDER BY path"
        if files == database.rows(held, newest):
            return str(newest)
        with database.transaction():
            copy_id = database.write(
                "INSERT INTO draft_copies VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                *(self._fork, snapshot_id, occasion.reason, occasion.author),
                *(clip(printable(occasion.command), 200), self._workspace.now()),
            )
            for digest, content in {digest_of(draft): draft.content for draft in drafts}.items():
                if not database.value("SELECT 1 FROM draft_contents WHERE digest = ?", digest):
                    database.write("INSERT INTO draft_contents VALUES (?, ?)", digest, compress(content))
            database.write_many("INSERT INTO draft_copy_files VALUES (?, ?, ?, ?, ?)", [(copy_id, *f) for f in files])
            self._make_room()
        return str(copy_id)

    def listed(self, offset: int, limit: int) -> list[DraftCopy]:
        rows = self._database.rows(
            """SELECT DISTINCT 0, snapshot_id, snapshot_id, 'set-aside', '', '', '' FROM drafts
               WHERE fork = ?1 AND kind IS NOT 'directory'
               UNION ALL SELECT 1, id, snapshot_id, reason, created_at, author, command FROM draft_copies
               WHERE fork = ?1 ORDER BY 1, 2 DESC LIMIT ?2 OFFSET ?3""",
            *(self._fork, limit, offset),
        )
        copies = []
        for is_copy, number, snapshot_id, reason, *details in rows:
            paths = self._database.column(
                """SELECT path FROM (
                     SELECT path, kind FROM draft_copy_files WHERE ?1 AND copy_id = ?2
                     UNION ALL SELECT path, kind FROM drafts WHERE NOT ?1 AND snapshot_id = ?2 AND fork = ?3)
                   WHERE kind IS NOT 'directory' ORDER BY path""",
                *(is_copy, number, self._fork),
            )
            named = [printable(os.fsdecode(path)) for path in paths[:_NAMED_PATHS]]
            copy_id = str(number) if is_copy else aside_id(number)
            copies.append(DraftCopy(copy_id, str(snapshot_id), reason, len(paths), named, *details))
        return copies

    def read(self, copy_id: str) -> tuple[SnapshotId, list[Draft]]:
        """The snapshot on which they were drafts, and the drafts in path order."""
        number = int(copy_id.removeprefix(_ASIDE))
        if copy_id.startswith(_ASIDE):
            snapshot_id = SnapshotId(number)
            drafts = self._workspace.service(Drafts).set_aside_with(snapshot_id)
        else:
            rows = self._database.rows(
                """SELECT snapshot_id, path, kind, mode, data FROM draft_copies
                   JOIN draft_copy_files ON copy_id = id JOIN draft_contents USING (digest)
                   WHERE id = ? AND fork = ?""",
                *(number, self._fork),
            )
            snapshot_id = rows[0][0] if rows else SnapshotId(0)
            drafts = [Draft(os.fsdecode(path), kind, mode, decompress(data)) for _, path, kind, mode, data in rows]
        if not drafts:
            hint = 'List the copies with `drafts`: the command, or the action "drafts" of change.'
            raise Refusal("not-found", f"The fork {self._fork} has no copy {copy_id} of drafts.", hint)
        return snapshot_id, sorted(drafts, key=lambda draft: draft.path)

    def _make_room(self) -> None:
        database = self._database
        surplus = "SELECT id FROM draft_copies WHERE fork = ? ORDER BY id DESC LIMIT -1 OFFSET ?"
        _delete(database, database.column(surplus, self._fork, MAX_DRAFT_COPIES))
        while database.value("SELECT sum(length(data)) FROM draft_contents") > MAX_KEPT_DRAFT_BYTES:
            oldest = database.column(f"SELECT id FROM draft_copies WHERE {_EXPENDABLE} ORDER BY id LIMIT 1")
            if not oldest:
                return
            _delete(database, oldest)


def aside_id(snapshot_id: SnapshotId) -> str:
    return f"{_ASIDE}{snapshot_id}"


def delete_old_copies(workspace: Workspace) -> None:
    """Those of all forks."""
    database = workspace.store.database
    moment = (datetime.fromisoformat(workspace.now()) - timedelta(days=DRAFT_COPY_DAYS)).isoformat()
    _delete(database, database.column(f"SELECT id FROM draft_copies WHERE created_at < ? AND {_EXPENDABLE}", moment))


def _delete(database: StoreDatabase, copy_ids: list[int]) -> None:
    with database.transaction():
        for copy_id in copy_ids:
            digests = database.rows("SELECT DISTINCT digest FROM draft_copy_files WHERE copy_id = ?", copy_id)
            database.write("DELETE FROM draft_copy_files WHERE copy_id = ?", copy_id)
            database.write("DELETE FROM draft_copies WHERE id = ?", copy_id)
            database.write_many(
                """DELETE FROM draft_contents
                   WHERE digest = ?1 AND NOT EXISTS (SELECT 1 FROM draft_copy_files WHERE digest = ?1)""",
                digests,
            )
