"""The C and C++ compiler, on the files that a change can reach. It does not link."""

import posixpath
import re
from collections.abc import Collection, Iterator

from pando.backend.languages.checkers.compilers.c_flags import (
    BUILD_FILES,
    DATABASE,
    FLAGS_FILE,
    SUFFIXES,
    CompileCommands,
)
from pando.backend.languages.checkers.interface import Compiler, Finding, Invocation, Output, Report, Unusable
from pando.backend.languages.interface import Program

_IN_ENGLISH = ("env", "LC_ALL=C")
# It prints the files that it read. GCC before 14 only warns of a call to a function that nothing declares.
_OPTIONS = ("-fsyntax-only", "-MMD", "-MF", "-", "-MT", "unit", "-Werror=implicit-function-declaration")
_PLACED = re.compile(r"^(\S.*?):(\d+):(?:(\d+):)? +(fatal error: |error: |note: |required )(.*)", re.MULTILINE)
_NOT_FOUND = re.compile(r"(.+): No such file or directory|'(.+)' file not found")
_SETTINGS = (DATABASE, FLAGS_FILE, *BUILD_FILES)


class Cc(Compiler):
    name = "cc"
    sources = SUFFIXES
    suffixes = (*sources, ".inc", ".inl", ".ipp", ".tpp", ".def", DATABASE, FLAGS_FILE)

    def invocations(self, program: Program) -> Iterator[Invocation | Unusable]:
        return self.invocations_for(program, program.manifest.by_path)

    def invocations_for(self, program: Program, changed: Collection[str]) -> Iterator[Invocation | Unusable]:
        known = CompileCommands(program)
        units = known.units(known.files if any(path.endswith(_SETTINGS) for path in changed) else changed)
        if commands := [(*known.command(path), *_OPTIONS, f"./{path}") for path in units]:
            programs = tuple(dict.fromkeys(command[0] for command in commands))
            whole = tuple((*_IN_ENGLISH, *command) for command in [(programs[0], "--version"), *commands])
            yield Invocation(self.name, "", whole, programs=programs)

    def read(self, outputs: list[Output]) -> Report:
        version, *units = outputs
        version.require_success()
        findings, judged = list[Finding](), list[str]()
        for output in units:
            found = list(_findings(output.stderr))
            if bool(found) != bool(output.exit_code):
                raise output.unexpected()
            findings += found
            listed = re.findall(r"(?:\\[ #]|[^\s\\])+", output.stdout.partition(":")[2])
            judged += (re.sub(r"[\\$]([ #$])", r"\1", path) for path in listed)
        complete = not any(" fatal error: " in output.stderr for output in units)
        return Report(list(dict.fromkeys(findings)), judged, complete, version.stdout.partition("\n")[0])


def _findings(text: str) -> Iterator[Finding]:
    """An error in a library's template or macro is at the project's line that led there, which is printed beside it."""
    lines = _PLACED.findall(text)
    for index, (path, line, column, kind, message) in enumerate(lines):
        if "error" not in kind:
            continue
        if posixpath.isabs(path):
            before = (each for each in reversed(lines[:index]) if each[3] == "required ")
            near = (each for each in (*before, *lines[index:]) if not posixpath.isabs(each[0]))
            path, line, column, *_ = next(near, lines[index])
        missing = match[1] or match[2] if (match := _NOT_FOUND.fullmatch(message)) else ""
        yield Finding(posixpath.normpath(path), int(line), int(column or 1), "cc", message, missing)
