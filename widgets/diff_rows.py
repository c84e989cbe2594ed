"""A snapshot's change, as rows of a list."""

import textwrap
from collections.abc import Iterator

from pando.backend.model.refusal import Json
from pando.widgets.node_browser import CHANGE_MARKS
from pando.widgets.row_list import Row
from pando.widgets.styled_text import from_wire, marked

_SIDES = {"+": "added", "-": "removed"}


def diff_rows(wire: list[Json]) -> Iterator[Row]:
    """From whole files, as the pane-change tool gives them. A row's target is its place in the newer snapshot."""
    document: str | None = None
    for row in wire:
        if row["kind"] == "file":
            document = row.get("documentId")
        target = {"documentId": document, "line": row.get("line", 1)} if document else None
        if row["kind"] == "file":
            counts = [(f" {mark}{row[side]}", side) for mark, side in _SIDES.items() if row.get(side)]
            runs = [(" ", ""), CHANGE_MARKS[row["change"]], (f" {row['path']}", "strong")]
            yield Row(runs, aside=[*counts, (" ", "")], meaning="band", target=target, is_heading=True)
        elif row["kind"] == "hunk":
            yield Row([(row["within"], "label")], [("    ┄┄┄ ", "muted")], target=target)
        elif row["kind"] == "note":
            yield Row([(f"   {row['text']}", "comment")], target=target)
        else:
            yield _line(row, target)


def remark_rows(remarks: list[Json], width: int) -> Iterator[Row]:
    for group in remarks:
        yield Row([(f" {group['title']} ({group['count']})", "warning strong")], meaning="band", is_heading=True)
        for item in group["items"]:
            if item.get("path"):
                yield Row([(f" {item['path']}", ""), (f":{item['line']}" if item.get("line") else "", "muted")])
            yield from wrapped_rows(item["message"], "muted", width)


def wrapped_rows(text: str, meaning: str, width: int, target: Json | None = None) -> Iterator[Row]:
    for paragraph in text.split("\n"):
        for line in textwrap.wrap(paragraph, max(width - 5, 30)):
            yield Row([(f"   {line}", meaning)], target=target)


def _line(row: Json, target: Json | None) -> Row:
    side, runs = _SIDES.get(row["mark"], ""), from_wire(row["runs"])
    for start, end in row.get("stressed", ()):
        runs = marked(runs, start, end, f"{side}-word")
        target = target and {"column": start, **target}
    gutter = [(f"{row['number']:>5} ", "muted"), (f"{row['mark']} ", side)]
    return Row(runs, gutter, meaning=side and f"{side}-line", target=target)
