"""The checkout's git objects, in a folder of Pando's that only grows. Use `workspace.service(KeptObjects)`.

Git stores no object that it can borrow. So a commit in a sibling that borrowed from the checkout would break as soon as
a rebase and `git gc` there had pruned its parent, or a file that the person once staged. All forks borrow from here
instead, where confined jobs can only read.

It starts as hard links, as `git clone` makes them, or between disks as a copy. Each later commit is added in a pack.
"""

import contextlib
import hashlib
import os
import threading
from collections.abc import Collection
from pathlib import Path

from pando.backend.sibling.dot_pando import DotPando
from pando.backend.sibling.git.scratch import ScratchRepository, content_of
from pando.backend.workspace.workspace import Workspace


class KeptObjects:
    """`filtered` is the table of `filter.py`."""

    def __init__(self, workspace: Workspace) -> None:
        root = workspace.service(DotPando).root / ".git-data"
        self.folder, self.filtered = root / "objects", root / "filtered"
        self._record = root / "tips"
        self._lock = threading.Lock()

    def add(self, scratch: ScratchRepository, theirs: Path, tips: Collection[str]) -> None:
        """Hold all that these objects of the repository `theirs` lead to. `scratch` then borrows from here too."""
        with self._lock:
            (self.folder / "pack").mkdir(parents=True, exist_ok=True)
            with open(scratch.folder / "objects/info/alternates", "ab") as borrowed:
                borrowed.write(os.fsencode(self.folder) + b"\n")
            extent, *held = content_of(self._record).decode().split() or [""]
            if extent != _extent_of(theirs):
                extent = _extent_of(theirs)
                held = list(tips) if self._link(theirs / "objects") else []
            if wanted := set(tips).difference(held):
                revisions = "".join([*(f"{tip}\n" for tip in wanted), *(f"^{tip}\n" for tip in held)]).encode()
                options = ("-q", "--revs", "--non-empty", "--delta-base-offset", "--missing=allow-any")
                scratch.run("pack-objects", *options, str(self.folder / "pack/pack"), given=revisions)
            for pack in self.folder.glob("pack/*.pack") if promisor_packs(theirs) else ():
                pack.with_suffix(".promisor").touch()
            partial = self._record.with_suffix(".partial")
            partial.write_text("\n".join([extent, *tips]))
            partial.replace(self._record)

    def _link(self, objects: Path) -> bool:
        """Whether that has brought them all."""
        # A pack counts once its index is there. Loose objects go first, since `git gc` moves them into packs.
        files = (file for pattern in ("??/*", "pack/pack-*.pack", "pack/pack-*.idx") for file in objects.glob(pattern))
        try:
            for file in files:
                target = self.folder / file.parent.name / file.name
                target.parent.mkdir(exist_ok=True)
                with contextlib.suppress(FileExistsError):
                    os.link(file, target)
        except OSError:
            return False
        return not (objects / "info/alternates").exists()


def promisor_packs(repository: Path) -> list[str]:
    """A partial clone has some. Git does not mind if what their objects refer to is missing."""
    return sorted(file.name for file in repository.glob("objects/pack/*.promisor"))


def _extent_of(repository: Path) -> str:
    """It changes when a shallow or partial clone gains objects that no new commit leads to."""
    return hashlib.sha256(content_of(repository / "shallow") + ascii(promisor_packs(repository)).encode()).hexdigest()
