"""A review's queue entry and its summary, as text to draw."""

import textwrap
from collections.abc import Iterator
from datetime import datetime

from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.jobs import JobRecord
from pando.backend.model.text import counted
from pando.widgets.history_graph import age, author_run
from pando.widgets.job_rows import state_of
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, spread, visible, width_of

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


def entry_runs(entry: Json, now: datetime, width: int) -> list[Run]:
    mark, _, meaning = STATES[entry["state"]]
    left = [(f" {mark} ", meaning), (f"{entry['reviewId']} ", "muted"), ("FORCED " * entry["forced"], "refused strong")]
    left.append((entry["title"], "" if entry["state"] == "open" else "muted"))
    right = [(" ", ""), *clipped([author_run(entry["author"])], max(6, width // 5))]
    right.append((f" {age(entry['createdAt'], now):>3} ", "muted"))
    return spread(left, right if width - width_of(right) > 12 else [], width)


def counts_of(counted_lines: Json) -> list[Run]:
    sides = (("+", "added"), ("-", "removed"))
    return [(f" {mark}{counted_lines[side]}", side) for mark, side in sides if counted_lines[side]]


def summary_rows(review: Json, width: int, *, unfolded: bool) -> Iterator[Row]:
    """A row's target has a `fileId` or a `path`, perhaps with a `line`; or a `job`; or `folds`."""
    title, _, body = review["message"].strip().partition("\n")
    yield from _wrapped((" ", ""), title, "strong", width)
    branch = f" · for {review['branch']}" if review["branch"] else ""
    facts = [author_run(review["author"]), (f" · {counted(review['fileCount'], 'file')}", "muted"), *counts_of(review)]
    yield Row([(" ", ""), *facts, (f" · snapshot {review['snapshotId']}{branch}", "muted")])
    yield from _decision_rows(review, width)
    yield from _build_rows(review["build"], width)
    yield from _job_rows(review["jobs"])
    yield from _meaning_rows(review, width, unfolded)
    if body.strip():
        yield _heading("Message")
        yield from _wrapped((" ", ""), body.strip(), "", width)
    if review["comments"]:
        yield _heading(f"Comments ({len(review['comments'])})")
    for comment in review["comments"]:
        place = comment.get("path", "") + (f":{comment['line']}" if "line" in comment else "")
        text = f"{place}: {comment['text']}" if place else comment["text"]
        yield from _wrapped((" » ", "person"), text, "person", width, comment if place else None)


def _heading(text: str) -> Row:
    return Row([(f" {text}", "strong")], meaning="band", is_heading=True)


def _wrapped(mark: Run, text: str, meaning: str, width: int, target: Json | None = None) -> Iterator[Row]:
    room = max(width - len(mark[0]) - 2, 20)
    lines = (line for part in text.splitlines() for line in textwrap.wrap(visible(part), room) or [""])
    for index, line in enumerate(lines):
        yield Row([(" " * len(mark[0]), "") if index else mark, (line, meaning)], target=target)


def _decision_rows(review: Json, width: int) -> Iterator[Row]:
    if not (decision := review["decision"]):
        return
    mark, words, meaning = STATES[review["state"]]
    if newer := decision.get("supersededBy"):
        words += f" by review {newer}"
    if rejected := decision.get("rejectedCount"):
        words += f", but for {counted(rejected, 'change')}"
    said = f": {decision['message']}" if decision.get("message") else ""
    yield from _wrapped((f" {mark} ", meaning), words + said, f"{meaning} strong", width)
    git = decision.get("git") or {}
    if "error" in git:
        yield from _wrapped((" ✗ ", "refused"), f"No git commit was made. {git['error']}", "refused", width)
    elif git:
        yield Row([(" ✓ ", "checked"), (f"git commit {git['commit'][:8]} on {git['branch'] or 'a detached HEAD'}", "")])


def _build_rows(build: Json, width: int) -> Iterator[Row]:
    if build["status"] == "unchecked":
        yield Row([(f" ! may not build: {counted(build['unjudgedCount'], 'file')} not judged", "warning strong")])
    elif build["status"] == "passed" and not build["checkedFileCount"]:
        yield Row([(" ○ no code to check", "muted")])
    elif build["status"] == "passed":
        yield Row(
            [(" ✓ ", "checked"), ("builds", ""), (f" · {counted(build['checkedFileCount'], 'file')} checked", "muted")]
        )
    elif build["status"] == "unavailable":
        yield from _wrapped((" ✗ ", "refused"), f"not built: {build['reason']}", "refused", width)
    else:
        yield Row([(f" ✗ does not build: {counted(build['errorCount'], 'new error')}", "refused strong")])
    for each in build.get("unjudged", ()):
        yield from _wrapped(("   ", ""), f"{each['path']}: {each['reason']}", "warning", width)
    for each in build.get("diagnostics", ()):
        text = f"{each['path']}:{each['line']}:{each['column']} {each['message']}"
        yield from _wrapped(("   ", ""), text, "refused", width, {"path": each["path"], "line": each["line"]})


def _job_rows(jobs: list[Json]) -> Iterator[Row]:
    """Only a check earns a mark: that `cat` ended well says nothing about the change."""
    checks, others = ([job for job in jobs if job["check"] == wanted] for wanted in (True, False))
    if not checks:
        yield Row([(" ○ no test or other check has run on it", "muted")])
    left_out = [job for job in checks if job.get("exitCode") == 0][_JOBS_SHOWN:] + others[_JOBS_SHOWN:]
    for job in (job for job in jobs if job not in left_out):
        mark, words, meaning = state_of(read_reply(JobRecord, job))
        if not job["check"]:
            mark, words, meaning = "·", f"{words}, not a check", "muted"
        elif not (job["exact"] or job["state"] == "running"):
            words += ", not on exactly this change"
            if job.get("exitCode") == 0:
                mark, meaning = "·", "muted"
        yield Row([(f" {mark} ", meaning), (f"{words} · ", "muted"), (job["command"], "")], target={"job": job})
    if left_out:
        yield Row([(f"   and {counted(len(left_out), 'earlier job')}, with no failed check", "muted")])


def _meaning_rows(review: Json, width: int, unfolded: bool) -> Iterator[Row]:
    thoughtful = [item for item in review["summary"] if not item["mechanical"]]
    mechanical = [item for item in review["summary"] if item["mechanical"]]
    yield _heading("Needs thought" if thoughtful else "Every change is mechanical")
    for item in thoughtful:
        mark, meaning = _MEANINGS.get(item["kind"], ("•", "modified"))
        yield from _wrapped((f" {mark} ", meaning), item["text"], "", width, _target_of(item))
    if mechanical:
        preview = "" if unfolded else "  " + "; ".join(item["text"] for item in mechanical[:5])
        runs = [
            (" ▾ " if unfolded else " ▸ ", "key"),
            (f"Mechanical ({len(mechanical)})", "strong"),
            (preview, "muted"),
        ]
        yield Row(clipped(runs, width - 1), meaning="band", target={"folds": True})
    for item in mechanical if unfolded else ():
        yield from _wrapped((" = ", "muted"), item["text"], "", width, _target_of(item))
    if more := review["summaryCount"] - len(review["summary"]):
        yield Row([(f"   and {more:,} more, which the files show", "muted")])


def _target_of(item: Json) -> Json | None:
    return {"fileId": item["fileIds"][-1 if item["kind"] == "moved" else 0]} if item["fileIds"] else None
