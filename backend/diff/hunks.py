"""A file's change as hunks: the units that a review shows, and that the person accepts or rejects."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.lines import Opcode, line_groups
from pando.backend.model.limits import MAX_SOURCE_BYTES


@dataclass(frozen=True, slots=True)
class Hunk:
    """`steps` are difflib's opcodes over lines, with the context around the change."""

    steps: list[Opcode]

    @property
    def edits(self) -> list[Opcode]:
        return [step for step in self.steps if step[0] != "equal"]

    def lines(self) -> Iterator[tuple[str, int, int]]:
        """Each line's mark, and where it stands on the two sides."""
        for operation, old_start, old_end, new_start, new_end in self.steps:
            if operation == "equal":
                yield from ((" ", old + 1, old - old_start + new_start + 1) for old in range(old_start, old_end))
            else:
                yield from (("-", old + 1, new_start + 1) for old in range(old_start, old_end))
                yield from (("+", old_end + 1, new + 1) for new in range(new_start, new_end))


def hunks_of(change: FileChange) -> list[Hunk]:
    """What is binary or very large has none, and is taken or left whole."""
    texts = (change.old.content, change.new.content)
    if texts[0] == texts[1] or not all(map(_has_lines, texts)):
        return []
    return [Hunk(steps) for steps in line_groups(*(text.splitlines(keepends=True) for text in texts))]


def content_without(change: FileChange, rejected: Collection[int]) -> bytes:
    """The new content, but with the old lines in the hunks of these numbers, which count from 1."""
    old, new = (side.content.splitlines(keepends=True) for side in (change.old, change.new))
    for number, hunk in reversed(list(enumerate(hunks_of(change), 1))):
        if number in rejected:
            (_, old_start, _, new_start, _), (_, _, old_end, _, new_end) = hunk.steps[0], hunk.steps[-1]
            new[new_start:new_end] = old[old_start:old_end]
    return b"".join(new)


def _has_lines(content: bytes) -> bool:
    is_wide = content.startswith((b"\xff\xfe", b"\xfe\xff"))
    return len(content) <= MAX_SOURCE_BYTES and not is_wide and b"\0" not in content[:32_000]
