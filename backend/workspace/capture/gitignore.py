"""Rules in the syntax of .gitignore, stacked folder by folder.

pathspec makes `build` match all that lies below a `build` too, whereas git judges each path by itself. So patterns
and paths both get an ending that only a whole path can have: its kind (`d` or `f`) and a NUL. RE2 then matches a
file's patterns in one pass, whose time is linear whatever they are.
"""

from __future__ import annotations

import codecs
import contextlib
import os
from dataclasses import dataclass
from pathlib import Path

import re2
from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

from pando.backend.model.content import ascii_compatible
from pando.backend.model.limits import MIB


class _RuleFile:
    """`folder` is what its patterns are relative to. It ends in a slash unless it is empty."""

    def __init__(self, content: bytes, folder: str) -> None:
        options = re2.Options()
        # As in git, a name is bytes.
        options.encoding = re2.Options.Encoding.LATIN1
        options.dot_nl, options.log_errors, options.max_mem = True, False, 64 * MIB
        self.folder = folder
        self._patterns = re2.Set.SearchSet(options)
        self._verdicts: list[bool] = []
        for line in _lines(content):
            with contextlib.suppress(ValueError, re2.error):
                regex, ignores = GitIgnoreSpecPattern.pattern_to_regex(_with_ending(line))
                if line and ignores is not None:
                    self._patterns.Add(regex)
                    self._verdicts.append(ignores)
        self._patterns.Compile()

    def verdict(self, path: str, is_folder: bool) -> bool | None:
        """That of the last pattern that matches."""
        matches = self._patterns.Match(os.fsencode(path[len(self.folder) :]) + (b"d\0" if is_folder else b"f\0"))
        return self._verdicts[max(matches)] if matches else None


def _lines(content: bytes) -> list[bytes]:
    """Git finds no rule in UTF-16, or between lone CRs. Doing likewise would hand agents the files that are listed."""
    text = ascii_compatible(content).removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")
    # Among other line ends a CR is part of a name, as in macOS's `Icon\r`.
    return text.split(b"\n" if b"\n" in text else b"\r")


def _with_ending(line: bytes) -> bytes:
    pattern = line.rstrip(b" ")
    if pattern != line and pattern.endswith(b"\\"):
        pattern += b" "
    kind = b"d" if pattern.endswith(b"/") else b"?"
    pattern = pattern.removesuffix(b"/")
    if pattern.endswith(b"/**"):
        pattern += b"/*"
    return pattern + kind + b"\0"


@dataclass(frozen=True)
class IgnoreRules:
    """The last rule that matches wins. Whoever walks a tree does not enter an ignored folder."""

    rules: tuple[_RuleFile, ...] = ()

    def with_text(self, content: bytes, folder: str) -> IgnoreRules:
        return IgnoreRules((*self.rules, _RuleFile(content, f"{folder}/" if folder else "")))

    def with_file(self, path: Path, folder: str) -> IgnoreRules:
        try:
            return self.with_text(path.read_bytes(), folder) if path.is_file() else self
        except OSError:
            return self

    def ignores(self, path: str, is_folder: bool) -> bool:
        for file in reversed(self.rules):
            if path.startswith(file.folder) and (verdict := file.verdict(path, is_folder)) is not None:
                return verdict
        return False
