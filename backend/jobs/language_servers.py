"""Giving languages their servers: the user's own programs, confined like a job, each on a private copy of the project.

    servers/NAME/tree      the program that the server is shown; it goes when the server stops
    servers/NAME/cache     what the server and the compiler keep

A server may run the project's code, which may leave links in the tree. So that is written through `Tree`.
"""

import contextlib
import threading
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from pando.backend.jobs.confinement.agreement import ask_to_run_unconfined
from pando.backend.jobs.confinement.service import Access, Confinement, Sandbox
from pando.backend.jobs.run_to_end import run_to_end
from pando.backend.languages.checkers.interface import Output
from pando.backend.languages.interface import Program, Surroundings
from pando.backend.languages.lsp.client import FileChange
from pando.backend.languages.registry import LISTINGS, server_description
from pando.backend.languages.served.installed import SWITCHED_OFF, Installed, Missing, find_installed, is_switched_off
from pando.backend.model.manifest import Entry
from pando.backend.sibling.tree import Tree
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.folder_copies import erase
from pando.backend.workspace.workspace import Workspace

_SERVED = "served-languages"
_IN_FOLDER = ("/bin/sh", "-c", 'cd "$0" && exec "$@"')
_UNCONFINED = Missing(
    "its server cannot be confined on this machine",
    "Agree to unconfined commands in the workstation, and run `pando stop`.",
)


class LanguageServers:
    """Until this service is made, a workspace's served languages stay at the structure level."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._folder = workspace.locations.folder.resolve() / "servers"
        self._installed: dict[str, Installed | Missing] = {}
        self._running: set[str] = set()
        self._lock = threading.Lock()
        workspace.languages.machine = self
        # Before anybody reads facts that were stored with another answer.
        for name in workspace.view().manifest.languages:
            if server := LISTINGS[name].server:
                self.installed(server)

    def installed(self, server: str) -> Installed | Missing:
        if server not in self._installed:
            found = self._find(server)
            with self._workspace.store.database.transaction():
                self._note(server, isinstance(self._installed.setdefault(server, found), Installed))
        return self._installed[server]

    @contextlib.contextmanager
    def mirror(self, server: str, surroundings: Surroundings) -> Iterator["_Mirror"]:
        root, cache = self._folder / server / "tree", self._folder / server / "cache"
        python = {environment.path for environment in surroundings.environments}
        output = [path for path in surroundings.mounts if path not in python and not path.endswith("node_modules")]
        readable = [surroundings.root / path for path in output]
        access = Access(root, readable=readable, writable=[cache], surroundings=surroundings)
        with self._lock:
            self._running.add(server)
        try:
            erase(root)
            for folder in (root, cache):
                folder.mkdir(parents=True, exist_ok=True)
            with self._workspace.service(Confinement).private(access) as sandbox:
                mirror = _Mirror(root, cache, sandbox)
                # Generated code is among what git ignores.
                for path, origin in zip(output, readable, strict=True):
                    Tree(root).put(Draft(path, "symlink", 0o777, bytes(origin)))
                yield mirror
        finally:
            erase(root)
            self._running.discard(server)

    @contextlib.contextmanager
    def idle_folders(self) -> Iterator[list[Path]]:
        """Those of the servers that do not run, for the block to delete."""
        with self._lock:
            yield [folder for folder in self._folder.glob("*") if folder.name not in self._running]

    def _find(self, server: str) -> Installed | Missing:
        if is_switched_off():
            return SWITCHED_OFF
        description = server_description(server)
        found = find_installed(description.needs, description.install, self._workspace.service(Confinement).login)
        return _UNCONFINED if isinstance(found, Installed) and ask_to_run_unconfined(self._workspace) else found

    def _note(self, server: str, is_served: bool) -> None:
        """Facts from the structure level have no references, and those from a server have symbols that it joined."""
        database = self._workspace.store.database
        served = set(database.setting(_SERVED) or ())
        if is_served != (server in served):
            self._workspace.store.facts.clear()
            database.set_setting(_SERVED, sorted(served ^ {server}))


class _Mirror:
    def __init__(self, root: Path, cache: Path, sandbox: Sandbox) -> None:
        self.root = root
        self.cache = cache
        self.prefix: Sequence[str] = sandbox.prefix
        self.variables: Mapping[str, str] = sandbox.variables | {"XDG_CACHE_HOME": str(cache), "NO_COLOR": "1"}
        self._sandbox = sandbox
        self._written: Mapping[str, Entry] = {}

    def show(self, program: Program) -> dict[Path, FileChange]:
        tree, wanted, changes = Tree(self.root), program.manifest.by_path, {}
        for path in sorted(self._written.keys() - wanted.keys(), reverse=True):
            tree.remove(path)
            changes[self.root / path] = FileChange.DELETED
        for path, entry in wanted.items():
            if (old := self._written.get(path)) is not entry and old != entry:
                content = b"" if entry.kind == "directory" else program.content(entry)
                tree.put(Draft(path, entry.kind, entry.mode, content))
                changes[self.root / path] = FileChange.CHANGED if old else FileChange.CREATED
        self._written = wanted
        return changes

    def put(self, path: str, content: bytes) -> None:
        Tree(self.root).put(Draft(path, "file", 0o644, content))

    def run(self, command: Sequence[str], folder: str = "", variables: Mapping[str, str] | None = None) -> Output:
        whole = [*_IN_FOLDER, str(self.root / folder), *command]
        return run_to_end(whole, self.root, {**self.variables, **(variables or {})}, self._sandbox, bool)
