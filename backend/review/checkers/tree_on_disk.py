"""A state of the project on disk, with its dependencies and derived output, for checkers to run in.

Checkers write where they run, into node_modules too. So the files are written anew for each state, and the packages
are a copy of their own, which is moved in and out because it is slow to make:

    checkers/packages/GENERATION/…      the copies, between builds
    checkers/sandbox/tree               the project
    checkers/sandbox/caches             what checkers keep

A checker may leave links anywhere in `sandbox`, so that is handled through `Tree`, which follows none.
"""

import contextlib
import os
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

from pando.backend.languages.checkers.interface import Invocation
from pando.backend.languages.packages.python_environment import Home
from pando.backend.languages.packages.relocate_environment import relocate
from pando.backend.sibling.tree import Tree, is_scratch
from pando.backend.workspace.export import export
from pando.backend.workspace.folder_copies import erase
from pando.backend.workspace.view import View

TREE = "sandbox/tree"


@contextlib.contextmanager
def written_tree(view: View, folder: Path, invocations: Collection[Invocation]) -> Iterator[Tree]:
    """It has only the dependencies that `invocations` need. One thread at a time may use a `folder`. Raises OSError."""
    dependencies, disk = view.workspace.dependencies, Tree(folder)
    copy, packages = dependencies.private_copy(view.generation), dependencies.generations[view.generation].packages
    environments = {environment.path for environment in view.surroundings.environments}
    unneeded = environments - {invocation.environment for invocation in invocations}
    if not any(invocation.needs_node for invocation in invocations):
        unneeded.update(packages)
    remove(disk, TREE)
    export(view, folder / TREE)
    _date_by_content(view, folder / TREE)
    lent = {}
    try:
        for path in (mount for mount in view.surroundings.mounts if mount not in unneeded):
            place, kept = f"{TREE}/{path}", f"packages/{view.generation}/{path}"
            if disk.status(place) or not disk.has_room_for(place) or not os.path.lexists(copy / path):
                continue
            if disk.status(kept) and _is_in_place(folder, kept, place):
                disk.move(kept, place)
            else:
                with disk.scratch() as scratch:
                    dependencies.copy(copy / path, scratch)
                    if path in environments:
                        relocate(scratch, Home(copy / path, copy), Home(folder / place, folder / TREE))
                    disk.install(scratch, place)
            if path in packages or path in environments:
                lent[place] = kept
        yield disk
    finally:
        for place, kept in lent.items():
            if disk.status(place):
                remove(disk, kept)
                disk.move(place, kept)
        remove(disk, TREE)


def _is_in_place(folder: Path, kept: str, place: str) -> bool:
    """An environment spells out its path, which changes when the workspace moves."""
    return Home.noted_in(folder / kept) in (None, Home(folder / place, folder / TREE))


def keep_generations(folder: Path, generations: Collection[int]) -> None:
    """The other copies go, with what a crash has left."""
    others = [child for child in folder.glob("packages/*") if child.name not in map(str, generations)]
    for path in (*others, *(child for child in folder.iterdir() if is_scratch(child.name))):
        erase(path)


def remove(disk: Tree, path: str) -> None:
    erase(disk.root / path)
    # That leaves a link or a file.
    disk.erase(path)


def _date_by_content(view: View, root: Path) -> None:
    """mypy's cache trusts a file whose size and second are as before, and two states may be written in one second.

    Other files stay new, since cargo takes one that is older than its last run for unchanged.
    """
    for entry in view.manifest:
        if entry.kind == "file" and entry.path.endswith((".py", ".pyi")):
            seconds = 400_000_000 + zlib.crc32(view.content(entry)) % 1_000_000_000
            os.utime(root / entry.path, (seconds, seconds))
