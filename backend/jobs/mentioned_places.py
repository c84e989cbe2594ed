"""The places in the project that a line of a job's output names.

    src/a.ts(3,7): error        File "/work/shop-pando/a.py", line 3, in f        --> src/main.rs:3:7

Where a path begins cannot be told from the text, since it may hold spaces and brackets. So each beginning is tried,
longest first, against the files that exist. A relative path may be from any folder, as `go test` and `pnpm -r` print
them: every file whose path ends that way is a match, unless one is right from where the command ran.
"""

import posixpath
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

_POSITION = re.compile(
    r"""(?::\[?|\(|",\ line\ |\ line\ )(\d{1,9})(?:[:,]\ ?(\d{1,9}))?
    |(?<=\w)(?=::|[\s"')\],]|:(?![\d\[])|$)""",
    re.VERBOSE,
)
_BEGINNING = re.compile(r"""(?:^|(?<=[\s"'`(\[<>=:,@]))\S""")
_LONGEST_PATH = 400


class Mention(NamedTuple):
    """Lines and columns count from 1, and are 0 if the text has none."""

    path: str
    line: int
    column: int


def mentioned_places(text: str, paths: Collection[str], tops: Sequence[Path], folders: Sequence[str]) -> list[Mention]:
    """`tops` are where the project lies on the disk, and `folders` are those of its own in which the command ran."""
    by_name: dict[str, list[str]] = {}
    for path in paths:
        by_name.setdefault(posixpath.basename(path), []).append(path)
    found = []
    for position in _POSITION.finditer(text):
        for spelling in _spellings(text, position.start()):
            named = by_name.get(posixpath.basename(spelling), [])
            if matches := named and _meant(spelling, named, tops, folders):
                found += [Mention(path, int(position[1] or 0), int(position[2] or 0)) for path in matches]
                break
    return list(dict.fromkeys([place for place in found if place.line] or found))


def _spellings(text: str, end: int) -> Iterator[str]:
    for beginning in _BEGINNING.finditer(text, max(end - _LONGEST_PATH, 0), end):
        spelling = text[beginning.start() : end]
        yield unquote(spelling.removeprefix("file://")) if spelling.startswith("file://") else spelling


def _meant(spelling: str, named: list[str], tops: Sequence[Path], folders: Sequence[str]) -> list[str]:
    spelling = posixpath.normpath(spelling)
    if spelling.startswith("/"):
        return [path for path in named if any(spelling == f"{top}/{path}" for top in tops)]
    from_folders = {posixpath.normpath(posixpath.join(folder, spelling)) for folder in folders}
    ending = "/" + re.sub(r"^(\.\./)+", "", spelling)
    return sorted(from_folders.intersection(named) or (path for path in named if f"/{path}".endswith(ending)))
