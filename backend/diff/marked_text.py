"""Reading the conflicts in a marked text, and taking a side in some of them.

    <<<<<<< pando
    ours                  with_sides(text, conflicts, "theirs")   ->   theirs
    =======
    theirs
    >>>>>>> checkout

Traps:
- git in a job may write the base too, after `|||||||`. That part belongs to neither side.
- A row of seven `=` also underlines a heading. With two of them in one conflict nothing tells where ours ends, so that
  conflict is left to the editor.
- A marked file can be merged again. The inner conflict is found first, and the outer one once that is resolved.
"""

import codecs
import re
from collections.abc import Collection
from dataclasses import dataclass

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.merge_lines import conflict_marker_line
from pando.backend.model.content import ascii_compatible, comparable, encoded_like, split_lines
from pando.backend.model.replies.work import ConflictSide

_MARKER = re.compile(rb"(<{7}|\|{7}|>{7})(?: (.*?))?[\r\n]*|(={7})[\r\n]*")


@dataclass(frozen=True)
class MarkedConflict:
    """The ranges are of lines, from 0. `whole` includes the markers."""

    whole: range
    ours: range
    theirs: range
    our_label: str
    their_label: str

    def lines_of(self, side: ConflictSide) -> list[int]:
        return [*(self.ours if side != "theirs" else ()), *(self.theirs if side != "ours" else ())]


def first_new_marker(change: FileChange) -> int | None:
    """Its line. A file about conflicts may have had markers all along."""
    line = conflict_marker_line(change.new.content)
    if line is None:
        return None
    old, new = comparable(change.old.content, change.new.content)
    has_more = any(new.count(sign * 7) > old.count(sign * 7) for sign in (b"<", b">"))
    return line if has_more or conflict_marker_line(old) is None else None


def lines_of(content: bytes) -> list[bytes]:
    return split_lines(ascii_compatible(content).removeprefix(codecs.BOM_UTF8))


def new_conflicts(change: FileChange) -> list[MarkedConflict]:
    """Those whose two sides can be told apart, and that the old text did not have."""
    lines, old = lines_of(change.new.content), ascii_compatible(change.old.content)
    conflicts = []
    markers: list[tuple[bytes, int, str]] = []
    for index, line in enumerate(lines):
        match = _MARKER.fullmatch(line)
        if not match:
            continue
        marker = (line[:1], index, (match[2] or b"").decode(errors="replace"))
        markers = [marker] if marker[0] == b"<" else [*markers, marker]
        if b"".join(sign for sign, _, _ in markers) in (b"<=>", b"<|=>"):
            start, ours_end, divider = markers[0][1], markers[1][1], markers[-2][1]
            sides = range(start + 1, ours_end), range(divider + 1, index)
            if b"".join(lines[start : index + 1]) not in old:
                conflicts.append(MarkedConflict(range(start, index + 1), *sides, markers[0][2], marker[2]))
    return conflicts


def with_sides(content: bytes, conflicts: Collection[MarkedConflict], side: ConflictSide) -> bytes:
    """The text with that side in the place of each of these conflicts, in its own encoding."""
    lines = lines_of(content)
    for conflict in sorted(conflicts, key=lambda conflict: conflict.whole.start, reverse=True):
        lines[conflict.whole.start : conflict.whole.stop] = [lines[index] for index in conflict.lines_of(side)]
    mark = codecs.BOM_UTF8 if content.startswith(codecs.BOM_UTF8) else b""
    return encoded_like(mark + b"".join(lines), content)
