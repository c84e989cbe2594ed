"""A review as the person reads it. Opening one reads only what commit stored, and a file is drawn when asked for."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from msgspec.structs import asdict

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import has_lines, hunks_of
from pando.backend.jobs.records import JobTable
from pando.backend.model.content import comparable, wide_encoding
from pando.backend.model.limits import PAGE_SIZE, REVIEW_PAGE_FILES, REVIEW_PAGE_LINES
from pando.backend.model.replies.review import FileDiff, FileEntries, ReviewHunk, ReviewJob, ReviewLine, ReviewOverview
from pando.backend.model.text import printable
from pando.backend.panes.diff_rows import hunk_rows
from pando.backend.review.records import Review, ReviewFile
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.workspace import Workspace


def overview(workspace: Workspace, review: Review) -> ReviewOverview:
    reviews = workspace.service(Reviews)
    return ReviewOverview(
        **asdict(reviews.entry(review)),
        **asdict(reviews.summary(review)),
        **asdict(file_page(workspace, review, 0)),
        message=review.staged.message,
        warning=review.warning,
        omitted=review.staged.omitted,
        build=review.staged.build,
        jobs=_jobs(workspace, review),
        decision=review.decision,
        comments=reviews.comments(review),
    )


def file_page(workspace: Workspace, review: Review, offset: int) -> FileEntries:
    files = workspace.service(Reviews).files(review, offset, REVIEW_PAGE_FILES)
    end = offset + len(files)
    return FileEntries([file.to_reply() for file in files], end if end < review.staged.file_count else None)


def file_rows(workspace: Workspace, review: Review, file: ReviewFile, offset: int) -> FileDiff:
    """`offset` counts the lines of the diff."""
    change = workspace.service(Reviews).change(review, file)
    before, after = workspace.view(review.staged.base_id), workspace.view(review.staged.snapshot_id)
    old = None if change.old.deleted else before.manifest.by_path[change.old.path]
    new = None if change.new.deleted else after.manifest.by_path[change.path]
    hunks = hunks_of(change)
    # An earlier version, with another diff, may have staged it.
    if len(hunks) != len(file.hunks):
        file = replace(file, hunks=[""] * len(hunks))
    left = listing_of(before, old) if old and hunks else None
    right = listing_of(after, new) if new and hunks else None
    numbered = ((number, place, line) for number, hunk in enumerate(hunks) for place, line in enumerate(hunk.lines()))
    page = list(itertools.islice(numbered, offset, offset + REVIEW_PAGE_LINES + 1))
    shown = []
    for number, group in itertools.groupby(page[:REVIEW_PAGE_LINES], key=lambda each: each[0]):
        _, places, lines = zip(*group, strict=True)
        heading, drawn = hunk_rows(after, new, left, right, list(lines))
        rows = [
            ReviewLine(
                **asdict(row), old_line=None if mark == "+" else old_line, new_line=None if mark == "-" else new_line
            )
            for row, (mark, old_line, new_line) in zip(drawn, lines, strict=True)
        ]
        hunk_id, is_continued = f"{file.number}.{number + 1}", places[0] > 0
        shown.append(ReviewHunk(hunk_id, file.hunks[number] or None, heading.within, heading.line, is_continued, rows))
    return FileDiff(
        **asdict(file.to_reply()),
        document_id=str(new.document_id) if new else None,
        notes=_notes(change),
        hunks=shown,
        next_offset=offset + REVIEW_PAGE_LINES if len(page) > REVIEW_PAGE_LINES else None,
    )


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


def _jobs(workspace: Workspace, review: Review) -> list[ReviewJob]:
    """The last run of each command on the review's snapshot or the drafts that became it. Checks come first."""
    table, snapshot = JobTable(workspace.store.database), workspace.snapshot(review.staged.snapshot_id)
    jobs = table.newest(5 * PAGE_SIZE, snapshot.id)
    # A snapshot that only takes in generated code has the files of its parent.
    while snapshot.operation == "generate" and snapshot.parent_id:
        snapshot = workspace.snapshot(snapshot.parent_id)
        jobs += table.newest(5 * PAGE_SIZE, snapshot.id)
    same_files = {job.snapshot_id for job in jobs if review.staged.whole}
    if snapshot.operation == "keep":
        jobs += [job for job in table.newest(5 * PAGE_SIZE, snapshot.parent_id) if job.drafts_present or job.inexact]
    last = {job.command: job for job in reversed(jobs)}
    return [
        ReviewJob(**asdict(job.to_reply()), exact=job.snapshot_id in same_files and job.is_exact, check=job.is_check)
        for job in sorted(last.values(), key=lambda job: (job.is_check, job.started_at), reverse=True)[:PAGE_SIZE]
    ]
