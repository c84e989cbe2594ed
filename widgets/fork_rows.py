"""Forks and their conflicts, as text to draw."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pando.backend.model.replies.forks import ForkConflict, ForkEntry, ForkHead
from pando.backend.model.replies.history import SnapshotSummary
from pando.backend.model.replies.jobs import JobMark
from pando.backend.model.text import counted
from pando.widgets.diff_rows import wrapped_rows
from pando.widgets.history_graph import author_run, fork_meaning, fork_run, short_name
from pando.widgets.row_list import Row
from pando.widgets.styled_text import Run, spread, width_of

_NAME_CELLS = 15
_CHANGES_CELLS = 9
_CHECKS_CELLS = 12
_BEHIND_CELLS = 7


class ForkFacts(NamedTuple):
    """`mark` says whether the checks that ran on its `head` passed."""

    entry: ForkEntry
    head: SnapshotSummary
    mark: JobMark | None


def bar_runs(forks: Sequence[ForkHead], own: str, conflicts: Sequence[ForkConflict], width: int) -> list[Run]:
    """The person's fork, a conflict if there is one, and as many of the other forks as then fit."""
    if len(forks) < 2:
        return []
    agents = {fork.name: fork.agent for fork in forks}
    runs = [(" on ", "muted"), fork_run(own, agents.get(own, ""), _NAME_CELLS)]
    alarm: list[Run] = []
    if conflicts:
        first, second = (
            (short_name(name, 13), fork_meaning(name, agents.get(name, ""))) for name in conflicts[0].forks
        )
        file = conflicts[0].places[0].path.rpartition("/")[2]
        count = f"conflict 1/{len(conflicts)}" if len(conflicts) > 1 else "conflict"
        alarm = [(f"  ≠ {count}: ", "refused strong"), first, (" and ", ""), second, (f" in {file}", "")]
    others = [fork for fork in forks if fork.name != own]
    for index, fork in enumerate(others):
        more = [("  ", ""), fork_run(fork.name, fork.agent, _NAME_CELLS), (f" {fork.head}", "muted")]
        rest = [(f" +{len(others) - index}", "muted")]
        if width_of([*runs, *more, *(rest if fork is not others[-1] else ()), *alarm]) > width:
            return [*runs, *rest, *alarm]
        runs += more
    return [*runs, *alarm]


def heading_runs(width: int) -> list[Run]:
    name = _name_cells(width)
    cells = [("fork", name + 2), ("agent", name), ("changes", _CHANGES_CELLS), ("checks", _CHECKS_CELLS)]
    return [("   " + "".join(f"{text:<{room}} " for text, room in cells) + "behind", "muted")]


def fork_runs(fork: ForkHead, facts: ForkFacts | None, width: int, *, is_own: bool, conflicts: bool) -> list[Run]:
    name, nothing = _name_cells(width), ("–", "muted")
    changes = checks = behind = ("…", "muted")
    if facts:
        count, bases = facts.entry.changed_file_count, facts.entry.behind
        changes = (counted(count, "file"), "") if count else ("none", "muted")
        checks = _checks(facts.head, facts.mark) if count or facts.mark else nothing
        behind = (f"by {bases}", "warning") if bases else nothing
    cells = [
        (fork_run(fork.name, fork.agent, name), name + 2),
        (author_run(fork.agent, name) if fork.agent else nothing, name),
        (changes, _CHANGES_CELLS),
        (checks, _CHECKS_CELLS),
        (behind, _BEHIND_CELLS),
    ]
    runs = [(" @ " if is_own else "   ", "head")]
    for run, room in cells:
        runs += spread([run], [(" ", "")], room + 1)
    return [*runs, ("≠ conflict" if conflicts else "", "refused strong")]


def _name_cells(width: int) -> int:
    return min(max((width - 48) // 2, 10), 24)


def _checks(head: SnapshotSummary, mark: str | None) -> Run:
    if mark:
        return ("✓ passed", "checked") if mark == "passed" else ("✗ failed", "refused")
    return ("checked", "checked") if head.semantic_status == "checked" else ("! unchecked", "warning")


def detail_rows(
    fork: ForkHead, facts: ForkFacts | None, conflicts: Sequence[ForkConflict], width: int
) -> Iterator[Row]:
    if facts:
        yield Row([(f" head {facts.head.id}  ", "muted"), (facts.head.summary, "strong")])
        yield from wrapped_rows(facts.entry.path, "folder", width)
        if reason := facts.entry.behind_reason:
            yield Row([(" ! Behind the base", "warning strong")])
            yield from wrapped_rows(reason, "", width)
    for conflict in conflicts:
        other = next(name for name in conflict.forks if name != fork.name)
        yield Row([(f" ≠ Would conflict with {other}", "refused strong")])
        for place in conflict.places:
            yield from wrapped_rows(f"{place.path}:{place.line}  {place.message}", "", width)
        if more := conflict.place_count - len(conflict.places):
            yield Row([(f"   and {more} more", "muted")])
