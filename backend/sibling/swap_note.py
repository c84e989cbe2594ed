"""The note that says which file is being swapped out, by which a swap that a crash cut short is settled.

The new file goes to the slot `DISPLACED`, and then changes places with the old one. After a crash:

    the slot is empty, or holds the new file    nothing is to be done
    the path is as the swap left it             the old file is put back, and the move is made again
    the path has been written since             the old file gets a spare name, and is merged like any late save
"""

import contextlib
import os
from dataclasses import replace

import msgspec

from pando.backend.model.limits import MAX_FILE_BYTES
from pando.backend.sibling.late_saves import LateSave, LateSaves
from pando.backend.sibling.tree import OWN_PREFIX, Tree
from pando.backend.workspace.capture.stable_read import stamp_of
from pando.backend.workspace.drafts import Draft

DISPLACED = f"{OWN_PREFIX}displaced"
NOTE = f"{DISPLACED}-from"


class SwapNote(msgspec.Struct, array_like=True):
    """`spare` is the old file's name if it is to be kept. The new file has taken in the late save at `merged`.

    `texts` are the `before` and `after` of a late save, for a swap that merges those.
    """

    path: bytes
    spare: bytes
    new: tuple[int, ...]
    merged: bytes = b""
    texts: tuple[Draft, Draft] | None = None

    def write(self, root: int) -> None:
        """Whoever reads a file of the sibling takes none past the limit."""
        fits = self.texts and sum(len(each.content) for each in self.texts) < MAX_FILE_BYTES // 2
        texts = tuple(replace(each, path="") for each in self.texts) if self.texts and fits else None
        flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW | os.O_NONBLOCK
        with open(os.open(NOTE, flags, 0o600, dir_fd=root), "wb") as file:
            file.write(msgspec.msgpack.encode(msgspec.structs.replace(self, texts=texts)))


def identity_of(status: os.stat_result | None) -> tuple[int, ...]:
    """It survives a rename, and no write."""
    return stamp_of(status)[:3] if status else ()


def settle_swap(tree: Tree, late_saves: LateSaves) -> dict[str, str]:
    """The result has the spare name of a file that could be neither put back nor queued for merging."""
    if not tree.status(NOTE):
        return {}
    rescued = {}
    # A note may be half written, and a job can write one too.
    with contextlib.suppress(ValueError):
        rescued = _settle(tree, msgspec.msgpack.decode(tree.read(NOTE).content, type=SwapNote), late_saves)
    tree.erase(DISPLACED)
    tree.erase(NOTE)
    return rescued


def _settle(tree: Tree, note: SwapNote, late_saves: LateSaves) -> dict[str, str]:
    path, spare = os.fsdecode(note.path), os.fsdecode(note.spare)
    displaced, present = identity_of(tree.status(DISPLACED)), identity_of(tree.status(path))
    if displaced in ((), note.new, present):
        return {}
    if not note.merged and present in ((), note.new):
        tree.install(tree.root / DISPLACED, path)
        return {}
    if note.merged:
        tree.erase(os.fsdecode(note.merged))
    if note.texts and all(late.spare != spare for late in late_saves.waiting):
        late_saves.add(LateSave(spare, *(replace(each, path=path) for each in note.texts)))
    tree.move(DISPLACED, spare)
    return {} if note.texts else {path: spare}
