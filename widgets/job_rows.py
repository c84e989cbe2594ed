"""A job's record, as text to draw."""

import itertools
import textwrap
from collections.abc import Iterator
from datetime import datetime
from urllib.parse import urlsplit

from rich.cells import cell_len

from pando.backend.model.replies.jobs import JobRecord, TerminalScreen
from pando.backend.model.snapshots import MAIN
from pando.widgets.history_graph import age, author_run, fork_run
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, marked, spread, text_of, visible, width_of

_STATES = {
    "running": ("●", "running", "current"),
    "cancelled": ("⊘", "cancelled", "muted"),
    "timed-out": ("✗", "timed out", "refused"),
    "lost": ("?", "lost in a crash of the host", "warning"),
}
_OWN_WORDS = {"no-network": "The network was off. Its switch is in the Sibling pane."}
_MOST_COMMAND_ROWS = 20


def state_of(job: JobRecord) -> tuple[str, str, str]:
    """Its mark, its words and their meaning."""
    if job.state != "exited":
        return _STATES[job.state]
    return ("✗", f"exit {job.exit_code}", "refused") if job.exit_code else ("✓", "exit 0", "checked")


def duration(job: JobRecord, now: datetime) -> str:
    end = datetime.fromisoformat(job.ended_at) if job.ended_at else now
    minutes, seconds = divmod(max((end - datetime.fromisoformat(job.started_at)).total_seconds(), 0), 60)
    return f"{minutes:.0f}m {int(seconds):02}s" if minutes else f"{seconds:.{1 if job.ended_at else 0}f}s"


def job_runs(job: JobRecord, now: datetime, width: int, is_pinned: bool = False) -> list[Run]:
    mark, _, meaning = state_of(job)
    left = [(f" {mark} ", meaning), ("◫ " if is_pinned else "", "key"), (job.command, "")]
    if job.ports:
        left.insert(-1, (f"↗:{urlsplit(job.ports[0].url).port} ", "key"))
    when = duration(job, now) if job.state == "running" else age(job.started_at, now)
    snapshot = f" @{job.snapshot_id}{'*' if job.why_not_counted else ''}"
    right = [(" ", ""), author_run(job.author, max(6, width // 5)), (f"{snapshot} {when:>3} ", "muted")]
    return spread(left, right if width - width_of(right) > 12 else [], width)


def opening_rows(job: JobRecord, width: int) -> Iterator[Row]:
    lines = [part for line in job.command.split("\n") for part in textwrap.wrap(visible(line), max(width - 4, 10))]
    for index, line in enumerate(lines[:_MOST_COMMAND_ROWS]):
        yield Row([("  " if index else "$ ", "key"), (line, "strong")])
    if len(lines) > _MOST_COMMAND_ROWS:
        yield Row([("  …", "muted")])


def screen_rows(screen: TerminalScreen, *, shows_cursor: bool) -> list[Row]:
    """Down to the cursor or the last row that holds anything, so that what came before stays in sight."""
    rows = [list(runs) for runs in screen.rows]
    if shows_cursor and screen.cursor:
        column, y = screen.cursor
        rows[y].append((" " * max(column + 1 - width_of(rows[y]), 0), ""))
        ends = itertools.accumulate(map(cell_len, text_of(rows[y])))
        index = sum(end <= column for end in ends)
        rows[y] = marked(rows[y], index, index + 1, "reverse")
    while rows and not rows[-1] and not screen.is_full_screen:
        rows.pop()
    return [Row(runs) for runs in rows]


def closing_rows(job: JobRecord, now: datetime, width: int, is_full: bool) -> Iterator[Row]:
    """How it ended, and whatever qualifies that."""
    own_words = _OWN_WORDS if job.confined else {}
    notes = [own_words.get(warning.code, warning.message) for warning in job.warnings]
    for each in job.ports:
        yield Row([(f"↗ port {each.port} ", "muted"), (each.url, "key")], meaning="band")
    if job.state != "running":
        mark, words, meaning = state_of(job)
        took = f" · {duration(job, now)}" if job.ended_at else ""
        facts = [(f"{took} · snapshot {job.snapshot_id} · ", "muted"), author_run(job.author)]
        if job.fork not in (MAIN, ""):
            facts += [(" on ", "muted"), fork_run(job.fork, job.author)]
        if not job.confined:
            facts.append((" · unconfined", "warning"))
        yield Row([(f"{mark} {words}", f"{meaning} strong"), *facts], meaning="band")
        if job.why_not_counted:
            notes.insert(0, f"{job.why_not_counted}, so this says nothing about the snapshot.")
    elif is_full:
        notes.append("The output is past its limit. Its end will appear when the job ends.")
    for note in notes:
        for index, line in enumerate(textwrap.wrap(note, max(width - 4, 10))):
            yield Row([("  " if index else "! ", "warning"), (line, "muted")])
