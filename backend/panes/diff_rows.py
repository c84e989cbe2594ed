"""The difference between two snapshots, as rows to draw."""

import itertools
from collections.abc import Sequence

from pando.backend.browse.coloured_lines import Listing, listing_of
from pando.backend.browse.file_outline import outline_of
from pando.backend.diff.file_changes import change_of
from pando.backend.diff.lines import DiffLine, find_hunks
from pando.backend.model.content import split_lines
from pando.backend.model.limits import CHANGE_PAGE_ROWS, MAX_FILE_CHANGE_ROWS, MAX_SHOWN_LINE_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.replies.code import Remark, RemarkGroup
from pando.backend.model.replies.diffs import ChangeRows, DiffRow, FileRow, HunkRow, NoteRow
from pando.backend.model.text import printable
from pando.backend.panes.line_pieces import line_rows, pieces_of
from pando.backend.workspace.view import View


def change_rows(before: View, after: View, offset: int) -> ChangeRows:
    """Whole files from the one at `offset` on, until a page is full."""
    pairs = after.manifest.changes_since(before.manifest)
    rows: list[DiffRow] = []
    while offset < len(pairs) and len(rows) < CHANGE_PAGE_ROWS:
        rows += file_rows(before, after, *pairs[offset])
        offset += 1
    return ChangeRows(len(pairs), rows, offset if offset < len(pairs) else None)


def remarks_on(view: View) -> list[RemarkGroup]:
    """What a snapshot's receipt holds for the person: what was skipped, and what could not be vouched for."""
    history = view.workspace.store.history
    caveats, skipped = history.caveats(view.snapshot_id), history.provenance(view.snapshot_id).skipped or []
    captured = view.manifest if view.workspace.snapshot(view.snapshot_id).parent_id is None else ()
    opaque = [Remark(printable(entry.path), entry.opaque_reason) for entry in captured if entry.opaque_reason]
    warnings = [Remark(warning.path, warning.message, warning.line, warning.code) for warning in caveats.warnings]
    risks = [Remark(at.path, at.message, at.line, risk.code) for risk in caveats.accepted_risks for at in risk.places]
    groups = [
        ("Accepted risks", sum(risk.place_count for risk in caveats.accepted_risks), risks),
        ("Skipped", len(skipped), [Remark(file.path, file.reason) for file in skipped]),
        ("Kept as opaque source", len(opaque), opaque),
        ("Warnings", caveats.warning_count, warnings),
        ("Not judged", caveats.unjudged_count, [Remark(file.path, file.reason) for file in caveats.unjudged]),
    ]
    return [RemarkGroup(title, count, items[:MAX_FILE_CHANGE_ROWS]) for title, count, items in groups if items]


def file_rows(before: View, after: View, old: Entry | None, new: Entry | None) -> list[DiffRow]:
    header, notes = file_header(old, new)
    if old and new and old.mode != new.mode:
        notes.append(NoteRow(f"Mode {old.mode:04o} → {new.mode:04o}."))
    if header.path.endswith("/") or (old and new and old.version_id == new.version_id):
        return [header, *notes]
    left, right = listing_of(before, old) if old else None, listing_of(after, new) if new else None
    if hidden := [side.why_not for side in (right, left) if side is not None and side.why_not]:
        return [header, *notes, NoteRow(hidden[0])]
    hunks = lines_by_hunk(b"" if left is None else left.text, b"" if right is None else right.text)
    header.added, header.removed = line_counts(hunks)
    return [header, *notes, *excess_notes(hunks), *diff_rows(after, new, left, right, hunks)]


def file_header(old: Entry | None, new: Entry | None) -> tuple[FileRow, list[NoteRow]]:
    """With the note of a move."""
    entry = new or old
    assert entry
    path = printable(entry.path) + ("/" if entry.kind == "directory" else "")
    notes = [NoteRow(f"Moved from {printable(old.path)}.")] if old and old.path != entry.path else []
    return FileRow(path, change_of(old, new), str(new.document_id) if new else ""), notes


def lines_by_hunk(old: bytes, new: bytes) -> list[list[DiffLine]]:
    return [list(hunk.lines()) for hunk in find_hunks(split_lines(old), split_lines(new))]


def line_counts(hunks: list[list[DiffLine]]) -> tuple[int, int]:
    marks = [line.mark for hunk in hunks for line in hunk]
    return marks.count("+"), marks.count("-")


def excess_notes(hunks: list[list[DiffLine]]) -> list[NoteRow]:
    excess = sum(map(len, hunks)) - MAX_FILE_CHANGE_ROWS
    return [NoteRow(f"The last {excess:,} lines of this change are not shown.")] if excess > 0 else []


def diff_rows(
    after: View, new: Entry | None, left: Listing | None, right: Listing | None, hunks: list[list[DiffLine]]
) -> list[DiffRow]:
    rows, room = list[DiffRow](), MAX_FILE_CHANGE_ROWS
    for hunk in hunks:
        pieces = list(itertools.islice(pieces_of(left, right, hunk), max(room, 0)))
        if pieces:
            rows += [hunk_heading(after, new, right, hunk), *line_rows(left, right, pieces)]
        room -= len(hunk)
    return rows


def hunk_heading(after: View, new: Entry | None, right: Listing | None, lines: Sequence[DiffLine]) -> HunkRow:
    line = next((each for each in lines if each.mark != " "), lines[0]).new
    within = ""
    if new and right is not None and new.language and after.workspace.trees.is_parsed(new):
        source = after.source(new)
        last_token = source.token_at(max(right.offset(line, MAX_SHOWN_LINE_BYTES) - 1, 0))
        within = printable(outline_of(after, source).name_around(last_token))
    return HunkRow(within, line)
