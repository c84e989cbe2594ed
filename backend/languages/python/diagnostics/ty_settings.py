"""Whether the project runs ty itself, and what that would reject."""

import posixpath
from typing import Any

from pathspec import GitIgnoreSpec

from pando.backend.languages.interface import Program
from pando.backend.languages.lsp.client import Problem
from pando.backend.languages.packages.settings_files import parse_toml, strings, table, text_at
from pando.backend.languages.shared.memo import memoized
from pando.backend.model.manifest import folders_of


class TySettings:
    """A file is under the nearest `ty.toml` or `[tool.ty]`."""

    def __init__(self, program: Program) -> None:
        self._program = program

    def rejects(self, path: str, problem: Problem) -> bool:
        for folder in reversed(["", *folders_of(path)]):
            settings = self._read(folder)
            if settings is not None:
                return _rejects(settings, path.removeprefix(f"{folder}/"), problem)
        return False

    @memoized
    def _read(self, folder: str) -> dict[str, Any] | None:
        path = posixpath.join(folder, "ty.toml")
        settings = parse_toml(text_at(self._program, path)) if path in self._program.manifest.by_path else None
        if settings is None:
            project = parse_toml(text_at(self._program, posixpath.join(folder, "pyproject.toml")))
            settings = table(project, "tool").get("ty")
        # To say where the environment is does not mean that the project runs ty: Pando reads that too.
        return settings if isinstance(settings, dict) and set(settings) != {"environment"} else None


def _rejects(settings: dict[str, Any], path: str, problem: Problem) -> bool:
    if not _covers(table(settings, "src"), path):
        return False
    overrides = settings.get("overrides")
    sections = [settings, *(overrides if isinstance(overrides, list) else ())]
    level = "error" if problem.severity == "error" else "warn"
    for section in sections:
        if section is settings or _covers(table(section), path):
            rules = table(section, "rules")
            level = rules.get(problem.code, rules.get("all", level))
            if _is_allowed_import(table(section, "analysis"), problem):
                return False
    return level == "error" or (level == "warn" and table(settings, "terminal").get("error-on-warning") is True)


def _covers(section: dict[str, Any], path: str) -> bool:
    is_included = "include" not in section or _matches(strings(section["include"]), path)
    return is_included and not _matches(strings(section.get("exclude")), path)


def _is_allowed_import(analysis: dict[str, Any], problem: Problem) -> bool:
    if problem.code not in ("import-not-found", "missing-module-member") or "`" not in problem.message:
        return False
    patterns = [
        *strings(analysis.get("allowed-unresolved-imports")),
        *strings(analysis.get("replace-imports-with-any")),
    ]
    module = problem.message.split("`")[1]
    return _matches([each.replace(".", "/").removesuffix("/**") for each in patterns], module.replace(".", "/"))


def _matches(patterns: list[str], path: str) -> bool:
    """ty's patterns are git's, but always begin at the project's folder."""
    lines = []
    for pattern in patterns:
        sign = "!" if pattern.startswith("!") else ""
        inside = posixpath.normpath(pattern.removeprefix("!"))
        lines.append(f"{sign}/{'**' if inside == '.' else inside}")
    return ignores(lines, path)


def ignores(lines: list[str], path: str) -> bool:
    """Whether these lines of a `.gitignore` match the path. If one is malformed, none does."""
    try:
        return GitIgnoreSpec.from_lines(lines).match_file(path)
    except ValueError:
        return False
