"""Taking purged files, and what was built from them, out of the forks' folders and the data folder."""

import contextlib
import os
from collections.abc import Collection, Iterator
from pathlib import Path

from pando.backend.languages.packages.python_bytecode import CACHES
from pando.backend.maintenance.purge.plan import Plan
from pando.backend.maintenance.purge.quotes import Quotes
from pando.backend.model.limits import MAX_FILE_BYTES
from pando.backend.model.manifest import folders_of
from pando.backend.model.paths import is_within
from pando.backend.sibling.find_drafts import RESCUED
from pando.backend.sibling.granted_files import COPIES
from pando.backend.sibling.late_saves import LateSaves
from pando.backend.sibling.removal import unmounted
from pando.backend.sibling.swap_note import DISPLACED, NOTE
from pando.backend.sibling.tree import Tree
from pando.backend.store.database import StoreDatabase
from pando.backend.store.forks import ForkSettings
from pando.backend.workspace.capture.build_output import is_build_output
from pando.backend.workspace.folder_copies import erase, walk
from pando.backend.workspace.locations import Locations

# In the data folder. What may hold any file in any form, and can be done without, is deleted whole.
_DELETED = (
    *(
        "text-index.sqlite*",
        "checkers",
        "servers",
        "started",
        "workstation.json*",
        "jobs/output/*",
        "jobs/scratch",
        "jobs/caches/home/*",
        "jobs/caches/packages/*/*",
        "annex/proc/runs/*",
        "annex-private",
    ),
    *("dependencies/*.partial", "annex/.git-data/filtered", "annex/session/extracted/*"),
)
_DELETED_OF_EACH_FORK = ("jobs/home/*", COPIES, "git-scratch-*")
# Texts that lose only their quotations.
_EDITED = ("host.log*", "annex/session/todo.md")
# Folders that are laid out like the project, besides the forks' own.
_COPIES_OF_THE_PROJECT = ("dependencies/*", "dropped/*", "set-aside-*")


def project_folders(locations: Locations) -> list[Path]:
    """No host may be running."""
    placements = filter(None, map(unmounted, locations.of_all_forks()))
    others = (folder for pattern in _COPIES_OF_THE_PROJECT for folder in locations.folder.glob(pattern))
    return [*filter(None, (placement.files() for placement in placements)), *filter(Path.is_dir, others)]


def contents_in(folder: Path, plan: Plan) -> Iterator[bytes]:
    for path in _purged_in(folder, plan.paths):
        yield from filter(None, map(_content, walk(folder / path)))


def erase_purged(folder: Path, paths: Collection[str]) -> None:
    for path in _purged_in(folder, paths):
        erase(folder / path)


def purge_build_output(folder: Path, plan: Plan, quotes: Quotes) -> list[Path]:
    """Build output that quotes a purged file is deleted. The other files that do may be work, and are returned."""
    quoting, purged = [], _purged_in(folder, plan.paths)
    for file in _own_files(folder):
        path = str(file.relative_to(folder))
        is_purged = any(is_within(path, each) for each in purged)
        if not is_purged and path not in plan.other_paths and quotes.are_in(_content(file)):
            untracked = (each for each in (*folders_of(path), path) if each not in plan.other_paths)
            if any(CACHES.fullmatch(os.path.basename(each)) or is_build_output(folder / each) for each in untracked):
                file.unlink()
            else:
                quoting.append(file)
    return quoting


def purge_data_folder(locations: Locations, quotes: Quotes) -> None:
    folder = locations.folder
    of_forks = (
        path
        for fork in locations.of_all_forks()
        for each in _DELETED_OF_EACH_FORK
        for path in fork.fork_data.glob(each)
    )
    for path in [*(path for pattern in _DELETED for path in folder.glob(pattern)), *of_forks]:
        erase(path)
    for file in (path for pattern in _EDITED for path in folder.glob(pattern) if not path.is_symlink()):
        text = file.read_text(errors="surrogateescape")
        if (cleaned := quotes.removed_from(text)) != text:
            file.unlink()
            file.write_text(cleaned, errors="surrogateescape")


def purge_late_saves(database: StoreDatabase, forks: list[str], plan: Plan) -> None:
    for saves in (LateSaves(ForkSettings(database, fork)) for fork in forks):
        for save in saves.waiting:
            if plan.covers(save.before.path):
                saves.remove(save)


def handed_over_files(locations: Locations, board: Path, quotes: Quotes) -> list[Path]:
    """Those that quote a purged file, of what the person has staged, and the board that all workspaces share."""
    return [file for file in (*walk(locations.folder / "annex/stage"), board) if quotes.are_in(_content(file))]


def _purged_in(folder: Path, paths: Collection[str]) -> list[str]:
    """With the names that they get when they are in the way of a move. No link is followed."""
    tree, found = Tree(folder), list[str]()
    # A swap that a crash has cut short holds its file twice.
    if any(os.fsencode(path) in _content(folder / NOTE) for path in paths):
        found += [DISPLACED, NOTE]
    for path in paths:
        parent, _, name = path.rpartition("/")
        if tree.has_room_for(path) and (folder / parent).is_dir():
            names = (each for each in os.listdir(folder / parent) if each == name or each.startswith(name + RESCUED))
            found += [os.path.join(parent, each) for each in names]
    return found


def _own_files(folder: Path) -> Iterator[Path]:
    """All but the repository and installed packages. Tools keep caches among those, as `node_modules/.vite`."""
    for parent, folders, files in os.walk(folder):
        if os.path.basename(parent) == "node_modules":
            folders[:] = [name for name in folders if name.startswith(".") and name not in (".pnpm", ".bin", ".store")]
            continue
        folders[:] = [name for name in folders if name not in (".git", "site-packages", "conda-meta")]
        if "pyvenv.cfg" in files or os.path.isdir(f"{parent}/conda-meta"):
            folders.clear()
        else:
            yield from (Path(parent, name) for name in files)


def _content(file: Path) -> bytes:
    with contextlib.suppress(OSError):
        if file.is_file() and not file.is_symlink() and file.stat().st_size <= MAX_FILE_BYTES:
            return file.read_bytes()
    return b""
