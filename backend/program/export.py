"""Writing a snapshot's files into a new folder."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from pando.backend.model.refusal import Refusal
from pando.backend.program.view import View


def export(view: View, folder: Path) -> None:
    """The folder must be new or empty, and outside the checkout. A failure leaves nothing of the snapshot."""
    folder = Path(os.path.realpath(folder))
    if folder.is_relative_to(view.workspace.locations.checkout):
        raise Refusal("invalid-request", f"{folder} is in the checkout.", "Export to a folder outside the project.")
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise Refusal("already-exists", f"{folder} already exists.", "Name a new or empty folder.")
        if folder.exists():
            _fill(view, folder)
        else:
            _make(view, folder)
    except OSError as error:
        hint = "Choose a folder that you can write, on a disk with room."
        raise Refusal("export-failed", f"{folder} could not be written: {error.strerror}.", hint) from error


def _make(view: View, folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".pando-export-", dir=folder.parent))
    try:
        (scratch / "tree").mkdir()
        _write_tree(view, scratch / "tree")
        (scratch / "tree").rename(folder)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _fill(view: View, folder: Path) -> None:
    """The folder itself stays: it may be a mount point, or where someone's shell stands."""
    try:
        _write_tree(view, folder)
    except BaseException:
        for entry in view.manifest.children.get("", ()):
            with contextlib.suppress(OSError):
                (shutil.rmtree if entry.kind == "directory" else os.unlink)(folder / entry.path)
        raise


def _write_tree(view: View, root: Path) -> None:
    linked: dict[int, Path] = {}
    # Links are made last and nothing is overwritten, so no write can pass through one, even where case is ignored.
    for entry in sorted(view.manifest, key=lambda entry: entry.kind == "symlink"):
        path = root / entry.path
        if entry.kind == "directory":
            path.mkdir()
        elif entry.kind == "symlink":
            os.symlink(view.content(entry), os.fsencode(path))
        elif entry.link_group and entry.link_group in linked:
            os.link(linked[entry.link_group], path)
        else:
            with open(path, "xb") as file:
                file.write(view.content(entry))
            if entry.link_group:
                linked[entry.link_group] = path
    for entry in reversed(view.manifest.ordered):
        if entry.kind != "symlink":
            (root / entry.path).chmod(entry.mode)
