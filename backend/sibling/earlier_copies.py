"""Taking out of a sibling the private files that it was once seeded with, when all ignored files were copied."""

import os
import shutil
import tempfile
from pathlib import Path

from pando.backend.model.replies.requests import Choice
from pando.backend.sibling.tree import Tree
from pando.backend.sibling.update import named_paths
from pando.backend.workspace.folder_copies import walk
from pando.backend.workspace.person_requests import PANDO, Requests
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_SETTING = "sibling-earlier-copies-removed"


def remove_earlier_copies(workspace: Workspace, head: View, tree: Tree) -> None:
    """One that the checkout does not have just so may hold work. It is moved to where only the person can reach it."""
    paths = workspace.dependencies.generations.once_copied
    if not paths or workspace.settings.setting(_SETTING):
        return
    present = [path for path in paths if path not in head.manifest.by_path and tree.status(path)]
    changed = [path for path in present if not _is_as_in(workspace.locations.checkout, tree, path)]
    if changed:
        folder = Path(tempfile.mkdtemp(prefix=f"set-aside-{workspace.fork}-", dir=workspace.locations.folder))
        text = (
            f"The sibling no longer holds private files. Its copy of {named_paths(changed)} differed from the "
            f"checkout's, and is now in {folder}."
        )
        choices, subject = [Choice("ok", "o", "Noted")], {"folder": str(folder)}
        workspace.service(Requests).ask(PANDO, workspace.fork, "set-aside", text, choices, subject=subject)
        for path in changed:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            tree.touch(path)
            shutil.move(tree.root / path, folder / path)
    for path in present:
        tree.erase(path)
    workspace.settings.set_setting(_SETTING, True)


def _is_as_in(checkout: Path, tree: Tree, path: str) -> bool:
    try:
        names = (os.path.relpath(each, tree.root) for each in walk(tree.root / path))
        return all(tree.read(name).same_as(Tree(checkout).read(name)) for name in names)
    except OSError:
        return False
