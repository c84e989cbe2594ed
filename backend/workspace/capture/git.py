"""What git says about a checkout. Nothing here writes to the repository, and git itself is optional."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

REDIRECTIONS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


@dataclass(frozen=True)
class GitState:
    """`tracked` holds the tracked files and their folders. `excludes` are rule files with the folder they rule."""

    commit: str | None = None
    branch: str | None = None
    tracked: frozenset[str] = frozenset()
    excludes: tuple[tuple[Path, Path], ...] = ()


def ask_git(checkout: Path, *arguments: str, given: str = "") -> str | None:
    """Git's answer, or None if it has none."""
    environment = {name: value for name, value in os.environ.items() if name not in REDIRECTIONS}
    try:
        done = subprocess.run(
            ["git", "-c", "core.fsmonitor=false", "-C", checkout, *arguments],
            env=environment | {"GIT_OPTIONAL_LOCKS": "0"},
            input=os.fsencode(given),
            capture_output=True,
            timeout=60,
        )
    except (OSError, subprocess.TimeoutExpired):
        return None
    return os.fsdecode(done.stdout).removesuffix("\n") if done.returncode == 0 else None


def git_state(checkout: Path) -> GitState:
    top = ask_git(checkout, "rev-parse", "--show-toplevel")
    if top is None:
        return GitState(excludes=((checkout / ".git/info/exclude", checkout),))
    root = Path(top).resolve()
    tracked = set()
    # The first fails if a submodule is broken.
    listed = ask_git(checkout, "ls-files", "-z", "--recurse-submodules") or ask_git(checkout, "ls-files", "-z")
    for path in (listed or "").split("\0"):
        while path and path not in tracked:
            tracked.add(path)
            path = path.rpartition("/")[0]
    # A project that its enclosing repository ignores is no part of that repository.
    if root != checkout and not tracked and ask_git(checkout, "check-ignore", "-q", ".") is not None:
        return GitState()
    settings = Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config")
    personal = ask_git(checkout, "config", "--path", "core.excludesFile") or settings / "git/ignore"
    local = ask_git(checkout, "rev-parse", "--git-path", "info/exclude") or ".git/info/exclude"
    above = [folder for folder in reversed(checkout.parents) if folder.is_relative_to(root)]
    return GitState(
        commit=ask_git(checkout, "rev-parse", "--verify", "-q", "HEAD"),
        branch=ask_git(checkout, "symbolic-ref", "--short", "-q", "HEAD"),
        tracked=frozenset(tracked),
        excludes=((root / personal, root), (checkout / local, root), *((f / ".gitignore", f) for f in above)),
    )
