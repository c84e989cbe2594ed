"""Finding the paths at which the sibling differs from a snapshot.

What capture would leave out is no difference: ignored paths, secrets, environments and editors' swap files. Nor is a
new folder that holds only such things. After `rm b.ts; touch c.ts; mkdir out; touch out/x.log`, with `*.log` ignored:

    {"b.ts": None, "c.ts": "file"}

A file is read only if its status has changed. But two writes within one tick of the disk's clock can leave the same
status, so what was read of a young file is not remembered. The ignore rules are the sibling's own files, which change
with the head; output that was written while it was ignored stays output (see `once_ignored`).
"""

import contextlib
import os
import re
import stat
import time
from collections.abc import Container, Mapping
from functools import lru_cache
from pathlib import Path

from pando.backend.languages.packages.python_bytecode import is_left_by_python
from pando.backend.languages.packages.python_environment import is_environment
from pando.backend.model.ids import VersionId
from pando.backend.model.limits import MAX_FILE_BYTES
from pando.backend.model.manifest import Entry, EntryKind, folders_of
from pando.backend.sibling.tree import KINDS, OWN_PREFIX, Tree
from pando.backend.workspace.capture.git import git_state
from pando.backend.workspace.capture.gitignore import IgnoreRules
from pando.backend.workspace.capture.scan import capture_settings
from pando.backend.workspace.capture.secret_files import is_likely_secret
from pando.backend.workspace.capture.stable_read import stamp_of
from pando.backend.workspace.capture.worktrees import is_worktree
from pando.backend.workspace.sibling_marks import DOT_PANDO
from pando.backend.workspace.view import View

RESCUED = ".pando-rescued"
_RESCUED_NAME = re.compile(rf".+{re.escape(RESCUED)}(-[0-9a-f]{{6}})?", re.DOTALL)
# On the coarsest disks, a file written this recently can be written again with no change in its times.
SETTLING_NANOSECONDS = 2_000_000_000
# Besides the folders of tools, these are what editors keep next to a file that is open.
_NEVER_DRAFTS = re.compile(r"\.git|node_modules|\.pnpm-store|\.DS_Store|\..+\.sw[m-px]|\.#.+|#.+#|.+~")

Differences = dict[str, EntryKind | None]
_Rules = tuple[IgnoreRules, IgnoreRules]


class DraftFinder:
    def __init__(self, tree: Tree, checkout: Path, ignored_until: Mapping[str, int], stand_ins: Container[str]) -> None:
        self._tree = tree
        self._ignored_until = ignored_until
        self._stand_ins = stand_ins
        self._prefix = str(checkout)
        self._verdicts: dict[str, tuple[tuple[int, ...], VersionId, bool]] = {}
        self._takes_secrets = capture_settings().secrets
        self._inherited = IgnoreRules()
        for path, folder in git_state(checkout).excludes:
            self._inherited = self._inherited.with_file(path, str(folder).rstrip("/"))

    def written(self, entry: Entry, status: os.stat_result) -> None:
        self._verdicts[entry.path] = (stamp_of(status), entry.version_id, True)

    def is_unwritten(self, entry: Entry, status: os.stat_result) -> bool:
        """Whether this file was last seen to be the entry, and has at most been renamed since."""
        stamp, version_id, same = self._verdicts.get(entry.path, ((), None, False))
        same_mode = entry.kind != "file" or stat.S_IMODE(status.st_mode) == entry.mode
        return same and same_mode and (stamp[:3], version_id) == (stamp_of(status)[:3], entry.version_id)

    def matches(self, view: View, path: str, status: os.stat_result | None) -> bool:
        entry = view.manifest.by_path.get(path)
        if entry is None or status is None:
            return entry is None and status is None
        if KINDS.get(stat.S_IFMT(status.st_mode)) != entry.kind:
            return False
        if entry.kind == "directory":
            return True
        if entry.kind == "file" and (status.st_size, stat.S_IMODE(status.st_mode)) != (entry.size, entry.mode):
            return False
        known = self._verdicts.get(path)
        if known and known[:2] == (stamp_of(status), entry.version_id):
            return known[2]
        same = False
        with contextlib.suppress(OSError):
            same = self._tree.read(path).content == view.content(entry)
        if time.time_ns() - status.st_ctime_ns > SETTLING_NANOSECONDS:
            self._verdicts[path] = (stamp_of(status), entry.version_id, same)
        return same

    def would_ignore(self, path: str) -> bool:
        """Whether a new file at this path would be derived output."""
        rules, parts = (self._inherited, IgnoreRules()), path.split("/")
        for depth, name in enumerate(parts):
            folder = "/".join(parts[:depth])
            rules = self._rules_in(folder, self._children(folder) or {}, rules)
            if self._ignores("/".join(parts[: depth + 1]), name, depth + 1 < len(parts), rules):
                return True
        return False

    def ignored_by_rules(self, view: View) -> list[str]:
        ignored: list[str] = []
        self.differences(view, ignored)
        return [
            path
            for path in ignored
            if not (_is_never_a_draft(path, path.rpartition("/")[2]) or path in self._stand_ins)
        ]

    def derived_output(self, view: View) -> list[str]:
        """The ignored paths, less those that no build is known to bring back: what came from the checkout, what tools
        keep for themselves, secrets and repositories."""
        seeded = {each for path in view.surroundings.mounts for each in (path, *folders_of(path))}
        return sorted(
            path
            for path in set(self.ignored_by_rules(view)) - seeded
            if not is_likely_secret(path.rpartition("/")[2]) and not self._tree.status(f"{path}/.git")
        )

    def differences(self, view: View, left_out: list[str] | None = None) -> Differences:
        """Each path that differs, in order, with the kind that it now has. Ignored ones are added to `left_out`."""
        found: Differences = {}
        missing, only_derived = set(view.manifest.by_path), set[str]()
        # One that is half deleted no longer looks like an environment.
        environments = {environment.path for environment in view.surroundings.environments}
        pending = [("", (self._inherited, IgnoreRules()), False, 0)]
        while pending:
            folder, rules, all_ignored, all_ignored_until = pending.pop()
            children = self._children(folder)
            if children is None:
                missing = {path for path in missing if folder and not path.startswith(f"{folder}/")}
                continue
            rules = self._rules_in(folder, children, rules)
            for name, child in children.items():
                path = f"{folder}/{name}" if folder else name
                tracked, is_folder = path in missing, child.is_dir(follow_symlinks=False)
                ignored = (is_folder or not tracked) and (all_ignored or self._ignores(path, name, is_folder, rules))
                if not tracked and (ignored or path in environments or _is_no_source(child)):
                    only_derived.add(folder)
                    if left_out is not None:
                        left_out.append(path)
                    continue
                try:
                    status = child.stat(follow_symlinks=False)
                except OSError:
                    continue
                until = max(self._ignored_until.get(path, 0), all_ignored_until)
                if until and not tracked:
                    if is_folder:
                        only_derived.add(path)
                    elif self._was_ignored(path, status, all_ignored_until):
                        only_derived.add(folder)
                        continue
                missing.discard(path)
                kind = KINDS.get(stat.S_IFMT(status.st_mode))
                if kind and status.st_size <= MAX_FILE_BYTES and not self.matches(view, path, status):
                    found[path] = kind
                if is_folder:
                    pending.append((path, rules, ignored, until))
        _drop_output_folders(found, only_derived, view)
        return dict(sorted((found | dict.fromkeys(missing)).items()))

    def _was_ignored(self, path: str, status: os.stat_result, folder_until: int) -> bool:
        """A file that was moved into the folder later has an old time of writing, but not of status."""
        written = status.st_mtime_ns
        return written < self._ignored_until.get(path, 0) or max(written, status.st_ctime_ns) < folder_until

    def _children(self, folder: str) -> dict[str, os.DirEntry[str]] | None:
        try:
            with os.scandir(f"{self._tree.root}/{folder}") as children:
                return {child.name: child for child in children}
        except OSError:
            return None

    def _rules_in(self, folder: str, children: dict[str, os.DirEntry[str]], rules: _Rules) -> _Rules:
        def extended(inherited: IgnoreRules, name: str) -> IgnoreRules:
            with contextlib.suppress(OSError):
                if name in children and (file := self._tree.read(f"{folder}/{name}".lstrip("/"))).kind == "file":
                    added = _parsed(file.content, f"{self._prefix}/{folder}".rstrip("/"))
                    return IgnoreRules((*inherited.rules, *added.rules))
            return inherited

        return extended(rules[0], ".gitignore"), extended(rules[1], ".pandoignore")

    def _ignores(self, path: str, name: str, is_folder: bool, rules: _Rules) -> bool:
        if _is_never_a_draft(path, name) or path in self._stand_ins:
            return True
        if not is_folder and not self._takes_secrets and is_likely_secret(name):
            return True
        return any(each.ignores(f"{self._prefix}/{path}", is_folder) for each in rules)


def _is_never_a_draft(path: str, name: str) -> bool:
    return (
        bool(_NEVER_DRAFTS.fullmatch(name) or _RESCUED_NAME.fullmatch(name))
        or name.startswith(OWN_PREFIX)
        or path == DOT_PANDO
    )


def _is_no_source(new: os.DirEntry[str]) -> bool:
    """These are left out even where no rule ignores them."""
    return is_left_by_python(new.name) or (new.is_dir() and (is_environment(new.path) or is_worktree(new.path)))


def _drop_output_folders(found: Differences, only_derived: set[str], view: View) -> None:
    """A new folder that is there only for the sake of derived output is no draft."""
    needed: set[str] = set()
    for path in sorted(found, reverse=True):
        folder = path.rpartition("/")[0]
        if path in only_derived and path not in needed and path not in view.manifest.by_path:
            del found[path]
            only_derived.add(folder)
        else:
            needed.add(folder)


@lru_cache(1024)
def _parsed(content: bytes, folder: str) -> IgnoreRules:
    return IgnoreRules().with_text(content, folder)
