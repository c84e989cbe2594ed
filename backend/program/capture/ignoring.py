"""Rules in the syntax of .gitignore, stacked folder by folder."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path

from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern


@dataclass(frozen=True)
class IgnoreRules:
    """Each rule has the folder that it is relative to, ending in a slash unless empty. The last that matches wins.

    As in git, a path is judged by its own name: whoever walks a tree does not enter an ignored folder.
    """

    rules: tuple[tuple[str, re.Pattern[str], bool], ...] = ()

    def with_text(self, content: bytes, folder: str) -> IgnoreRules:
        added = []
        for line in re.split(r"\r?\n", os.fsdecode(content).removeprefix("\ufeff")):
            try:
                pattern = GitIgnoreSpecPattern(line)
            except (ValueError, re.error):
                continue
            if pattern.include is not None and pattern.regex:
                added.append((f"{folder}/" if folder else "", pattern.regex, pattern.include))
        return IgnoreRules((*self.rules, *added))

    def with_file(self, path: Path, folder: str) -> IgnoreRules:
        try:
            return self.with_text(path.read_bytes(), folder) if path.is_file() else self
        except OSError:
            return self

    def ignores(self, path: str, is_folder: bool) -> bool:
        for folder, regex, verdict in reversed(self.rules):
            if path.startswith(folder):
                name = path[len(folder) :] + "/" * is_folder
                match = regex.search(name)
                # pathspec marks the slash after a matched folder; a match that stops earlier is about an ancestor.
                if match and not (match.groupdict().get("ps_d") and match.end("ps_d") < len(name)):
                    return verdict
        return False
