"""What an agent's job sees: an allow-list, since a list of secret places is never complete.

It has the system's folders, the toolchains, the project's dependencies, and a home of Pando's at the path of the
person's. The path is the same because toolchains spell it out, and find their data by it.
"""

import os
import sys
import threading
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from pando.backend.jobs.confinement.dependencies import around_the_checkout, interpreter_folders, linked_packages
from pando.backend.jobs.confinement.mounts import Layout, within
from pando.backend.jobs.confinement.system import SYSTEM, TEMPORARY, pandos_code, pandos_data, private_settings
from pando.backend.jobs.confinement.toolchains import Toolchains, kept_apart, program_folders
from pando.backend.jobs.confinement.variables import NAMING_FILES
from pando.backend.languages.interface import Surroundings
from pando.backend.workspace.locations import Locations


class PrivateView:
    """For one workspace. `protected` is the checkout with its repository."""

    def __init__(self, locations: Locations, login: Mapping[str, str], protected: Sequence[Path]) -> None:
        self._locations = locations
        self._login = login
        self._protected = protected
        self._persons_own = [os.path.realpath(path) for path in (*protected, *pandos_data(locations))]
        self._shared = [os.path.realpath(path) for path in (login["HOME"], *TEMPORARY)]
        self._toolchains: dict[tuple[str, ...], Toolchains] = {}
        self._linked: dict[Path, list[str]] = {}
        self._lock = threading.Lock()

    def is_barred(self, path: str) -> bool:
        """Whether a path cannot be a tool's: it is the project's or Pando's, or holds much more than a tool."""
        real = os.path.realpath(path)
        if real.startswith(f"{self._locations.checkout}-pando") or within(real, self._persons_own):
            return True
        return any(within(folder, [real]) for folder in self._shared)

    def can_show_whole(self, folder: Path) -> bool:
        real = os.path.realpath(folder)
        return not self.is_barred(real) and not any(within(path, [real]) for path in self._persons_own)

    def tool_paths(self, toolchains: Toolchains) -> list[str]:
        return [*SYSTEM, *toolchains.shown, *map(str, kept_apart(self._login))]

    def toolchains(self, surroundings: Surroundings | None, programs: Sequence[Path] = ()) -> Toolchains:
        pythons = [os.path.dirname(sys.executable), f"{sys.base_prefix}/bin"]
        pythons += interpreter_folders(surroundings) if surroundings else []
        folders = (*program_folders(self._login), *pythons, *map(str, programs))
        with self._lock:
            if folders not in self._toolchains or self._toolchains[folders].is_outdated():
                self._toolchains[folders] = Toolchains(folders, self.is_barred)
            return self._toolchains[folders]

    def add_to(self, layout: Layout, surroundings: Surroundings | None, toolchains: Toolchains) -> None:
        layout.show(SYSTEM)
        # A program finds its libraries by its real path, which a second mount would not give it.
        for link in filter(os.path.islink, SYSTEM):
            layout.add(link, "--symlink", os.readlink(link))
        linked = self._linked_packages(surroundings) if surroundings else []
        layout.show([*toolchains.shown, *linked, *self._fixed])
        projects = (folder for folder in (*linked, *self._named) if os.path.basename(folder) != "node_modules")
        layout.hide(path for folder in projects for path in Path(folder).glob(".*") if not path.is_symlink())
        layout.hide([*toolchains.hidden, *self._private_settings, *self._protected])
        # A path may lead through it, as `shop/../env/bin/python` does in a script.
        layout.empty(self._locations.checkout)
        layout.hide(fork.sibling for fork in self._locations.of_all_forks())

    def _linked_packages(self, surroundings: Surroundings) -> list[str]:
        if surroundings.root not in self._linked:
            self._linked[surroundings.root] = linked_packages(surroundings, self.is_barred)
        return self._linked[surroundings.root]

    @cached_property
    def _named(self) -> list[str]:
        """By variables such as `PYTHONPATH`."""
        values = (value for name, value in self._login.items() if NAMING_FILES.fullmatch(name))
        paths = (path for value in values for path in value.split(":"))
        return [path for path in paths if os.path.isabs(path) and not self.is_barred(path)]

    @cached_property
    def _fixed(self) -> list[str]:
        around = map(str, (*kept_apart(self._login), *around_the_checkout(self._locations.checkout)))
        return [*self._named, *(path for path in around if not self.is_barred(path)), *pandos_code()]

    @cached_property
    def _private_settings(self) -> list[str]:
        return private_settings()
