"""Walking a checkout: what belongs in history, what stays beside it, and what is left out."""

import functools
import os
import stat
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from pando.backend.languages.packages.python_bytecode import CACHES, INSTALL_OUTPUT
from pando.backend.languages.packages.python_environment import is_environment
from pando.backend.model.limits import MAX_FILE_BYTES, MAX_PROJECT_BYTES, MAX_PROJECT_ENTRIES, MIB
from pando.backend.model.manifest import EntryKind, folders_of
from pando.backend.model.refusal import Refusal
from pando.backend.store.withheld import Decision, Reason
from pando.backend.workspace.capture.build_output import is_build_output
from pando.backend.workspace.capture.git import GitState, git_state
from pando.backend.workspace.capture.gitignore import IgnoreRules
from pando.backend.workspace.capture.secret_files import is_likely_secret, secrets_in
from pando.backend.workspace.capture.worktrees import is_worktree
from pando.backend.workspace.locations import Locations, check_capturable
from pando.backend.workspace.settings import Section, read_section, user_settings_file
from pando.backend.workspace.sibling_marks import DOT_PANDO, project_shown_by

_CLIENT_FOLDERS = (".claude", ".codex", ".cursor", ".gemini", ".vscode")
_KINDS: dict[int, EntryKind] = {stat.S_IFREG: "file", stat.S_IFDIR: "directory", stat.S_IFLNK: "symlink"}


class CaptureSettings(Section, frozen=True):
    """`output` adds patterns, as in .gitignore, to the ignored paths that the sibling gets."""

    secrets: bool = False
    output: tuple[str, ...] = ()

    def allows(self, root: Path, path: str) -> bool:
        """Whether the sibling gets an ignored path of the checkout, or of a copy of it."""
        if self.secrets or _output_rules(self.output).ignores(path, os.path.isdir(root / path)):
            return True
        return is_build_output(root / path)


@functools.cache
def _output_rules(patterns: tuple[str, ...]) -> IgnoreRules:
    return IgnoreRules().with_text("\n".join(patterns).encode(), "")


def capture_settings() -> CaptureSettings:
    return read_section("capture", CaptureSettings, user_settings_file())


@dataclass(frozen=True, slots=True)
class Found:
    path: str
    kind: EntryKind
    status: os.stat_result


@dataclass
class Scan:
    """`dependencies` are the node_modules folders, and `environments` Python's.

    `derived` is ignored build output, and `caches` and `worktrees` are not copied. The other ignored paths are
    `withheld`, as are `secrets`, which would otherwise be in history. Those and the `skipped` paths have a reason.
    """

    git: GitState
    checkout: Path
    settings: CaptureSettings
    decisions: Mapping[str, Decision]
    found: list[Found] = field(default_factory=list)
    dependencies: list[str] = field(default_factory=list)
    environments: list[str] = field(default_factory=list)
    derived: list[str] = field(default_factory=list)
    caches: list[str] = field(default_factory=list)
    worktrees: list[str] = field(default_factory=list)
    skipped: list[tuple[str, str]] = field(default_factory=list)
    withheld: dict[str, Reason] = field(default_factory=dict)
    secrets: dict[str, str] = field(default_factory=dict)

    def is_wanted(self, path: str) -> bool:
        """Whether git tracks it or the person has asked for it."""
        return path in self.git.tracked or self.decisions.get(path) == "taken"

    def withhold_secret(self, path: str, why: str) -> None:
        self.withheld[path], self.secrets[path] = "secret", why
        self.skipped.append(
            (path, f"It looks like a secret ({why}). The person can take it with `pando grant history`.")
        )

    def withholds_content(self, found: Found, content: bytes, earlier: bytes = b"") -> bool:
        """For a file that has been read. A secret that history holds already, in `earlier`, is no reason."""
        if found.kind != "file" or self.settings.secrets or self.is_wanted(found.path):
            return False
        secrets = secrets_in(found.path, content)
        if new := secrets and sorted(secrets.keys() - secrets_in(found.path, earlier).keys()):
            self.withhold_secret(found.path, secrets[new[0]])
        return bool(new)


def scan_checkout(locations: Locations, decisions: Mapping[str, Decision] | None = None) -> Scan:
    """Reads no file of the project, so a project past the limits is refused quickly."""
    checkout = locations.checkout
    if not os.path.isdir(checkout):
        hint = "The workspace is whole. Put it back, or run `pando relocate` where it is now, or save the work with "
        raise Refusal("not-found", f"The checkout {checkout} has been moved or deleted.", f"{hint}`pando export`.")
    check_capturable(checkout)
    scan = Scan(git_state(checkout), checkout, capture_settings(), decisions or {})
    inherited = IgnoreRules()
    for path, folder in scan.git.excludes:
        inherited = inherited.with_file(path, str(folder).rstrip("/"))
    pending, size = [("", inherited, IgnoreRules())], 0
    while pending:
        folder_path, ignored, excluded = pending.pop()
        folder = checkout / folder_path
        try:
            names = sorted(os.listdir(folder))
        except OSError as error:
            if not folder_path:
                raise Refusal(
                    "not-found", f"{checkout} cannot be read: {error.strerror}.", "Check its mode."
                ) from error
            scan.skipped.append((folder_path, f"It cannot be read: {error.strerror}."))
            continue
        if ".gitignore" in names:
            ignored = ignored.with_file(folder / ".gitignore", str(folder))
        if ".pandoignore" in names:
            excluded = excluded.with_file(folder / ".pandoignore", str(folder))
        for name in names:
            relative = f"{folder_path}/{name}" if folder_path else name
            if name == ".git" or f"{folder}/{name}" == str(locations.home):
                continue
            if "-pando" in name and project_shown_by(folder / name):
                continue
            if found := _judge(scan, f"{folder}/{name}", relative, ignored, excluded):
                scan.found.append(found)
                size += found.status.st_size if found.kind == "file" else 0
                _check_size(checkout, len(scan.found), size)
                if found.kind == "directory":
                    pending.append((relative, ignored, excluded))
    scan.found.sort(key=lambda found: found.path)
    _leave_out_holders(scan)
    return scan


def _leave_out_holders(scan: Scan) -> None:
    """A folder that is there only for worktrees, or for a client's ignored settings, is not the project's."""
    settings = [path for path in (*scan.derived, *scan.withheld) if path.partition("/")[0] in _CLIENT_FOLDERS]
    holders = {folder for path in (*scan.worktrees, *settings) for folder in folders_of(path)}
    if holders:
        needed = {folder for each in scan.found if each.path not in holders for folder in folders_of(each.path)}
        scan.found = [each for each in scan.found if each.path not in holders or each.path in needed]


def _judge(scan: Scan, absolute: str, path: str, ignored: IgnoreRules, excluded: IgnoreRules) -> Found | None:
    try:
        status = os.lstat(absolute)
    except OSError as error:
        scan.skipped.append((path, f"It cannot be read: {error.strerror}."))
        return None
    kind, (folder, _, name) = _KINDS.get(stat.S_IFMT(status.st_mode)), path.rpartition("/")
    tracked = scan.is_wanted(path)
    if excluded.ignores(absolute, kind == "directory"):
        return None
    if path == DOT_PANDO:
        scan.skipped.append((path, "In the sibling this name is Pando's own."))
    elif kind is None:
        scan.skipped.append((path, "It is a socket, a pipe or a device."))
    elif scan.decisions.get(path) == "purged":
        scan.withheld[path] = "purged"
    elif name == "node_modules" and not tracked and os.path.isdir(absolute):
        scan.dependencies.append(path)
    elif kind != "file" and not tracked and is_environment(absolute):
        scan.environments.append(path)
    elif kind == "directory" and not tracked and is_worktree(absolute):
        scan.worktrees.append(path)
    elif not tracked and CACHES.fullmatch(name):
        scan.caches.append(path)
    elif not tracked and (_is_ignored(scan, absolute, folder, kind, ignored) or INSTALL_OUTPUT.fullmatch(name)):
        if scan.settings.allows(scan.checkout, path):
            scan.derived.append(path)
        else:
            scan.withheld[path] = "ignored"
    elif kind == "file" and not tracked and not scan.settings.secrets and is_likely_secret(name):
        scan.withhold_secret(path, "by its name")
    elif status.st_size > MAX_FILE_BYTES:
        scan.skipped.append((path, f"It is larger than {MAX_FILE_BYTES // MIB} MiB."))
    else:
        return Found(path, kind, status)
    return None


def _is_ignored(scan: Scan, absolute: str, folder: str, kind: EntryKind, ignored: IgnoreRules) -> bool:
    if ignored.ignores(absolute, kind == "directory"):
        return True
    # An ignored folder is entered when git tracks something in it. The rest of it stays ignored.
    while scan.is_wanted(folder):
        absolute, folder = absolute.rpartition("/")[0], folder.rpartition("/")[0]
        if ignored.ignores(absolute, True):
            return True
    return False


def _check_size(checkout: Path, entries: int, size: int) -> None:
    if entries > MAX_PROJECT_ENTRIES or size > MAX_PROJECT_BYTES:
        raise Refusal(
            "limit-exceeded",
            f"{checkout} holds more than {MAX_PROJECT_ENTRIES:,} entries or {MAX_PROJECT_BYTES // MIB} MiB.",
            "Name a smaller folder, or list what Pando should leave out in .pandoignore.",
        )
