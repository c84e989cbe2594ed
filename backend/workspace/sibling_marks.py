"""The mark that a sibling folder bears, by which it is told from a project. Front ends import this."""

import contextlib
import os
import re
import sys
from pathlib import Path

from pando.backend.model.snapshots import MAIN

MARKER = ".pando~owner"
# The name at the top of a sibling under which Pando shows its own files.
DOT_PANDO = ".pando"

_ATTRIBUTE = "user.pando.owner"
_NAME = re.compile(r"(.+)-pando(?:-([a-z0-9][a-z0-9._-]*))?", re.DOTALL)


def project_shown_by(folder: Path) -> Path | None:
    """The checkout beside this folder, if the folder is its sibling. A mount hides the mark that is under it."""
    named = read_sibling_name(folder)
    return named[0] if named and (mark_of(folder) or _is_mounted_by_pando(folder)) else None


def read_sibling_name(folder: Path) -> tuple[Path, str] | None:
    """By its name alone, the checkout and the fork that a folder would show: /shop and ash for /shop-pando-ash."""
    match = _NAME.fullmatch(folder.name)
    return (folder.with_name(match[1]), match[2] or MAIN) if match and match[1] != "." else None


def _is_mounted_by_pando(folder: Path) -> bool:
    return os.fsencode(folder) in mount_points("pando-")


def mount_points(name_prefix: str) -> list[bytes]:
    table = Path("/proc/self/mounts")
    rows = [line.split(b" ") for line in table.read_bytes().splitlines()] if table.exists() else []
    points = [row[1] for row in rows if row[0].startswith(name_prefix.encode())]
    return [re.sub(rb"\\([0-7]{3})", lambda escape: bytes([int(escape[1], 8)]), point) for point in points]


def put_mark(folder: Path, mark: bytes) -> None:
    """An extended attribute where the disk has them, since a file would show, and `rm` could take it."""
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            os.setxattr(folder, _ATTRIBUTE, mark)
            return
    (folder / MARKER).write_bytes(mark)


def mark_of(folder: Path) -> bytes | None:
    if sys.platform == "linux":
        with contextlib.suppress(OSError):
            return os.getxattr(folder, _ATTRIBUTE, follow_symlinks=False)
    with contextlib.suppress(OSError):
        if not folder.is_symlink() and (folder / MARKER).is_file():
            return (folder / MARKER).read_bytes()
    return None
