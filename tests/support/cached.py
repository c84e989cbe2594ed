"""Large things that tests install once and keep."""

import fcntl
import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path


def cached(folder: Path, recipe: str, build: Callable[[Path], object]) -> Path:
    """Built where it stays, since installed programs cannot be moved. A new recipe replaces the old one's folder."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    stamp = folder / hashlib.sha256(recipe.encode()).hexdigest()
    with open(f"{folder}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not stamp.exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            build(folder)
            stamp.touch()
    return folder
