"""Judging a program by its real compiler, in a server's mirror, where the compiler keeps what it has built."""

import os
import posixpath
from collections.abc import Sequence
from dataclasses import dataclass, field

from pando.backend.languages.checkers.interface import Checker, Finding, Unusable
from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Problem
from pando.backend.languages.lsp.positions import Positions
from pando.backend.languages.served.machine import Mirror
from pando.backend.model.text import clip


@dataclass
class Compiled:
    """`problems` are by path. `shortfall` says why files that are not `judged` were not. The rest is a `Report`'s."""

    shortfall: str
    problems: dict[str, list[Problem]] = field(default_factory=dict)
    judged: set[str] = field(default_factory=set)
    lacks_library: bool = False

    def why_unjudged(self, path: str) -> str | None:
        return None if path in self.judged else self.shortfall


def compile_in(mirror: Mirror, compilers: Sequence[Checker], program: Program) -> Compiled:
    compiled = Compiled("The build does not compile it here.")
    for compiler, invocation in ((own, each) for own in compilers for each in own.invocations(program)):
        if isinstance(invocation, Unusable):
            compiled.shortfall = f"{compiler.name} was not used, since {invocation.reason}."
            continue
        for path, content in invocation.files.items():
            mirror.put(path, content)
        variables = {invocation.cache_variable: str(mirror.cache / "compiler")} if invocation.cache_variable else {}
        outputs = [mirror.run(command, invocation.folder, variables) for command in invocation.commands]
        try:
            report = compiler.read(outputs)
        except ValueError as error:
            compiled.shortfall = f"{compiler.name} does not run here. {clip(str(error), 300)}"
            continue
        compiled.lacks_library |= report.lacks_library
        folder = mirror.root / invocation.folder
        for finding in report.findings:
            path = posixpath.relpath(os.path.join(folder, finding.path), mirror.root)
            if entry := program.manifest.by_path.get(path):
                compiled.problems.setdefault(path, []).append(_problem(finding, program.content(entry)))
        if report.complete:
            compiled.judged |= {posixpath.relpath(os.path.join(folder, each), mirror.root) for each in report.judged}
        else:
            compiled.shortfall = f"{compiler.name} stops at an error before it has checked everything."
    return compiled


def _problem(finding: Finding, text: bytes) -> Problem:
    positions = Positions(text.decode(errors="replace").encode(), "utf-32")
    start = positions.offset({"line": max(finding.line - 1, 0), "character": max(finding.column - 1, 0)})
    return Problem(start, start, str(finding.code), "error", finding.message)
