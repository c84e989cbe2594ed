"""The Python environments in a sibling: finding them, and making each run the sibling's code."""

import contextlib
import os
import posixpath
import stat
from pathlib import Path

from pando.backend.languages.interface import PythonEnvironment
from pando.backend.languages.packages.find_environments import preference, project_folders
from pando.backend.languages.packages.python_environment import (
    HOME_FILE,
    Home,
    declared_prefix,
    installed_packages,
    is_environment,
)
from pando.backend.languages.packages.relocate_environment import relocate
from pando.backend.languages.packages.uv_installs import renewed_records
from pando.backend.sibling.setup import SiblingLocation
from pando.backend.sibling.tree import OWN_PREFIX, Tree
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.folder_copies import walk
from pando.backend.workspace.view import View


class Environments:
    def __init__(self, view: View, location: SiblingLocation, tree: Tree) -> None:
        self._view = view
        self._checkout = view.surroundings.checkout
        self._root = location.path
        self._tree = tree

    def present(self) -> list[PythonEnvironment]:
        """The snapshot's, and those that have been made in the sibling since. The preferred ones come first."""
        known = {each.path: each for each in self._view.surroundings.environments}
        new = []
        for project in project_folders(self._view.manifest.by_path):
            with contextlib.suppress(OSError), os.scandir(self._tree.root / project) as children:
                names = [child.name for child in children if child.is_dir() and not child.name.startswith(OWN_PREFIX)]
                new += [path for name in names if (path := posixpath.join(project, name)) not in known]
        for path in sorted(new, key=preference):
            known[path] = PythonEnvironment(path, posixpath.dirname(path), self._checkout / path, self._root / path)
        # uv and Poetry go on to use a .venv that they have made, whatever else there is.
        first = [path for path in new if posixpath.basename(path) == ".venv"]
        return [known[path] for path in dict.fromkeys([*first, *known]) if self._is_at(path)]

    def installed(self) -> dict[str, dict[str, object]]:
        found = {each.path: installed_packages(self._tree.root / each.path, self._root) for each in self.present()}
        return {path: packages for path, packages in found.items() if packages}

    def differ_from_snapshot(self) -> bool:
        recorded = {
            each.path: installed_packages(each.folder, self._checkout)
            for each in self._view.surroundings.environments
            if each.path not in self._view.manifest.by_path and self._tree.has_room_for(each.path)
        }
        return self.installed() != {path: packages for path, packages in recorded.items() if packages}

    def relocate_all_in(self, scratch: Path, path: str) -> None:
        """For a copy that is about to be put at `path`. Derived output may hold environments too."""
        for folder in [scratch] if is_environment(scratch) else filter(is_environment, walk(scratch)):
            if not folder.is_symlink():
                place = path / folder.relative_to(scratch)
                relocate(folder, Home(self._checkout / place, self._checkout), Home(self._root / place, self._root))

    def relocate_moved(self) -> None:
        """The sibling itself may have moved since they were put there."""
        for path in (environment.path for environment in self.present()):
            if Home.noted_in(self._tree.root / path) != Home(self._root / path, self._root):
                # It is changed under another name, so that no job uses it half done.
                with self._tree.scratch() as scratch:
                    self._tree.move(path, scratch.name)
                    try:
                        self.relocate_all_in(scratch, path)
                    finally:
                        self._tree.install(scratch, path)

    def spare_rebuilds(self) -> None:
        for environment in self.present():
            for path, content in renewed_records(self._tree.root / environment.path, self._checkout, self._root):
                if not path.parent.is_symlink():
                    self._tree.put(Draft(str(path.relative_to(self._tree.root)), "file", 0o644, content))

    def note_homes(self) -> None:
        """Have those that were made here say so, in case the sibling moves."""
        for path in (environment.path for environment in self.present()):
            self._tree.put(Draft(f"{path}/{HOME_FILE}", "file", 0o644, Home(self._root / path, self._root).note()))

    def remove_plain_copies(self) -> None:
        """Those that came as derived output or as files of a snapshot lead to the checkout, and are out of date."""
        copied = [each.path for each in self._view.surroundings.environments if each.folder != each.origin]
        for project in project_folders(self._view.manifest.by_path):
            of_tox = (self._tree.root / project).glob(".[tn]ox/*/pyvenv.cfg")
            copied += [str(path.parent.relative_to(self._tree.root)) for path in of_tox]
        for path in copied:
            folder, prefix = self._tree.root / path, declared_prefix(self._tree.root / path)
            is_own = Home.noted_in(folder) or (prefix and prefix.is_relative_to(self._root))
            if not is_own and path not in self._view.manifest.by_path:
                self._tree.erase(path)

    def _is_at(self, path: str) -> bool:
        if path in self._view.manifest.by_path or not is_environment(self._tree.root / path):
            return False
        status = self._tree.status(path)
        return status is not None and stat.S_ISDIR(status.st_mode)
