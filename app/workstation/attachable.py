"""What the person can attach to a message: a node, a hunk or a job."""

from collections.abc import Iterable
from typing import NamedTuple

from pando.backend.model.limits import MAX_PROMPT_CHARACTERS
from pando.backend.model.refusal import Json
from pando.backend.model.replies.agents import Attachment
from pando.backend.model.replies.diffs import LineRow
from pando.backend.model.text import clip
from pando.widgets.agent_rows import place_runs
from pando.widgets.diff_rows import HunkLine, count_runs
from pando.widgets.row_list import RowList
from pando.widgets.styled_text import Run, text_of


class Attachable(NamedTuple):
    """`request` is one of a tool's `attachments`."""

    runs: list[Run]
    request: Json


def of_place(place: Attachment) -> Attachable:
    request = {"id": place.node_id or place.document_id, "snapshotId": place.snapshot_id}
    return Attachable(place_runs(place), request)


def of_job(job_id: str, command: str) -> Attachable:
    return Attachable([("the output of ", "muted"), (command, "")], {"jobId": job_id})


def of_hunk(path: str, rows: Iterable[LineRow]) -> Attachable | None:
    if not (rows := list(rows)):
        return None
    lines = "".join(text_of(row.runs) if row.continued else f"\n{row.mark}{text_of(row.runs)}" for row in rows)
    added, removed = (sum(row.mark == mark and not row.continued for row in rows) for mark in "+-")
    runs = [("the hunk at ", "muted"), (f"{path}:{rows[0].line}", ""), *count_runs(added, removed)]
    diff = clip(f"@@ from line {rows[0].line} @@{lines}", MAX_PROMPT_CHARACTERS)
    return Attachable(runs, {"path": path, "diff": diff})


def hunk_at_cursor(pane: RowList) -> Attachable | None:
    """Of a list of `diff_rows`. On a file's heading it is that file's first."""
    near = pane.rows[pane.cursor : pane.cursor + 2]
    row = next((row for row in near if isinstance(row, HunkLine)), None)
    return of_hunk(row.path, row.hunk) if row else None
