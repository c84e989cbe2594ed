"""Whether the checkout's node_modules and Python environments are still those that were copied from it."""

import contextlib
from pathlib import Path

from pando.backend.checkout.new_base import checkout_generation
from pando.backend.languages.packages.python_environment import installed_packages
from pando.backend.model.ids import SnapshotId
from pando.backend.workspace.capture.scan import Scan
from pando.backend.workspace.lock_files import INSTALL_RECORDS
from pando.backend.workspace.workspace import Workspace

# Packages, and pnpm's store of them.
_PACKAGES = ("[!.@]*", "@*/*", ".pnpm/*")


def dependencies_differ(workspace: Workspace, base_id: SnapshotId, scan: Scan) -> bool:
    """A checkout that has none does not differ: the copy is there so that they may be deleted."""
    generation, checkout = checkout_generation(workspace, base_id), workspace.locations.checkout
    copy, copied = (
        workspace.dependencies.surroundings(generation).root,
        workspace.dependencies.generations[generation].packages,
    )
    record = workspace.dependencies.generations[generation]
    if scan.derived and (record.secrets, record.output) != (scan.settings.secrets, list(scan.settings.output)):
        return True
    for folder in scan.dependencies:
        if folder not in copied:
            if _installed(checkout / folder):
                return True
        elif copy != checkout and _installed(checkout / folder) not in ({}, _installed(copy / folder)):
            return True
    return _environments_differ(workspace, generation, scan)


def _environments_differ(workspace: Workspace, generation: int, scan: Scan) -> bool:
    checkout = workspace.locations.checkout
    copies = {each.path: each for each in workspace.dependencies.surroundings(generation).environments}
    for environment in workspace.dependencies.generations.checkout_environments(scan):
        installed, copy = installed_packages(environment.origin, checkout), copies.get(environment.path)
        if installed and (copy is None or installed != installed_packages(copy.folder, checkout)):
            return True
    return False


def _installed(folder: Path) -> dict[str, object]:
    """It leaves out the caches that tools keep there, and where links lead, which copying changes."""
    found: dict[str, object] = {}
    for package in (path for pattern in _PACKAGES for path in folder.glob(pattern)):
        found[name := str(package.relative_to(folder))] = None
        with contextlib.suppress(OSError):
            if not package.is_symlink():
                status = (package / "package.json").stat()
                found[name] = (status.st_size, int(status.st_mtime))
    for name in INSTALL_RECORDS:
        with contextlib.suppress(OSError):
            if (folder / name).is_file():
                found[name] = (folder / name).read_bytes()
    return found
