"""vue-tsc and the native tsc, which take the same options and print alike.

TypeScript 4 to 6 can be asked about single files, which is quicker: see typescript/own_compiler.py.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from pando.backend.languages.checkers.command_lines import Arguments, option_value, without_options
from pando.backend.languages.checkers.interface import Checker, Finding, Invocation, Output, Report, Unusable
from pando.backend.languages.checkers.node_projects import NOT_INSTALLED, SUFFIXES, NodeProject, node_projects
from pando.backend.languages.interface import Program

_ERROR = re.compile(r"(?:(.+?)\((\d+),(\d+)\): )?error TS(\d+): (.*)")
_REFERENCES = re.compile(rb'^[^/\n]*"references"\s*:\s*\[\s*[^\s\]]', re.MULTILINE)
_NO_FILES = re.compile(rb'"(files|include)"\s*:\s*\[\s*\]')
_NO_CHECK = frozenset({"--clean", "--dry", "--init", "--version", "-v", "--showConfig", "--noCheck", "--listFilesOnly"})
_DISPLAY = (
    *("-w", "--watch", "--preserveWatchOutput", "--verbose", "--diagnostics", "--extendedDiagnostics"),
    *("--listEmittedFiles", "--explainFiles", "--traceResolution", "--listFiles", "--force", "-f"),
)
# The parser's errors. While any file has one, tsc checks no types.
_SYNTAX = frozenset(
    {1002, 1003, 1005, 1010, 1011, 1012, 1068, 1109, 1110, 1160, 1161, 1351, 1381, 1382, 1390, 1434, 1435, 1472, 1490}
    | {*range(1124, 1147), 2657, 17002, 17008, 17014, 17015}
)


class _Tsc(Checker):
    suffixes = SUFFIXES

    def read(self, outputs: list[Output]) -> Report:
        (output,) = outputs
        findings, files = list[Finding](), []
        for line in output.stdout.splitlines():
            if match := _ERROR.fullmatch(line):
                path, row, column, code, message = match.groups()
                findings.append(Finding(path or "tsconfig.json", int(row or 1), int(column or 1), int(code), message))
            elif line.startswith(" ") and findings:
                findings[-1] = replace(findings[-1], message=f"{findings[-1].message} {line.strip()}")
            elif line.startswith(("/", "bundled:")):
                files.append(line)
            elif line:
                raise output.unexpected()
        if output.exit_code not in ((1, 2) if findings else (0,)) or not (findings or files):
            raise output.unexpected()
        stopped = any(each.code in _SYNTAX or each.path.endswith(".json") for each in findings)
        return Report(findings, files, not stopped)


class VueTsc(_Tsc):
    name = "vue-tsc"

    def invocations(self, program: Program) -> Iterator[Invocation | Unusable]:
        for project in node_projects(program):
            calls = _calls(project, self.name, by_default=project.depends_on(self.name))
            if calls and (package := project.installed(self.name)):
                yield from (project.invocation(package.title, (*package.command(self.name), *each)) for each in calls)
            elif calls:
                yield Unusable(project.folder, NOT_INSTALLED)


class NativeTsc(_Tsc):
    name = "tsc"

    def invocations(self, program: Program) -> Iterator[Invocation | Unusable]:
        for project in node_projects(program):
            if (package := project.installed("typescript")) and package.major >= 7:
                has_components = project.depends_on("vue") or project.depends_on("svelte")
                for call in _calls(project, self.name, by_default=not has_components):
                    yield project.invocation(package.title, (*package.command(self.name), *call))


def _calls(project: NodeProject, name: str, *, by_default: bool) -> list[Arguments]:
    """One for each config that the project's scripts check."""
    scripted = [each for each in project.calls(name) if _NO_CHECK.isdisjoint(each)]
    if not scripted and by_default and (config := project.text("tsconfig.json")) is not None:
        if _REFERENCES.search(config):
            scripted = [("--build",)]
        elif not project.has_packages_below():
            # Above other packages, a config is often only there to be extended.
            scripted = [("--noEmit",)]
    calls: dict[Arguments, Arguments] = {}
    for call in scripted:
        call = without_options(call, _DISPLAY)
        if call[:1] not in (("-b",), ("--build",)):
            named = option_value(call, "-p", "--project") or "."
            config = project.text(named) or project.text(f"{named}/tsconfig.json")
            if config is None:
                continue
            # Without --build, a config that only refers to others checks nothing.
            if _REFERENCES.search(config) and _NO_FILES.search(config):
                call = ("--build", named)
            else:
                calls.setdefault((named.removeprefix("./").removesuffix("tsconfig.json") or ".",), call)
                continue
        # Otherwise it goes by the files' times, which say nothing in a tree that is written anew.
        configs = tuple(word for word in call[1:] if not word.startswith("-") and word != ".")
        calls.setdefault(("--build", *configs), (*call, "--force"))
    return [(*call, "--pretty", "false", "--listFiles") for call in calls.values()]
