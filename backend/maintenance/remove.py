"""Deleting a workspace. Its checkout is never touched."""

import contextlib

from pando.backend.checkout.journal import has_journal
from pando.backend.maintenance.disk_usage import delete
from pando.backend.model.refusal import Refusal
from pando.backend.sibling.git.hide import stop_hiding
from pando.backend.sibling.removal import unmounted
from pando.backend.store.read_only import ReadOnlyDatabase
from pando.backend.workspace.locations import Locations


def count_contents(locations: Locations) -> dict[str, int]:
    """How many of each thing would be lost, as far as the store can be read."""
    with contextlib.suppress(Refusal), contextlib.closing(ReadOnlyDatabase(locations.store)) as database:
        return {
            "snapshot": database.value("SELECT count(*) FROM snapshots"),
            "open review": database.value("SELECT count(*) FROM reviews WHERE state = 'open'"),
        }
    return {}


def _refuse_if_approving(locations: Locations) -> None:
    """Only this store can put back the files that an approval was replacing when its host died."""
    is_unfinished = False
    with contextlib.suppress(Refusal), contextlib.closing(ReadOnlyDatabase(locations.store)) as database:
        is_unfinished = has_journal(database)
    if is_unfinished and locations.checkout.is_dir():
        message = "An approval was cut short, and the checkout may hold half of it."
        raise Refusal("in-use", message, "Run `pando status`, which mends that. Then remove the workspace.")


def remove(locations: Locations) -> int:
    """Nobody may have it open. The store goes last, so a removal that is cut short can be made again."""
    _refuse_if_approving(locations)
    folder, placements = locations.folder, filter(None, map(unmounted, locations.of_all_forks()))
    files = [placement.files() for placement in placements]
    freed = delete(filter(None, [*files, locations.socket, locations.socket.with_suffix(".jobs")]))
    for fork in locations.of_all_forks():
        stop_hiding(fork.sibling)
    freed += delete(each for each in folder.iterdir() if not each.name.startswith(locations.store.name))
    return freed + delete([locations.store, folder])
