"""What was written in a dropped fork's folder and is in no snapshot: its git work, ignored files and patches.

The folder is moved to `dropped/<fork>@<head>` in the workspace's data, less all that Pando can make again. A fork that
is made with that name, and expressly from that snapshot, takes it back.

The trap is a crash between the drop and the move. So the drop is noted in the fork's data first, where the next host
finds it.
"""

import contextlib
import filecmp
import itertools
import os
import re
import secrets
import stat
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import msgspec

from pando.backend.languages.packages.python_bytecode import is_left_by_python
from pando.backend.languages.packages.python_environment import site_packages
from pando.backend.model.durable import make_durable
from pando.backend.model.ids import SnapshotId
from pando.backend.model.snapshots import check_fork_name
from pando.backend.sibling.find_drafts import RESCUED
from pando.backend.sibling.git.references import references_in
from pando.backend.sibling.git.repository import mirrored_references
from pando.backend.sibling.placement import Placement
from pando.backend.sibling.tree import OWN_PREFIX, Tree
from pando.backend.store.forks import ForkSettings
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.folder_copies import walk, walk_unlocking
from pando.backend.workspace.locations import Locations, changing
from pando.backend.workspace.sibling_marks import DOT_PANDO, MARKER
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_NOTE = "dropped.json"
_ASKED_BACK = "takes-back"
# Among installed packages, these differ in each copy, or change by themselves.
_BOOKKEEPING = re.compile(r"\.(?!pnpm/).*|_[^/]*|[^/]*\.(pth|egg-link)|(.*/)?(\.bin|__pycache__|[^/]*\.dist-info)/.*")


class _Drop(msgspec.Struct):
    head: SnapshotId
    has_git_work: bool


def note_drop(fork: Workspace, head: SnapshotId) -> None:
    """While the store still knows the fork."""
    with changing(fork.locations.fork_data):
        files = Placement(fork.locations).files()
        drop = _Drop(head, bool(files and _has_git_work(fork, files)))
        with open(fork.locations.fork_data / _NOTE, "wb", buffering=0) as note:
            note.write(msgspec.json.encode(drop))
            make_durable(note.fileno())


def keep_what_was_written(workspace: Workspace, locations: Locations, placement: Placement) -> Path | None:
    """Nobody may have the folder open. Raises OSError."""
    note, files = locations.fork_data / _NOTE, placement.files()
    if not (files and note.exists()):
        return None
    drop = msgspec.json.decode(note.read_bytes(), type=_Drop)
    _remove_what_can_be_made_again(Tree(files), workspace.view(drop.head), drop.has_git_work)
    if set(os.listdir(files)) <= {MARKER}:
        return None
    place = _places(locations, drop.head)[-1]
    place.parent.mkdir(exist_ok=True)
    placement.move_files(files, place)
    return place


def ask_back(workspace: Workspace, name: str, head: SnapshotId) -> None:
    """Before a fork is made, since from then on anybody may open its folder."""
    if workspace.is_free_name(check_fork_name(name)) and _places(replace(workspace.locations, fork=name), head)[:-1]:
        ForkSettings(workspace.store.database, name).set_setting(_ASKED_BACK, head)


def take_back(fork: Workspace, placement: Placement) -> None:
    """Before its folder is made. Raises OSError."""
    if head := fork.settings.setting(_ASKED_BACK):
        if (kept := _places(fork.locations, head)[:-1]) and not placement.files():
            placement.adopt_files(kept[-1])
        fork.settings.set_setting(_ASKED_BACK, None)


def _places(locations: Locations, head: SnapshotId) -> list[Path]:
    """Those that are taken, oldest first, and then a free one."""
    first = locations.folder / "dropped" / f"{locations.fork}@{head}"
    places, numbers = [first], itertools.count(2)
    while places[-1].exists():
        places.append(first.with_name(f"{first.name}.{next(numbers)}"))
    return places


def _has_git_work(fork: Workspace, files: Path) -> bool:
    """The repository borrows the checkout's objects, so any that it has were made in it."""
    objects = (path for path in walk(files / ".git/objects") if path.parent.name != "info" and path.is_file())
    return any(objects) or references_in(Tree(files)).targets != mirrored_references(fork)


def _remove_what_can_be_made_again(tree: Tree, head: View, has_git_work: bool) -> None:
    around = head.surroundings
    # Ignored code that was written here is among the mounts too, for the checker.
    from_checkout = [path for path in around.mounts if os.path.lexists(head.workspace.locations.checkout / path)]
    seeded = [path for path in from_checkout if _is_copy(tree.root / path, around.root / path)]
    packages = head.workspace.dependencies.generations[head.generation].packages
    environments = [environment.path for environment in around.environments]
    libraries = filter(None, (site_packages(tree.root / path) for path in environments))
    patches = f"patched{RESCUED}-{secrets.token_hex(3)}"
    for folder in (*packages, *(str(each.relative_to(tree.root)) for each in libraries)):
        for path in list(_patched_files(tree, folder, around.root)):
            tree.move(path, f"{patches}/{path}")
    for path in (DOT_PANDO, *seeded, *packages, *environments, *([] if has_git_work else [".git"])):
        tree.erase(path)
    for found in list(walk_unlocking(tree.root))[:0:-1]:
        path = str(found.relative_to(tree.root))
        if ".git" in path.split("/") or path == MARKER or RESCUED in path:
            continue
        if is_left_by_python(found.name) or found.name.startswith(OWN_PREFIX):
            tree.erase(path)
        # A file that was saved since the drafts were kept stays, as does a folder that still holds something.
        elif (found.is_dir() and not found.is_symlink()) or _is_held(tree, head, path):
            tree.remove(path)


def _patched_files(tree: Tree, folder: str, originals: Path) -> Iterator[str]:
    """Those of a folder of packages that differ from what was installed."""
    for found in walk(tree.root / folder) if tree.status(folder) else ():
        path = str(found.relative_to(tree.root))
        with contextlib.suppress(OSError):
            is_packages = stat.S_ISREG(found.lstat().st_mode) and not _BOOKKEEPING.fullmatch(path[len(folder) + 1 :])
            if is_packages and not filecmp.cmp(found, originals / path):
                yield path


def _is_held(tree: Tree, head: View, path: str) -> bool:
    with contextlib.suppress(OSError):
        return path in head.manifest.by_path and tree.read(path).same_as(FileTree(head)[path])
    return False


def _is_copy(copy: Path, original: Path) -> bool:
    with contextlib.suppress(OSError):
        files = (path for path in walk(copy) if path.is_file() and not path.is_symlink())
        return all(filecmp.cmp(path, original / path.relative_to(copy)) for path in files)
    return False
