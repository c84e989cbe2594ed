"""Changing JSON that may have comments and trailing commas, while every other character stays."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from pando.backend.model.jsonc import JsonValue, parse
from pando.backend.model.refusal import Json

_REMARKS = re.compile(r"(?>(?:[ \t]*(?://[^\r\n]*|/\*.*?\*/))*)(?:[ \t]+(?=[\r\n]))?", re.DOTALL)
_INDENT = re.compile(r"[ \t]*")


def rewritten(text: str, wanted: Json, newline: str) -> str:
    """`wanted` lacks no key that the text has."""
    root = parse(text)
    if root is None:
        return rewritten(with_last_line_ended(text, newline) + "{}" + newline, wanted, newline)
    unit = (_margin(text, root.last[0]) if root.last else "") or "  "
    writer = _Writer(text, unit, newline, is_flat=bool(root.last) and "\n" not in text[root.start : root.end])
    writer.reconcile(root, wanted)
    # Splices at one place keep their order.
    writer.splices.sort(key=lambda splice: splice[0])
    for start, end, replacement in reversed(writer.splices):
        text = text[:start] + replacement + text[end:]
    return text


def with_last_line_ended(text: str, newline: str) -> str:
    return text + newline if text and not text.endswith("\n") else text


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    return match.end() if (match := pattern.match(text, position)) else position


def _margin(text: str, position: int) -> str:
    start = text.rfind("\n", 0, position) + 1
    return text[start : _past(_INDENT, text, start)]


@dataclass(frozen=True)
class _Writer:
    text: str
    unit: str
    newline: str
    is_flat: bool
    splices: list[tuple[int, int, str]] = field(default_factory=list)

    def reconcile(self, old: JsonValue, wanted: Any) -> None:
        if old.data == wanted:
            return
        if isinstance(old.data, dict) and isinstance(wanted, dict):
            for key, member in old.members.items():
                self.reconcile(member, wanted[key])
            added = [(f"{self._spelled(key)}: ", value) for key, value in wanted.items() if key not in old.members]
            if added:
                self._append(old, added)
        elif isinstance(old.data, list) and isinstance(wanted, list) and wanted[: len(old.data)] == old.data:
            self._append(old, [("", item) for item in wanted[len(old.data) :]])
        else:
            self.splices.append((old.start, old.end, self._spelled(wanted)))

    def _append(self, old: JsonValue, items: list[tuple[str, Any]]) -> None:
        """After the last item and the comments on its line. A trailing comma stays a trailing comma."""
        spans_lines = "\n" in self.text[old.start : old.end]
        after = old.comma or (old.last[1] if old.last else old.start + 1)
        if old.last and not old.comma:
            self.splices.append((after, after, ","))
        last_comma = "," if old.comma else ""
        if self.is_flat or (old.last and not spans_lines):
            added = ", ".join(label + self._spelled(value) for label, value in items)
            self.splices.append((after, after, (" " if old.last else "") + added + last_comma))
            return
        outer = _margin(self.text, old.start)
        has_own_line = old.last and "\n" in self.text[old.start : old.last[0]]
        opening = self.newline + (_margin(self.text, old.last[0]) if old.last and has_own_line else outer + self.unit)
        added = ",".join(opening + label + self._spelled(value, opening) for label, value in items)
        added += last_comma if spans_lines else last_comma + self.newline + outer
        after = _past(_REMARKS, self.text, after)
        self.splices.append((after, after, added))

    def _spelled(self, value: Any, line_opening: str | None = None) -> str:
        if line_opening is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self.unit).replace("\n", line_opening)
