"""Drafts: what has been written, added or deleted in the sibling, and is neither ignored nor in the head.

Use `workspace.service(Drafts)`. To keep drafts, hold `workspace.writing`, `read` them, and commit a snapshot with
their kinds, modes and bytes, whose operation is `keep`. Nothing else is needed: on the `head` event, or at the next
start after a crash, the sibling takes those files for the ones that it has. A file that was written once more meanwhile
stays a draft. If the new head changes such a path too, the two are merged, or else the draft is set aside.

No method may be called inside a store transaction.
"""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from pando.backend.model.ids import SnapshotId
from pando.backend.model.manifest import EntryKind
from pando.backend.model.refusal import Json
from pando.backend.model.text import clip, counted, printable
from pando.backend.store.formats import compress, decompress
from pando.backend.workspace.draft_authors import Credit, DraftAuthors
from pando.backend.workspace.workspace import PerFork, Workspace


@dataclass(frozen=True, slots=True)
class Draft:
    """What a path now holds. `kind` is None if it was deleted, `content` is a file's bytes or a link's target.

    A new or deleted folder is a draft, and so is each entry in it. A folder's mode alone makes no draft.
    """

    path: str
    kind: EntryKind | None = None
    mode: int = 0
    content: bytes = field(default=b"", repr=False)

    @property
    def deleted(self) -> bool:
        return self.kind is None

    def same_as(self, other: Draft) -> bool:
        same_mode = self.kind != "file" or self.mode == other.mode
        return self.kind == other.kind and same_mode and self.content == other.content


class DraftLayer(Protocol):
    """The sibling, as `Drafts` needs it."""

    @property
    def path(self) -> Path: ...

    def paths(self, *, quickly: bool = False) -> list[str]: ...

    def read(self) -> list[Draft]: ...

    def written_at(self, paths: Collection[str]) -> dict[str, float]: ...


class Drafts(PerFork):
    """A workspace without a sibling has no drafts. A host opens one; a test calls `sibling.service.Sibling`."""

    def __init__(self, workspace: Workspace) -> None:
        self._database = workspace.store.database
        self._fork = workspace.fork
        self.layer: DraftLayer | None = None
        self.authors = DraftAuthors(workspace)

    def paths(self) -> list[str]:
        """The paths of the head's drafts in order, less the folders. It is cheaper than `read`."""
        return self.layer.paths() if self.layer else []

    def read(self) -> list[Draft]:
        """The head's drafts in path order, so a folder comes before what it holds."""
        return self.layer.read() if self.layer else []

    def credits(self, paths: Collection[str]) -> dict[str, Credit]:
        """Who last wrote each of these paths."""
        if not (paths and self.layer):
            return {}
        return self.authors.credits(self.layer.path, self.layer.written_at(paths))

    def notices(self) -> list[Json]:
        """For a read of the head. In a large project that is not mounted, it may be a moment behind."""
        paths = self.layer.paths(quickly=True) if self.layer else []
        if not paths:
            return []
        named = ", ".join(clip(printable(path), 100) for path in paths[:3]) + (", …" if len(paths) > 3 else "")
        message = f"The sibling has {counted(len(paths), 'draft')} that this snapshot does not hold: {named}."
        return [{"kind": "drafts-waiting", "message": message}]

    def set_aside_with(self, snapshot_id: SnapshotId) -> list[Draft]:
        """The drafts that come back when this snapshot is selected."""
        rows = self._database.rows(
            "SELECT path, kind, mode, content FROM drafts WHERE fork = ? AND snapshot_id = ?", self._fork, snapshot_id
        )
        return [Draft(os.fsdecode(path), kind, mode, decompress(content)) for path, kind, mode, content in rows]

    def set_aside(self, snapshot_id: SnapshotId, drafts: Iterable[Draft]) -> None:
        place = (self._fork, snapshot_id)
        rows = [(*place, os.fsencode(each.path), each.kind, each.mode, compress(each.content)) for each in drafts]
        if rows:
            self._database.write_many("INSERT OR REPLACE INTO drafts VALUES (?, ?, ?, ?, ?, ?)", rows)

    def forget_set_aside(self, snapshot_id: SnapshotId) -> None:
        self._database.write("DELETE FROM drafts WHERE fork = ? AND snapshot_id = ?", self._fork, snapshot_id)
