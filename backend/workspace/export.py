"""Writing a snapshot's files into a new folder."""

import contextlib
import os
import shutil
import tempfile
from pathlib import Path

from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.view import View


def export(view: View, folder: Path, *, skip_damaged: bool = False) -> list[str]:
    """The folder must be new or empty, and outside the checkout. A failure leaves nothing of the snapshot.

    Returns the paths that were skipped.
    """
    folder = Path(os.path.realpath(folder))
    if folder.is_relative_to(view.workspace.locations.checkout):
        raise Refusal("invalid-request", f"{folder} is in the checkout.", "Export to a folder outside the project.")
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise Refusal("already-exists", f"{folder} already exists.", "Name a new or empty folder.")
        return (_fill if folder.exists() else _make)(view, folder, skip_damaged)
    except OSError as error:
        hint = "Choose a folder that you can write, on a disk with room."
        raise Refusal("export-failed", f"{folder} could not be written: {error.strerror}.", hint) from error


def _make(view: View, folder: Path, skip_damaged: bool) -> list[str]:
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix=".pando-export-", dir=folder.parent))
    try:
        (scratch / "tree").mkdir()
        skipped = _write_tree(view, scratch / "tree", skip_damaged)
        (scratch / "tree").rename(folder)
        return skipped
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def _fill(view: View, folder: Path, skip_damaged: bool) -> list[str]:
    """The folder itself stays: it may be a mount point, or where someone's shell stands."""
    try:
        return _write_tree(view, folder, skip_damaged)
    except BaseException:
        for entry in view.manifest.children.get("", ()):
            with contextlib.suppress(OSError):
                (shutil.rmtree if entry.kind == "directory" else os.unlink)(folder / entry.path)
        raise


def _content(view: View, entry: Entry, skip_damaged: bool) -> bytes | None:
    try:
        return view.content(entry)
    except Refusal as refusal:
        if skip_damaged:
            return None
        message = f"{entry.path} cannot be read. {refusal.message}"
        raise Refusal(refusal.code, message, "To save the other files, add --skip-damaged.") from refusal


def _write_tree(view: View, root: Path, skip_damaged: bool) -> list[str]:
    linked: dict[int, Path] = {}
    skipped = set()
    # Links are made last and nothing is overwritten, so no write can pass through one, even where case is ignored.
    for entry in sorted(view.manifest, key=lambda entry: entry.kind == "symlink"):
        path = root / entry.path
        if entry.kind == "directory":
            path.mkdir()
        elif (content := _content(view, entry, skip_damaged)) is None:
            skipped.add(entry.path)
        elif entry.kind == "symlink":
            os.symlink(content, os.fsencode(path))
        elif entry.link_group and entry.link_group in linked:
            os.link(linked[entry.link_group], path)
        else:
            with open(path, "xb") as file:
                file.write(content)
            if entry.link_group:
                linked[entry.link_group] = path
    for entry in reversed(view.manifest.ordered):
        if entry.kind != "symlink" and entry.path not in skipped:
            (root / entry.path).chmod(entry.mode)
    return sorted(skipped)
