"""A review's queue entry and its summary, as text to draw."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from pando.backend.model.replies.checks import Check
from pando.backend.model.replies.review import Build, Comment, ReviewEntry, ReviewJob, ReviewOverview, Side, SummaryItem
from pando.backend.model.snapshots import MAIN
from pando.backend.model.text import counted
from pando.widgets.diff_rows import count_runs
from pando.widgets.history_graph import age, author_run, fork_run
from pando.widgets.job_rows import state_of
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, spread, visible, width_of, wrapped_code

STATES = {
    "open": ("●", "open", "current"),
    "approved": ("✓", "approved", "checked"),
    "rejected": ("✗", "rejected", "refused"),
    "changes-requested": ("↩", "changes requested", "warning"),
    "superseded": ("○", "replaced", "muted"),
    "conflicted": ("!", "brought in as conflicts", "warning"),
}
_MEANINGS = {"added": ("+", "added"), "removed": ("-", "removed"), "moved": ("→", "moved")}
_JOBS_SHOWN = 3
_OMITTED_SHOWN = 3
_PLACES_SHOWN = 3
_OUTPUT_SHOWN = 6
_COMPLAINT = re.compile(r"(?i:error|assert|expected)")
CHECK_STATES = {
    "failed": ("✗", "failed", "refused strong"),
    "running": ("●", "running", "current"),
    "not-run": ("!", "not run", "warning"),
    "failed-before": ("!", "failed before this change", "warning"),
    "passed": ("✓", "passed", "checked"),
}


@dataclass(frozen=True)
class ReviewSpot:
    """A file, by its ID or its path, and perhaps a line of it."""

    file_id: str = ""
    path: str = ""
    line: int = 0
    side: Side = "new"


SummaryTarget = ReviewSpot | SummaryItem | Comment | Check | ReviewJob | Literal["fold", "whole"]
_Rows = Iterator[Row[SummaryTarget]]


def entry_runs(entry: ReviewEntry, now: datetime, width: int) -> list[Run]:
    mark, _, meaning = STATES[entry.state]
    left = [
        (f" {mark} ", meaning),
        (f"{entry.review_id} ", "muted"),
        ("FORCED " if entry.forced else "", "refused strong"),
    ]
    left.append((f"↻{entry.round} " if entry.round > 1 else "", "muted"))
    left.append((entry.title, "" if entry.state == "open" else "muted"))
    if entry.fork == MAIN:
        right = [(" ", ""), author_run(entry.author, max(6, width // 5))]
    else:
        right = [(" ", ""), fork_run(entry.fork, entry.author, max(8, width // 5))]
    right.append((f" {age(entry.created_at, now):>3} ", "muted"))
    return spread(left, right if width - width_of(right) > 12 else [], width)


def summary_rows(review: ReviewOverview, width: int, *, unfolded: bool, is_whole: bool, revert_key: str) -> _Rows:
    """Risks and checks lead. What its author says and answers comes before any other list."""
    title, _, body = review.message.strip().partition("\n")
    yield from _wrapped((" ", ""), title, "strong", width)
    branch = f" · for {review.branch}" if review.branch else ""
    facts = [
        author_run(review.author),
        *([] if review.fork == MAIN else [(" on ", "muted"), fork_run(review.fork, review.author)]),
        (f" · {counted(review.file_count, 'file')}", "muted"),
        *count_runs(review.added, review.removed),
    ]
    yield Row([(" ", ""), *facts, (f" · snapshot {review.snapshot_id}{branch}", "muted")])
    yield from _decision_rows(review, width)
    yield from _risk_rows(review, width)
    yield from _check_rows(review, width, revert_key)
    yield from _wrapped((" ", ""), body.strip(), "", width)
    yield from _thread_rows([thread for thread in review.comments if not thread.resolved_in], width)
    yield from _omitted_rows(review, width)
    yield from _build_rows(review.build, width)
    yield from _job_rows(review.jobs)
    yield from _meaning_rows(review, width, unfolded, is_whole)
    if resolved := [thread for thread in review.comments if thread.resolved_in]:
        yield _heading(f"Resolved ({len(resolved)})")
        yield from _thread_rows(resolved, width)


def thread_lines(thread: Comment, width: int, *, with_place: bool = False) -> Iterator[list[Run]]:
    """One that is resolved takes one line."""
    place = f"{thread.place}: " if with_place and thread.path else ""
    if thread.resolved_in:
        yield clipped([("resolved · ", "checked"), (place + thread.text, "muted")], width)
        return
    outdated = [(" (changed since)", "muted")] if thread.outdated else []
    said: list[tuple[list[Run], str, str]] = [([(place, "muted")], thread.text, "person")]
    said += [([author_run(reply.author), (": ", "muted")], reply.text, "") for reply in thread.replies]
    for position, (lead, text, meaning) in enumerate(said):
        lines: list[list[Run]] = [[(line, meaning)] for line in text.split("\n")]
        lines[0][:0] = lead
        lines[-1] += [] if position else outdated
        yield from (list(runs) for line in lines for _, runs in wrapped_code(line, width))


def spot_of(target: SummaryTarget | None) -> ReviewSpot | None:
    if isinstance(target, SummaryItem) and target.file_ids:
        return ReviewSpot(target.file_ids[-1 if target.kind == "moved" else 0])
    if isinstance(target, Comment) and target.file_id:
        return ReviewSpot(target.file_id, line=target.line, side=target.side or "new")
    return target if isinstance(target, ReviewSpot) else None


def _thread_rows(threads: list[Comment], width: int) -> _Rows:
    for thread in threads:
        for index, runs in enumerate(thread_lines(thread, width - 5, with_place=True)):
            yield Row([("   " if index else " » ", "person"), *runs], target=thread)


def _heading(text: str) -> Row:
    return Row([(f" {text}", "strong")], meaning="band", is_heading=True)


def _wrapped(mark: Run, text: str, meaning: str, width: int, target: SummaryTarget | None = None) -> _Rows:
    room = max(width - len(mark[0]) - 2, 20)
    lines = (line for part in text.splitlines() for line in textwrap.wrap(visible(part), room) or [""])
    for index, line in enumerate(lines):
        yield Row([(" " * len(mark[0]), "") if index else mark, (line, meaning)], target=target)


def _decision_rows(review: ReviewOverview, width: int) -> _Rows:
    if not (decision := review.decision):
        return
    mark, words, meaning = STATES[review.state]
    if newer := decision.superseded_by:
        words += f" by review {newer}"
    if rejected := decision.rejected_count:
        words += f", but for {counted(rejected, 'change')}"
    said = f": {decision.message}" if decision.message else ""
    yield from _wrapped((f" {mark} ", meaning), words + said, f"{meaning} strong", width)
    git = decision.git
    if git and git.error:
        yield from _wrapped((" ✗ ", "refused"), f"No git commit was made. {git.error}", "refused", width)
    elif git:
        yield Row([(" ✓ ", "checked"), (f"git commit {git.commit[:8]} on {git.branch or 'a detached HEAD'}", "")])


def _risk_rows(review: ReviewOverview, width: int) -> _Rows:
    for risk in review.accepted_risks:
        text = f"{risk.author} accepted the risk {risk.code} in snapshot {risk.snapshot_id}: {risk.summary}"
        yield from _wrapped((" ! ", "warning strong"), text, "warning strong", width)
        for place in risk.places[:_PLACES_SHOWN]:
            spot = ReviewSpot(path=place.path, line=place.line, side="old")
            yield from _wrapped(("   ", ""), f"{place.path}:{place.line} {place.message}", "warning", width, spot)
        if more := risk.place_count - len(risk.places[:_PLACES_SHOWN]):
            yield Row([(f"   and {counted(more, 'more place')}", "warning")])
    if more := review.accepted_risk_count - len(review.accepted_risks):
        yield Row([(f"   and {counted(more, 'more accepted risk')}", "warning")])


def _check_rows(review: ReviewOverview, width: int, revert_key: str) -> _Rows:
    if review.checks_note:
        yield Row([(" ○ this project has no checks", "muted")])
    for warning in review.check_warnings:
        yield from _wrapped((" ! ", "warning strong"), warning, "warning", width)
    for check in sorted(review.checks, key=lambda check: check.state != "failed"):
        mark, words, meaning = CHECK_STATES[check.state]
        runs = [(f" {mark} ", meaning), (f"{check.name} {words}", meaning), (f" · {check.command}", "muted")]
        yield Row(clipped(runs, width - 1), target=check)
        if check.culprit:
            cure = f" {revert_key} reverts just that edit." if review.state == "open" else ""
            yield from _wrapped(("   ", ""), check.culprit.sentence + cure, "strong", width, check)
        yield from _wrapped(("   ", ""), check.reason, "", width, check)
        for failure in check.failures[:_PLACES_SHOWN]:
            yield Row(clipped([("   new: ", "muted"), (failure, "refused")], width - 1), target=check)
        lines = [line for line in check.output.splitlines() if line.strip()] if check.state == "failed" else []
        told = next((index for index, line in enumerate(lines) if _COMPLAINT.search(line)), len(lines))
        start = max(min(told, len(lines) - _OUTPUT_SHOWN), 0)
        for line in lines[start : start + _OUTPUT_SHOWN]:
            yield Row(clipped([("   │ ", "muted"), (line, "")], width - 1), target=check)


def _omitted_rows(review: ReviewOverview, width: int) -> _Rows:
    for file in review.omitted[:_OMITTED_SHOWN]:
        yield from _wrapped((" ! ", "warning strong"), f"omits {file.path}: {file.why}", "warning", width)
    if len(review.omitted) > _OMITTED_SHOWN:
        yield Row([(f"   and {len(review.omitted) - _OMITTED_SHOWN} more", "warning")])


def _build_rows(build: Build, width: int) -> _Rows:
    if build.status == "unchecked":
        yield Row([(f" ! may not build: {counted(build.unjudged_count, 'file')} not judged", "warning strong")])
    elif build.status == "passed" and build.checked_file_count:
        checked = f" · {counted(build.checked_file_count, 'file')} checked"
        yield Row([(" ✓ ", "checked"), ("builds", ""), (checked, "muted")])
    elif build.status == "passed":
        yield Row([(" ○ no code to check", "muted")])
    elif build.status == "unavailable":
        yield from _wrapped((" ✗ ", "refused"), f"not built: {build.reason}", "refused", width)
    else:
        yield Row([(f" ✗ does not build: {counted(build.error_count, 'new error')}", "refused strong")])
    for file in build.unjudged:
        yield from _wrapped(("   ", ""), f"{file.path}: {file.reason}", "warning", width)
    for error in build.diagnostics:
        text = f"{error.path}:{error.line}:{error.column} {error.message}"
        yield from _wrapped(("   ", ""), text, "refused", width, ReviewSpot(path=error.path, line=error.line))


def _job_rows(jobs: list[ReviewJob]) -> _Rows:
    """Only a check earns a mark: that `cat` ended well says nothing about the change."""
    checks, others = [job for job in jobs if job.check], [job for job in jobs if not job.check]
    left_out = [job for job in checks if job.exit_code == 0][_JOBS_SHOWN:] + others[_JOBS_SHOWN:]
    for job in (job for job in jobs if job not in left_out):
        mark, words, meaning = state_of(job)
        if not job.check:
            mark, words, meaning = "·", f"{words}, not a check", "muted"
        elif not (job.exact or job.state == "running"):
            words += ", not on exactly this change"
            if job.exit_code == 0:
                mark, meaning = "·", "muted"
        yield Row([(f" {mark} ", meaning), (f"{words} · ", "muted"), (job.command, "")], target=job)
    if left_out:
        yield Row([(f"   and {counted(len(left_out), 'earlier job')}, with no failed check", "muted")])


def _meaning_rows(review: ReviewOverview, width: int, unfolded: bool, is_whole: bool) -> _Rows:
    items = [item for item in review.summary if is_whole or not item.seen]
    thoughtful = [item for item in items if not item.mechanical]
    mechanical = [item for item in items if item.mechanical]
    if not is_whole and any(file.since for file in review.files):
        is_same = not review.withdrawn and all(file.unchanged for file in review.files)
        yield _heading("Nothing has changed since your last look" if is_same else "Since your last look")
    else:
        yield _heading("Needs thought" if thoughtful else "Every change is mechanical")
    for item in thoughtful:
        yield from _item_rows(item, _MEANINGS.get(item.kind, ("•", "modified")), width)
    if review.withdrawn:
        yield from _wrapped((" ↩ ", "muted"), f"no longer changed: {', '.join(review.withdrawn)}", "", width)
    if mechanical:
        preview = "" if unfolded else "  " + "; ".join(item.text for item in mechanical[:5])
        title = f"Mechanical ({len(mechanical)})"
        runs = [(" ▾ " if unfolded else " ▸ ", "key"), (title, "strong"), (preview, "muted")]
        yield Row(clipped(runs, width - 1), meaning="band", target="fold")
    for item in mechanical if unfolded else ():
        yield from _item_rows(item, ("=", "muted"), width)
    if seen := len(review.summary) - len(items):
        yield Row([(" ▸ ", "key"), (f"{counted(seen, 'change')} that you have seen", "muted")], target="whole")
    if more := review.summary_count - len(review.summary):
        yield Row([(f"   and {more:,} more, which the files show", "muted")])


def _item_rows(item: SummaryItem, mark: Run, width: int) -> _Rows:
    sign, meaning = ("✗", "refused strong") if item.rejected else mark
    return _wrapped((f" {sign} ", meaning), item.text, "muted strike" if item.rejected else "", width, item)
