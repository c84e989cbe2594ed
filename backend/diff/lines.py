"""The one line diff. It is git's own algorithm, by way of libgit2, so its counts are those of `git diff --numstat`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from pando.backend.model.limits import DIFF_CONTEXT
from pando.backend.model.replies.diffs import LineMark


class LineEdit(NamedTuple):
    """A slice of the old lines, and the slice of the new ones that takes its place."""

    old_start: int
    old_end: int
    new_start: int
    new_end: int

    @property
    def old_lines(self) -> range:
        return range(self.old_start, self.old_end)

    @property
    def new_lines(self) -> range:
        return range(self.new_start, self.new_end)


class DiffLine(NamedTuple):
    """Where a line stands on the two sides, from 1. On a side that lacks it, that is where it would be."""

    mark: LineMark
    old: int
    new: int


@dataclass(frozen=True, slots=True)
class Hunk:
    """Edits that lie close together. `span` covers them with their context."""

    edits: list[LineEdit]
    span: LineEdit

    def lines(self) -> Iterator[DiffLine]:
        old, new = self.span.old_start, self.span.new_start
        for edit in self.edits:
            yield from _context(old, new, edit.old_start - old)
            yield from (DiffLine("-", line + 1, edit.new_start + 1) for line in range(edit.old_start, edit.old_end))
            yield from (DiffLine("+", edit.old_end + 1, line + 1) for line in range(edit.new_start, edit.new_end))
            old, new = edit.old_end, edit.new_end
        yield from _context(old, new, self.span.old_end - old)


def find_hunks(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    groups: list[list[LineEdit]] = []
    for edit in find_edits(old, new):
        if not groups or edit.old_start - groups[-1][-1].old_end > 2 * DIFF_CONTEXT:
            groups.append([])
        groups[-1].append(edit)
    return [Hunk(edits, _span(edits[0], edits[-1], len(old))) for edits in groups]


def widened(hunks: Sequence[Hunk], context: int, old_length: int) -> list[Hunk]:
    """The same hunks with more lines around them. No line is in two."""
    found, shown = [], 0
    for position, hunk in enumerate(hunks):
        first, last = hunk.edits[0], hunk.edits[-1]
        limit = hunks[position + 1].span.old_start if position + 1 < len(hunks) else old_length
        above, below = min(context, first.old_start - shown), min(context, limit - last.old_end)
        shown = last.old_end + below
        found.append(
            Hunk(hunk.edits, LineEdit(first.old_start - above, shown, first.new_start - above, last.new_end + below))
        )
    return found


def kept_lines(old: Sequence[bytes], new: Sequence[bytes]) -> dict[int, int]:
    """Where each old line that stayed is now."""
    kept, left, right = dict[int, int](), 0, 0
    for edit in [*find_edits(old, new), LineEdit(len(old), len(old), len(new), len(new))]:
        kept.update(zip(range(left, edit.old_start), range(right, edit.new_start), strict=True))
        left, right = edit.old_end, edit.new_end
    return kept


def find_edits(old: Sequence[bytes], new: Sequence[bytes]) -> Iterator[LineEdit]:
    # Imported here, so that a host does not wait for it to start.
    from pygit2 import Patch
    from pygit2.enums import DiffOption

    # Git ends lines at LF alone. Each line gets one, after a sign of whether it had one.
    texts = [b"".join(map(_terminated, lines)) for lines in (old, new)]
    flags = DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC
    for hunk in Patch.create_from(texts[0], texts[1], flag=flags, context_lines=0).hunks:
        # An empty range is named by the line before it.
        old_start = hunk.old_start - 1 if hunk.old_lines else hunk.old_start
        new_start = hunk.new_start - 1 if hunk.new_lines else hunk.new_start
        yield LineEdit(old_start, old_start + hunk.old_lines, new_start, new_start + hunk.new_lines)


def _terminated(line: bytes) -> bytes:
    return line[:-1] + b" \n" if line.endswith(b"\n") else line + b"\t\n"


def _span(first: LineEdit, last: LineEdit, old_length: int) -> LineEdit:
    above, below = min(DIFF_CONTEXT, first.old_start), min(DIFF_CONTEXT, old_length - last.old_end)
    return LineEdit(first.old_start - above, last.old_end + below, first.new_start - above, last.new_end + below)


def _context(old: int, new: int, count: int) -> Iterator[DiffLine]:
    return (DiffLine(" ", old + step, new + step) for step in range(1, count + 1))
