"""Changing JSON that may have comments and trailing commas, while every other character stays."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from pando.backend.model.refusal import Json

_TRIVIA = re.compile(r"(?>(?:[ \t\r\n]+|//[^\r\n]*|/\*.*?\*/)*)", re.DOTALL)
_REMARKS = re.compile(r"(?>(?:[ \t]*(?://[^\r\n]*|/\*.*?\*/))*)(?:[ \t]+(?=[\r\n]))?", re.DOTALL)
_SCALAR = re.compile(r'"(?>(?:[^"\\]++|\\.)*)"|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?|true|false|null')
_INDENT = re.compile(r"[ \t]*")
_CLOSERS = {"{": "}", "[": "]"}


@dataclass(slots=True)
class _Value:
    """`last` is where the last item starts and ends, and `comma` where a comma after it ends."""

    data: Any
    start: int
    end: int = 0
    members: dict[str, "_Value"] = field(default_factory=dict)
    last: tuple[int, int] | None = None
    comma: int | None = None


def read(text: str) -> Any:
    """It raises ValueError, with the place. A file of nothing but comments is an empty object."""
    return _root(text).data if _past(_TRIVIA, text, 0) < len(text) else {}


def rewritten(text: str, wanted: Json, newline: str) -> str:
    """`wanted` lacks no key that the text has."""
    if _past(_TRIVIA, text, 0) == len(text):
        text += newline * bool(text.rpartition("\n")[2]) + "{}" + newline
    root = _root(text)
    unit = (_margin(text, root.last[0]) if root.last else "") or "  "
    writer = _Writer(text, unit, newline, is_flat=bool(root.last) and "\n" not in text[root.start : root.end])
    writer.reconcile(root, wanted)
    # Splices at one place keep their order.
    writer.splices.sort(key=lambda splice: splice[0])
    for start, end, replacement in reversed(writer.splices):
        text = text[:start] + replacement + text[end:]
    return text


def _past(pattern: re.Pattern[str], text: str, position: int) -> int:
    return match.end() if (match := pattern.match(text, position)) else position


def _margin(text: str, position: int) -> str:
    start = text.rfind("\n", 0, position) + 1
    return text[start : _past(_INDENT, text, start)]


def _root(text: str) -> _Value:
    root = _value(text, _past(_TRIVIA, text, 0))
    if (rest := _past(_TRIVIA, text, root.end)) < len(text):
        raise json.JSONDecodeError("Expected the end of the file", text, rest)
    return root


def _value(text: str, start: int) -> _Value:
    if closer := _CLOSERS.get(text[start : start + 1]):
        return _container(text, start, closer)
    if not (match := _SCALAR.match(text, start)):
        raise json.JSONDecodeError("Expected a value", text, start)
    try:
        return _Value(json.loads(match[0]), start, match.end())
    except json.JSONDecodeError as error:
        raise json.JSONDecodeError(error.msg.removesuffix(" at"), text, start + error.pos) from error


def _container(text: str, start: int, closer: str) -> _Value:
    whole = _Value({} if closer == "}" else [], start)
    position = _past(_TRIVIA, text, start + 1)
    while not text.startswith(closer, position):
        if whole.last and whole.comma is None:
            raise json.JSONDecodeError(f"Expected , or {closer}", text, position)
        item = _value(text, position)
        if closer == "]":
            whole.data.append(item.data)
        else:
            key, colon = item.data, _past(_TRIVIA, text, item.end)
            if not isinstance(key, str) or not text.startswith(":", colon):
                raise json.JSONDecodeError("Expected a quoted name and a colon", text, position)
            item = whole.members[key] = _value(text, _past(_TRIVIA, text, colon + 1))
            whole.data[key] = item.data
        whole.last, whole.comma = (position, item.end), None
        position = _past(_TRIVIA, text, item.end)
        if text.startswith(",", position):
            whole.comma = position + 1
            position = _past(_TRIVIA, text, whole.comma)
    whole.end = position + 1
    return whole


@dataclass(frozen=True)
class _Writer:
    text: str
    unit: str
    newline: str
    is_flat: bool
    splices: list[tuple[int, int, str]] = field(default_factory=list)

    def reconcile(self, old: _Value, wanted: Any) -> None:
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

    def _append(self, old: _Value, items: list[tuple[str, Any]]) -> None:
        """After the last item and the comments on its line. A trailing comma stays a trailing comma."""
        spans_lines = "\n" in self.text[old.start : old.end]
        after = old.comma or (old.last[1] if old.last else old.start + 1)
        if old.last and not old.comma:
            self.splices.append((after, after, ","))
        if self.is_flat or (old.last and not spans_lines):
            added = " " * bool(old.last) + ", ".join(label + self._spelled(value) for label, value in items)
            self.splices.append((after, after, added + "," * bool(old.comma)))
            return
        outer = _margin(self.text, old.start)
        has_own_line = old.last and "\n" in self.text[old.start : old.last[0]]
        opening = self.newline + (_margin(self.text, old.last[0]) if old.last and has_own_line else outer + self.unit)
        added = ",".join(opening + label + self._spelled(value, opening) for label, value in items)
        added += "," * bool(old.comma) + (self.newline + outer) * (not spans_lines)
        after = _past(_REMARKS, self.text, after)
        self.splices.append((after, after, added))

    def _spelled(self, value: Any, line_opening: str | None = None) -> str:
        if line_opening is None:
            return json.dumps(value, ensure_ascii=False)
        return json.dumps(value, ensure_ascii=False, indent=self.unit).replace("\n", line_opening)
