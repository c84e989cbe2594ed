"""Giving a workspace to the place that its checkout was moved to."""

import contextlib
import os

from pando.backend.maintenance.disk_usage import delete
from pando.backend.model.refusal import invalid
from pando.backend.pano.database import BoardDatabase, board_file
from pando.backend.pano.members import Members
from pando.backend.sibling.git.hide import stop_hiding
from pando.backend.sibling.removal import unmounted
from pando.backend.workspace.locations import Locations, changing, require_workspace
from pando.backend.workspace.workspace import system_clock


def check_relocatable(old: Locations, new: Locations) -> None:
    require_workspace(old)
    if os.path.isdir(old.checkout):
        hint = "A workspace follows a checkout that was moved, and not a copy. Move or delete that folder first."
        raise invalid(f"{old.checkout} is still there.", hint)
    if new.store.exists():
        hint = "To replace it with the old one, delete it first with `pando remove`."
        raise invalid(f"{new.checkout} has a workspace of its own.", hint)


def relocate(old: Locations, new: Locations) -> None:
    """Nobody may have the old one open. Its folder is renamed last, and until then the move can be made again."""
    with changing(old.folder):
        # The other places have the checkout's name in them. The next host takes the files from here.
        for placement in filter(None, map(unmounted, old.of_all_forks())):
            if (files := placement.files()) and files != placement.backing:
                placement.move_files(files, placement.backing)
            stop_hiding(placement.beside)
        delete([new.folder])
        if board_file(old.home).exists():
            with contextlib.closing(BoardDatabase(old.home, system_clock)) as board:
                Members(board).follow(old.folder, new.folder)
        old.folder.rename(new.folder)
