"""Who judges a build: the project's own compiler where it has one, and Pando's everywhere else."""

import contextlib
import tempfile
import time
from collections.abc import Callable, Collection, Sequence
from pathlib import Path

from pando.backend.edits.checking import new_diagnostics
from pando.backend.languages.capabilities.own_compiling import Errand, OwnCompiling
from pando.backend.languages.interface import Language, Program
from pando.backend.model.facts import Diagnostic
from pando.backend.model.ids import DocumentId
from pando.backend.model.limits import COMPILER_CALL_SECONDS, MAX_JOB_OUTPUT_BYTES
from pando.backend.model.manifest import Entry
from pando.backend.model.refusal import Refusal
from pando.backend.program.coverage import languages_concerned
from pando.backend.program.view import View
from pando.backend.program.workspace import Workspace
from pando.backend.shell.jobs.service import Jobs


class Judge:
    """For one build.

    `compilers` are those that it asked, and `notes` say why it passed one over. `judged` are the paths that the
    project's own checkers really checked, also those that have no language in Pando, such as components.
    """

    def __init__(self, base: View, after: View, is_cancelled: Callable[[], bool]) -> None:
        self._base = base
        self._after = after
        self._is_cancelled = is_cancelled
        self.compilers: list[str] = []
        self.notes: list[str] = []
        self.judged: set[str] = set()

    def new_errors(self, affected: Collection[DocumentId]) -> list[Diagnostic]:
        errors = []
        for language in languages_concerned(self._base, self._after):
            judge = _LanguageJudge(self._base.workspace, language, self._is_cancelled)
            errors += new_diagnostics(judge, self._base, self._after, affected)
            self.compilers += judge.compilers
            self.notes += judge.notes
        return errors


class _LanguageJudge:
    def __init__(self, workspace: Workspace, language: Language, is_cancelled: Callable[[], bool]) -> None:
        self._workspace = workspace
        self._language = language
        self._is_cancelled = is_cancelled
        self._own: OwnCompiling | None = None
        with contextlib.suppress(Refusal):
            self._own = language.capability(OwnCompiling)
        self.compilers: dict[str, None] = {}
        self.notes: dict[str, None] = {}

    def diagnostics(self, program: Program, entries: Sequence[Entry]) -> list[Diagnostic]:
        found = []
        if self._own and (errand := self._own.errand(program, entries)) and self._can_run(errand):
            try:
                found = self._own.diagnostics(program, self._run(program, errand))
            except (OSError, ValueError) as error:
                message = f"{errand.compilers[0]} failed: {str(error)[-600:]}"
                hint = "Check the project's dependencies. force stages a commit that is not built."
                raise Refusal("compiler-failed", message, hint) from error
            self.compilers |= dict.fromkeys(errand.compilers)
            entries = [entry for entry in entries if entry not in errand.judged]
        if entries:
            found += self._language.diagnostics(program, entries)
            self.compilers |= dict.fromkeys(self._language.compilers())
        return found

    def _can_run(self, errand: Errand) -> bool:
        if not (found := self._workspace.service(Jobs).launcher.finds(errand.command[0])):
            self.notes[f"{errand.compilers[0]} was not used, since there is no {errand.command[0]} command."] = None
        return found

    def _run(self, program: Program, errand: Errand) -> bytes:
        streams = {"stdout": bytearray(), "stderr": bytearray()}
        deadline = time.monotonic() + COMPILER_CALL_SECONDS

        def should_stop() -> bool:
            is_flood = sum(map(len, streams.values())) > MAX_JOB_OUTPUT_BYTES
            return is_flood or self._is_cancelled() or time.monotonic() > deadline

        def write(stream: str, data: bytes) -> None:
            if len(streams[stream]) <= MAX_JOB_OUTPUT_BYTES:
                streams[stream] += data

        with tempfile.TemporaryDirectory(prefix="pando-build-") as folder:
            for name, content in errand.files.items():
                Path(folder, name).write_bytes(content)
            launcher = self._workspace.service(Jobs).launcher
            exit_code = launcher.launch_apart(errand.command, Path(folder).resolve(), program.surroundings).run(
                write, should_stop
            )
        if self._is_cancelled():
            raise Refusal("cancelled", "The call was cancelled during its build.", "Nothing was changed.")
        if exit_code != 0:
            said = streams["stderr"][-2000:].decode(errors="replace").strip()
            raise OSError(
                "It took too long, or printed too much." if exit_code is None else said or f"exit {exit_code}"
            )
        return bytes(streams["stdout"])
