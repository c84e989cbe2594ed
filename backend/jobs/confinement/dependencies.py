"""What a project needs from outside its own folder.

Only the person's own installs are believed. A job can put a link to anywhere into its fork's node_modules.
"""

import os
from collections.abc import Callable
from pathlib import Path

from pando.backend.languages.interface import Surroundings
from pando.backend.languages.packages.python_environment import added_folders, base_interpreter, site_packages
from pando.backend.workspace.capture.git import ask_git
from pando.backend.workspace.generations import packages_outside

_SETTINGS = (
    "*.json",
    "*.config.*",
    "*.toml",
    "*.yaml",
    "*.ini",
    "*.cfg",
    ".editorconfig",
    ".eslintrc*",
    ".prettierrc*",
)


def interpreter_folders(surroundings: Surroundings) -> list[str]:
    """The `bin` of each Python environment's original, and of the Python that it was made from."""
    bases = (base_interpreter(each.folder) for each in surroundings.environments)
    pythons = [base / "bin" for base in bases if base and any(base.glob("lib/p*3*/os.py"))]
    return [str(folder) for folder in (*(each.origin / "bin" for each in surroundings.environments), *pythons)]


def linked_packages(surroundings: Surroundings, is_barred: Callable[[str], bool]) -> list[str]:
    """The folders that `npm link` or `pip install -e` has made dependencies."""
    checkout = surroundings.checkout
    installed = [mount for mount in surroundings.mounts if os.path.basename(mount) == "node_modules"]
    found = list(packages_outside(checkout, installed).intersection(surroundings.outside)) if installed else []
    for environment in surroundings.environments:
        is_persons = environment.origin.is_relative_to(checkout) or not is_barred(str(environment.origin))
        if is_persons and (packages := site_packages(environment.origin)):
            found += map(str, added_folders(packages, packages))
    return [folder for folder in found if os.path.isdir(folder) and not is_barred(folder)]


def around_the_checkout(checkout: Path) -> list[Path]:
    """For a project in a folder of its repository, the packages and committed settings in the folders above it."""
    depth = (ask_git(checkout, "rev-parse", "--show-cdup") or "").count("../")
    patterns = [f":(glob){'../' * level}{name}" for level in range(1, depth + 1) for name in _SETTINGS]
    listed = (ask_git(checkout, "ls-files", "-z", "--", *patterns) or "") if patterns else ""
    files = [Path(os.path.normpath(checkout / path)) for path in listed.split("\0") if path]
    return [*(file for file in files if not file.is_symlink()), *(each / "node_modules" for each in checkout.parents)]
