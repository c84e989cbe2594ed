"""Copying the sibling's drafts to the store, and telling later which of them have been destroyed."""

import contextlib
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from pando.backend.model.ids import SnapshotId
from pando.backend.model.limits import MAX_DRAFT_COPY_BYTES, MAX_DRAFT_COPY_FILES
from pando.backend.sibling.find_drafts import SETTLING_NANOSECONDS, Differences
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.capture.stable_read import stamp_of
from pando.backend.workspace.draft_copies import DraftCopyTable, Occasion, digest_of
from pando.backend.workspace.drafts import Draft


@dataclass(frozen=True)
class Copied:
    """`digests` has each file and link of the copy, with None for a deletion. Without drafts there is no `copy_id`."""

    copy_id: str = ""
    digests: dict[str, bytes | None] = field(default_factory=dict)
    moves_before: int = 0

    def holds(self, draft: Draft) -> bool:
        return self.digests.get(draft.path, b"") == _digest(draft)


class DraftCopier:
    """One thread at a time may use it."""

    def __init__(self, table: DraftCopyTable, tree: Tree) -> None:
        self._table = table
        self._tree = tree
        self._last = Copied()
        self._stamps: dict[str, tuple[int, ...] | None] | None = None
        self._moves = 0
        self._taken_by_move: dict[str, int] = {}

    def copy(self, snapshot_id: SnapshotId, found: Differences, occasion: Occasion) -> Copied:
        """Nothing is read while the drafts' statuses stay the same. If they are too many, the largest are left out."""
        if all(kind == "directory" for kind in found.values()):
            return Copied()
        statuses = {path: self._tree.status(path) for path in found}
        stamps = {path: stamp_of(status) if status else None for path, status in statuses.items()}
        if stamps != self._stamps:
            young = time.time_ns() - SETTLING_NANOSECONDS
            sizes = {path: status.st_size if status else 0 for path, status in statuses.items()}
            drafts = self._read_within_limits(sorted(found, key=sizes.__getitem__))
            digests = {draft.path: _digest(draft) for draft in drafts if draft.kind != "directory"}
            self._last = Copied(self._table.add(snapshot_id, drafts, occasion), digests) if digests else Copied()
            self._stamps = None if any(each and each.st_ctime_ns > young for each in statuses.values()) else stamps
        return replace(self._last, moves_before=self._moves)

    def note_move(self, taken: Iterable[str]) -> None:
        """A move of the head has kept these drafts, or set them aside."""
        self._moves += 1
        self._taken_by_move |= dict.fromkeys(taken, self._moves)

    def destroyed(self, before: Copied, after: Copied, drafts: Collection[str]) -> list[str]:
        """The drafts of a copy that have been deleted or reset since. One that was changed or renamed is not."""
        renamed = {digest for path, digest in after.digests.items() if digest and path not in before.digests}
        paths = []
        for path, digest in sorted(before.digests.items()):
            if digest in renamed or self._taken_by_move.get(path, 0) > before.moves_before:
                continue
            if path not in drafts or not self._tree.status(path):
                with contextlib.suppress(OSError):
                    if not before.holds(self._tree.read(path)):
                        paths.append(path)
        return paths

    def _read_within_limits(self, paths: list[str]) -> list[Draft]:
        drafts, room = [], MAX_DRAFT_COPY_BYTES
        for path in paths[:MAX_DRAFT_COPY_FILES]:
            with contextlib.suppress(OSError):
                draft = self._tree.read(path)
                room -= len(draft.content)
                if room < 0:
                    break
                drafts.append(draft)
        return drafts


def _digest(draft: Draft) -> bytes | None:
    return None if draft.deleted else digest_of(draft)
