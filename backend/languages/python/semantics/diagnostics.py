"""ty's findings, and the one fault that it lets pass although an edit can easily make it."""

import re
from collections.abc import Iterator, Sequence

from pando.backend.languages.lsp.client import Problem
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.reading import DEFINITIONS, decorator_names
from pando.backend.model.facts import Diagnostic
from pando.backend.model.manifest import Entry
from pando.backend.model.syntax import Source

_DEFINED = re.compile(rb"(?:def|class)[ \t]+([\w\x80-\xff]+)")
_NOTES = re.compile(r"\n\s*\n.*|\n(?:info|help):.*", re.S)


def diagnostics_of(analysis: Analysis, entries: Sequence[Entry]) -> list[Diagnostic]:
    """A file is parsed only if it may have any."""
    found = []
    for entry, reported in zip(entries, analysis.oracle.problems(entries), strict=True):
        problems = [each for each in reported if each.severity in ("error", "warning")]
        defined = _DEFINED.findall(analysis.program.content(entry))
        if problems or len(set(defined)) < len(defined):
            source = analysis.program.source(entry)
            problems += source.derived(_redefinitions)
            found += [_located(source, each) for each in sorted(problems, key=lambda each: (each.start, each.code))]
    return found


def _located(source: Source, problem: Problem) -> Diagnostic:
    line = source.line_of(problem.start)
    column = len(source.text[source.line_starts[line - 1] : problem.start].decode("utf-8-sig", "ignore")) + 1
    where = (source.path, problem.start, problem.end, line, column)
    message = " ".join(_NOTES.sub("", problem.message).split())
    return Diagnostic(*where, problem.code, problem.severity, message, source.token_at(problem.start).id)


def _redefinitions(source: Source) -> list[Problem]:
    return list(_replacing(source))


def _replacing(source: Source) -> Iterator[Problem]:
    """A definition that replaces one of the same block, which nothing between them has used."""
    latest: dict[tuple[int, bytes], int] = {}
    for definition in source.root.descendants(*DEFINITIONS):
        name, block = definition.child("name"), definition.parent
        if name is None or block is None or name.code == b"_":
            continue
        end = latest.pop((block.row, name.code), None)
        if end is not None and not re.search(rb"\b%b\b" % re.escape(name.code), source.text[end : name.start]):
            yield Problem(name.start, name.end, "redefinition", "error", f"`{name.text}` is already defined here")
        # Any other decorator may have put the function somewhere.
        if set(decorator_names(definition)) <= {"staticmethod", "classmethod", "property", "dataclass"}:
            latest[block.row, name.code] = definition.end
