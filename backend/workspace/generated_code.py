"""Ignored TypeScript that a project's tools write and its source relies on.

SvelteKit writes `.svelte-kit/types/src/routes/cart/$types.d.ts` once `src/routes/cart` exists, and the new route
imports it. Next, Prisma and API clients work alike. A checker that kept the files of the capture would refuse such an
import for ever. Compiled output, as in `dist`, is left out: the checker reads its source instead.
"""

import contextlib
import filecmp
import os
import shutil
from collections import deque
from collections.abc import Iterator
from pathlib import Path

from pando.backend.languages.packages.python_environment import is_environment
from pando.backend.model.limits import MAX_DERIVED_FILES
from pando.backend.workspace.capture.worktrees import is_worktree

_CODE = (".ts", ".tsx", ".mts", ".cts")
_CONFIGS = ("tsconfig.json", "package.json")


def generated_files(root: Path, path: str) -> list[str]:
    """The code at an ignored path, with the configs that come with it, relative to `root`. Links are not followed."""
    files = [name for name in _files(root, path) if name.endswith(_CODE) or os.path.basename(name) in _CONFIGS]
    return files if any(name.endswith(_CODE) for name in files) else []


def is_regenerated(root: Path, copy: Path, path: str) -> bool:
    """Whether `root` has other generated code at this path than `copy` has, written later.

    The time matters after a sync, when the copy comes from the checkout and the sibling still has the older code.
    """
    new, old = generated_files(root, path), generated_files(copy, path)
    try:
        if not new or _last_written(root, new) <= _last_written(copy, old):
            return False
        return set(new) != set(old) or not all(filecmp.cmp(root / name, copy / name) for name in new)
    except OSError:
        # Another job is writing there, and its end is the time to look again.
        return False


def copy_generated(root: Path, copy: Path, path: str) -> None:
    """Replace the generated code at a path of `copy`, whose files may be hard links that others share."""
    for name in generated_files(copy, path):
        (copy / name).unlink()
    for name in generated_files(root, path):
        target = copy / name
        if any(folder.is_symlink() for folder in target.parents if folder.is_relative_to(copy)):
            continue
        with contextlib.suppress(FileNotFoundError, PermissionError):
            target.parent.mkdir(parents=True, exist_ok=True)
            target.unlink(missing_ok=True)
            shutil.copy2(root / name, target, follow_symlinks=False)


def _last_written(root: Path, names: list[str]) -> int:
    return max(((root / name).stat().st_mtime_ns for name in names), default=0)


def _files(root: Path, path: str) -> Iterator[str]:
    """The nearest first, and only so many, since a cache beside the code can be of any size."""
    if (root / path).is_symlink():
        return
    if (root / path).is_file():
        yield path
    folders, seen = deque([path]), 0
    while folders and seen < MAX_DERIVED_FILES:
        folder = folders.popleft()
        if is_environment(root / folder) or is_worktree(root / folder):
            continue
        with contextlib.suppress(OSError), os.scandir(root / folder) as children:
            for child in children:
                seen += 1
                if child.is_file(follow_symlinks=False):
                    yield f"{folder}/{child.name}"
                elif child.is_dir(follow_symlinks=False) and child.name != "node_modules":
                    folders.append(f"{folder}/{child.name}")
