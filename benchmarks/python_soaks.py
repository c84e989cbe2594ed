"""Random refactorings of a Python project, judged by its own tests. No name is exempt.

An edit that applies stays, and the tests run once for each round of edits; if they differ, a bisection names the edit.
An edit that is refused is forced, tested until the first failure, and undone. If the tests pass, it was harmless.
Each outcome is printed as soon as it is known.
"""

import argparse
import functools
import re
import shutil
import subprocess
import sys
import tempfile
from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.corpora import cached, source_distribution
from benchmarks.harness import fresh_home
from benchmarks.pytest_suite import PytestSuite
from benchmarks.python_edits import KINDS, NAMES, Edit, RandomEdits
from pando.backend.model.refusal import Json
from pando.backend.model.snapshots import Author
from pando.backend.model.syntax import Node, Source
from pando.backend.tools.registry import call_tool
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_SHORTEST_ROUND, _LONGEST_ROUND = 13, 26
_CRASHES = ("internal-error", "compiler-failed", "compiler-unavailable")
_OUTCOMES = ("applied", "broke", "refused rightly", "refused, harmless", "impossible", "crashed")
# The most of the edits tried that may be refused although the tests find them harmless.
_TARGETS = {"Renames of functions, classes and variables": (NAMES, 0.02), "Other edits": (KINDS[len(NAMES) :], 0.15)}


@dataclass(frozen=True)
class Project:
    """`package` has tests in its source distribution. `edited` matches the paths of the code to change."""

    package: str
    needs: Sequence[str]
    edited: str
    path: Sequence[str]
    options: Sequence[str] = ()
    added: Mapping[str, str] = field(default_factory=dict)

    def checkout(self) -> Path:
        """With an environment that has what its tests need."""

        def build(folder: Path) -> None:
            shutil.copytree(source_distribution(self.package), folder, dirs_exist_ok=True)
            subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder / ".venv"], check=True)
            pip = [sys.executable, "-m", "pip", "--quiet", "--python", str(folder / ".venv")]
            subprocess.run([*pip, "install", *self.needs], check=True)
            for path, text in self.added.items():
                (folder / path).write_text(text)

        return cached(f"soak-{self.package.replace('==', '-')}-python-3.{sys.version_info.minor}", build)


@dataclass(frozen=True)
class Trial:
    """`view` is the result, forced if there is a `refusal`; None if it cannot be forced."""

    edit: Edit
    before: View
    view: View | None
    refusal: Json | None


class Coverage:
    """What the tests execute before any edit. It goes by the IDs of statements and files, which edits keep."""

    def __init__(self, view: View, lines: Mapping[str, Sequence[int]]) -> None:
        entries = [view.manifest.by_path[path] for path in lines if path in view.manifest.by_path]
        self._opened = {each.document_id for each in entries}
        self._missed: set[int] = set()
        for source in view.sources([each for each in view.manifest.managed if each.language == "python"]):
            executed = set(lines.get(source.path, ()))
            for statement in _statements(source):
                # A `def` runs when its module loads, so it goes by its body.
                code = statement.child("statements") if statement.kind == "function_definition" else statement
                if code and executed.isdisjoint(range(code.line, source.line_of(code.end - 1) + 1)):
                    self._missed.add(statement.id)

    def misses(self, view: View, place: Json) -> bool:
        """Whether it is in a statement that never runs, in a function that is never called, or in an unopened file."""
        entry = view.manifest.by_path.get(place["path"])
        if entry is None or entry.language != "python":
            return entry is not None and entry.document_id not in self._opened
        source = view.source(entry)
        around = [each for each in _statements(source) if each.line <= place["line"] <= source.line_of(each.end - 1)]
        return any(each.id in self._missed for each in around)


def _statements(source: Source) -> list[Node]:
    """Without docstrings and the like, which Python compiles to nothing."""
    nodes = (Node(source, row) for row in range(source.root.size))
    statements = (each for each in nodes if each.role in ("statement", "member"))
    return [each for each in statements if each.descendants("call", "assignment", "attribute", "return_statement")]


class Soak:
    def __init__(self, workspace: Workspace, tests: PytestSuite) -> None:
        self._workspace, self._tests = workspace, tests
        self._call = Call(workspace, Connection(Author("soak")))
        self._coverage = Coverage(workspace.view(), tests.executed_lines())
        self.outcomes: Counter[tuple[str, str]] = Counter()
        # By kind, the harmless refusals that name a place which the tests never execute.
        self.untested: Counter[str] = Counter()

    def run(self, count: int, next_edit: Callable[[View], Edit | None]) -> None:
        while (left := count - self.outcomes.total()) > 0:
            # The first rounds are short, so that results come early.
            size = min(max(self.outcomes.total(), _SHORTEST_ROUND), _LONGEST_ROUND)
            edits = (next_edit(self._workspace.view()) for _ in range(min(left, size)))
            trials = [self._try(edit) for edit in edits if edit]
            if not trials:
                return
            self._judge(trials)

    def _try(self, edit: Edit) -> Trial:
        before = self._workspace.view()
        refusal = self._refusal(edit, {})
        if refusal is None:
            return Trial(edit, before, self._workspace.view(), None)
        # Without the check, every risk is taken too.
        is_forced = self._refusal(edit, {"compilerCheck": False}) is None
        forced = self._workspace.view() if is_forced else None
        self._return_to(before)
        return Trial(edit, before, forced, refusal)

    def _refusal(self, edit: Edit, options: Json) -> Json | None:
        refusal: Json | None = call_tool(self._call, edit.tool, edit.request | options).get("refusal")
        return refusal

    def _return_to(self, view: View) -> None:
        if self._workspace.head != view.snapshot_id:
            call_tool(self._call, "history", {"select": str(view.snapshot_id)})

    def _judge(self, trials: list[Trial]) -> None:
        """The trials after one that broke the tests say nothing, and are dropped."""
        applied = [(trial, trial.view) for trial in trials if trial.view and not trial.refusal]
        difference = functools.cache(lambda index: self._tests.difference(applied[index][1]))
        if applied and difference(len(applied) - 1):
            first = bisect_left(range(len(applied)), True, key=lambda index: bool(difference(index)))
            culprit = applied[first][0]
            self._count(culprit, "broke", difference(first) or "")
            self._return_to(culprit.before)
            trials = trials[: trials.index(culprit)]
        for trial in trials:
            if trial.refusal is None:
                self._count(trial, "applied")
                continue
            reason = f"{trial.refusal['code']}: {trial.refusal['message']}"
            if trial.refusal["code"] in _CRASHES:
                self._count(trial, "crashed", reason)
            elif trial.view is None:
                self._count(trial, "impossible", reason)
            elif failure := self._tests.difference(trial.view, trial.edit.words):
                self._count(trial, "refused rightly", reason, failure)
            else:
                places = [place for risk in trial.refusal.get("risks", ()) for place in risk["places"]]
                others = (f"{place['path']}:{place['line']}: {place['message']}" for place in places[1:5])
                named = places or trial.refusal.get("places", ())
                missed = [
                    f"{e['path']}:{e['line']} never runs" for e in named if self._coverage.misses(trial.before, e)
                ]
                self.untested[trial.edit.kind] += bool(missed)
                self._count(trial, "refused, harmless", reason, *others, *missed[:1])

    def _count(self, trial: Trial, outcome: str, *reasons: str) -> None:
        self.outcomes[trial.edit.kind, outcome] += 1
        print(f"{outcome}: {trial.edit.title}", *(each[:330] for each in reasons), sep="\n    ", flush=True)


def _report(outcomes: Counter[tuple[str, str]], untested: Counter[str]) -> list[str]:
    """Prints the counts, and returns what falls short."""
    print(f"\n| Edits | {' | '.join(_OUTCOMES)} |")
    for kind in KINDS:
        print(f"| {kind} | {' | '.join(str(outcomes[kind, outcome]) for outcome in _OUTCOMES)} |")
    totals = {outcome: sum(outcomes[kind, outcome] for kind in KINDS) for outcome in _OUTCOMES}
    print(f"| all | {' | '.join(map(str, totals.values()))} |")
    faults = [f"Edits that {outcome}: {totals[outcome]}" for outcome in ("broke", "crashed") if totals[outcome]]
    for title, (kinds, most) in _TARGETS.items():
        tried = sum(outcomes[kind, outcome] for kind in kinds for outcome in _OUTCOMES)
        harmless = sum(outcomes[kind, "refused, harmless"] for kind in kinds)
        print(line := f"{title}: {harmless} of {tried} refused although harmless; the target is {most:.0%}")
        print(f"    {sum(untested[kind] for kind in kinds)} of those name a place that the tests never execute")
        faults += [f"Missed. {line}"] if harmless > most * tried else []
    return faults


def soak(project: Project) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--edits", type=int, default=200)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--of", nargs="+", choices=KINDS, default=KINDS)
    given = parser.parse_args()
    with fresh_home(project.checkout()) as locations, tempfile.TemporaryDirectory() as scratch:
        with Workspace(locations) as workspace:
            command = [str(project.checkout() / ".venv/bin/python"), "-m", "pytest", *project.options]
            tests = PytestSuite(command, project.path, workspace.view(), Path(scratch))
            print(f"Tests: {tests.expected}", flush=True)
            if not re.fullmatch(r"\d+ passed(?:, \d+ (?:skipped|xfailed))*", tests.expected):
                sys.exit("The tests do not pass before any edit.")
            running = Soak(workspace, tests)
            running.run(given.edits, RandomEdits(workspace.view(), project.edited, given.of, given.seed).next)
        faults = _report(running.outcomes, running.untested)
    sys.exit("\n".join(faults) or 0)
