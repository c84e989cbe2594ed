"""The difference between two states of the program, as text."""

import difflib
import io
from collections.abc import Iterator
from typing import Literal

from pando.backend.model.manifest import Entry
from pando.backend.model.text import printable
from pando.backend.workspace.view import View

Change = Literal["added", "modified", "deleted", "moved"]
Opcode = tuple[str, int, int, int, int]

_CONTEXT = 3
# Matching lines takes quadratic time at worst. Past this many differing lines, they are shown as one replacement.
_MOST_MATCHED_LINES = 20_000


def change_of(old: Entry | None, new: Entry | None) -> Change:
    if old is None or new is None:
        return "added" if old is None else "deleted"
    return "modified" if old.path == new.path else "moved"


def file_diff(before: View, after: View, old: Entry | None, new: Entry | None) -> str:
    """One entry's change in unified form."""
    header = [f"--- {_label('a', old)}\n", f"+++ {_label('b', new)}\n"]
    if old and new and old.mode != new.mode:
        header.append(f"mode {old.mode:04o} -> {new.mode:04o}\n")
    return "".join([*header, *hunks(before.content(old) if old else b"", after.content(new) if new else b"")])


def bounded_diff(before: View, after: View, limit: int) -> tuple[str, bool]:
    """The diff of all that changed, cut to about `limit` bytes, and whether it is whole."""
    text = b""
    for old, new in after.manifest.changes_since(before.manifest):
        text += file_diff(before, after, old, new).encode()
        if len(text) > limit:
            return text[:limit].decode(errors="ignore"), False
    return text.decode(), True


def hunks(old: bytes, new: bytes) -> Iterator[str]:
    if old == new:
        return
    if b"\0" in old[:8000] or b"\0" in new[:8000]:
        yield f"Binary content differs ({len(old)} -> {len(new)} bytes)\n"
        return
    # In a patch a carriage return alone ends no line.
    left, right = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    for group in line_groups(left, right):
        (_, first_left, _, first_right, _), (_, _, last_left, _, last_right) = group[0], group[-1]
        yield f"@@ -{_range(first_left, last_left)} +{_range(first_right, last_right)} @@\n"
        for operation, left_start, left_end, right_start, right_end in group:
            yield from _marked(" " if operation == "equal" else "-", left[left_start:left_end])
            if operation != "equal":
                yield from _marked("+", right[right_start:right_end])


def line_groups(left: list[bytes], right: list[bytes]) -> list[list[Opcode]]:
    """The steps of each hunk, context included."""
    return [list(group) for group in _Lines(left, right).get_grouped_opcodes(_CONTEXT)]


class _Lines(difflib.SequenceMatcher[bytes]):
    """Matches only the lines between the common beginning and the common end."""

    def __init__(self, left: list[bytes], right: list[bytes]) -> None:
        super().__init__(None, [], [])
        shortest = min(len(left), len(right))
        head = next((n for n in range(shortest) if left[n] != right[n]), shortest)
        tail = next((n for n in range(shortest - head) if left[-1 - n] != right[-1 - n]), shortest - head)
        inner = left[head : len(left) - tail], right[head : len(right) - tail]
        matched = (
            difflib.SequenceMatcher(None, *inner).get_matching_blocks() if len(inner[0]) < _MOST_MATCHED_LINES else []
        )
        blocks = [(0, 0, head), *((a + head, b + head, size) for a, b, size in matched)]
        blocks.append((len(left) - tail, len(right) - tail, tail))
        self._blocks = [difflib.Match(*block) for block in blocks if block[2]] + [
            difflib.Match(len(left), len(right), 0)
        ]

    def get_matching_blocks(self) -> list[difflib.Match]:
        return self._blocks


def _label(side: str, entry: Entry | None) -> str:
    return f"{side}/{printable(entry.path)}".replace("\n", "\\n") if entry else "/dev/null"


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"


def _marked(mark: str, lines: list[bytes]) -> Iterator[str]:
    for line in lines:
        text = mark + line.decode(errors="backslashreplace")
        yield (
            text
            if text.endswith("\n")
            else text + ("\n" if text.endswith("\r") else "\n\\ No newline at end of file\n")
        )
