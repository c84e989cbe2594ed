"""The folder of Pando's data, and that of its sockets."""

import os
import shutil

from pando.backend.host.doctor.finding import Finding
from pando.backend.model.limits import MIB
from pando.backend.workspace.locations import UNWRITABLE_HINT, Locations


def check(locations: Locations) -> Finding:
    home, sockets = locations.home, locations.socket.parent
    nearest = next(folder for folder in (home, *home.parents) if os.path.exists(folder))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        return Finding("broken", f"{home} cannot be written.", UNWRITABLE_HINT)
    free = shutil.disk_usage(nearest).free // MIB
    summary = f"{home}, with {free / 1024:.1f} GiB free; sockets in {sockets}"
    if free < 1024:
        return Finding("limited", summary, "Make room, or set PANDO_HOME to a folder on a larger disk.")
    return Finding("ok", summary)
