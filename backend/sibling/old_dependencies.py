"""The dependencies of generations that the sibling has left, with whatever was generated or patched in them."""

import os
import re
from collections.abc import Collection
from pathlib import Path

from pando.backend.languages.packages.python_environment import is_environment
from pando.backend.sibling.tree import OWN_PREFIX, Tree
from pando.backend.workspace.dependencies import Dependencies
from pando.backend.workspace.drafts import Draft

_PREFIX = f"{OWN_PREFIX}packages-"
_NAME = re.compile(rf"{re.escape(_PREFIX)}(\d+)(-shared)?")


class OldDependencies:
    """A folder is `shared` if it was behind a mount, where its files may be those of the private copy."""

    def __init__(self, tree: Tree, dependencies: Dependencies, generation: int) -> None:
        self._tree = tree
        self._dependencies = dependencies
        self._own = f"{_PREFIX}{generation}"
        self._shared = f"{self._own}-shared"
        self._record = f"{self._own}/{OWN_PREFIX}fingerprint"

    def put_away(self, path: str, *, shared: bool) -> None:
        place = f"{self._shared if shared else self._own}/{path}"
        self._tree.erase(place)
        self._tree.move(path, place)

    def restore(self, path: str, *, shared: bool) -> bool:
        """Put a folder back, if it was put away."""
        tree, own, linked = self._tree, f"{self._own}/{path}", f"{self._shared}/{path}"
        if tree.status(own):
            tree.move(own, path)
        elif not tree.status(linked):
            return False
        elif shared:
            tree.move(linked, path)
        else:
            with tree.scratch() as scratch:
                self._dependencies.copy(tree.root / linked, scratch)
                tree.install(scratch, path)
        if tree.status(path):
            tree.erase(linked)
        return True

    def environments(self) -> list[str]:
        """The paths of the Python environments that were put away. One that was never recorded is among them."""
        found = []
        for top in (self._tree.root / self._own, self._tree.root / self._shared):
            for folder, folders, _ in os.walk(top):
                inside = [name for name in folders if is_environment(f"{folder}/{name}")]
                found += [os.path.relpath(f"{folder}/{name}", top) for name in inside]
                folders[:] = [name for name in folders if name not in (*inside, "node_modules")]
        return found

    def save_fingerprint(self, fingerprint: str) -> None:
        """That of the last recorded install, so that a later one is still noticed when the folders are back."""
        self._tree.put(Draft(self._record, "file", 0o600, fingerprint.encode()))

    def saved_fingerprint(self) -> str:
        return self._tree.read(self._record).content.decode(errors="replace")

    def tidy(self) -> None:
        """Remove what holds no folder any more."""
        self._tree.erase(self._record)
        for top in (self._own, self._shared):
            if self._tree.status(top) and _has_no_files(self._tree.root / top):
                self._tree.erase(top)


def old_dependencies_except(files: Path, generations: Collection[int]) -> list[Path]:
    matches = filter(None, map(_NAME.fullmatch, os.listdir(files)))
    return [files / match[0] for match in matches if int(match[1]) not in generations]


def _has_no_files(folder: Path) -> bool:
    return not any(files for _, _, files in os.walk(folder))
