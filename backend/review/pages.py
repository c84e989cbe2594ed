"""A review as the person reads it. Opening one reads only what commit stored, and a file is drawn when asked for."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import has_lines, hunks_of
from pando.backend.jobs.records import JobTable
from pando.backend.model.content import comparable, wide_encoding
from pando.backend.model.limits import PAGE_SIZE, REVIEW_PAGE_FILES, REVIEW_PAGE_LINES
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import to_wire
from pando.backend.model.text import printable
from pando.backend.panes.diff_rows import hunk_rows
from pando.backend.review.commit_and_revert import forced_warning
from pando.backend.review.records import Review, ReviewFile
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.workspace import Workspace


def overview(workspace: Workspace, review: Review) -> Json:
    reviews, staged = workspace.service(Reviews), review.staged
    return {
        **reviews.entry(review),
        "message": staged.message,
        "warning": forced_warning(staged.build) if staged.forced else None,
        "build": staged.build,
        "jobs": _jobs(workspace, review),
        "decision": review.decision,
        "comments": reviews.comments(review),
        **reviews.outline(review),
        **file_page(workspace, review, 0),
    }


def file_page(workspace: Workspace, review: Review, offset: int) -> Json:
    files = workspace.service(Reviews).files(review, offset, REVIEW_PAGE_FILES)
    end = offset + len(files)
    return {"files": [each.to_wire() for each in files], "nextOffset": end if end < review.staged.file_count else None}


def file_rows(workspace: Workspace, review: Review, file: ReviewFile, offset: int) -> Json:
    """`offset` counts the lines of the diff. A hunk that goes on from the page before is `continued`."""
    change = workspace.service(Reviews).change(review, file)
    before, after = workspace.view(review.staged.base_id), workspace.view(review.staged.snapshot_id)
    old = None if change.old.deleted else before.manifest.by_path[change.old.path]
    new = None if change.new.deleted else after.manifest.by_path[change.path]
    hunks = hunks_of(change)
    # An earlier version, with another diff, may have staged it.
    if len(hunks) != len(file.hunks):
        file = replace(file, hunks=[""] * len(hunks))
    left, right = (
        listing_of(view, entry) if entry and hunks else None for view, entry in ((before, old), (after, new))
    )
    numbered = ((number, place, line) for number, hunk in enumerate(hunks) for place, line in enumerate(hunk.lines()))
    page = list(itertools.islice(numbered, offset, offset + REVIEW_PAGE_LINES + 1))
    shown = []
    for number, group in itertools.groupby(page[:REVIEW_PAGE_LINES], key=lambda each: each[0]):
        _, places, lines = zip(*group, strict=True)
        header, drawn = hunk_rows(after, new, left, right, list(lines))
        rows = [to_wire(row) for row in drawn]
        for row, (mark, old_line, new_line) in zip(rows, lines, strict=True):
            row |= {"oldLine": None if mark == "+" else old_line, "newLine": None if mark == "-" else new_line}
        described = {"hunkId": f"{file.number}.{number + 1}", "mechanical": file.hunks[number] or None}
        shown.append(
            described | {"within": header.within, "line": header.line, "continued": places[0] > 0, "rows": rows}
        )
    return file.to_wire() | {
        "documentId": new and str(new.document_id),
        "notes": _notes(change),
        "hunks": shown,
        "nextOffset": offset + REVIEW_PAGE_LINES if len(page) > REVIEW_PAGE_LINES else None,
    }


def _notes(change: FileChange) -> list[str]:
    """What the lines do not show."""
    old, new = change.old, change.new
    both = not old.deleted and not new.deleted
    notes = []
    if change.change == "moved":
        notes.append(f"Moved from {printable(old.path)}.")
    if both and old.kind != new.kind:
        notes.append(f"It was a {old.kind}.")
    elif both and old.mode != new.mode:
        notes.append(f"Mode {old.mode:04o} → {new.mode:04o}.")
    if old.deleted and new.kind == "file" and new.mode & 0o111:
        notes.append("It is executable.")
    if "symlink" in (old.kind, new.kind):
        notes.append("A symbolic link; its text is where it leads.")
    if "directory" in (old.kind, new.kind):
        notes.append("A folder.")
    if old.content == new.content:
        return notes
    if not has_lines(change):
        return [*notes, f"Binary or too large to show: {len(old.content):,} → {len(new.content):,} bytes."]
    return notes if new.deleted else [*notes, *_text_notes(old, new)]


def _text_notes(old: Draft, new: Draft) -> Iterator[str]:
    before, after = comparable(old.content, new.content)
    if encoding := wide_encoding(new.content):
        was_so = old.deleted or wide_encoding(old.content) == encoding
        yield f"It is {'in' if was_so else 'now in'} {encoding.upper()}."
    elif encoding := wide_encoding(old.content):
        yield f"It is no longer in {encoding.upper()}."
    if not old.deleted and (b"\r\n" in before) != (is_crlf := b"\r\n" in after):
        yield f"Lines now end in {'CRLF' if is_crlf else 'LF'}."
    if (before[-1:] in b"\r\n") != (is_ended := after[-1:] in b"\r\n"):
        yield f"The last line {'now has its' if is_ended else 'has no'} line end."


def _jobs(workspace: Workspace, review: Review) -> list[Json]:
    """The last run of each command on the review's snapshot, or on the drafts that became it. Checks come first.

    It is `exact` if it saw just what the review holds.
    """
    table, snapshot = JobTable(workspace.store.database), workspace.snapshot(review.staged.snapshot_id)
    jobs = table.newest(5 * PAGE_SIZE, snapshot.id)
    # A snapshot that only takes in generated code has the files of its parent.
    while snapshot.operation == "generate" and snapshot.parent_id:
        snapshot = workspace.snapshot(snapshot.parent_id)
        jobs += table.newest(5 * PAGE_SIZE, snapshot.id)
    same_files = {job.snapshot_id for job in jobs}
    if snapshot.operation == "keep":
        jobs += [job for job in table.newest(5 * PAGE_SIZE, snapshot.parent_id) if job.drafts_present or job.inexact]
    last = {job.command: job for job in reversed(jobs)}
    whole = review.staged.whole
    return [
        to_wire(job.to_reply())
        | {"exact": whole and job.snapshot_id in same_files and job.is_exact, "check": job.is_check}
        for job in sorted(last.values(), key=lambda job: (job.is_check, job.started_at), reverse=True)[:PAGE_SIZE]
    ]
