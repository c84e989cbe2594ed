"""One file of a review as rows: its hunks, unified or side by side, with the threads on their lines. Lines wrap."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from pando.backend.model.replies.review import Comment, FileDiff, ReviewHunk, ReviewLine, Side
from pando.backend.model.text import counted
from pando.widgets.diff_rows import SIDES, stressed_runs
from pando.widgets.review_summary import thread_lines
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, marked, width_of, wrapped_code

_MECHANICAL = {"rename": "follows a rename", "path": "follows a move", "format": "changes only the layout"}
_HUNK_MARKS = {"wholly": (" ✗ rejected ", "refused strong"), "partly": (" ± partly rejected ", "warning strong")}
_GUTTER = 8


@dataclass(frozen=True, slots=True)
class Cell:
    """As much of a line as one row holds, from this column on."""

    line: ReviewLine
    column: int
    runs: Sequence[Run]


@dataclass(frozen=True, slots=True)
class DiffTarget:
    """The hunk that a row is in, if any, its line on each side that has one, and what it shows of them.

    A row of a `thread` has no `cells`.
    """

    hunk: ReviewHunk | None = None
    old: ReviewLine | None = None
    new: ReviewLine | None = None
    cells: tuple[Cell | None, ...] = ()
    thread: Comment | None = None

    @property
    def line(self) -> ReviewLine | None:
        return self.new or self.old

    def row_on(self, side: Side) -> ReviewLine | None:
        return self.old if side == "old" else self.new


def base_line(row: ReviewLine, *, is_since: bool) -> int | None:
    """The number that a line has in the base. A diff since the last look knows it only for those that are removed."""
    if not is_since:
        return row.old_line
    return int(row.part.partition(":-")[2] or 0) or None


@dataclass(frozen=True)
class DiffLayout:
    width: int
    is_split: bool
    has_choice: bool
    comments: Sequence[Comment]
    is_folded: Callable[[ReviewHunk], bool]

    def rows(self, file: FileDiff) -> Iterator[Row[DiffTarget]]:
        """A thread whose line is not among them comes first."""
        waiting: defaultdict[tuple[Side | None, int | None], list[Comment]] = defaultdict(list)
        for comment in self.comments:
            waiting[comment.side, comment.line].append(comment)
        rows: list[Row[DiffTarget]] = []
        for hunk in file.hunks:
            if not hunk.continued:
                rows.append(self._heading(hunk))
            pairs = _pairs(hunk.rows) if self.is_split else map(_sides_of, hunk.rows)
            for old, new in () if self.is_folded(hunk) else pairs:
                target = DiffTarget(hunk, old, new)
                rows += self._line_rows(target)
                if waiting:
                    threads = waiting.pop(("old", base_line(old, is_since=file.is_since)), []) if old else []
                    threads += waiting.pop(("new", new.new_line), []) if new else []
                    rows += (row for thread in threads for row in self._thread_rows(thread, target))
        for note in file.notes:
            for _, runs in wrapped_code([(note, "warning")], self.width - 1):
                yield Row(runs, [(" ", "")], target=DiffTarget())
        for thread in itertools.chain(*waiting.values()):
            if thread.line:
                quoted = [(f"line {thread.line}: ", "muted"), (thread.code or "", "")]
                yield Row(quoted, [(" " * 6, "")], target=DiffTarget(thread=thread))
            yield from self._thread_rows(thread, DiffTarget())
        yield from rows

    def _heading(self, hunk: ReviewHunk) -> Row[DiffTarget]:
        runs = [(f"{hunk.within} " if hunk.within else "", "label"), (f"line {hunk.line}", "muted")]
        if why := hunk.mechanical:
            changed = counted(sum(row.mark == "+" for row in hunk.rows), "line")
            folded = self.is_folded(hunk)
            runs = [("▸ " if folded else "▾ ", "key"), *runs, (f" · {_MECHANICAL.get(why, why)}", "muted")]
            runs.append((f", {changed}" if folded else "", "muted"))
        mark = _HUNK_MARKS[hunk.rejected] if hunk.rejected else (" ✓ " if self.has_choice else " ", "checked")
        return Row(runs, [mark], meaning="band", target=DiffTarget(hunk), is_heading=True)

    def _line_rows(self, target: DiffTarget) -> Iterator[Row[DiffTarget]]:
        line = target.line
        assert line
        room = ((self.width - 1) // 2 if self.is_split else self.width) - _GUTTER
        sides = (target.old, target.new) if self.is_split else (line,)
        columns = ([Cell(side, *piece) for piece in wrapped_code(_code(side), room)] if side else [] for side in sides)
        for cells in itertools.zip_longest(*columns):
            placed = DiffTarget(target.hunk, target.old, target.new, cells)
            if self.is_split:
                yield Row((), target=placed)
            else:
                yield Row(cells[0].runs, _gutter(cells[0], line.number), meaning=_tint(line), target=placed)
        written = line.written or (target.old.written if target.old else "")
        for column, runs in wrapped_code([(written, "")], self.width - _GUTTER) if written else ():
            yield Row(runs, [("writes: " if not column else " " * _GUTTER, "warning")], target=target)

    def _thread_rows(self, thread: Comment, target: DiffTarget) -> Iterator[Row[DiffTarget]]:
        meaning, target = "muted" if thread.resolved_in else "person", replace(target, thread=thread)
        for index, runs in enumerate(thread_lines(thread, self.width - _GUTTER)):
            yield Row(runs, [("      ┃ " if index else "    » ┃ ", meaning)], target=target)


def line_runs(target: DiffTarget, width: int, word: tuple[int, int] | None) -> list[Run]:
    """Of a row with cells. The cursor's row has a `word`, and there the cursor's tint shows through."""

    def code(cell: Cell) -> list[Run]:
        if not word or cell.line is not target.line:
            return list(cell.runs)
        return marked(cell.runs, word[0] - cell.column, word[1] - cell.column, "word")

    def half(cell: Cell | None, side: Side, room: int) -> list[Run]:
        runs = [*_gutter(cell, cell.line.on(side)), *code(cell)] if cell else []
        line = target.row_on(side)
        tint = _tint(line) if line and not word else ""
        return [(text, f"{tint} {meaning}") for text, meaning in [*runs, (" " * (room - width_of(runs)), "")]]

    if len(target.cells) == 1:
        return code(target.cells[0]) if target.cells[0] else []
    return [*half(target.cells[0], "old", (width - 1) // 2), ("│", "muted"), *half(target.cells[1], "new", width // 2)]


def _sides_of(row: ReviewLine) -> tuple[ReviewLine | None, ReviewLine | None]:
    return None if row.mark == "+" else row, None if row.mark == "-" else row


def _pairs(rows: list[ReviewLine]) -> Iterator[tuple[ReviewLine | None, ReviewLine | None]]:
    """Lines in which words are stressed were compared with each other, so they stand side by side."""
    for _, group in itertools.groupby(rows, key=lambda row: row.mark == " "):
        block = list(group)
        sides = [row for row in block if row.old_line], [row for row in block if row.new_line]
        for olds, news in itertools.zip_longest(*map(_cut_at_stressed, sides), fillvalue=list[ReviewLine]()):
            yield from itertools.zip_longest(olds, news)


def _cut_at_stressed(rows: list[ReviewLine]) -> list[list[ReviewLine]]:
    starts = [0, *(index for index, row in enumerate(rows) if row.stressed), len(rows)]
    return [rows[start:end] for start, end in itertools.pairwise(starts)]


def _code(row: ReviewLine) -> list[Run]:
    if row.rejected == "wholly":
        return [(text, "muted" if row.mark == "-" else "muted strike") for text, _ in row.runs]
    return stressed_runs(row)


def _gutter(cell: Cell, number: int | None) -> list[Run]:
    row = cell.line
    side = "muted" if row.rejected == "wholly" else SIDES.get(row.mark, "")
    if cell.column or row.continued:
        return [("    ↪ ", "muted"), (f"{row.mark} ", side)]
    choice = {"wholly": ("✗", "refused strong"), "partly": ("±", "warning strong"), None: (" ", "")}[row.rejected]
    return [choice, (f"{number:>4}".ljust(5), "muted"), (f"{row.mark} ", side)]


def _tint(row: ReviewLine) -> str:
    return "" if row.rejected == "wholly" or row.mark == " " else f"{SIDES[row.mark]}-line"
