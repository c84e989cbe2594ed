"""Walking, mending and erasing Pando's own copies of folders."""

import contextlib
import os
import shutil
import stat
import uuid
from collections.abc import Iterator
from pathlib import Path


def walk(path: Path) -> Iterator[Path]:
    yield path
    if not path.is_symlink():
        for folder, folders, files in os.walk(path):
            yield from (Path(folder, name) for name in (*folders, *files))


def walk_unlocking(copy: Path) -> Iterator[Path]:
    """A folder that was read-only where it came from must not stop the work on its copy."""
    for path in walk(copy):
        with contextlib.suppress(OSError):
            mode = path.lstat().st_mode
            if stat.S_ISDIR(mode) and mode & stat.S_IRWXU != stat.S_IRWXU:
                path.chmod(mode | stat.S_IRWXU)
        yield path


def erase(copy: Path) -> None:
    for _ in walk_unlocking(copy):
        pass
    shutil.rmtree(copy, ignore_errors=True)
    # That leaves a link or a file.
    with contextlib.suppress(OSError):
        copy.unlink()


def unshare_outside(copy: Path, shared_name: str) -> None:
    """Give each file of a copy by hard links an inode of its own, except in the folders of that name."""
    for folder, folders, files in os.walk(copy):
        folders[:] = [name for name in folders if name != shared_name]
        for path in (Path(folder, name) for name in files):
            status = path.lstat()
            if stat.S_ISREG(status.st_mode) and status.st_nlink > 1:
                own = path.with_name(uuid.uuid4().hex)
                shutil.copy2(path, own)
                own.replace(path)


def retarget(link: Path, original: Path, root: Path, partial: Path) -> None:
    """No link of the copy may lead into the `root` that it was copied from, and one that left it must still arrive."""
    written = os.readlink(link)
    target = Path(os.path.normpath(original.parent / written))
    if target.is_relative_to(root):
        wanted = os.path.relpath(partial / target.relative_to(root), link.parent)
    else:
        wanted = str(target) if original.is_relative_to(root) else written
    if wanted != written:
        link.unlink()
        link.symlink_to(wanted)
