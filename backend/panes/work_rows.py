"""Work that may be in no snapshot yet, as rows to draw: its diff, and the conflicts of a marked file."""

from collections.abc import Sequence

from pando.backend.browse.coloured_lines import Listing, listing_of, listing_of_draft
from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.lines import DiffLine
from pando.backend.diff.marked_text import MarkedConflict
from pando.backend.model.limits import CHANGE_PAGE_ROWS, MAX_FILE_CHANGE_ROWS
from pando.backend.model.replies.diffs import ChangeRows, DiffRow, FileRow, HunkRow, LineRow, NoteRow
from pando.backend.model.replies.work import ShownConflict, ShownSide
from pando.backend.model.text import clip, printable
from pando.backend.panes.diff_rows import diff_rows, excess_notes, file_rows, hunk_heading, line_counts, lines_by_hunk
from pando.backend.panes.line_pieces import line_rows, pieces_of
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.file_trees import FileTree

_CONTEXT_LINES = 3


def work_rows(before: FileTree, after: FileTree, changes: Sequence[FileChange], offset: int) -> ChangeRows:
    """Whole files from the one at `offset` on, until a page is full. Only `after` may have drafts."""
    rows: list[DiffRow] = []
    while offset < len(changes) and len(rows) < CHANGE_PAGE_ROWS:
        change = changes[offset]
        if change.new.deleted or after.entry(change.path):
            old = None if change.old.deleted else before.entry(change.old.path)
            new = None if change.new.deleted else after.entry(change.path)
            rows += file_rows(before.view, after.view, old, new)
        else:
            rows += _draft_rows(before, change)
        offset += 1
    return ChangeRows(len(changes), rows, offset if offset < len(changes) else None)


def _draft_rows(before: FileTree, change: FileChange) -> list[DiffRow]:
    """A draft has no tree, so its hunks are named after the declarations of the older text."""
    old, new = None if change.old.deleted else before.entry(change.old.path), change.new
    header = FileRow(printable(new.path) + ("/" if new.kind == "directory" else ""), change.change)
    header.document_id = str(old.document_id) if old else ""
    rows: list[DiffRow] = [header]
    if old and old.path != new.path:
        rows.append(NoteRow(f"Moved from {printable(old.path)}."))
    if old and old.mode != new.mode:
        rows.append(NoteRow(f"Mode {old.mode:04o} → {new.mode:04o}."))
    left, right = listing_of(before.view, old) if old else None, listing_of_draft(new)
    if hidden := [side.why_not for side in (right, left) if side is not None and side.why_not]:
        return [*rows, NoteRow(hidden[0])]
    hunks = lines_by_hunk(b"" if left is None else left.text, right.text)
    header.added, header.removed = line_counts(hunks)
    lines = diff_rows(before.view, None, left, right, hunks)
    for heading, hunk in zip((row for row in lines if isinstance(row, HunkRow)), hunks, strict=False):
        as_old = [DiffLine(line.mark, line.new, line.old) for line in hunk]
        heading.within = hunk_heading(before.view, old, left, as_old).within
    return [*rows, *excess_notes(hunks), *lines]


def shown_conflicts(draft: Draft, conflicts: Sequence[MarkedConflict]) -> list[ShownConflict]:
    """As many as a file's rows have room for. Ours are drawn as removed lines, and theirs as added ones."""
    listing, shown, room = listing_of_draft(draft), list[ShownConflict](), MAX_FILE_CHANGE_ROWS
    if listing.why_not:
        return []
    edges = [0, *(edge for each in conflicts for edge in (each.whole.start, each.whole.stop)), len(listing)]
    for index, conflict in enumerate(conflicts):
        if room <= 0:
            break
        start, stop = conflict.whole.start, conflict.whole.stop
        before = range(max(edges[2 * index], start - _CONTEXT_LINES), start)
        after = range(stop, min(edges[2 * index + 3], stop + _CONTEXT_LINES))
        ours = [DiffLine("-", line + 1, line + 1) for line in conflict.ours[: MAX_FILE_CHANGE_ROWS // 2]]
        theirs = [DiffLine("+", line + 1, line + 1) for line in conflict.theirs[: MAX_FILE_CHANGE_ROWS // 2]]
        sides = _rows(listing, [*ours, *theirs])
        shown.append(
            ShownConflict(
                line=start + 1,
                before=_rows(listing, [DiffLine(" ", line + 1, line + 1) for line in before]),
                ours=ShownSide(clip(conflict.our_label, 80), [row for row in sides if row.mark == "-"]),
                theirs=ShownSide(clip(conflict.their_label, 80), [row for row in sides if row.mark == "+"]),
                after=_rows(listing, [DiffLine(" ", line + 1, line + 1) for line in after]),
                is_whole_file=len(conflict.whole) == len(listing),
            )
        )
        room -= len(sides) + 2 * _CONTEXT_LINES
    return shown


def _rows(listing: Listing, lines: list[DiffLine]) -> list[LineRow]:
    return line_rows(listing, listing, list(pieces_of(listing, listing, lines)))
