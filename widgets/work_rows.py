"""The forks' unapproved work as rows: the list of its files, and the conflicts of one."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from pando.backend.model.replies.work import ForkWork, ShownConflict, ShownSide, WorkFile, WorkPart
from pando.backend.model.text import counted
from pando.widgets.diff_rows import SIDES, line_row
from pando.widgets.history_graph import author_run, fork_run
from pando.widgets.node_browser import CHANGE_MARKS
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, clipped, spread, width_of

_HEADINGS: dict[WorkPart, Run] = {
    "conflicts": ("≠ Conflicts", "refused strong"),
    "drafts": ("✎ Drafts", "warning strong"),
    "kept": ("○ Kept", "strong"),
}
_AUTHOR_CELLS = 13


class Scope(NamedTuple):
    """What a row of the list stands for: a fork, one part of its work, or one file of that."""

    fork: str
    part: WorkPart | None = None
    path: str = ""

    def holds(self, file: WorkFile) -> bool:
        return self.part in (None, file.part) and self.path in ("", file.path)


class WorkRow(NamedTuple):
    """`file_count` is that of a part's heading."""

    scope: Scope
    work: ForkWork
    file: WorkFile | None = None
    file_count: int = 0


def work_rows(forks: Sequence[ForkWork], own: str) -> Iterator[WorkRow]:
    """Forks with conflicts come first, then the person's own."""
    for work in sorted(forks, key=lambda work: (not work.conflict_count, work.name != own)):
        if work.files or work.trouble or len(forks) > 1:
            yield WorkRow(Scope(work.name), work)
        for part in _HEADINGS:
            if files := [file for file in work.files if file.part == part]:
                yield WorkRow(Scope(work.name, part), work, file_count=len(files))
                yield from (WorkRow(Scope(work.name, part, file.path), work, file) for file in files)


def work_runs(row: WorkRow, width: int, marked: Collection[Scope]) -> list[Run]:
    work, file = row.work, row.file
    if file:
        if file.conflict_count:
            right = [(f" ≠{file.conflict_count}", "refused")]
        else:
            names = [author_run(name, _AUTHOR_CELLS) for name in file.authors[:1]]
            right = [(" ", ""), *names, (f"+{len(file.authors) - 1}" if len(file.authors) > 1 else "", "muted")]
        left = [(" ● " if row.scope in marked else "   ", "key"), CHANGE_MARKS[file.change], (" ", "")]
        return spread(
            [*left, *_path_runs(file.path, width - width_of([*left, *right]) - 1)], [*right, (" ", "")], width
        )
    if row.scope.part:
        return [(" ", ""), _HEADINGS[row.scope.part], (f" {row.file_count}", "muted")]
    size = "✗ cannot be read" if work.trouble else counted(work.file_count, "file") if work.files else "no changes"
    unlisted = f", {work.unlisted_count:,} not listed" if work.unlisted_count else ""
    agent = [(" ", ""), author_run(work.agent, _AUTHOR_CELLS)] if work.agent not in ("", work.name) else []
    return spread([(" ", ""), fork_run(work.name, work.agent), (f" {size}{unlisted}", "")], [*agent, (" ", "")], width)


def _path_runs(path: str, room: int) -> list[Run]:
    """Where room is short the folders lose their beginning, so that the name stays."""
    folder, slash, name = path.rpartition("/")
    folder, spare = folder + slash, room - width_of([(name, "")])
    if len(folder) > spare:
        folder = f"…{folder[1 - spare :]}" if spare > 1 else ""
    return clipped([(folder, "muted"), (name, "")], room)


def conflict_rows(conflict: ShownConflict, number: int, count: int, keys: tuple[str, str]) -> Iterator[Row]:
    """`keys` take ours and theirs."""
    title = [(f" Conflict {number} of {count}", "refused strong"), (f" · line {conflict.line}", "muted")]
    yield Row(title, meaning="band", is_heading=True)
    yield from (line_row(line, None) for line in conflict.before)
    yield from _side_rows(conflict, conflict.ours, "ours", keys[0], SIDES["-"])
    yield from _side_rows(conflict, conflict.theirs, "theirs", keys[1], SIDES["+"])
    yield from (line_row(line, None) for line in conflict.after)


def _side_rows(conflict: ShownConflict, side: ShownSide, name: str, key: str, meaning: str) -> Iterator[Row]:
    label = f" · {side.label}" if side.label else ""
    yield Row([(name, f"{meaning} strong"), (label, meaning)], [(f"{key:>5} ", "key"), ("┌ ", meaning)])
    for line in side.lines:
        row = line_row(line, None)
        yield Row(row.runs, [row.gutter[0], ("│ ", meaning)], meaning=row.meaning)
    if not side.lines:
        absent = "The file is deleted." if conflict.is_whole_file else "Nothing."
        yield Row([(absent, "comment")], [(" " * 6, ""), ("│ ", meaning)])


def conflict_news(work: ForkWork, own: str) -> str:
    where = work.conflict_paths[0] + (" and elsewhere" if len(work.conflict_paths) > 1 else "")
    fork = "" if work.name == own else f", on {work.name}"
    return f"{counted(work.conflict_count, 'conflict')} to resolve, in {where}{fork}"
