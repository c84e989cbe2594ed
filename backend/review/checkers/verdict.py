"""What the project's own checkers say of a change."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from pando.backend.languages.checkers.interface import Checker, Finding, Report, Unusable
from pando.backend.languages.checkers.registry import CHECKERS
from pando.backend.model.refusal import Refusal
from pando.backend.model.text import clip, printable
from pando.backend.program.view import View
from pando.backend.review.checkers.comparison import Comparison
from pando.backend.review.checkers.runner import CheckerRunner, Task
from pando.backend.shell.jobs.service import Jobs


@dataclass
class Verdict:
    """`errors` are those that the base did not have. `judged` are the paths that need no other judge."""

    errors: list[Finding] = field(default_factory=list)
    judged: set[str] = field(default_factory=set)
    titles: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def ask_checkers(base: View, after: View, is_cancelled: Callable[[], bool]) -> Verdict:
    """Refuses with compiler-failed if one crashes on `after`. The base is checked only where `after` has errors."""
    comparison, verdict = Comparison(base, after), Verdict()
    runner, generations = after.workspace.service(CheckerRunner), (base.generation, after.generation)
    concerned = [
        checker
        for checker in CHECKERS
        if base.generation != after.generation or any(p.endswith(checker.suffixes) for p in comparison.changed_paths)
    ]
    tasks, old_tasks = _tasks(after, concerned, verdict.notes), _tasks(base, concerned, [])
    reports = runner.reports(after, tasks, generations, is_cancelled) if tasks else []
    verdict.titles = list(dict.fromkeys(task.invocation.title for task in tasks))
    for checker in concerned:
        found = [(task, report) for task, report in zip(tasks, reports, strict=True) if task.checker is checker]
        earlier = [task for task in old_tasks if task.checker is checker]
        if earlier and not found and not list(checker.invocations(after)):
            verdict.notes.append(f"{checker.name} was not used, since this change stops the project from using it.")
        clean = {task.invocation.folder for task, _ in found} - {
            task.invocation.folder for task, report in found if report.findings
        }
        known: list[tuple[Task, Report]] = []
        if any(report.findings for _, report in found):
            earlier = [task for task in earlier if task.invocation.folder not in clean]
            try:
                known = list(zip(earlier, runner.reports(base, earlier, generations, is_cancelled), strict=True))
            except Refusal as refusal:
                # The change may be the repair.
                if refusal.code != "compiler-failed":
                    raise
        _weigh(verdict, comparison, found, known)
    verdict.judged &= after.manifest.by_path.keys()
    verdict.notes = list(dict.fromkeys(verdict.notes))
    return verdict


def _tasks(view: View, checkers: Iterable[Checker], notes: list[str]) -> list[Task]:
    tasks = []
    for checker in checkers:
        for each in checker.invocations(view):
            if isinstance(each, Unusable):
                notes.append(f"{_named(checker, each.folder)} was not used, since {each.reason}.")
            elif each.commands[-1][0] == "node" and not view.workspace.service(Jobs).launcher.finds("node"):
                notes.append(f"{_named(checker, each.folder)} was not used, since there is no node command.")
            else:
                tasks.append(Task(checker, each))
    return tasks


def _weigh(
    verdict: Verdict, comparison: Comparison, found: list[tuple[Task, Report]], known: list[tuple[Task, Report]]
) -> None:
    """For one checker. Its runs are taken together, since several may see one file."""
    added = comparison.added(_findings(known), _findings(found))
    counted = set[Finding]()
    for task, report in found:
        name = _named(task.checker, task.invocation.folder)
        before = [each for old, each in known if old.invocation.folder == task.invocation.folder]
        own = set(added).intersection(report.findings)
        if not (before and all(each.complete for each in before)):
            # The base may have had them, unseen.
            unsure = {each for each in own if not comparison.is_on_written_line(each)}
        else:
            unsure = set()
        counted |= own - unsure
        if unsure:
            verdict.notes.append(
                f"{name} could not check the base, so its errors on unchanged lines were not counted. {_first(unsure)}"
            )
        elif not (report.complete or own):
            verdict.notes.append(f"{name} stopped early at an error that the base has too. {_first(report.findings)}")
        elif report.complete:
            verdict.judged.update(report.judged)
    verdict.errors += [each for each in added if each in counted]


def _findings(reports: list[tuple[Task, Report]]) -> list[Finding]:
    return list(dict.fromkeys(each for _, report in reports for each in report.findings))


def _named(checker: Checker, folder: str) -> str:
    return f"{checker.name} in {printable(folder)}" if folder else checker.name


def _first(findings: Iterable[Finding]) -> str:
    first = min(findings, key=lambda each: (each.path, each.line, each.column))
    return printable(f"{first.path}:{first.line}: {clip(first.message, 200)}")
