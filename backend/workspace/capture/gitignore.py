"""Rules in the syntax of .gitignore, stacked folder by folder."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

# pathspec ends a pattern with this, so that it also matches all that lies below a matching folder.
_OR_BELOW = "(?:(?P<ps_d>/)|$)"


@dataclass(frozen=True, slots=True)
class _Rule:
    """`folder` is what the pattern is relative to. It ends in a slash unless it is empty."""

    folder: str
    pattern: re.Pattern[str]
    only_folders: bool
    ignores: bool


@dataclass(frozen=True)
class IgnoreRules:
    """The last rule that matches wins.

    As in git, a path is judged by its own name alone: whoever walks a tree does not enter an ignored folder.
    """

    rules: tuple[_Rule, ...] = ()

    def with_text(self, content: bytes, folder: str) -> IgnoreRules:
        added = []
        for line in re.split(r"\r?\n", os.fsdecode(content).removeprefix("\ufeff")):
            only_folders = line.rstrip(" ").endswith("/")
            try:
                read = GitIgnoreSpecPattern(line.rstrip(" ")[:-1] if only_folders else line)
            except (ValueError, re.error):
                continue
            if read.include is not None and read.regex:
                pattern = re.compile(read.regex.pattern.replace(_OR_BELOW, "$"), re.DOTALL)
                added.append(_Rule(f"{folder}/" if folder else "", pattern, only_folders, read.include))
        return IgnoreRules((*self.rules, *added))

    def with_file(self, path: Path, folder: str) -> IgnoreRules:
        try:
            return self.with_text(path.read_bytes(), folder) if path.is_file() else self
        except OSError:
            return self

    def ignores(self, path: str, is_folder: bool) -> bool:
        for rule in reversed(self.rules):
            applies = path.startswith(rule.folder) and (is_folder or not rule.only_folders)
            if applies and rule.pattern.search(path[len(rule.folder) :]):
                return rule.ignores
        return False
