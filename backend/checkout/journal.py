"""Writing the checkout so that it ends wholly old or wholly new, and nobody's edit is overwritten.

The journal is stored first, and the new files are made in a scratch folder of the checkout. To replace `a.ts`:

    a.ts   →  0.old     and only then compared with what was expected, so that a late edit is seen
    0.new  →  a.ts      only if that name is still free

The write counts once `settle` is stored. Until then `finish`, at once or at the next start, moves the old files back.

Traps:
- The process can die between any two calls, also within `finish`, so each step of that must be safe to do again.
- An editor may still hold the old file open. What it writes there is kept, as `NAME.before-approval`.
- A folder may become a link meanwhile, so nothing is reached by its whole path.
"""

import contextlib
import errno
import itertools
import logging
import os
import shutil
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import msgspec

from pando.backend.checkout.slots import Slot, fingerprint, open_slot
from pando.backend.model.durable import make_durable
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.store.database import StoreDatabase
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.no_follow import ABSENT, open_folder, unless_absent
from pando.backend.workspace.workspace import Workspace

_SETTING = "approval-journal"
# It is in the scratch folder from when all the new files are there until that folder is of no more use.
_READY = "ready"


@dataclass(frozen=True)
class _Step:
    """`old` and `new` are fingerprints. `old_mode` is for making a folder as it was."""

    number: int
    stored_path: bytes
    old: str | None
    new: str | None
    old_mode: int

    @property
    def path(self) -> str:
        return os.fsdecode(self.stored_path)


@dataclass(frozen=True)
class _Record:
    scratch: str
    steps: list[_Step]
    settled: bool = False


class Journal:
    """Hold the base's lock. Call `write`, then `settle` in the transaction that records it, and always `finish`."""

    def __init__(self, workspace: Workspace) -> None:
        self._database = workspace.store.database
        self._checkout = workspace.locations.checkout

    def write(self, pairs: Sequence[tuple[Draft, Draft]]) -> None:
        """Each pair is what a path holds and what it is to hold, in path order."""
        steps = [
            _Step(n, os.fsencode(new.path), fingerprint(old), fingerprint(new), old.mode)
            for n, (old, new) in enumerate(pairs)
        ]
        if bad := [step.path for step in steps if {"", ".", "..", ".git"} & set(step.path.lower().split("/"))]:
            raise invalid(f"{bad[0]} is not a path that Pando writes.", "Reject that file.")
        if not steps:
            return
        record = _Record(f".pando-approval-{uuid.uuid4().hex[:8]}", steps)
        self._database.set_setting(_SETTING, record)
        with _explaining(record.scratch):
            os.mkdir(self._checkout / record.scratch, 0o700)
            with open_folder(self._checkout, record.scratch) as scratch:
                self._prepare(scratch, [new for _, new in pairs])
                self._exchange(scratch, steps, [new.mode for _, new in pairs])

    def settle(self) -> None:
        if record := self._stored():
            self._database.set_setting(_SETTING, replace(record, settled=True))

    def finish(self) -> None:
        """Take back a write that was not settled, and clear up. If that fails, the journal stays for another try."""
        if (record := self._stored()) is None:
            return
        try:
            if (self._checkout / record.scratch).is_dir():
                with open_folder(self._checkout, record.scratch) as scratch:
                    if Slot(scratch, _READY).status():
                        (self._rescue_late_edits if record.settled else self._take_back)(scratch, record.steps)
                        self._flush(record.steps)
                        os.unlink(_READY, dir_fd=scratch)
                shutil.rmtree(self._checkout / record.scratch)
        except OSError as error:
            logging.getLogger(__name__).warning("An approval could not be cleared up: %s", error)
            message = (
                f"An approval could not be cleared up: {error}. The files that it replaced are in {record.scratch}."
            )
            raise Refusal("checkout-unwritable", message, "Make the checkout writable, and try again.") from error
        self._database.set_setting(_SETTING, None)

    def _stored(self) -> _Record | None:
        stored = self._database.setting(_SETTING)
        return msgspec.convert(stored, _Record) if stored else None

    def _prepare(self, scratch: int, drafts: list[Draft]) -> None:
        Slot(scratch, ".gitignore").create(Draft("", "file", 0o600, b"*\n"))
        for number, draft in enumerate(drafts):
            if draft.kind in ("file", "symlink"):
                Slot(scratch, f"{number}.new").create(draft)
        Slot(scratch, _READY).create(Draft("", "file", 0o600))
        make_durable(scratch)

    def _exchange(self, scratch: int, steps: list[_Step], modes: list[int]) -> None:
        # All that goes is gone before anything comes, since a disk may not tell `a.ts` from `A.ts`.
        for step in reversed(steps):
            if step.old and step.old != step.new and not (_is_file(step.old) and _is_file(step.new)):
                with _explaining(step.path), open_slot(self._checkout, step.path) as slot:
                    _take_out(slot, scratch, step)
        for step in steps:
            if step.new and step.old != step.new:
                with _explaining(step.path), open_slot(self._checkout, step.path) as slot:
                    _put_in(slot, scratch, step)
        for step in reversed(steps):
            with _explaining(step.path):
                # A program that had the old file open may have written to it since.
                if _is_file(step.old) and Slot(scratch, f"{step.number}.old").fingerprint() != step.old:
                    raise FileExistsError
                if step.new == "directory":
                    with open_folder(self._checkout, step.path) as folder:
                        os.fchmod(folder, modes[step.number])
        self._flush(steps)

    def _take_back(self, scratch: int, steps: list[_Step]) -> None:
        for step in steps:
            if step.new == "directory":
                with unless_absent(), open_folder(self._checkout, step.path) as folder:
                    os.fchmod(folder, step.old_mode if step.old == "directory" else os.fstat(folder).st_mode | 0o700)
        for step in reversed(steps):
            if step.new and step.old != step.new:
                with unless_absent(), open_slot(self._checkout, step.path) as slot:
                    _withdraw(slot, scratch, step)
        for step in steps:
            if step.old == "directory":
                with (
                    unless_absent(),
                    contextlib.suppress(FileExistsError),
                    open_slot(self._checkout, step.path) as slot,
                ):
                    os.mkdir(slot.name, dir_fd=slot.folder)
                    with open_folder(self._checkout, step.path) as folder:
                        os.fchmod(folder, step.old_mode)
            elif step.old:
                self._restore(scratch, step)

    def _restore(self, scratch: int, step: _Step) -> None:
        old = Slot(scratch, f"{step.number}.old")
        if old.status() is None:
            return
        with unless_absent(), open_slot(self._checkout, step.path) as slot:
            with contextlib.suppress(FileExistsError):
                old.move_if_free(slot)
            if old.status() is None or old.is_same_as(slot):
                return
        # Someone has written that path since. Their file stays, and the old one goes beside it.
        self._set_beside(old, step.path)

    def _rescue_late_edits(self, scratch: int, steps: list[_Step]) -> None:
        for step in steps:
            old = Slot(scratch, f"{step.number}.old")
            if old.fingerprint() not in (None, step.old):
                self._set_beside(old, step.path)

    def _set_beside(self, old: Slot, path: str) -> None:
        around, _, name = path.rpartition("/")
        stem = os.fsdecode(os.fsencode(name)[:200])
        for place in (around, ""):
            with unless_absent(), open_folder(self._checkout, place) as folder:
                slot, numbers = Slot(folder, f"{stem}.before-approval"), itertools.count(1)
                while slot.status():
                    slot = Slot(folder, f"{stem}.before-approval-{next(numbers)}")
                old.rename(slot)
                return

    def _flush(self, steps: list[_Step]) -> None:
        for path in {"", *(step.path.rpartition("/")[0] for step in steps)}:
            with unless_absent(), open_folder(self._checkout, path) as folder:
                make_durable(folder)


def has_journal(database: StoreDatabase) -> bool:
    return bool(database.setting(_SETTING))


def _is_file(mark: str | None) -> bool:
    return mark not in (None, "directory")


def _take_out(slot: Slot, scratch: int, step: _Step) -> None:
    if step.old == "directory":
        os.rmdir(slot.name, dir_fd=slot.folder)
        return
    if slot.fingerprint() != step.old:
        raise FileExistsError
    slot.rename(old := Slot(scratch, f"{step.number}.old"))
    if old.fingerprint() != step.old:
        raise FileExistsError


def _put_in(slot: Slot, scratch: int, step: _Step) -> None:
    if step.new == "directory":
        # An ignored folder of that name may be there already.
        if slot.fingerprint() != "directory":
            os.mkdir(slot.name, 0o700, dir_fd=slot.folder)
        return
    if _is_file(step.old):
        _take_out(slot, scratch, step)
    Slot(scratch, f"{step.number}.new").move_if_free(slot)


def _withdraw(slot: Slot, scratch: int, step: _Step) -> None:
    """Remove what a step put in, unless someone has changed it or put something into it."""
    if step.new == "directory":
        with contextlib.suppress(OSError):
            os.rmdir(slot.name, dir_fd=slot.folder)
        return
    waiting, withdrawn = (Slot(scratch, f"{step.number}.{ending}") for ending in ("new", "withdrawn"))
    was_placed = waiting.status() is None or waiting.is_same_as(slot)
    if was_placed and withdrawn.status() is None and slot.fingerprint() == step.new:
        slot.rename(withdrawn)
    if withdrawn.fingerprint() not in (None, step.new) and not withdrawn.is_same_as(slot):
        withdrawn.move_if_free(slot)


@contextlib.contextmanager
def _explaining(path: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if isinstance(error, FileExistsError) or error.errno in (*ABSENT, errno.ENOTEMPTY):
            message = f"{path} in the checkout is not as expected, so nothing was written."
            hint = "If it was just edited, approve again. If an ignored file or a link is in the way, move it."
            raise Refusal("checkout-changed", message, hint) from error
        message = f"{path} cannot be written in the checkout: {error.strerror}. Nothing was written."
        raise Refusal("checkout-unwritable", message, "Check its folder's mode and the disk's room.") from error
