"""The source in the checkout that `.pandoignore` keeps out of the workspace.

An edit can break it all the same, so it is read from the checkout as it is now. Nothing of it but its paths may reach
a result or the store.
"""

import contextlib
import functools
import os
import posixpath
import stat
import time
from collections.abc import Iterator
from pathlib import Path

from pando.backend.languages.capabilities.unjudged import UnjudgedFile
from pando.backend.languages.code_files import code_by_suffix, code_in
from pando.backend.model.cache import Cache
from pando.backend.model.content import decode_text
from pando.backend.model.ids import DocumentId, VersionId
from pando.backend.model.limits import MAX_SOURCE_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.workspace.capture.gitignore import IgnoreRules
from pando.backend.workspace.capture.stable_read import stamp_of
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_RULES = ".pandoignore"
_NOT_SOURCE = (".git", "node_modules", "site-packages", "__pycache__")
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta")
# On the coarsest disks, a folder written this recently can be written again with no change in its time.
_SETTLING_NANOSECONDS = 2_000_000_000


class IgnoredSource:
    """A folder is listed again only when it has changed, so a large one of data costs little."""

    def __init__(self, workspace: Workspace) -> None:
        self._checkout = workspace.locations.checkout
        self._withheld = workspace.store.withheld
        self._listings: Cache[str, tuple[int, list[tuple[str, bool]]]] = Cache(500_000)

    def files(self, view: View) -> list[UnjudgedFile]:
        """Those that can import TypeScript or Python."""
        return [file for path in self._listed(view) if (file := self._file(path))]

    def paths(self, view: View) -> list[str]:
        """Of all that may be source or be imported as JSON, and of such files among the withheld."""
        found, pending = self._listed(view), list(self._withheld.paths())
        while pending:
            path = pending.pop()
            if os.path.isdir(location := self._checkout / path) and not location.is_symlink():
                pending += [f"{path}/{name}" for name, _ in self._listing(path)]
            elif path not in view.manifest.by_path and (path.endswith(".json") or code_by_suffix(location.name)):
                found.append(path)
        return found

    def _listed(self, view: View) -> list[str]:
        manifest = view.manifest
        # The rules may be ignored themselves, by git or by their own `*`.
        named = [path for path in (*manifest.by_path, *self._withheld.paths()) if path.endswith(f"/{_RULES}")]
        empty = [each.path for each in manifest if each.kind == "directory" and each.path not in manifest.children]
        homes = {"", *map(posixpath.dirname, named), *empty}
        if not any(os.path.isfile(f"{self._checkout}/{home}/{_RULES}") for home in homes):
            return []
        return sorted(path for path in self._walk(view) if path not in manifest.by_path)

    def _walk(self, view: View) -> Iterator[str]:
        pending, derived = [("", IgnoreRules(), False)], {*view.surroundings.mounts, *self._withheld.paths()}
        while pending:
            folder, rules, is_inside = pending.pop()
            listing = self._listing(folder)
            if (_RULES, False) in listing:
                rules = rules.with_file(self._checkout / folder / _RULES, folder)
            for name, is_folder in listing:
                path = f"{folder}/{name}" if folder else name
                if path in derived or (not is_folder and path in view.manifest.by_path):
                    continue
                is_ignored = is_inside or rules.ignores(path, is_folder)
                if is_folder:
                    pending.append((path, rules, is_ignored))
                elif is_ignored:
                    yield path

    def _listing(self, folder: str) -> list[tuple[str, bool]]:
        """Each name that matters, and whether it is a folder's. Links are not followed."""
        try:
            changed = os.stat(self._checkout / folder).st_mtime_ns
            if (known := self._listings.get(folder)) and known[0] == changed:
                return known[1]
            with os.scandir(self._checkout / folder) as children:
                found = [(each.name, each.is_dir(follow_symlinks=False)) for each in children if _matters(each)]
        except OSError:
            return []
        if folder and any(os.path.exists(self._checkout / folder / mark) for mark in _ENVIRONMENT_MARKS):
            found = []
        if time.time_ns() - changed > _SETTLING_NANOSECONDS:
            self._listings.put(folder, (changed, found), len(found) + 1)
        return found

    def _file(self, path: str) -> UnjudgedFile | None:
        location = self._checkout / path
        try:
            status = location.lstat()
        except OSError:
            return None
        if not stat.S_ISREG(status.st_mode):
            return None
        code = code_in(location.name, functools.partial(_content, location, 2000))
        if code is None or code.family is None:
            return None
        entry = Entry(DocumentId(0), VersionId(0), path, "file", stat.S_IMODE(status.st_mode), status.st_size)
        key = (str(location), *stamp_of(status))
        return UnjudgedFile(entry, code, key, lambda: decode_text(_content(location, 4 * MAX_SOURCE_BYTES)), True)


def _matters(child: os.DirEntry[str]) -> bool:
    name = child.name
    if child.is_dir(follow_symlinks=False):
        return name not in _NOT_SOURCE
    if "." not in name:
        return os.access(child.path, os.X_OK)
    return name == _RULES or name.endswith(".json") or code_by_suffix(name) is not None


def _content(location: Path, most: int) -> bytes:
    with contextlib.suppress(OSError), location.open("rb") as file:
        return file.read(most)
    return b""
