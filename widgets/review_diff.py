"""One file of a review as rows: its hunks, unified or side by side, with the comments on their lines."""

import itertools
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from pando.backend.model.refusal import Json
from pando.backend.model.text import counted
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, from_wire, marked, visible, width_of

_SIDES = {"+": "added", "-": "removed"}
_MECHANICAL = {"rename": "follows a rename", "path": "follows a move", "format": "changes only the layout"}


@dataclass(frozen=True)
class DiffLayout:
    """A row's target has its `hunkId`, and for code the wire's rows on its `old` and `new` sides."""

    width: int
    is_split: bool
    has_choice: bool
    comments: Sequence[Json]
    is_rejected: Callable[[str], bool]
    is_folded: Callable[[Json], bool]

    def rows(self, notes: Sequence[str], hunks: Sequence[Json]) -> Iterator[Row]:
        yield from (Row([(f" {note}", "warning")], target={}) for note in notes)
        for comment in self.comments:
            if "line" not in comment:
                yield from comment_rows(comment["text"], self.width, {})
        for hunk in hunks:
            if not hunk["continued"]:
                yield self._heading(hunk)
            if not self.is_folded(hunk):
                yield from self._lines(hunk)

    def _heading(self, hunk: Json) -> Row:
        runs = [(f"{hunk['within']} " if hunk["within"] else "", "label"), (f"line {hunk['line']}", "muted")]
        if why := hunk["mechanical"]:
            changed = counted(sum(row["mark"] == "+" for row in hunk["rows"]), "line")
            folded = self.is_folded(hunk)
            runs = [("▸ " if folded else "▾ ", "key"), *runs, (f" · {_MECHANICAL.get(why, why)}", "muted")]
            runs.append((f", {changed}" * folded, "muted"))
        rejected = self.is_rejected(hunk["hunkId"])
        gutter = [(" ✗ rejected ", "refused strong") if rejected else (" ✓ " if self.has_choice else " ", "checked")]
        return Row(runs, gutter, meaning="band", target={"hunkId": hunk["hunkId"]}, is_heading=True)

    def _lines(self, hunk: Json) -> Iterator[Row]:
        rejected = self.is_rejected(hunk["hunkId"])
        commented = {(each["side"], each["line"]) for each in self.comments if "line" in each}
        for old, new in _pairs(hunk["rows"]) if self.is_split else map(_sides_of, hunk["rows"]):
            target, shown = {"hunkId": hunk["hunkId"], "old": old, "new": new}, new or old
            assert shown
            if self.is_split:
                yield Row([*_code(old, rejected), ("\n", ""), *_code(new, rejected)], target=target)
            else:
                yield Row(
                    _code(shown, rejected), _gutter(shown, rejected), meaning=_tint(shown, rejected), target=target
                )
            places = {("old", old and old["oldLine"]), ("new", new and new["newLine"])}
            for comment in self.comments if places & commented else ():
                if (comment.get("side"), comment.get("line")) in places:
                    yield from comment_rows(comment["text"], self.width, target | {"isComment": True})


def comment_rows(text: str, width: int, target: Json) -> Iterator[Row]:
    lines = (line for part in text.split("\n") for line in textwrap.wrap(visible(part), max(width - 10, 20)))
    for index, line in enumerate(lines):
        yield Row([(line, "person")], [("      ┃ " if index else "    » ┃ ", "person")], target=target)


def split_runs(target: Json, width: int, shift: int, *, rejected: bool, tinted: bool) -> list[Run]:
    """A row's two sides, each in half of the width."""
    runs: list[Run] = []
    for side, room in (("old", (width - 1) // 2), ("new", width // 2)):
        row = target[side]
        half = [*_gutter(row, rejected, side), *_skipping(_code(row, rejected), shift)] if row else []
        half = clipped(half, room)
        tint = _tint(row, rejected) if row and tinted else ""
        runs += [(text, f"{tint} {meaning}") for text, meaning in [*half, (" " * (room - width_of(half)), "")]]
        runs += [("│", "muted")] * (side == "old")
    return runs


def _sides_of(row: Json) -> tuple[Json | None, Json | None]:
    return None if row["mark"] == "+" else row, None if row["mark"] == "-" else row


def _pairs(rows: list[Json]) -> Iterator[tuple[Json | None, Json | None]]:
    for is_context, group in itertools.groupby(rows, key=lambda row: row["mark"] == " "):
        block = list(group)
        if is_context:
            yield from zip(block, block, strict=True)
        else:
            yield from itertools.zip_longest(*([row for row in block if row["mark"] == mark] for mark in "-+"))


def _code(row: Json | None, rejected: bool) -> list[Run]:
    if not row:
        return []
    runs = from_wire(row["runs"])
    if rejected:
        return [(text, "muted strike" if row["mark"] == "+" else "muted") for text, _ in runs]
    for start, end in row.get("stressed", ()):
        runs = marked(runs, start, end, f"{_SIDES[row['mark']]}-word")
    return runs


def _gutter(row: Json, rejected: bool, side: str = "") -> list[Run]:
    number = row[f"{side}Line"] if side else row["number"]
    return [(f"{number:>5} ", "muted"), (f"{row['mark']} ", "muted" if rejected else _SIDES.get(row["mark"], ""))]


def _tint(row: Json, rejected: bool) -> str:
    return "" if rejected or row["mark"] == " " else f"{_SIDES[row['mark']]}-line"


def _skipping(runs: list[Run], characters: int) -> Iterator[Run]:
    for text, meaning in runs:
        shown = visible(text)
        yield shown[characters:], meaning
        characters = max(characters - len(shown), 0)
