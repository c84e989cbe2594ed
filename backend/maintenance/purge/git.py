"""Taking purged files out of Pando's git objects and the forks' own. Commits keep their IDs."""

import contextlib
import os
import shutil
from collections.abc import Collection
from pathlib import Path

from pando.backend.maintenance.purge.plan import Plan
from pando.backend.sibling.git.objects import KeptObjects, filled_blobs, objects_of
from pando.backend.sibling.git.remove_objects import remove_objects
from pando.backend.sibling.git.scratch import ScratchRepository, scratch_repository
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.capture.git import ask_git
from pando.backend.workspace.folder_copies import walk
from pando.backend.workspace.locations import Locations


def purge_git(locations: Locations, folders: list[Path], plan: Plan, contents: set[bytes], unique: set[bytes]) -> None:
    """Objects are found by their paths in commits and stashes, and those that were only staged by their content.

    Of the purged `contents`, those that are not `unique` are another file's too, and stay.
    """
    kept, prefix = KeptObjects(locations), ask_git(locations.checkout, "rev-parse", "--show-prefix") or ""
    trees = [
        tree for tree in map(Tree, folders) if tree.has_room_for(".git/objects/pack") and tree.status(".git/objects")
    ]
    if not (trees or kept.folder.is_dir()):
        return
    with scratch_repository(locations.folder, kept.folder.parent, kept.object_format) as scratch:
        for tree in trees:
            _copy_objects(tree.root / ".git/objects", scratch.folder / "objects")
        found = objects_of(scratch, commits, "--no-walk") if (commits := _commits(scratch)) else {}
        # A fork's own commits have the project at the top, also where the checkout is a folder of its repository.
        names = {name for name, path in found.items() if path and plan.covers(os.fsdecode(path).removeprefix(prefix))}
        names = filled_blobs(scratch, (names | _names_of(scratch, unique)) - _names_of(scratch, contents - unique))
        kept.purge(scratch, names)
        for tree in trees:
            remove_objects(scratch, tree, ".git/objects", names)


def _names_of(scratch: ScratchRepository, contents: Collection[bytes]) -> set[str]:
    return {scratch.run("hash-object", "--stdin", given=content).decode().strip() for content in contents}


def _commits(scratch: ScratchRepository) -> set[str]:
    rows = map(str.split, scratch.run("cat-file", "--batch-all-objects", "--batch-check").decode().splitlines())
    return {row[0] for row in rows if row[1] == "commit"}


def _copy_objects(origin: Path, objects: Path) -> None:
    """Not `info`, whose alternates a job may have written."""
    for file in walk(origin):
        if file.parent.parent == origin and file.parent.name != "info" and file.is_file() and not file.is_symlink():
            (objects / file.parent.name).mkdir(exist_ok=True)
            with contextlib.suppress(PermissionError):
                shutil.copyfile(file, objects / file.parent.name / file.name)
