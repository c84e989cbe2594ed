"""A snapshot's change, as rows of a list."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from pando.backend.model.replies.code import CodeSpot, RemarkGroup
from pando.backend.model.replies.diffs import DiffRow, FileRow, HunkRow, LineRow, NoteRow
from pando.widgets.node_browser import CHANGE_MARKS
from pando.widgets.row_list import Row, Target
from pando.widgets.styled_text import Run, marked

SIDES = {"+": "added", "-": "removed"}


@dataclass(frozen=True, slots=True)
class HunkLine(Row[CodeSpot]):
    """A row that knows its file, and all the lines of its hunk."""

    path: str = ""
    hunk: Sequence[LineRow] = field(default=(), compare=False, repr=False)


def diff_rows(rows: list[DiffRow]) -> Iterator[Row[CodeSpot]]:
    """From whole files. A row's target is its place in the newer snapshot."""
    document_id, path, hunk = "", "", list[LineRow]()
    for row in rows:
        if isinstance(row, FileRow):
            document_id, path, hunk = row.document_id, row.path, []
        line = 1 if isinstance(row, NoteRow) else row.line or 1
        target = CodeSpot(document_id, line=line) if document_id else None
        if isinstance(row, FileRow):
            runs = [(" ", ""), CHANGE_MARKS[row.change], (f" {row.path}", "strong")]
            yield Row(
                runs,
                aside=[*count_runs(row.added, row.removed), (" ", "")],
                meaning="band",
                target=target,
                is_heading=True,
            )
        elif isinstance(row, HunkRow):
            hunk = []
            yield HunkLine([(row.within, "label")], [("    ┄┄┄ ", "muted")], target=target, path=path, hunk=hunk)
        elif isinstance(row, NoteRow):
            yield Row([(f"   {row.text}", "comment")], target=target)
        else:
            hunk.append(row)
            drawn = line_row(row, target)
            yield HunkLine(drawn.runs, drawn.gutter, meaning=drawn.meaning, target=target, path=path, hunk=hunk)


def remark_rows(remarks: list[RemarkGroup], width: int) -> Iterator[Row]:
    for group in remarks:
        yield Row([(f" {group.title} ({group.count})", "warning strong")], meaning="band", is_heading=True)
        for item in group.items:
            if item.path:
                yield Row([(f" {item.path}", ""), (f":{item.line}" if item.line else "", "muted")])
            yield from wrapped_rows(item.message, "muted", width)


def wrapped_rows(text: str, meaning: str, width: int, target: Target | None = None) -> Iterator[Row[Target]]:
    for paragraph in text.split("\n"):
        for line in textwrap.wrap(paragraph, max(width - 5, 30)):
            yield Row([(f"   {line}", meaning)], target=target)


def count_runs(added: int | None, removed: int | None) -> list[Run]:
    return [(f" {mark}{count}", SIDES[mark]) for mark, count in (("+", added), ("-", removed)) if count]


def stressed_runs(row: LineRow) -> list[Run]:
    runs = row.runs
    for start, end in row.stressed or ():
        runs = marked(runs, start, end, f"{SIDES[row.mark]}-word")
    return runs


def line_row(row: LineRow, target: CodeSpot | None) -> Row[CodeSpot]:
    side = SIDES.get(row.mark, "")
    if target and row.stressed:
        target.column = row.stressed[0][0]
    gutter = [(f"{'↪' if row.continued else row.number:>5} ", "muted"), (f"{row.mark} ", side)]
    return Row(stressed_runs(row), gutter, meaning=side and f"{side}-line", target=target)
