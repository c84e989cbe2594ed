"""Confining a program as an agent's job is. Use `workspace.service(Confinement)`.

    access = Access(folder, readable=(copy,), surroundings=view.surroundings)
    with workspace.service(Confinement).private(access) as sandbox:
        subprocess.run([*sandbox.prefix, "gopls"], env=sandbox.variables, cwd=folder)

Bubblewrap dies with the thread that started it. Where confinement does not work, `prefix` is empty and only the
variables are limited, so a caller that runs an agent's code looks at `why_off` first.
"""

import contextlib
import os
import sys
import tempfile
import threading
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import platformdirs

from pando.backend.jobs.confinement.caches import Cache, CacheLayers, persons_caches
from pando.backend.jobs.confinement.mounts import Layout, spellings, within
from pando.backend.jobs.confinement.private_view import PrivateView
from pando.backend.jobs.confinement.registries import registry_files
from pando.backend.jobs.confinement.system import add_basics, pandos_data
from pando.backend.jobs.confinement.usual_view import add_usual_view
from pando.backend.jobs.confinement.variables import allowed_variables
from pando.backend.jobs.environment import ask_login_shell, job_environment, pnpm_store
from pando.backend.jobs.sandbox import bubblewrap, complaint_of, job_settings, why_bubblewrap_fails
from pando.backend.languages.interface import Surroundings
from pando.backend.sibling.git.repository import repository_folder
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.folder_copies import erase
from pando.backend.workspace.workspace import Workspace

_WITHOUT_NETWORK = {
    # uv then builds the project from its cache, instead of asking the index first.
    "UV_OFFLINE": "1",
    # Its failed connection would read as the reason why `npm test` failed.
    "npm_config_update_notifier": "false",
}


@dataclass(frozen=True)
class Access:
    """What a program gets besides the toolchains. It starts in `folder`, and may write there.

    `readable` and `writable` appear at their own paths, and the sockets in them can be reached. `programs` are folders
    that count like those on the PATH. `surroundings` bring what the project's dependencies need. `home` is a folder of
    the caller's that becomes the home; without it the program gets an empty one. `loopback` is the command that enters
    a network which it shares with others; without that or the `network` it has a loopback to itself.

    `variables` names more of the person's. Each of `files` is a source, where it appears, and whether it is writable.
    """

    folder: Path
    network: bool = False
    readable: Sequence[Path] = ()
    writable: Sequence[Path] = ()
    programs: Sequence[Path] = ()
    surroundings: Surroundings | None = None
    home: Path | None = None
    loopback: Sequence[str] = ()
    variables: Collection[str] = ()
    files: Sequence[tuple[Path, Path, bool]] = ()


@dataclass(frozen=True)
class Sandbox:
    """A command goes after `prefix`, whose last program is bubblewrap and takes further options."""

    prefix: list[str]
    variables: dict[str, str]
    network: bool = True


class Confinement:
    def __init__(self, workspace: Workspace) -> None:
        self._locations = workspace.locations
        self._folder = workspace.locations.folder.resolve() / "jobs"
        self._layers = CacheLayers(self._folder / "caches/packages")
        self._lock = threading.Lock()
        self._login: dict[str, str] | None = None
        erase(self._folder / "scratch")

    @property
    def why_off(self) -> str | None:
        """Why nothing is confined, or None."""
        return self._why_bubblewrap_fails if job_settings().confine else "your settings say `confine = false`"

    @property
    def login(self) -> dict[str, str]:
        """All of the person's variables."""
        with self._lock:
            self._login = self._login or {"HOME": str(Path.home())} | job_environment(ask_login_shell())
            return self._login

    @contextlib.contextmanager
    def private(self, access: Access) -> Iterator[Sandbox]:
        """Nothing of the person's. The program must have ended when the block does. Raises OSError."""
        settings = job_settings()
        named = (*settings.variables, *access.variables)
        if self.why_off:
            yield Sandbox([], allowed_variables(self.login, named, None))
            return
        with self._scratch() as scratch:
            layout, toolchains = Layout(), self._view.toolchains(access.surroundings, access.programs)
            self._view.add_to(layout, access.surroundings, toolchains)
            self._add_home(layout, access.home or scratch / "home", shares_cache=bool(access.home))
            caches = self._caches(access)
            for cache in caches:
                if self._has_overlays:
                    layout.add(cache.place, *self._layers.overlay(cache, scratch if access.network else None))
                else:
                    layout.add(cache.place, *self._layers.without_overlay(cache, network=access.network))
            layout.show(self._granted(settings.readable))
            variables = allowed_variables(self.login, named, self._view.tool_paths(toolchains))
            try:
                yield self._sandbox(layout, access, scratch, variables)
            finally:
                if access.network and self._has_overlays:
                    self._layers.keep_downloads(caches, scratch)

    @contextlib.contextmanager
    def usual(self, access: Access) -> Iterator[Sandbox]:
        """For the person's own jobs: their files, read-only, and all their variables. Raises OSError."""
        if self.why_off:
            yield Sandbox([], dict(self.login))
            return
        with self._scratch() as scratch:
            layout, checkout = Layout(), self._locations.checkout
            surroundings = access.surroundings or Surroundings(checkout, checkout)
            others = [fork.sibling for fork in self._locations.of_all_forks()]
            add_usual_view(
                layout, self.login, surroundings, [*self._protected, *others], self.pnpm_store, network=access.network
            )
            yield self._sandbox(layout, access, scratch, self.login)

    def can_show(self, path: Path) -> bool:
        """Whether it neither is nor holds the checkout, Pando's data or the person's home."""
        return self._view.can_show_whole(path)

    def kept_files(self) -> list[Path]:
        """What jobs have left in their homes and caches. It can be deleted while none runs."""
        homes = (path for fork in self._locations.of_all_forks() for path in fork.fork_data.glob("jobs/home/*"))
        return [*homes, *self._folder.glob("caches/home/*"), *self._folder.glob("caches/packages/*/*")]

    @property
    def pnpm_store(self) -> Path:
        return pnpm_store(self._locations.checkout, self.login)

    def _sandbox(self, layout: Layout, access: Access, scratch: Path, variables: dict[str, str]) -> Sandbox:
        (scratch / "tmp").mkdir()
        add_basics(layout, self._locations, scratch / "tmp", network=access.network)
        writable = self._granted(job_settings().writable)
        layout.show(writable, writable=True)
        # The host runs what is in these.
        layout.show(path for path in (platformdirs.user_cache_path("pando"), sys.prefix) if within(path, writable))
        layout.show(access.readable)
        layout.show([*access.writable, access.folder], writable=True)
        layout.keep_socket_folders([*access.readable, *access.writable, access.folder])
        for source, place, is_writable in access.files:
            layout.add(place, "--bind" if is_writable else "--ro-bind", str(source))
        network = [] if access.network or access.loopback else ["--unshare-net"]
        options = [*network, *layout.arguments(), "--remount-ro", "/", "--chdir", str(access.folder)]
        prefix = [*(() if access.network else access.loopback), *bubblewrap(), *options]
        variables = variables | {"TMPDIR": "/tmp"} | ({} if access.network else _WITHOUT_NETWORK)
        return Sandbox(prefix, variables, access.network)

    def _granted(self, paths: Sequence[str]) -> list[str]:
        """Of the folders in the person's settings, those that are neither the checkout's nor Pando's."""
        if not paths:
            return []
        barred = [os.path.realpath(path) for path in (*self._protected, *pandos_data(self._locations))]
        expanded = filter(os.path.isabs, map(os.path.expanduser, paths))
        return [path for path in expanded if not within(os.path.realpath(path), barred)]

    def _add_home(self, layout: Layout, own: Path, *, shares_cache: bool) -> None:
        """Homes are apart, since a job that deleted another's mount point would unmount what is there."""
        shared = self._folder / "caches/home"
        for folder in (own, shared):
            folder.mkdir(parents=True, exist_ok=True)
        tree = Tree(own)
        for path, text in registry_files(self.login).items():
            wanted = Draft(path, "file", 0o644, text.encode())
            # Jobs that start at once would write through one scratch file.
            with self._lock:
                if tree.read(path) != wanted:
                    tree.put(wanted)
        for name in spellings(self.login["HOME"]):
            if name != "/":
                layout.replace(name, own.resolve())
            if shares_cache:
                layout.replace(os.path.join(name, ".cache"), shared)

    def _caches(self, access: Access) -> list[Cache]:
        store = self.pnpm_store
        # Outside the private home, a job has nowhere to start a store.
        if access.network and "PNPM_HOME" in self.login:
            with contextlib.suppress(OSError):
                store.mkdir(parents=True, exist_ok=True)
        writable = self._granted(job_settings().writable)
        caches = (cache for cache in persons_caches(self.login, store) if not within(cache.place, writable))
        return [cache for cache in caches if self._view.can_show_whole(cache.original)]

    @contextlib.contextmanager
    def _scratch(self) -> Iterator[Path]:
        (self._folder / "scratch").mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(dir=self._folder / "scratch"))
        try:
            yield folder
        finally:
            erase(folder)

    @cached_property
    def _why_bubblewrap_fails(self) -> str | None:
        return why_bubblewrap_fails()

    @cached_property
    def _has_overlays(self) -> bool:
        """It depends on bubblewrap's version, the kernel's, and the disks."""
        with self._scratch() as scratch:
            caches = self._caches(Access(scratch))
            words = [word for cache in caches for word in (*self._layers.overlay(cache, scratch), str(scratch))]
            return bool(caches) and complaint_of([*bubblewrap(), "--ro-bind", "/", "/", *words]) is None

    @cached_property
    def _protected(self) -> list[Path]:
        checkout = self._locations.checkout
        # In a worktree or a submodule, .git is a file that says where the repository is.
        pointers = (folder / ".git" for folder in checkout.parents)
        return [checkout, repository_folder(checkout) or checkout, *pointers]

    @cached_property
    def _view(self) -> PrivateView:
        return PrivateView(self._locations, self.login, self._protected)
