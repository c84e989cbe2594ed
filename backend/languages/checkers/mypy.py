"""mypy, on the files that its config or the project's scripts give it, or else on the config's whole folder."""

import configparser
import contextlib
import posixpath
import re
from collections.abc import Collection, Iterator

from pando.backend.languages.checkers.command_lines import Arguments, operands, option_value, without_options
from pando.backend.languages.checkers.interface import Checker, Finding, Invocation, Output, Report, Unusable
from pando.backend.languages.checkers.python_projects import (
    NOT_INSTALLED,
    SUFFIXES,
    calls_by_folder,
    environment_of,
    text_of,
    tool_table,
)
from pando.backend.languages.interface import Program
from pando.backend.model.manifest import Entry, folders_of

# In the order in which mypy looks for them.
_CONFIGS = ("mypy.ini", ".mypy.ini", "pyproject.toml", "setup.cfg")
_SCOPES = ("-p", "--package", "-m", "--module")
_REPORTS = ("html", "xml", "txt", "cobertura-xml", "linecount", "linecoverage", "lineprecision", "any-exprs")
_DROPPED = ("--cache-dir", "--python-executable", "--junit-xml", "--output", "-O", *(f"--{x}-report" for x in _REPORTS))
_VALUED = (
    *(*_SCOPES, *_DROPPED, "--config-file", "--python-version", "--platform", "--exclude", "--follow-imports"),
    *("--enable-error-code", "--disable-error-code", "--always-true", "--always-false", "--enable-incomplete-feature"),
)
_PLAIN_OUTPUT = (
    *("--no-pretty", "--no-color-output", "--hide-error-context", "--show-column-numbers", "--show-error-codes"),
    *("--error-summary", "--no-install-types", "--interactive"),
)
# As the `mypy` command does. With `-m`, a `types.py` of the project's would stand in for Python's.
_START = "import sys; del sys.path[0]; from mypy.__main__ import console_entry; console_entry()"
_ERROR = re.compile(r"^(.+?)(?::(\d+))?(?::(\d+))?(?::\d+:\d+)?: error: (.*?)(?:  \[([\w-]+)\])?$", re.MULTILINE)
_SUMMARY = re.compile(r"^(?:Success: no issues found in \d+|Found (\d+) errors? in \d+ files? \((\w+))", re.MULTILINE)


class Mypy(Checker):
    name = "mypy"
    suffixes = SUFFIXES

    def invocations(self, program: Program) -> Iterator[Invocation | Unusable]:
        candidates = [entry for name in reversed(_CONFIGS) for entry in program.manifest if entry.name == name]
        configs = {entry.folder: entry for entry in candidates if _settings(program, entry) is not None}
        for folder, calls in calls_by_folder(program, self.name, configs, _VALUED).items():
            config = next((configs[each] for each in (folder, *folders_of(folder)[::-1], "") if each in configs), None)
            complete = [each for call in calls if (each := _completed(program, folder, config, call))]
            if not complete and config and config.folder == folder:
                complete = [_completed(program, folder, config, ()) or (f"--config-file={config.name}", ".")]
            environment = environment_of(program, folder)
            if environment and (title := environment.title(self.name)):
                for call in dict.fromkeys(complete):
                    command = (environment.python, "-c", _START, *call, *_PLAIN_OUTPUT)
                    yield Invocation(
                        title, folder, (command,), cache_variable="MYPY_CACHE_DIR", environment=environment.path
                    )
            elif complete:
                yield Unusable(folder, NOT_INSTALLED)

    def read(self, outputs: list[Output]) -> Report:
        (output,) = outputs
        findings = [
            Finding(path, int(line or 1), int(column or 1), code or "mypy", message)
            for path, line, column, message, code in _ERROR.findall(output.stdout)
        ]
        summary = _SUMMARY.search(output.stdout)
        if (
            not summary
            or len(findings) != int(summary[1] or 0)
            or output.exit_code not in ((1, 2) if findings else (0,))
        ):
            raise output.unexpected()
        # Otherwise it says "errors prevented further checking".
        return Report(findings, complete=summary[2] in (None, "checked"))


def _settings(program: Program, entry: Entry) -> Collection[str] | None:
    """The names of what a file sets for mypy as a whole. None if it is no config of mypy's."""
    if entry.name.endswith(".toml"):
        return tool_table(program, entry, "mypy")
    parser = configparser.RawConfigParser(strict=False)
    with contextlib.suppress(configparser.Error):
        parser.read_string(text_of(program, entry))
    if parser.has_section("mypy"):
        return parser.options("mypy")
    return None if entry.name == "setup.cfg" else ()


def _completed(program: Program, folder: str, config: Entry | None, call: Arguments) -> Arguments | None:
    """With its config named, so that none outside the project is found. None if it has no files to check."""
    call = without_options(call, ("--install-types", "--non-interactive", "-v", "--verbose"), _DROPPED)
    if named := option_value(call, "--config-file"):
        config = program.manifest.by_path.get(posixpath.normpath(posixpath.join(folder, named)))
        if config is None:
            return None
    has_scope = config and not {"files", "packages", "modules"}.isdisjoint(_settings(program, config) or ())
    if "--version" in call or not (has_scope or operands(call, _VALUED) or option_value(call, *_SCOPES)):
        return None
    path = posixpath.relpath(config.path, folder or ".") if config else ""
    return f"--config-file={path}", *without_options(call, (), ("--config-file",))
