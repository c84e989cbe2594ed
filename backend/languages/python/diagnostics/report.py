"""One program's diagnostics: ty's findings, and the one fault that it lets pass although an edit can easily make it.

A finding is an error if it fails for certain at run time, or if the project runs ty itself and that rejects it. Any
other is a warning. `regressions.py` makes errors of the warnings that show what an edit broke.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pando.backend.languages.lsp.client import Problem
from pando.backend.languages.python.diagnostics.certainty import Certainty
from pando.backend.languages.python.diagnostics.guards import is_for_one_platform
from pando.backend.languages.python.diagnostics.ty_settings import TySettings
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.nodes import DEFINITIONS, decorator_names
from pando.backend.languages.treesitter.description import Flaw
from pando.backend.languages.treesitter.language import diagnostic_at
from pando.backend.model.facts import Diagnostic
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Source

_DEFINED = re.compile(rb"(?:def|class)[ \t]+([\w\x80-\xff]+)")
_NOTES = re.compile(r"\n\s*\n.*|\n(?:info|help):.*", re.S)


def diagnostics_of(analysis: Analysis, entries: Sequence[Entry]) -> list[Diagnostic]:
    """Remembered, since the result of one edit is what the next is compared with."""
    known = analysis.diagnostics
    fresh = [entry for entry in entries if entry not in known]
    certainty, settings = Certainty(analysis), TySettings(analysis.program)
    for entry, reported in zip(fresh, analysis.ty.problems(fresh), strict=True):
        problems = [each for each in reported if each.severity in ("error", "warning")]
        defined = _DEFINED.findall(analysis.program.content(entry))
        found = []
        # A file is parsed only if it may have any.
        if problems or len(set(defined)) < len(defined):
            source = analysis.program.source(entry)
            for problem in problems:
                is_error = _is_error(analysis, source, problem, certainty, settings)
                found.append(located(source, replace(problem, severity="error" if is_error else "warning")))
            found += [located(source, each) for each in _redefinitions(source)]
        known[entry] = sorted(found, key=lambda each: (each.start, each.code))
    return [each for entry in entries for each in known[entry]]


def _is_error(analysis: Analysis, source: Source, problem: Problem, certainty: Certainty, settings: TySettings) -> bool:
    # Without an environment every library is missing, which it is not where the project runs its own ty.
    lacks_environment = problem.code == "import-not-found" and not analysis.layout.settings.libraries
    if not lacks_environment and settings.rejects(source.path, problem):
        # Pando has ty read the code for every platform, and the project's own ty passes over most of that.
        return problem.code == "invalid-syntax" or not is_for_one_platform(source.token_at(problem.start))
    return problem.severity == "error" and certainty.is_certain(source, problem)


def located(source: Source, problem: Problem) -> Diagnostic:
    message = " ".join(_NOTES.sub("", problem.message).split())
    return diagnostic_at(source, Flaw(problem.start, problem.end, message), problem.code, problem.severity)


def _redefinitions(source: Source) -> Iterator[Problem]:
    """A definition that replaces one of the same block, which nothing between them has used."""
    latest: dict[tuple[int, bytes], int] = {}
    for definition in source.root.descendants(*DEFINITIONS):
        name, block = definition.child("name"), definition.parent
        if name is None or block is None or name.code == b"_":
            continue
        end = latest.pop((block.row, name.code), None)
        if end is not None and not re.search(rb"\b%b\b" % re.escape(name.code), source.text[end : name.start]):
            yield Problem(name.start, name.end, "redefinition", "warning", f"`{name.text}` is already defined here")
        # Any other decorator may have put the function somewhere.
        if set(decorator_names(definition)) <= {"staticmethod", "classmethod", "property", "dataclass"}:
            latest[block.row, name.code] = definition.end
