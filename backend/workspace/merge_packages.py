"""Merging two generations of dependencies, for when both sides of a merge have installed packages.

    origin   a 1, b 1
    ours     a 2, b 1, c 1
    theirs   a 3, b 2, d 1        the result has a 2, b 2, c 1 and d 1

A package is taken whole, and ours stays where both changed one. No package manager has made the result, so its lock
files stay ours, and a job says that they differ from the merged ones until somebody installs again.
"""

import os
import re
import stat
from collections.abc import Iterator
from pathlib import Path

from pando.backend.languages.packages.python_bytecode import CACHE_FOLDER

# The folders that hold packages or their commands, and are no package themselves.
_HOLDER = re.compile(r"node_modules|@[^/]+|\.bin|\.pnpm|bin|lib|(python|pypy)3[\d.t]*|site-packages|conda-meta")


def changed_by_them(origin: Path, ours: Path, theirs: Path, path: str) -> Iterator[str]:
    """The packages in the folder at `path` that only they have added, changed or removed."""
    if not all(_is_folder(root / path) for root in (ours, theirs)):
        if _state(ours / path) == _state(origin / path) != _state(theirs / path):
            yield path
        return
    is_in_packages = os.path.basename(path) in ("node_modules", "site-packages")
    names = {name for root in (origin, theirs) if _is_folder(root / path) for name in os.listdir(root / path)}
    for name in sorted(names - {CACHE_FOLDER}):
        inner = f"{path}/{name}"
        # A package may be called `lib`.
        if _HOLDER.fullmatch(name) and (not is_in_packages or name[0] in "@." or name == "node_modules"):
            yield from changed_by_them(origin, ours, theirs, inner)
        elif (before := _state(origin / inner)) != _state(theirs / inner) and before == _state(ours / inner):
            yield inner


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _state(path: str | Path) -> object:
    """None if nothing is there. Copies keep the times of their files."""
    try:
        status = os.lstat(path)
    except (FileNotFoundError, NotADirectoryError):
        return None
    if stat.S_ISDIR(status.st_mode):
        return {name: _state(f"{path}/{name}") for name in os.listdir(path) if name != CACHE_FOLDER}
    return os.readlink(path) if stat.S_ISLNK(status.st_mode) else (status.st_size, status.st_mtime_ns)
