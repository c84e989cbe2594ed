"""Merging the lines of one file three ways, by git's merge-file. Without git, only changes far apart merge."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

from pando.backend.model.content import (
    ascii_compatible,
    comparable,
    encoded_like,
    is_binary,
    split_lines,
    wide_encoding,
)

_MARKED = re.compile(rb"^(?:\xef\xbb\xbf)?<{7}(?: .*)?\r?$|^={7}\r?$|^>{7}(?: .*)?\r?$", re.MULTILINE)
_MOST_COUNTED_CONFLICTS = 127
_SECONDS = 60


@dataclass(frozen=True, slots=True)
class Labels:
    """What the two sides are called in markers and messages, such as "fork ash" or "snapshot 12"."""

    ours: str
    theirs: str


CHECKOUT = Labels("pando", "checkout")
_OWN_LABELS = (b"pando", b"checkout", b"fork", b"snapshot")


@dataclass(frozen=True, slots=True)
class MergedText:
    """Where the sides conflict, `content` has ours, and `marked` has both between markers. Otherwise that is None."""

    content: bytes
    marked: bytes | None = None


def conflict_marker_line(content: bytes) -> int | None:
    """The line of the first marker that opens or closes a conflict. A row of = alone also underlines headings."""
    content = ascii_compatible(content)
    if not (b"<<<<<<<" in content or b">>>>>>>" in content) or is_binary(content):
        return None
    markers = list(_MARKED.finditer(content))
    signs = b"".join(marker[0].removeprefix(b"\xef\xbb\xbf")[:1] for marker in markers)
    whole = re.search(rb"<=+>", signs)
    own = (marker for marker in markers if b"".join(marker[0].split()[1:2]) in _OWN_LABELS)
    first = markers[whole.start()] if whole else next(own, None)
    return content.count(b"\n", 0, first.start()) + 1 if first else None


def merge_lines(base: bytes, ours: bytes, theirs: bytes, *, labels: Labels = CHECKOUT) -> MergedText:
    """Bytes stay as they are, except that a side which converted the line ends or the encoding has its way."""
    model = theirs if wide_encoding(ours) == wide_encoding(base) else ours
    base, ours, theirs = comparable(base, ours, theirs)
    ends = [line_end(text) for text in (base, ours, theirs)]
    if all(ends) and len(set(ends)) > 1:
        wanted = ends[2] if ends[1] == ends[0] else ends[1]
        base, ours, theirs = (text.replace(b"\r\n", b"\n").replace(b"\n", wanted) for text in (base, ours, theirs))
    try:
        merged = _by_git(base, ours, theirs, labels)
    except (OSError, subprocess.SubprocessError):
        merged = _by_ends(base, ours, theirs, labels)
    return MergedText(encoded_like(merged.content, model), merged.marked and encoded_like(merged.marked, model))


def marked(ours: bytes, theirs: bytes, labels: Labels, *, like: bytes = b"") -> bytes:
    """Two texts between markers, whose lines end as theirs do, or as those of the file that they are `like`."""
    end = line_end(like) or line_end(ours) or line_end(theirs) or b"\n"
    ours, theirs = (text + end if text and not text.endswith(b"\n") else text for text in (ours, theirs))
    first, last = labels.ours.encode(), labels.theirs.encode()
    return b"<<<<<<< %s%s%s=======%s%s>>>>>>> %s%s" % (first, end, ours, end, theirs, last, end)


def line_end(text: bytes) -> bytes:
    """That of all its lines; empty if they differ, or there is none."""
    both, feeds = text.count(b"\r\n"), text.count(b"\n")
    return b"" if not feeds or 0 < both < feeds else b"\r\n" if both else b"\n"


def _by_git(base: bytes, ours: bytes, theirs: bytes, labels: Labels) -> MergedText:
    with tempfile.TemporaryDirectory(prefix="pando-merge-") as folder:
        for name, text in (("ours", ours), ("base", base), ("theirs", theirs)):
            Path(folder, name).write_bytes(text)
        text, conflicts = _merge_file(folder, "-L", labels.ours, "-L", "base", "-L", labels.theirs)
        return MergedText(_merge_file(folder, "--ours")[0], text) if conflicts else MergedText(text)


def _merge_file(folder: str, *options: str) -> tuple[bytes, int]:
    # No setting of the user's, and no repository around the folder, may change the result.
    apart = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_DIR": os.devnull}
    done = subprocess.run(
        ["git", "merge-file", "--stdout", "--quiet", *options, "ours", "base", "theirs"],
        cwd=folder,
        env={"PATH": os.environ.get("PATH", os.defpath), **apart},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=_SECONDS,
    )
    # A git that is only a stub, as on a Mac without developer tools, fails with 1 and writes nothing.
    if not 0 <= done.returncode <= _MOST_COUNTED_CONFLICTS or (done.returncode and not done.stdout):
        raise subprocess.CalledProcessError(done.returncode, "git merge-file")
    return done.stdout, done.returncode


def _by_ends(base: bytes, ours: bytes, theirs: bytes, labels: Labels) -> MergedText:
    """Each side is taken to have replaced one stretch: all that lies between its first and its last change."""
    lines, mine, other = map(split_lines, (base, ours, theirs))
    for first, second in ((mine, other), (other, mine)):
        after_first, before_second = _shared_ends(lines, first)[1], _shared_ends(lines, second)[0]
        if len(lines) - after_first < before_second:
            cut = len(lines) - after_first
            return MergedText(b"".join(first[: len(first) - after_first] + second[cut:]))
    if ours == theirs:
        return MergedText(ours)
    head, tail = _shared_ends(mine, other)
    inner = marked(b"".join(mine[head : len(mine) - tail]), b"".join(other[head : len(other) - tail]), labels)
    return MergedText(ours, b"".join([*mine[:head], inner, *mine[len(mine) - tail :]]))


def _shared_ends(left: list[bytes], right: list[bytes]) -> tuple[int, int]:
    shortest = min(len(left), len(right))
    head = next((n for n in range(shortest) if left[n] != right[n]), shortest)
    return head, next((n for n in range(shortest - head) if left[-1 - n] != right[-1 - n]), shortest - head)
