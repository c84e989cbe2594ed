"""ty's findings, and the one fault that it lets pass although an edit can easily make it."""

import re
from collections.abc import Iterator

from pando.backend.languages.lsp.client import Problem
from pando.backend.languages.python.semantics.analysis import Analysis
from pando.backend.languages.python.syntax.reading import DEFINITIONS, decorator_names
from pando.backend.model.facts import Diagnostic
from pando.backend.model.syntax import Source

_NOTES = re.compile(r"\n\s*\n.*|\n(?:info|help):.*", re.S)


def diagnostics_of(analysis: Analysis, sources: list[Source]) -> list[Diagnostic]:
    return [
        _located(source, problem)
        for source, problems in zip(sources, analysis.oracle.problems(sources), strict=True)
        for problem in sorted([*problems, *source.derived(_redefinitions)], key=lambda each: (each.start, each.code))
        if problem.severity in ("error", "warning")
    ]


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
