"""A review as the person reads it. Opening one reads only what commit stored, and a file is drawn when asked for."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

from msgspec.structs import asdict

from pando.backend.browse.coloured_lines import listing_of
from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import ChangedLines, has_lines
from pando.backend.diff.lines import DiffLine, widened
from pando.backend.jobs.records import JobTable
from pando.backend.model.content import comparable, wide_encoding
from pando.backend.model.limits import MAX_SHOWN_LINE_BYTES, PAGE_SIZE, REVIEW_PAGE_FILES, REVIEW_PAGE_LINES
from pando.backend.model.replies.checks import NO_CHECKS
from pando.backend.model.replies.diffs import LineRow
from pando.backend.model.replies.review import (
    FileDiff,
    FileEntries,
    FileEntry,
    Rejected,
    ReviewHunk,
    ReviewJob,
    ReviewLine,
    ReviewOverview,
    SummaryItem,
)
from pando.backend.model.text import clip, printable
from pando.backend.panes.diff_rows import hunk_heading
from pando.backend.panes.line_pieces import line_rows, pieces_of
from pando.backend.review.accepted_risks import AcceptedRisks
from pando.backend.review.checks.service import Checks
from pando.backend.review.parts import removed_since
from pando.backend.review.records import LeftOut, Review, ReviewFile, item_key
from pando.backend.review.rejections import Rejections
from pando.backend.review.restored_lines import accepted_renames, restored_lines
from pando.backend.review.reviews import Reviews
from pando.backend.review.rounds import Look, as_last_seen, looks_at
from pando.backend.review.threads import threads_of
from pando.backend.review.versions import Versions
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.workspace import Workspace


def overview(workspace: Workspace, review: Review) -> ReviewOverview:
    reviews = workspace.service(Reviews)
    page, summary = file_page(workspace, review, 0), reviews.summary(review)
    effects = [effect for _, effect in workspace.service(Rejections).effects(review)]
    _mark_items(workspace, review, summary.summary, page.files, {effect.item for effect in effects})
    report, risks = workspace.service(Checks).report(review), workspace.service(AcceptedRisks).of(review)
    return ReviewOverview(
        **asdict(reviews.entry(review)),
        **asdict(summary),
        **asdict(page),
        message=review.staged.message,
        warning=review.warning,
        omitted=review.staged.omitted,
        checks=report.checks if report else [],
        check_warnings=report.warnings if report else [],
        checks_note=NO_CHECKS if report and not report.checks else "",
        accepted_risks=risks[:PAGE_SIZE],
        accepted_risk_count=len(risks),
        build=review.staged.build,
        jobs=_jobs(workspace, review),
        decision=review.decision,
        comments=threads_of(workspace, review),
        withdrawn=review.staged.withdrawn,
        rejected_file_count=len({effect.number for effect in effects}),
    )


def file_page(workspace: Workspace, review: Review, offset: int) -> FileEntries:
    files = workspace.service(Reviews).files(review, offset, REVIEW_PAGE_FILES)
    looks, left_out = looks_at(workspace, review, files), workspace.service(Rejections).left_out(review)
    end = offset + len(files)
    entries = [_entry(file, looks[file.number], left_out.get(file.number)) for file in files]
    return FileEntries(entries, end if end < review.staged.file_count else None)


def file_rows(
    workspace: Workspace, review: Review, file: ReviewFile, offset: int, *, since: bool, context: int
) -> FileDiff:
    """`offset` counts the rows of the diff. With `since` it starts from the last look, if it differs from that."""
    versions, look = Versions.of(workspace, review, [file]), looks_at(workspace, review, [file])[file.number]
    lines, after = versions.lines(file), versions.view
    all_left_out = workspace.service(Rejections).left_out(review)
    left_out, restored = all_left_out.get(file.number), {}
    if left_out and left_out.old:
        items = workspace.service(Reviews).summary(review).summary
        renames = accepted_renames(Versions.of(workspace, review), items, all_left_out)
        restored = restored_lines(versions, file, left_out, renames)
    last_seen = as_last_seen(workspace, versions, file, look) if since else None
    before, shown = last_seen or (versions.base, lines)
    # An earlier version, with another diff, may have staged it.
    if last_seen or len(shown.hunks) != len(file.hunks):
        file = replace(file, hunks=[""] * len(shown.hunks))
    new = None if lines.change.new.deleted else after.manifest.by_path[file.path]
    left = listing_of(before, before.manifest.by_path[shown.change.old.path]) if shown.hunks and shown.old else None
    right = listing_of(after, new) if new and shown.hunks else None
    base_lines = removed_since(shown, lines) if last_seen else None
    choices = _Choices(file.number, lines, left_out or LeftOut(), base_lines, restored)
    hunks = widened(shown.hunks, context, len(shown.old))
    numbered = (
        (number, place, piece)
        for number, hunk in enumerate(hunks)
        for place, piece in enumerate(pieces_of(left, right, list(hunk.lines())))
    )
    page, drawn = list(itertools.islice(numbered, offset, offset + REVIEW_PAGE_LINES + 1)), []
    for number, group in itertools.groupby(page[:REVIEW_PAGE_LINES], key=lambda each: each[0]):
        _, places, pieces = zip(*group, strict=True)
        all_lines = list(hunks[number].lines())
        heading = hunk_heading(after, new, right, all_lines)
        rows = [choices.row(row, piece.line) for row, piece in zip(line_rows(left, right, pieces), pieces, strict=True)]
        hunk_id, why = f"{file.number}.{'n' if last_seen else ''}{number + 1}", file.hunks[number] or None
        rejected = choices.of_hunk(all_lines)
        drawn.append(ReviewHunk(hunk_id, why, heading.within, heading.line, places[0] > 0, rows, rejected))
    return FileDiff(
        **asdict(_entry(file, look, left_out)),
        document_id=str(new.document_id) if new else None,
        notes=_notes(lines.change),
        hunks=drawn,
        next_offset=offset + REVIEW_PAGE_LINES if len(page) > REVIEW_PAGE_LINES else None,
        is_since=bool(last_seen),
        base_document_id=""
        if file.change == "added"
        else str(versions.base.manifest.by_path[file.old_path].document_id),
    )


class _Choices:
    """What the person has made of each line. `base_lines` lead to the base, if the diff starts from elsewhere."""

    def __init__(
        self,
        number: int,
        lines: ChangedLines,
        left: LeftOut,
        base_lines: dict[int, int] | None,
        restored: dict[int, bytes],
    ) -> None:
        self._number, self._lines, self._left, self._base_lines = number, lines, left, base_lines
        self._rewritten = left.rewritten(lines.new)
        self._written = {f"{number}:{line + 1}": text for line, text in self._rewritten.items()}
        self._written |= {f"{number}:-{line + 1}": text for line, text in restored.items()}

    def row(self, row: LineRow, line: DiffLine) -> ReviewLine:
        part, rejected = self._of_line(line)
        written = b"" if row.continued else self._written.get(part, b"")
        return ReviewLine(
            **asdict(row),
            old_line=None if line.mark == "+" else line.old,
            new_line=None if line.mark == "-" else line.new,
            part=part,
            rejected=rejected,
            written=clip(written.decode(errors="replace").rstrip("\r\n"), MAX_SHOWN_LINE_BYTES),
        )

    def of_hunk(self, lines: list[DiffLine]) -> Rejected | None:
        states = {rejected for part, rejected in (self._of_line(line) for line in lines if line.mark != " ") if part}
        return "partly" if len(states) > 1 else next(iter(states), None)

    def _of_line(self, line: DiffLine) -> tuple[str, Rejected | None]:
        left = self._left
        if line.mark == "-":
            old = line.old - 1 if self._base_lines is None else self._base_lines.get(line.old - 1)
            if old is None:
                return "", None
            return f"{self._number}:-{old + 1}", "wholly" if left.whole or old in left.old else None
        if (new := line.new - 1) not in self._lines.added:
            return "", None
        is_out = left.whole or new in left.new
        return f"{self._number}:{line.new}", "wholly" if is_out else "partly" if new in self._rewritten else None


def _entry(file: ReviewFile, look: Look, left: LeftOut | None) -> FileEntry:
    entry = file.to_reply()
    entry.viewed, entry.unchanged = bool(look.viewed), look.unchanged
    entry.since = str(look.since.id) if look.since else ""
    if left:
        has_no_line = file.change == "modified" and (len(left.old), len(left.new)) == (file.removed, file.added)
        entry.rejected = "wholly" if left.whole or has_no_line else "partly"
    return entry


def _mark_items(
    workspace: Workspace, review: Review, items: list[SummaryItem], files: list[FileEntry], rejected: set[str]
) -> None:
    """An item is seen if its files are unchanged, or if it was there before and is of a kind that happens only once."""
    reviews, by_id = workspace.service(Reviews), {file.file_id: file for file in files}
    earlier = {
        key: {item.text for item in reviews.summary(reviews.get(int(key))).summary}
        for key in {file.since for file in files if file.since}
    }
    for position, item in enumerate(items, 1):
        own = [by_id[key] for key in item.file_ids if key in by_id]
        is_complete = len(own) == item.file_count
        item.item_id = f"s{position}"
        item.rejected = item_key(item) in rejected or (is_complete and all(file.rejected == "wholly" for file in own))
        item.seen = bool(own) and all(
            (file.unchanged and is_complete)
            or (item.kind not in ("changed", "file", "added") and item.text in earlier.get(file.since, ()))
            or (file.unchanged and item.text in earlier[file.since])
            for file in own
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
    last = {job.command: job for job in reversed(jobs) if not job.is_automatic}
    return [
        ReviewJob(**asdict(job.to_reply()), exact=job.snapshot_id in same_files and job.is_exact, check=job.is_check)
        for job in sorted(last.values(), key=lambda job: (job.is_check, job.started_at), reverse=True)[:PAGE_SIZE]
    ]
