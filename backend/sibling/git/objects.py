"""The checkout's git history, less its private files, in a folder of Pando's. Use `workspace.service(kept_objects)`.

Git stores no object that it can borrow. So a commit in a sibling that borrowed from the checkout would break as soon as
a rebase and `git gc` there had pruned its parent. All forks borrow from here instead, where confined jobs can only
read. It gets only what branches and tags lead to, so no stash, and no `.env` that was once staged.

The content of a private file is left out, and commits keep their IDs. Git would stop at a missing object, even in a
partial clone, so a stand-in is stored under the content's ID. Only `git fsck` and `git show ID:FILE` notice.
"""

import contextlib
import hashlib
import os
import threading
import zlib
from collections.abc import Callable, Collection
from pathlib import Path

import msgspec

from pando.backend.model.durable import replace_file
from pando.backend.sibling.dot_pando import dot_pando_root
from pando.backend.sibling.git.earlier_names import earlier_names
from pando.backend.sibling.git.remove_objects import remove_objects
from pando.backend.sibling.git.scratch import ScratchRepository, content_of
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.folder_copies import erase
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import Workspace

_NOTE = b"Pando withholds this file.\n"
_STAND_IN = zlib.compress(b"blob %d\0%b" % (len(_NOTE), _NOTE))


class _Record(msgspec.Struct):
    """All that `tips` lead to is held. Of the `paths` in that history, the `private` ones have had `contents`.

    That includes what they held under their `earlier` names.
    """

    extent: str = ""
    tips: set[str] = set()
    paths: set[bytes] = set()
    private: set[bytes] = set()
    contents: set[str] = set()
    purged: set[str] = set()
    left_out: set[str] = set()
    earlier: set[bytes] = set()


class KeptObjects:
    """Siblings borrow from `folder` and `stand_ins`. `filtered` is the table of `filter.py`."""

    def __init__(self, locations: Locations) -> None:
        self._root = root = dot_pando_root(locations) / ".git-data"
        self.folder, self.stand_ins, self.filtered = root / "objects", root / "stand-ins", root / "filtered"
        self._record = locations.folder / "git-objects.record"
        self._lock = threading.Lock()

    def add(
        self,
        scratch: ScratchRepository,
        theirs: Path,
        tips: Collection[str],
        head: str | None,
        is_private: Callable[[str], bool],
    ) -> None:
        """Hold all that these objects of the repository `theirs` lead to. `scratch` then borrows from here too."""
        with self._lock:
            old = self._begin(scratch)
            new = _Record(_extent_of(theirs), old.tips | set(tips), set(old.paths), purged=old.purged)
            is_extension = old.extent == new.extent and _private(old.paths, is_private) == old.private
            found = _objects(scratch, new.tips, old.tips if is_extension else set())
            present = _files_of(scratch, head)
            new.paths.update(found.values(), (path for _, path in present))
            new.private = _private(new.paths, is_private)
            is_as_before = is_extension and new.private == old.private
            new.earlier = old.earlier if is_as_before else earlier_names(scratch, new.tips, new.private)
            listed = _objects(scratch, new.tips, set()) if is_extension and new.earlier - old.earlier else found
            # An object is listed under one of its paths only, and those that it has now matter most.
            hidden = new.private | new.earlier
            suspects = {name for name, path in (*listed.items(), *present) if path in hidden}
            new.contents = filled_blobs(scratch, suspects) | (old.contents if is_extension else set())
            public = {name for name, path in present if path not in new.private}
            new.left_out = (new.contents | new.purged) - public
            unheld = found.keys() if old.extent != new.extent or is_extension else _objects(scratch, new.tips, old.tips)
            self._pack(scratch, {*unheld, *filled_blobs(scratch, old.left_out - new.left_out)} - new.left_out)
            self._leave_out(scratch, new.left_out, old.left_out)
            for pack in self.folder.glob("pack/*.pack") if promisor_packs(theirs) else ():
                pack.with_suffix(".promisor").touch()
            self._write(new)

    @property
    def object_format(self) -> str:
        return "sha256" if any(len(tip) == 64 for tip in self._read().tips) else "sha1"

    def purge(self, scratch: ScratchRepository, names: set[str]) -> None:
        """Leave these contents out from now on."""
        with self._lock:
            record = self._read()
            if record.tips:
                self._leave_out(scratch, record.left_out | names, record.left_out - names)
                record.purged, record.left_out = record.purged | names, record.left_out | names
                self._write(record)

    def _read(self) -> _Record:
        stored = content_of(self._record) if self.folder.is_dir() else b""
        return msgspec.msgpack.decode(stored, type=_Record) if stored else _Record()

    def _write(self, record: _Record) -> None:
        replace_file(self._record, msgspec.msgpack.encode(record))

    def _begin(self, scratch: ScratchRepository) -> _Record:
        record = self._read()
        if not record.extent:
            erase(self._root)
        for folder in (self.folder / "pack", self.stand_ins):
            folder.mkdir(parents=True, exist_ok=True)
        with open(scratch.folder / "objects/info/alternates", "ab") as borrowed:
            borrowed.write(os.fsencode(self.folder) + b"\n")
        return record

    def _pack(self, scratch: ScratchRepository, names: Collection[str]) -> None:
        """The deltas that exist are taken over, and no time is spent on finding others."""
        if names:
            options = ("-q", "--window=0", "--delta-base-offset")
            scratch.run("pack-objects", *options, str(self.folder / "pack/pack"), given=_lines(names))

    def _leave_out(self, scratch: ScratchRepository, names: set[str], earlier: set[str]) -> None:
        for name in names - earlier:
            Tree(self.stand_ins).put(Draft(f"{name[:2]}/{name[2:]}", "file", 0o444, _STAND_IN))
        remove_objects(scratch, Tree(self._root), self.folder.name, names - earlier)
        for name in earlier - names:
            with contextlib.suppress(FileNotFoundError):
                (self.stand_ins / name[:2] / name[2:]).unlink()


def kept_objects(workspace: Workspace) -> KeptObjects:
    return KeptObjects(workspace.locations)


def promisor_packs(repository: Path) -> list[str]:
    """A partial clone has some. Git does not mind if what their objects refer to is missing."""
    return sorted(file.name for file in repository.glob("objects/pack/*.promisor"))


def _extent_of(repository: Path) -> str:
    """It changes when a shallow or partial clone gains objects that no new commit leads to."""
    return hashlib.sha256(content_of(repository / "shallow") + ascii(promisor_packs(repository)).encode()).hexdigest()


def _private(paths: Collection[bytes], is_private: Callable[[str], bool]) -> set[bytes]:
    return {path for path in paths if path and is_private(os.fsdecode(path))}


def _objects(scratch: ScratchRepository, tips: set[str], held: set[str]) -> dict[str, bytes]:
    """What `tips` lead to and `held` do not, each with a path that it has had."""
    if not tips - held:
        return {}
    return objects_of(scratch, [*(tips - held), *(f"^{tip}" for tip in held)])


def objects_of(scratch: ScratchRepository, revisions: Collection[str], *options: str) -> dict[str, bytes]:
    listed = scratch.run("rev-list", "--objects", "--missing=allow-any", *options, "--stdin", given=_lines(revisions))
    return {name.decode(): path for name, _, path in (line.partition(b" ") for line in listed.split(b"\n") if line)}


def _files_of(scratch: ScratchRepository, commit: str | None) -> list[tuple[str, bytes]]:
    rows = scratch.run("ls-tree", "-r", "-z", commit).split(b"\0") if commit else []
    return [(details.split()[2].decode(), path) for details, _, path in (row.partition(b"\t") for row in rows if row)]


def filled_blobs(scratch: ScratchRepository, names: Collection[str]) -> set[str]:
    """An empty file holds no secret, and a stand-in for it would take the place of every empty file."""
    rows = scratch.run("cat-file", "--batch-check", given=_lines(names)).decode().splitlines() if names else []
    return {row[0] for row in map(str.split, rows) if row[1] == "blob" and row[2] != "0"}


def _lines(names: Collection[str]) -> bytes:
    return "".join(f"{name}\n" for name in names).encode()
