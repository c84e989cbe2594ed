"""One file of a review as rows: its hunks, unified or side by side, with the comments on their lines."""

import itertools
import textwrap
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from pando.backend.model.replies.review import Comment, FileDiff, ReviewHunk, ReviewLine, Side
from pando.backend.model.text import counted
from pando.widgets.diff_rows import SIDES, stressed_runs
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, visible, width_of

_MECHANICAL = {"rename": "follows a rename", "path": "follows a move", "format": "changes only the layout"}


@dataclass(frozen=True)
class DiffTarget:
    """The hunk that a row is in, if any, and its line on each side that has one."""

    hunk_id: str = ""
    old: ReviewLine | None = None
    new: ReviewLine | None = None
    is_comment: bool = False

    def row_on(self, side: Side) -> ReviewLine | None:
        return self.old if side == "old" else self.new


@dataclass(frozen=True)
class DiffLayout:
    width: int
    is_split: bool
    has_choice: bool
    comments: Sequence[Comment]
    is_rejected: Callable[[str], bool]
    is_folded: Callable[[ReviewHunk], bool]

    def rows(self, file: FileDiff) -> Iterator[Row[DiffTarget]]:
        yield from (Row([(f" {note}", "warning")], target=DiffTarget()) for note in file.notes)
        for comment in self.comments:
            if not comment.line:
                yield from self._comment(comment, DiffTarget())
        for hunk in file.hunks:
            if not hunk.continued:
                yield self._heading(hunk)
            if not self.is_folded(hunk):
                yield from self._lines(hunk)

    def _heading(self, hunk: ReviewHunk) -> Row[DiffTarget]:
        runs = [(f"{hunk.within} " if hunk.within else "", "label"), (f"line {hunk.line}", "muted")]
        if why := hunk.mechanical:
            changed = counted(sum(row.mark == "+" for row in hunk.rows), "line")
            folded = self.is_folded(hunk)
            runs = [("▸ " if folded else "▾ ", "key"), *runs, (f" · {_MECHANICAL.get(why, why)}", "muted")]
            runs.append((f", {changed}" if folded else "", "muted"))
        rejected = self.is_rejected(hunk.hunk_id)
        gutter = [(" ✗ rejected ", "refused strong") if rejected else (" ✓ " if self.has_choice else " ", "checked")]
        return Row(runs, gutter, meaning="band", target=DiffTarget(hunk.hunk_id), is_heading=True)

    def _lines(self, hunk: ReviewHunk) -> Iterator[Row[DiffTarget]]:
        rejected = self.is_rejected(hunk.hunk_id)
        commented = {(comment.side, comment.line) for comment in self.comments}
        for old, new in _pairs(hunk.rows) if self.is_split else map(_sides_of, hunk.rows):
            target, shown = DiffTarget(hunk.hunk_id, old, new), new or old
            assert shown
            if self.is_split:
                yield Row([*_code(old, rejected), ("\n", ""), *_code(new, rejected)], target=target)
            else:
                gutter = _gutter(shown, shown.number, rejected)
                yield Row(_code(shown, rejected), gutter, meaning=_tint(shown, rejected), target=target)
            places = {("old", old and old.old_line), ("new", new and new.new_line)}
            for comment in self.comments if places & commented else ():
                if (comment.side, comment.line) in places:
                    yield from self._comment(comment, replace(target, is_comment=True))

    def _comment(self, comment: Comment, target: DiffTarget) -> Iterator[Row[DiffTarget]]:
        room = max(self.width - 10, 20)
        lines = (line for part in comment.text.split("\n") for line in textwrap.wrap(visible(part), room))
        for index, line in enumerate(lines):
            yield Row([(line, "person")], [("      ┃ " if index else "    » ┃ ", "person")], target=target)


def split_runs(target: DiffTarget, width: int, shift: int, *, rejected: bool, tinted: bool) -> list[Run]:
    """A row's two sides, each in half of the width."""

    def half(side: Side, room: int) -> list[Run]:
        row = target.row_on(side)
        runs = [*_gutter(row, row.on(side), rejected), *_skipping(_code(row, rejected), shift)] if row else []
        runs = clipped(runs, room)
        tint = _tint(row, rejected) if row and tinted else ""
        return [(text, f"{tint} {meaning}") for text, meaning in [*runs, (" " * (room - width_of(runs)), "")]]

    return [*half("old", (width - 1) // 2), ("│", "muted"), *half("new", width // 2)]


def _sides_of(row: ReviewLine) -> tuple[ReviewLine | None, ReviewLine | None]:
    return None if row.mark == "+" else row, None if row.mark == "-" else row


def _pairs(rows: list[ReviewLine]) -> Iterator[tuple[ReviewLine | None, ReviewLine | None]]:
    for _, group in itertools.groupby(rows, key=lambda row: row.mark == " "):
        block = list(group)
        yield from itertools.zip_longest([row for row in block if row.old_line], [row for row in block if row.new_line])


def _code(row: ReviewLine | None, rejected: bool) -> list[Run]:
    if row and rejected:
        return [(text, "muted strike" if row.mark == "+" else "muted") for text, _ in row.runs]
    return stressed_runs(row) if row else []


def _gutter(row: ReviewLine, number: int | None, rejected: bool) -> list[Run]:
    return [(f"{number:>5} ", "muted"), (f"{row.mark} ", "muted" if rejected else SIDES.get(row.mark, ""))]


def _tint(row: ReviewLine, rejected: bool) -> str:
    return "" if rejected or row.mark == " " else f"{SIDES[row.mark]}-line"


def _skipping(runs: list[Run], characters: int) -> Iterator[Run]:
    for text, meaning in runs:
        shown = visible(text)
        yield shown[characters:], meaning
        characters = max(characters - len(shown), 0)
