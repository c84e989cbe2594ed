"""Keeping this machine's paths out of the project's repository."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from pando.backend.agents.clients.files import Change
from pando.backend.workspace.capture.git import ask_git


def exclusions(checkout: Path, changes: Sequence[Change]) -> list[Change]:
    """What makes this clone's git ignore the files that the changes would create in the checkout."""
    new = [each.path for each in changes if each.path.is_relative_to(checkout) and not os.path.lexists(each.path)]
    seen = [path for path in new if ask_git(checkout, "check-ignore", str(path)) is None]
    if not seen or not (excludes := ask_git(checkout, "rev-parse", "--git-path", "info/exclude")):
        return []
    prefix = re.sub(r"[][*?\\]", r"\\\g<0>", ask_git(checkout, "rev-parse", "--show-prefix") or "")
    lines = "".join(f"/{prefix}{path.relative_to(checkout)}\n" for path in seen)
    return [Change.of_block(Path(os.path.normpath(checkout / excludes)), lines)]


def is_tracked(checkout: Path, path: Path) -> bool:
    return path.is_relative_to(checkout) and bool(ask_git(checkout, "ls-files", "--", str(path.relative_to(checkout))))
