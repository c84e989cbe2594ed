"""svelte-check, after SvelteKit has generated the types of the tree's routes."""

import contextlib
import json
import posixpath
import re
from collections.abc import Iterator

import msgspec

from pando.backend.languages.checkers.command_lines import Arguments, option_value, without_options
from pando.backend.languages.checkers.interface import Checker, Invocation, Output, Position, Report, Unusable
from pando.backend.languages.checkers.node_projects import (
    NOT_INSTALLED,
    SUFFIXES,
    NodeProject,
    node_projects,
    script_command,
)
from pando.backend.languages.interface import Program

_LINE = re.compile(r"^\d{13} (.*)$", re.MULTILINE)
_COMPLETED = re.compile(r"COMPLETED \d+ FILES (\d+) ERRORS .*")
_FLAGS = ("--watch", "--preserveWatchOutput", "--incremental", "--fail-on-warnings", "--color")
_CONFIGS = ("tsconfig.json", "jsconfig.json")


class _Problem(msgspec.Struct):
    type: str
    filename: str
    start: Position
    message: str
    code: int | str = "svelte"


class SvelteCheck(Checker):
    name = "svelte-check"
    suffixes = SUFFIXES

    def invocations(self, program: Program) -> Iterator[Invocation | Unusable]:
        for project in node_projects(program):
            calls = [without_options(each, _FLAGS, ("--output", "--threshold")) for each in project.calls(self.name)]
            if not calls and project.depends_on(self.name) and any(map(project.text, _CONFIGS)):
                calls = [()]
            if calls and (package := project.installed(self.name)):
                for call in dict.fromkeys(calls):
                    check = (*package.command(self.name), *call, "--output", "machine-verbose")
                    commands = (*_sync(project), _listing(project, call), check)
                    yield project.invocation(package.title, *commands, files=_variables(project))
            elif calls:
                yield Unusable(project.folder, NOT_INSTALLED)

    def read(self, outputs: list[Output]) -> Report:
        *earlier, output = outputs
        for each in earlier:
            each.require_success()
        lines = _LINE.findall(output.stdout)
        if not (lines and lines[0].startswith('START "') and (completed := _COMPLETED.fullmatch(lines[-1]))):
            raise output.unexpected()
        workspace = json.loads(lines[0].removeprefix("START "))
        problems = [msgspec.json.decode(line, type=_Problem) for line in lines[1:-1]]
        errors = (problem for problem in problems if problem.type == "ERROR")
        findings = [e.start.finding(posixpath.join(workspace, e.filename), e.code, e.message) for e in errors]
        if len(findings) != int(completed[1]) or output.exit_code != (1 if findings else 0):
            raise output.unexpected()
        stopped = any(each.path.endswith(".json") for each in findings)
        return Report(findings, msgspec.json.decode(earlier[-1].stdout, type=list[str]), not stopped)


def _sync(project: NodeProject) -> list[Arguments]:
    kit = project.installed("@sveltejs/kit") if project.depends_on("@sveltejs/kit") else None
    return [(*kit.command("svelte-kit"), "sync")] if kit else []


def _listing(project: NodeProject, call: Arguments) -> Arguments:
    """It lists nothing where the files whose types are checked cannot be told for sure."""
    workspace = option_value(call, "--workspace") or "."
    usual = (name for name in _CONFIGS if project.text(f"{workspace}/{name}") is not None)
    config = option_value(call, "--tsconfig") or next(usual, None)
    typescript = project.installed("typescript")
    checks_types = "--no-tsconfig" not in call and "js" in (option_value(call, "--diagnostic-sources") or "js")
    if config and checks_types and typescript and typescript.major < 7:
        return script_command("svelte_files.cjs", posixpath.join(workspace, config))
    return "echo", "[]"


def _variables(project: NodeProject) -> dict[str, bytes]:
    """`$env/static/private` is generated from .env, which Pando leaves out. The last generated types have the names."""
    path = posixpath.join(project.folder, ".env.local")
    with contextlib.suppress(OSError):
        generated = (project.program.surroundings.root / project.folder / ".svelte-kit/ambient.d.ts").read_bytes()
        if path not in project.program.manifest.by_path:
            return {path: b"".join(name + b"=\n" for name in re.findall(rb"export const (\w+): string;", generated))}
    return {}
