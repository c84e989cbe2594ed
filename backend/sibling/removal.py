"""Taking away a sibling that nobody has open."""

import os
from pathlib import Path

from pando.backend.model.refusal import Refusal
from pando.backend.sibling.dropped import keep_what_was_written
from pando.backend.sibling.git.hide import stop_hiding
from pando.backend.sibling.placement import Placement
from pando.backend.sibling.setup import Builder
from pando.backend.workspace.folder_copies import erase
from pando.backend.workspace.locations import Locations, changing
from pando.backend.workspace.sibling_marks import mount_points
from pando.backend.workspace.workspace import Workspace


def unmounted(locations: Locations) -> Placement | None:
    """Clear the mounts and mount points that a crash has left. None if there has never been a sibling."""
    if not Placement.is_recorded(locations):
        return None
    with changing(locations.folder):
        placement = Placement(locations)
        Builder(locations, placement, lambda: None).clear()
    if left := mount_points(placement.mount_name):
        raise Refusal("in-use", f"{os.fsdecode(left[0])} is still mounted.", "Unmount it.")
    return placement


def remove_fork_folder(workspace: Workspace, locations: Locations) -> Path | None:
    """With the rest of the fork's data. Not for `main`, whose data is the workspace's.

    The result is where a dropped fork's files are kept, if it had any that no snapshot holds.
    """
    placement = unmounted(locations)
    with changing(locations.fork_data):
        kept = keep_what_was_written(workspace, locations, placement) if placement else None
        for folder in filter(None, [placement.files() if placement else None, locations.fork_data]):
            erase(folder)
    stop_hiding(locations.sibling)
    return kept
