"""A project's virtual environment, as far as reading it tells. Its interpreter is never run."""

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

_USUAL_FOLDERS = (".venv", "venv", "env", ".env")


@dataclass(frozen=True)
class Environment:
    """`libraries` are absolute. `editable` are the folders of the project itself that were installed, relative."""

    version: str | None = None
    libraries: tuple[str, ...] = ()
    editable: tuple[str, ...] = ()


def find_environment(checkout: Path, configured: str | None, projects: Sequence[str]) -> Environment:
    """`configured` names an environment's folder, or its interpreter.

    Without that or one at the top, the environments in the folders of `projects` are taken together.
    """
    named = [checkout / configured, (checkout / configured).parent.parent] if configured else []
    if top := _first(checkout, [*named, *(checkout / name for name in _USUAL_FOLDERS)]):
        return top
    usual = ([checkout / project / name for name in _USUAL_FOLDERS] for project in projects)
    found = [environment for folders in usual if (environment := _first(checkout, folders))]
    return Environment(
        next((each.version for each in found), None),
        tuple(folder for each in found for folder in each.libraries),
        tuple(folder for each in found for folder in each.editable),
    )


def _first(checkout: Path, folders: list[Path]) -> Environment | None:
    for folder in folders:
        with contextlib.suppress(OSError, ValueError):
            if packages := sorted(folder.glob("lib/python3*/site-packages")):
                return _read(checkout, packages[-1])
    return None


def _read(checkout: Path, packages: Path) -> Environment:
    libraries, editable = [str(packages)], []
    for listing in sorted(packages.glob("*.pth")):
        for line in os.fsdecode(listing.read_bytes()).splitlines():
            folder = Path(os.path.realpath(packages / line.strip()))
            if line.startswith(("#", "import ", "import\t")) or not line.strip() or not os.path.isdir(folder):
                continue
            # The checkout's own code must come from the snapshot instead.
            if folder.is_relative_to(checkout) and not folder.is_relative_to(packages.parents[2].resolve()):
                editable.append("/".join(folder.relative_to(checkout).parts))
            else:
                libraries.append(str(folder))
    version = re.search(r"3\.\d+", packages.parent.name)
    return Environment(version[0] if version else None, tuple(libraries), tuple(editable))
