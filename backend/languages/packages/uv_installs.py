"""Sparing uv a rebuild of the project in a copy of it, which would take the network or a warm cache.

`uv run` installs the project again unless uv_cache.json has the time at which its build files last changed and at
which `src` was made. A copy has other times. If uv ever keeps other things there, it merely rebuilds.
"""

import contextlib
import ctypes
import json
import os
import struct
from collections.abc import Iterator
from pathlib import Path

from pando.backend.languages.packages.python_environment import editable_source, read_text, site_packages

_BUILD_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_CURRENT_FOLDER, _STATX_BTIME, _BTIME_OFFSET = -100, 0x800, 80


def renewed_records(folder: Path, original: Path, copy: Path) -> Iterator[tuple[Path, bytes]]:
    """The new content of each record in the environment `folder` that holds for the project `copy` too.

    It does if it is current for the `original` project, and the two have the same build files.
    """
    packages = site_packages(folder)
    for path in packages.glob("*.dist-info/uv_cache.json") if packages else ():
        source = editable_source(path.parent)
        if source is None or not source.is_relative_to(copy):
            continue
        theirs = original / source.relative_to(copy)
        texts = [read_text(source / name) for name in _BUILD_FILES]
        if texts != [read_text(theirs / name) for name in _BUILD_FILES] or "cache-keys" in texts[0]:
            continue
        with contextlib.suppress(OSError, ValueError, KeyError, TypeError):
            record = json.loads(read_text(path))
            if record["timestamp"] == _last_change(theirs):
                made = {name: _creation(source / name) for name in record.get("directories", ())}
                yield path, json.dumps(record | {"timestamp": _last_change(source), "directories": made}).encode()


def _last_change(project: Path) -> dict[str, int]:
    times = [(project / name).stat().st_ctime_ns for name in _BUILD_FILES if (project / name).is_file()]
    return _time(*divmod(max(times), 10**9))


def _creation(folder: Path) -> dict[str, int] | int | None:
    """Where the disk does not say when a folder was made, uv goes by its inode."""
    if not folder.is_dir():
        return None
    statx, status = getattr(ctypes.CDLL(None), "statx", None), ctypes.create_string_buffer(256)
    is_read = statx is not None and statx(_CURRENT_FOLDER, os.fsencode(folder), 0, _STATX_BTIME, status) == 0
    if is_read and struct.unpack_from("I", status)[0] & _STATX_BTIME:
        return _time(*struct.unpack_from("qI", status, _BTIME_OFFSET))
    return folder.stat().st_ino


def _time(seconds: int, nanoseconds: int) -> dict[str, int]:
    return {"secs_since_epoch": seconds, "nanos_since_epoch": nanoseconds}
