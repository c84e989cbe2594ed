"""What the project's own checkers say of a change."""

import os
import posixpath
import shutil
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pando.backend.jobs.confinement.service import Confinement
from pando.backend.languages.checkers.interface import Checker, Compiler, Finding, Report, Unusable
from pando.backend.languages.checkers.registry import CHECKERS
from pando.backend.model.paths import is_within
from pando.backend.model.text import clip, printable
from pando.backend.review.checkers.comparison import Comparison
from pando.backend.review.checkers.runner import CheckerRunner, Crash, Task
from pando.backend.review.checkers.sandbox import checker_failed
from pando.backend.workspace.view import View

Runs = list[tuple[Task, Report | Crash]]
Unused = list[tuple[Checker, Unusable]]


@dataclass
class Verdict:
    """`errors` are those that the base did not have. `judged` are the paths that need no other judge.

    `unjudged` are the changed paths that a checker should have judged and could not, each with the reason.
    """

    errors: list[Finding] = field(default_factory=list)
    judged: set[str] = field(default_factory=set)
    unjudged: dict[str, str] = field(default_factory=dict)
    titles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def ask_checkers(base: View, after: View, is_cancelled: Callable[[], bool]) -> Verdict:
    """Refuses with compiler-failed if a checker hangs, or if the change makes one crash."""
    comparison, verdict = Comparison(base, after), Verdict()
    runner, generations = after.workspace.service(CheckerRunner), (base.generation, after.generation)

    def run(view: View, tasks: list[Task]) -> Runs:
        return list(zip(tasks, runner.reports(view, tasks, generations, is_cancelled), strict=True))

    concerned = [checker for checker in CHECKERS if _is_concerned(checker, comparison, base, after)]
    (tasks, unused), (old_tasks, _) = (_tasks(view, concerned, comparison.changed_paths) for view in (after, base))
    verdict.notes += (_why_unused(*each) for each in unused)
    found = run(after, tasks)
    troubled = {task.place for task, report in found if isinstance(report, Crash) or report.findings}
    # The base is checked only where there is something to compare, and in the folders that may have moved there.
    clean, failing = {task.place for task in tasks} - troubled, {checker for checker, _ in troubled}
    known = run(base, [task for task in old_tasks if task.checker in failing and task.place not in clean])
    for checker in concerned:
        if any(task.checker is checker for task in old_tasks) and not any(checker.invocations(after)):
            verdict.notes.append(f"{checker.name} was not used, since this change stops the project from using it.")
        own_found, own_known = ([pair for pair in runs if pair[0].checker is checker] for runs in (found, known))
        _weigh(verdict, comparison, own_found, own_known)
    verdict.judged &= after.manifest.by_path.keys()
    _require_compiling(verdict, comparison, found, unused)
    verdict.titles, verdict.notes = list(dict.fromkeys(verdict.titles)), list(dict.fromkeys(verdict.notes))
    return verdict


def _is_concerned(checker: Checker, comparison: Comparison, base: View, after: View) -> bool:
    """A generation holds Node's and Python's packages, which no compiler reads."""
    if any(path.endswith(checker.suffixes) for path in comparison.changed_paths):
        return True
    if isinstance(checker, Compiler):
        removed = comparison.removed_paths
        return any(checker.may_embed(after, path, is_removed=path in removed) for path in comparison.changed_paths)
    return base.generation != after.generation


def _tasks(view: View, checkers: Iterable[Checker], changed: Collection[str]) -> tuple[list[Task], Unused]:
    tasks, unused = [], []
    for checker in checkers:
        for each in checker.invocations_for(view, changed):
            if isinstance(each, Unusable):
                unused.append((checker, each))
                continue
            search_path = view.workspace.service(Confinement).login["PATH"]
            names = ("node", *each.programs) if each.needs_node else each.programs
            programs = {name: shutil.which(name, path=search_path) for name in names}
            if missing := [name for name, path in programs.items() if not path]:
                unused.append((checker, Unusable(each.folder, f"there is no {missing[0]} command")))
            else:
                installed = tuple((path, os.stat(path).st_mtime_ns) for path in programs.values() if path)
                tasks.append(Task(checker, each, installed))
    return tasks, unused


def _why_unused(checker: Checker, unusable: Unusable) -> str:
    return f"{_named(checker, unusable.folder)} was not used, since {unusable.reason}."


def _require_compiling(verdict: Verdict, comparison: Comparison, found: Runs, unused: Unused) -> None:
    """Nothing else can say that a compiled language builds, so what its compiler has not read is unjudged."""
    for path in sorted(comparison.changed_paths - verdict.judged - verdict.unjudged.keys()):
        if reason := next((_why_unused(*each) for each in unused if _covers(each[0], each[1].folder, path)), None):
            verdict.unjudged[path] = reason
        elif path in comparison.removed_paths:
            # What is left has been compiled without it.
            if any(_covers(task.checker, task.invocation.folder, path) for task, _ in found):
                verdict.judged.add(path)
        elif any(isinstance(checker, Compiler) and path.endswith(checker.sources) for checker in CHECKERS):
            verdict.unjudged[path] = "No compiler has read it, since it is in no project or the build leaves it out."


def _covers(checker: Checker, folder: str, path: str) -> bool:
    return isinstance(checker, Compiler) and path.endswith(checker.suffixes) and is_within(path, folder)


def _weigh(verdict: Verdict, comparison: Comparison, found: Runs, known: Runs) -> None:
    """For one checker. Its runs are taken together, since several may see one file."""
    added, counted = comparison.added(_findings(known), _findings(found)), set[Finding]()
    for task, report in found:
        before = [each for old, each in known if old.place == task.place]
        if isinstance(report, Crash):
            if not any(isinstance(each, Crash) for each in before):
                raise checker_failed(task.invocation.title, report.reason)
            _fall_short(verdict, comparison, task, "does not run here, with or without this change", report.reason)
            continue
        verdict.titles.append(report.title or task.invocation.title)
        own = set(added).intersection(report.findings)
        if doubtful := _for_want_of_a_library(comparison, own, report, before):
            _fall_short(verdict, comparison, task, "does not find a library", _first(doubtful))
            counted |= {finding for finding in own - doubtful if comparison.is_on_written_line(finding)}
            continue
        # Where the base was not checked through, it may have had an error unseen.
        is_comparable = before and all(isinstance(each, Report) and each.complete for each in before)
        unsure = set() if is_comparable else {finding for finding in own if not comparison.is_on_written_line(finding)}
        counted |= own - unsure
        if unsure:
            what = "could not check the base, so its errors on unchanged lines were not counted"
            _fall_short(verdict, comparison, task, what, _first(unsure))
        elif report.complete:
            verdict.judged.update(report.judged)
        elif not own:
            _fall_short(verdict, comparison, task, "stops at an error that the base has too", _first(report.findings))
    verdict.errors += [finding for finding in added if finding in counted]


def _for_want_of_a_library(
    comparison: Comparison, added: set[Finding], report: Report, before: list[Report | Crash]
) -> set[Finding]:
    """The errors that the project's own build may not have, since it knows where its libraries are."""
    if report.lacks_library and any(isinstance(each, Report) and each.lacks_library for each in before):
        return added
    removed = {posixpath.basename(path) for path in comparison.removed_paths}
    return {each for each in added if each.missing and posixpath.basename(each.missing) not in removed}


def _fall_short(verdict: Verdict, comparison: Comparison, task: Task, what: str, detail: str) -> None:
    """The build must not pass, so some changed path is named even if none is in the checker's folder."""
    reason = f"{_named(task.checker, task.invocation.folder)} {what}."
    verdict.notes.append(f"{reason} {printable(clip(detail, 1000))}")
    read = [path for path in comparison.changed_paths if path.endswith(task.checker.suffixes)]
    inside = [path for path in read if Path(path).is_relative_to(task.invocation.folder)]
    verdict.unjudged |= dict.fromkeys(sorted(inside or read or comparison.changed_paths), reason)


def _findings(runs: Runs) -> list[Finding]:
    return list(dict.fromkeys(each for _, report in runs if isinstance(report, Report) for each in report.findings))


def _named(checker: Checker, folder: str) -> str:
    return f"{checker.name} in {printable(folder)}" if folder else checker.name


def _first(findings: Iterable[Finding]) -> str:
    first = min(findings, key=lambda each: (each.path, each.line, each.column))
    return f"{first.path}:{first.line}: {clip(first.message, 200)}"
