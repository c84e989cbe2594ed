"""Keeping this machine's paths out of the project's repository."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from pando.backend.agents.clients.files import Change, by_file
from pando.backend.workspace.capture.git import ask_git


def exclusions(checkout: Path, changes: Sequence[Change]) -> list[Change]:
    """What makes this clone's git ignore the files that the changes would create in the checkout."""
    new = [each.path for each in changes if each.path.is_relative_to(checkout) and not os.path.lexists(each.path)]
    seen = [path for path in new if ask_git(checkout, "check-ignore", str(path)) is None]
    return _excluding(checkout, seen)


def lifted_exclusions(checkout: Path, removals: Sequence[Change]) -> list[Change]:
    """What takes those lines out again, for the files that are going."""
    going = [each.path for each in removals if each.path.is_relative_to(checkout) and each.empties()]
    return [change.reversed() for change in _excluding(checkout, going)]


def _excluding(checkout: Path, paths: Sequence[Path]) -> list[Change]:
    if not paths or not (excludes := ask_git(checkout, "rev-parse", "--git-path", "info/exclude")):
        return []
    prefix = re.sub(r"[][*?\\]", r"\\\g<0>", ask_git(checkout, "rev-parse", "--show-prefix") or "")
    file = Path(os.path.normpath(checkout / excludes))
    return by_file(Change.of_block(file, f"/{prefix}{path.relative_to(checkout)}\n") for path in paths)


def is_tracked(checkout: Path, path: Path) -> bool:
    return path.is_relative_to(checkout) and bool(ask_git(checkout, "ls-files", "--", str(path.relative_to(checkout))))
