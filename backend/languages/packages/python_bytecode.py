"""What running Python leaves in a project."""

import contextlib
import os
import re
from pathlib import Path

CACHE_FOLDER = "__pycache__"
# Caches name the checkout's files, or go by times that the sibling's files do not have. They are never copied.
CACHES = re.compile(r"__pycache__|\.(pytest|mypy|ruff)_cache|\.hypothesis|\.tox|\.nox|\.coverage|\.dmypy\.json")
# Part of an install, which the sibling needs as well.
INSTALL_OUTPUT = re.compile(r".+\.egg-info|\.eggs|\.venv")


def is_left_by_python(name: str) -> bool:
    return bool(CACHES.fullmatch(name) or INSTALL_OUTPUT.fullmatch(name))


def bytecode_of(source: Path) -> list[Path]:
    """The interpreter's, and pytest's."""
    cache = source.with_name(CACHE_FOLDER)
    with contextlib.suppress(OSError):
        if source.suffix == ".py" and not cache.is_symlink():
            return [cache / name for name in os.listdir(cache) if source_name(name) == source.name]
    return []


def source_name(bytecode_name: str) -> str | None:
    """`cart.py` for `cart.cpython-312.pyc` and for `cart.cpython-312-pytest-8.4.1.pyc`."""
    found = re.fullmatch(r"(.+?)\.[a-z]+-?\d+.*\.pyc", bytecode_name)
    return f"{found[1]}.py" if found else None
