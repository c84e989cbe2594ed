"""Who judges a build: the project's own checkers and compiler where it has them, and Pando's everywhere else."""

import tempfile
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from pando.backend.edits.check.check import new_diagnostics
from pando.backend.jobs.service import Jobs
from pando.backend.languages.capabilities.own_compiler import CompilerRun, OwnCompiling
from pando.backend.languages.interface import Language, Program
from pando.backend.model.facts import Diagnostic
from pando.backend.model.ids import DocumentId
from pando.backend.model.manifest import Entry
from pando.backend.model.text import printable
from pando.backend.review.checkers.sandbox import checker_failed, run_confined
from pando.backend.review.checkers.verdict import Verdict, ask_checkers
from pando.backend.workspace.language_support import languages_concerned
from pando.backend.workspace.unjudged import without_ignored_imports
from pando.backend.workspace.view import View, WorkspaceReader


def judge_build(
    base: View, after: View, affected: Collection[DocumentId], is_cancelled: Callable[[], bool]
) -> tuple[list[Diagnostic], Verdict]:
    """The errors that a change adds, and the checkers' verdict, which gains the titles and notes of the compilers."""
    verdict = ask_checkers(base, after, is_cancelled)
    errors = [
        Diagnostic(each.path, 0, 0, each.line, each.column, each.code, "error", printable(each.message))
        for each in verdict.errors
    ]
    entries = after.manifest.entries
    # Checkers read JSON, but Pando's compiler is stricter about it.
    rest = [key for key in affected if entries[key].path not in verdict.judged or not entries[key].language]
    for language in languages_concerned(base, after):
        judge = _LanguageJudge(base.workspace, language, is_cancelled)
        errors += new_diagnostics(judge, base, after, rest)
        verdict.titles += [name for name in judge.compilers if name not in verdict.titles]
        verdict.notes += judge.notes
    distinct = {(each.path, each.line, each.column, each.code, each.message): each for each in errors}
    return without_ignored_imports(after, list(distinct.values())), verdict


class _LanguageJudge:
    """The project's own compiler for the files that it takes, and Pando's for the rest."""

    def __init__(self, workspace: WorkspaceReader, language: Language, is_cancelled: Callable[[], bool]) -> None:
        self._workspace = workspace
        self._language = language
        self._is_cancelled = is_cancelled
        self._own = language.capability(OwnCompiling) if language.offers(OwnCompiling) else None
        self.compilers: dict[str, None] = {}
        self.notes: dict[str, None] = {}

    def diagnostics(self, program: Program, entries: Sequence[Entry]) -> list[Diagnostic]:
        found = []
        if self._own and (run := self._own.plan_run(program, entries)) and self._can_run(run):
            try:
                found = self._own.diagnostics(program, self._run(program, run))
            except (OSError, ValueError) as error:
                raise checker_failed(run.compilers[0], error) from error
            self.compilers |= dict.fromkeys(run.compilers)
            entries = [entry for entry in entries if entry not in run.judged]
        if entries:
            found += self._language.diagnostics(program, entries)
            self.compilers |= dict.fromkeys(self._language.compilers())
        return found

    def judge_change(self, before: Program, after: Program, added: Sequence[Diagnostic]) -> list[Diagnostic]:
        return self._language.judge_change(before, after, added)

    def _can_run(self, run: CompilerRun) -> bool:
        if not (found := self._workspace.service(Jobs).launcher.finds(run.command[0])):
            self.notes[f"{run.compilers[0]} was not used, since there is no {run.command[0]} command."] = None
        return found

    def _run(self, program: Program, run: CompilerRun) -> bytes:
        with tempfile.TemporaryDirectory(prefix="pando-build-") as folder:
            for name, content in run.files.items():
                Path(folder, name).write_bytes(content)
            place = (Path(folder).resolve(), program.surroundings)
            output = run_confined(self._workspace, run.command, *place, self._is_cancelled)
        output.require_success()
        return output.stdout.encode()
