"""The names that files had before git saw them renamed.

After `git mv keys.json private/keys.json`, the commits before hold the same secrets under `keys.json`.
"""

import contextlib
import subprocess
from collections.abc import Collection

from pando.backend.sibling.git.scratch import ScratchRepository

# Git compares each file of each commit with each path that it is given.
_MOST_PATHS = 200


def earlier_names(scratch: ScratchRepository, tips: Collection[str], paths: set[bytes]) -> set[bytes]:
    """Through any number of renames, in the history of `tips`."""
    known, wanted = set(paths), paths
    while wanted := {old for old, new in _renames_near(scratch, tips, wanted) if new in wanted} - known:
        known |= wanted
    return known - paths


def _renames_near(scratch: ScratchRepository, tips: Collection[str], paths: set[bytes]) -> list[tuple[bytes, bytes]]:
    """All renames in the commits that touch these paths, since looking for them in every commit is slow."""
    if not (tips and paths):
        return []
    named = paths if len(paths) <= _MOST_PATHS else {path.partition(b"/")[0] for path in paths}
    asked = b"".join(line + b"\n" for line in (*map(str.encode, tips), b"--", *named))
    # A partial clone lacks old contents, and then only shows the renames that changed nothing. It may lack trees too.
    for similarity in ("-M", "-M100%"):
        with contextlib.suppress(subprocess.CalledProcessError):
            commits = scratch.run("rev-list", "--full-history", "--stdin", given=asked, GIT_LITERAL_PATHSPECS="1")
            options = ("-r", "-z", "--no-commit-id", "--name-status", "--diff-filter=R", similarity)
            fields = scratch.run("diff-tree", "--stdin", *options, given=commits).split(b"\0")
            return list(zip(fields[1::3], fields[2::3], strict=True))
    return []
