"""A repository of the sibling's own, which borrows the checkout's objects and can change nothing of the checkout's.

It is built afresh and then moved in. Git is never run in the one that is in place, whose hooks a job may have written.
"""

import contextlib
import os
import shutil
import subprocess
from pathlib import Path

from pando.backend.sibling.find_drafts import RESCUED
from pando.backend.sibling.tree import OWN_PREFIX, Tree
from pando.backend.store.forks import ForkSettings
from pando.backend.workspace.capture.git import ask_git, git_state
from pando.backend.workspace.sibling_marks import DOT_PANDO
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_SETTING = "sibling-repository"
_NO_HOOKS = ("-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null")
_COPIED_FILES = ("info/exclude", "info/attributes", "shallow")
_COPIED_SETTINGS = ("user.name", "user.email", "core.autocrlf", "core.eol", "core.filemode", "core.excludesFile")


def provide_repository(workspace: Workspace, view: View, tree: Tree) -> None:
    """It mirrors the checkout's as of the snapshot's base, so it is renewed after a sync or an approval."""
    settings, base = workspace.settings, workspace.snapshot(view.snapshot_id).base_id
    built_for, exists = settings.setting(_SETTING) or (0, False)
    if base <= built_for and (not exists or tree.status(".git")):
        return
    checkout = workspace.locations.checkout
    exists = False
    with contextlib.suppress(subprocess.SubprocessError), tree.scratch() as scratch:
        state = git_state(checkout)
        if state.commit or state.branch:
            _build(checkout, scratch, state.commit, state.branch)
            tree.install(scratch / ".git", ".git")
            exists = True
    settings.set_setting(_SETTING, [max(base, built_for), exists])


def forget_repository(settings: ForkSettings) -> None:
    """Have it built again, since the objects that it borrows have moved."""
    settings.set_setting(_SETTING, None)


def repository_folder(checkout: Path) -> Path | None:
    """Where the checkout's objects and references are, which for a worktree is somewhere else."""
    found = ask_git(checkout, "rev-parse", "--git-common-dir")
    return (checkout / found).resolve() if found else None


def _build(checkout: Path, scratch: Path, commit: str | None, branch: str | None) -> None:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}

    def git(*arguments: str, given: str = "") -> str:
        command = ["git", *_NO_HOOKS, "-C", str(scratch), *arguments]
        done = subprocess.run(
            command, input=os.fsencode(given), env=environment, capture_output=True, check=True, timeout=60
        )
        return os.fsdecode(done.stdout).strip()

    own, theirs = scratch / ".git", repository_folder(checkout) or checkout / ".git"
    scratch.mkdir()
    git("init", "-q", "--template=", f"--object-format={'sha256' if len(commit or '') == 64 else 'sha1'}")
    (own / "info").mkdir(exist_ok=True)
    (own / "objects/info/alternates").write_bytes(os.fsencode(theirs / "objects") + b"\n")
    for name in _COPIED_FILES:
        with contextlib.suppress(FileNotFoundError):
            shutil.copyfile(theirs / name, own / name)
    with (own / "info/exclude").open("a") as excluded:
        excluded.write(f"\n/{DOT_PANDO}\n{OWN_PREFIX}*\n*{RESCUED}\n*{RESCUED}-*\n")
    for name in _COPIED_SETTINGS:
        if value := ask_git(checkout, "config", "--local", name):
            git("config", name, value)
    listed = ("--format=update %(refname) %(objectname)", "refs/heads", "refs/tags", "refs/remotes")
    if references := ask_git(checkout, "for-each-ref", *listed):
        git("update-ref", "--no-deref", "--stdin", given=references + "\n")
    if branch:
        git("symbolic-ref", "HEAD", f"refs/heads/{branch}")
    elif commit:
        git("update-ref", "--no-deref", "HEAD", commit)
    if not commit:
        return
    # A project in a folder of its repository is the whole work tree here, so the last commit is shown cut down to it.
    if ask_git(checkout, "rev-parse", "--show-prefix"):
        folder = ask_git(checkout, "rev-parse", "HEAD:./") or git("mktree")
        _, _, rest = git("cat-file", "commit", commit).partition("\n")
        git("replace", commit, git("hash-object", "-w", "-t", "commit", "--stdin", given=f"tree {folder}\n{rest}\n"))
    git("read-tree", "HEAD")
