"""Telling a checker's new errors from those that the base had. It gives only lines and words, and a change moves both.

    a.py:3  "User" has no attribute "mail"        in the base
    b.py:9  "Account" has no attribute "mail"     the same error, once a.py has moved and `User` is renamed

Each old error excuses one new one, so a second copy of an old mistake counts.
"""

import re
from collections.abc import Hashable, Iterable
from functools import cached_property

from pando.backend.diff.lines import LineEdit, find_edits
from pando.backend.edits.check.check import unmatched
from pando.backend.languages.checkers.interface import Finding
from pando.backend.workspace.view import View

_WORD = re.compile(r"([\w$]+)")
_LINE_NUMBER = re.compile(r"\bline \d+")


class Comparison:
    def __init__(self, base: View, after: View) -> None:
        self._base = base
        self._after = after
        self._changes = after.manifest.changes_since(base.manifest)
        self._new_paths = {old.path: new.path for old, new in self._changes if old and new}
        self.changed_paths = {entry.path for pair in self._changes for entry in pair if entry}
        self.removed_paths = self.changed_paths - after.manifest.by_path.keys()

    def added(self, known: Iterable[Finding], found: Iterable[Finding]) -> list[Finding]:
        """The surest matches are made first, so that of two like errors the one on the new line is left."""
        old, new = list(known), list(found)
        if not (old and new):
            return new
        for key in (self._place_and_words, self._place, self._file_and_words, self._words_in_changed_file):
            old_keys, new_keys = [key(each, True) for each in old], [key(each, False) for each in new]
            old, new = unmatched(old, old_keys, new_keys), unmatched(new, new_keys, old_keys)
        return new

    def is_on_written_line(self, finding: Finding) -> bool:
        return self._old_line(finding) is None

    def _place(self, finding: Finding, is_old: bool) -> Hashable:
        line = finding.line if is_old else self._old_line(finding)
        return self._path(finding, is_old), line, finding.column, finding.code

    def _place_and_words(self, finding: Finding, is_old: bool) -> Hashable:
        return self._place(finding, is_old), finding.message

    def _file_and_words(self, finding: Finding, is_old: bool) -> Hashable:
        return self._path(finding, is_old), self._words(finding)

    def _words_in_changed_file(self, finding: Finding, _: bool) -> Hashable:
        """Code may have brought its errors along from another file."""
        return self._words(finding) if finding.path in self.changed_paths else object()

    def _path(self, finding: Finding, is_old: bool) -> str:
        return self._new_paths.get(finding.path, finding.path) if is_old else finding.path

    def _words(self, finding: Finding) -> Hashable:
        words = _WORD.split(_LINE_NUMBER.sub("line", finding.message))
        return finding.code, *(self._old_names.get(word, word) for word in words)

    def _old_line(self, finding: Finding) -> int | None:
        """None for a line that the change wrote."""
        if finding.path not in self.changed_paths:
            return finding.line
        if finding.path not in self._edits:
            return None
        line = finding.line
        for edit in self._edits[finding.path][2]:
            if finding.line - 1 in edit.new_lines:
                return None
            if finding.line > edit.new_end:
                line += len(edit.old_lines) - len(edit.new_lines)
        return line

    @cached_property
    def _edits(self) -> dict[str, tuple[list[bytes], list[bytes], list[LineEdit]]]:
        """By new path: a file's old lines, its new lines, and the stretches of each that differ."""
        edits = {}
        for old, new in self._changes:
            if old and new and old.kind == new.kind == "file":
                left, right = self._base.content(old).splitlines(), self._after.content(new).splitlines()
                edits[new.path] = (left, right, list(find_edits(left, right)))
        return edits

    @cached_property
    def _old_names(self) -> dict[str, str]:
        """The words that took another's place in a line, or in a path, which is otherwise the same."""
        pairs = list(self._new_paths.items())
        for left, right, edits in self._edits.values():
            for old, new in ((edit.old_lines, edit.new_lines) for edit in edits):
                # Lines may have been added at either end of the stretch.
                for one, other in {*zip(old, new, strict=False), *zip(old[::-1], new[::-1], strict=False)}:
                    pairs.append((left[one].decode(errors="replace"), right[other].decode(errors="replace")))
        names: dict[str, str] = {}
        for before, after in ((_WORD.split(one), _WORD.split(other)) for one, other in pairs):
            if before[::2] == after[::2]:
                differing = {(new, old) for old, new in zip(before, after, strict=True) if old != new}
                names |= dict(differing) if len(differing) == 1 else {}
        return names
