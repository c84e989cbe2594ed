"""Saves that reach a file after it has been swapped out, because their writer had opened it before.

A job holds log.txt open while an edit replaces it. The old file gets a spare name and goes on receiving the lines.
Once it is closed, what it has gained is merged into log.txt, and it is deleted.

A record is stored before its file is renamed, and outlasts the host. One whose file is missing means nothing.
"""

import os
from dataclasses import replace

import msgspec

from pando.backend.model.content import split_lines
from pando.backend.model.manifest import EntryKind
from pando.backend.sibling.merge_save import merge_save
from pando.backend.store.forks import ForkSettings
from pando.backend.workspace.drafts import Draft

LATE_SETTING = "sibling-late-saves"
_File = tuple[EntryKind | None, int, bytes]


class LateSave(msgspec.Struct, frozen=True):
    """The file at `spare` was replaced by `after`. Both come from `before`."""

    spare: str
    before: Draft
    after: Draft

    def merged_into(self, present: Draft, saved: Draft) -> Draft | None:
        """What the path is to hold, given what it holds now and what the spare file does. None if they conflict."""
        if saved.kind == present.kind == "file" and saved.content.startswith(self.before.content):
            # A writer that opens the file for each line has put its later lines in the new one.
            known, lines = split_lines(self.after.content), split_lines(present.content)
            ends = [number for number, line in enumerate(lines, 1) if [line] == known[-1:]]
            if ends and self.before.content[-1:] == self.after.content[-1:]:
                end = min(ends, key=lambda number: abs(number - len(known)))
                lines.insert(end, saved.content[len(self.before.content) :])
                return replace(present, content=b"".join(lines))
        return merge_save(self.before, present, saved)


class LateSaves:
    def __init__(self, settings: ForkSettings) -> None:
        self._settings = settings
        self.waiting = _unpacked(settings.setting(LATE_SETTING))

    def add(self, save: LateSave) -> None:
        self._store([*self.waiting, save])

    def remove(self, save: LateSave) -> None:
        self._store([each for each in self.waiting if each is not save])

    def _store(self, saves: list[LateSave]) -> None:
        self._settings.set_setting(LATE_SETTING, [_packed(save) for save in saves])
        self.waiting = saves


def _packed(save: LateSave) -> object:
    """JSON cannot carry a file name that is no UTF-8."""
    files = [(each.kind, each.mode, each.content) for each in (save.before, save.after)]
    return os.fsencode(save.spare), os.fsencode(save.before.path), *files


def _unpacked(stored: object) -> list[LateSave]:
    return [
        LateSave(os.fsdecode(spare), Draft(os.fsdecode(path), *before), Draft(os.fsdecode(path), *after))
        for spare, path, before, after in msgspec.convert(stored or [], list[tuple[bytes, bytes, _File, _File]])
    ]
