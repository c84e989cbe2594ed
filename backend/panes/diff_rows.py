"""The difference between two snapshots, as rows to draw."""

import difflib
import itertools
import re
from collections.abc import Iterator

from pando.backend.browse.coloured_lines import Listing, listing_of
from pando.backend.browse.file_outline import outline_of
from pando.backend.browse.lexer_colours import Run
from pando.backend.diff.file_changes import change_of
from pando.backend.diff.lines import find_hunks
from pando.backend.model.content import split_lines
from pando.backend.model.limits import CHANGE_PAGE_ROWS, MAX_FILE_CHANGE_ROWS
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Json
from pando.backend.model.text import printable
from pando.backend.workspace.view import View

_WORDS = re.compile(r"\w+|\s+|.")
_LONGEST_COMPARED_LINE = 400

# The number of its hunk, its mark, and where it stands on the two sides.
DiffLine = tuple[int, str, int, int]


def change_rows(before: View, after: View, offset: int) -> Json:
    """Whole files from the one at `offset` on, until a page is full."""
    pairs = after.manifest.changes_since(before.manifest)
    rows: list[Json] = []
    while offset < len(pairs) and len(rows) < CHANGE_PAGE_ROWS:
        rows += file_rows(before, after, *pairs[offset])
        offset += 1
    return {"fileCount": len(pairs), "rows": rows, "nextOffset": offset if offset < len(pairs) else None}


def remarks_on(view: View) -> list[Json]:
    """What a snapshot's receipt holds for the person: what was skipped, and what could not be vouched for."""
    workspace = view.workspace
    receipt = workspace.store.history.receipt(view.snapshot_id)
    skipped = [{"path": each["path"], "message": each["reason"]} for each in receipt.get("skipped", ())]
    is_first = workspace.snapshot(view.snapshot_id).parent_id is None
    opaque = [
        {"path": printable(entry.path), "message": entry.opaque_reason}
        for entry in (view.manifest if is_first else ())
        if entry.opaque_reason
    ]
    groups = {"Skipped": skipped, "Kept as opaque source": opaque, "Warnings": receipt.get("warnings", [])}
    groups["Not judged"] = [{"path": each["path"], "message": each["reason"]} for each in receipt.get("unjudged", ())]
    counts = {"Warnings": receipt.get("warningCount", 0), "Not judged": receipt.get("unjudgedCount", 0)}
    return [
        {"title": title, "count": counts.get(title) or len(items), "items": items[:MAX_FILE_CHANGE_ROWS]}
        for title, items in groups.items()
        if items
    ]


def file_rows(before: View, after: View, old: Entry | None, new: Entry | None) -> list[Json]:
    entry = new or old
    assert entry
    path = printable(entry.path) + ("/" if entry.kind == "directory" else "")
    header: Json = {"kind": "file", "path": path, "change": change_of(old, new)}
    if new:
        header["documentId"] = str(new.document_id)
    notes = []
    if old and new and old.path != new.path:
        notes.append(f"Moved from {printable(old.path)}.")
    if old and new and old.mode != new.mode:
        notes.append(f"Mode {old.mode:04o} → {new.mode:04o}.")
    rows: list[Json] = []
    if entry.kind != "directory" and not (old and new and old.version_id == new.version_id):
        left, right = listing_of(before, old) if old else None, listing_of(after, new) if new else None
        if hidden := [side.why_not for side in (right, left) if side is not None and side.why_not]:
            notes.append(hidden[0])
        else:
            lines = list(diff_lines(b"" if left is None else left.text, b"" if right is None else right.text))
            header |= line_counts(lines)
            rows = diff_rows(after, new, left, right, lines)
            notes += excess_notes(lines)
    return [header, *({"kind": "note", "text": note} for note in notes), *rows]


def diff_lines(old: bytes, new: bytes) -> Iterator[DiffLine]:
    for number, hunk in enumerate(find_hunks(split_lines(old), split_lines(new)), 1):
        for line in hunk.lines():
            yield number, *line


def line_counts(lines: list[DiffLine]) -> Json:
    return {name: sum(line[1] == mark for line in lines) for name, mark in (("added", "+"), ("removed", "-"))}


def excess_notes(lines: list[DiffLine]) -> list[str]:
    excess = len(lines) - MAX_FILE_CHANGE_ROWS
    return [f"The last {excess:,} lines of this change are not shown."] if excess > 0 else []


def diff_rows(
    after: View, new: Entry | None, left: Listing | None, right: Listing | None, lines: list[DiffLine]
) -> list[Json]:
    shown = itertools.groupby(lines[:MAX_FILE_CHANGE_ROWS], key=lambda line: line[0])
    return [row for _, hunk in shown for row in hunk_rows(after, new, left, right, [line[1:] for line in hunk])]


def hunk_rows(
    after: View, new: Entry | None, left: Listing | None, right: Listing | None, lines: list[tuple[str, int, int]]
) -> list[Json]:
    removed = iter([] if left is None else left.lines([line for mark, line, _ in lines if mark == "-"]))
    kept = iter([] if right is None else right.lines([line for mark, _, line in lines if mark != "-"]))
    rows: list[Json] = [
        {
            "kind": "line",
            "mark": mark,
            "number": old_line if mark == "-" else new_line,
            "line": max(new_line, 1),
            "runs": next(removed if mark == "-" else kept),
        }
        for mark, old_line, new_line in lines
    ]
    blocks = [list(block) for _, block in itertools.groupby(rows, key=lambda row: row["mark"])]
    for first, second in itertools.pairwise(blocks):
        if (first[0]["mark"], second[0]["mark"]) == ("-", "+") and len(first) == len(second):
            for old_row, new_row in zip(first, second, strict=True):
                old_row["stressed"], new_row["stressed"] = _differing_words(old_row["runs"], new_row["runs"])
    line = next((row for row in rows if row["mark"] != " "), rows[0])["line"]
    within = ""
    if new and right is not None and new.language and after.workspace.trees.is_parsed(new):
        source = after.source(new)
        last_token = source.token_at(max(right.offset(line, _LONGEST_COMPARED_LINE) - 1, 0))
        within = printable(outline_of(after, source).name_around(last_token))
    return [{"kind": "hunk", "within": within, "line": line}, *rows]


def _differing_words(old: list[Run], new: list[Run]) -> tuple[list[tuple[int, int]], list[tuple[int, int]]]:
    """The columns in which two like lines differ."""
    texts = ["".join(text for text, _ in runs) for runs in (old, new)]
    if max(map(len, texts)) > _LONGEST_COMPARED_LINE:
        return [], []
    left, right = (_WORDS.findall(text) for text in texts)
    matcher = difflib.SequenceMatcher(None, left, right, autojunk=False)
    changed = [code for code in matcher.get_opcodes() if code[0] != "equal"] if matcher.ratio() >= 0.5 else []
    at_left, at_right = ([0, *itertools.accumulate(map(len, words))] for words in (left, right))
    return (
        [(at_left[start], at_left[end]) for _, start, end, _, _ in changed],
        [(at_right[start], at_right[end]) for _, _, _, start, end in changed],
    )
