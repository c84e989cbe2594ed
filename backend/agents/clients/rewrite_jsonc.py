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
    root = parse(text)
    while root and (surplus := _surplus(root, wanted)):
        text = _without(text, *surplus)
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


def _surplus(old: JsonValue, wanted: Any) -> tuple[JsonValue, int] | None:
    """A container and the place of an item that has to leave it."""
    if old.data == wanted or type(old.data) is not type(wanted):
        return None
    for place, item in enumerate(old.items):
        if item.name is None:
            is_replaced = len(old.items) == len(wanted) and wanted[place] not in old.data
            if item.value.data not in wanted and not is_replaced:
                return old, place
        elif item.name not in wanted:
            return old, place
        elif old.members[item.name] is item.value and (inner := _surplus(item.value, wanted[item.name])):
            return inner
    return None


def _without(text: str, container: JsonValue, place: int) -> str:
    """The item goes with one comma and the blanks before it. Comments around it stay."""
    item = container.items[place]
    start = len(text[: item.start].rstrip())
    end = item.value.end
    if item.comma is not None:
        text = text[: item.comma] + text[item.comma + 1 :]
    # A line comment before the item still needs its line end.
    if "//" in text[text.rfind("\n", 0, start) + 1 : start] and text[end] not in "\r\n":
        start = item.start
    text = text[:start] + text[end:]
    if item.comma is None and place and (comma := container.items[place - 1].comma):
        text = text[:comma] + text[comma + 1 :]
    return text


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
        elif isinstance(old.data, list) and isinstance(wanted, list) and len(wanted) == len(old.data):
            for item, value in zip(old.items, wanted, strict=True):
                if item.value.data != value:
                    self.splices.append((item.value.start, item.value.end, self._spelled(value)))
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
