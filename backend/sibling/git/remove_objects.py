"""Taking objects out of a folder of git objects, which a job may have written.

Git is not run on that folder, whose `alternates` could lead anywhere. A pack is copied and packed again elsewhere.
"""

import os
import shutil
import tempfile
from collections.abc import Collection
from pathlib import Path

from pando.backend.sibling.git.scratch import ScratchRepository
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.no_follow import open_folder, unless_absent


def remove_objects(scratch: ScratchRepository, tree: Tree, folder: str, names: Collection[str]) -> None:
    for name in names:
        tree.erase(f"{folder}/{name[:2]}/{name[2:]}")
    packs: list[str] = []
    with unless_absent(), open_folder(tree.root, f"{folder}/pack") as opened:
        packs = [name.removesuffix(".idx") for name in os.listdir(opened) if name.endswith(".idx")] if names else []
    for pack in (f"{folder}/pack/{name}" for name in packs):
        index = tree.read(f"{pack}.idx").content
        held = {line.split()[1] for line in scratch.run("show-index", given=index).decode().splitlines()}
        if not held.isdisjoint(names):
            _repack(scratch, tree, pack, held.difference(names))
            tree.erase(f"{folder}/pack/multi-pack-index")


def _repack(scratch: ScratchRepository, tree: Tree, pack: str, kept: Collection[str]) -> None:
    folder, _, name = pack.rpartition("/")
    with tempfile.TemporaryDirectory(dir=scratch.folder) as objects:
        (Path(objects) / "pack").mkdir()
        for ending in (".pack", ".idx"):
            shutil.copyfile(tree.root / f"{pack}{ending}", f"{objects}/pack/{name}{ending}", follow_symlinks=False)
        options = ("-q", "--window=0", "--delta-base-offset", "--non-empty", f"{objects}/pack")
        given = "".join(f"{each}\n" for each in kept).encode()
        scratch.run("pack-objects", *options, given=given, GIT_OBJECT_DIRECTORY=objects)
        # A pack counts once its index is there.
        for made in (*Path(objects).glob("pack-*.pack"), *Path(objects).glob("pack-*.idx")):
            with tree.scratch() as staged:
                shutil.move(made, staged)
                tree.install(staged, f"{folder}/{made.name}")
            if tree.status(f"{pack}.promisor"):
                tree.put(Draft(f"{folder}/{made.stem}.promisor", "file", 0o644))
    for ending in (".idx", ".pack", ".rev", ".bitmap", ".mtimes", ".promisor", ".keep"):
        tree.erase(f"{pack}{ending}")
