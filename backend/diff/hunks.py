"""A file's change as hunks and lines: the units that a review shows, and that the person accepts or rejects."""

from collections.abc import Collection, Mapping
from functools import cached_property

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.line_pairs import Pair, pairs_of
from pando.backend.diff.lines import Hunk, LineEdit, find_hunks
from pando.backend.diff.merge_lines import line_end
from pando.backend.model.content import comparable, encoded_like, is_binary, split_lines
from pando.backend.model.limits import MAX_SOURCE_BYTES


def has_lines(change: FileChange) -> bool:
    """What is binary or very large has none, and is taken or left whole."""
    return not any(len(side.content) > MAX_SOURCE_BYTES or is_binary(side.content) for side in (change.old, change.new))


class ChangedLines:
    """`old` and `new` are the lines of the two sides, with their ends. They count from 0."""

    def __init__(self, change: FileChange) -> None:
        self.change = change
        texts = comparable(change.old.content, change.new.content) if has_lines(change) else [b"", b""]
        self.old, self.new = map(split_lines, texts)

    @cached_property
    def hunks(self) -> list[Hunk]:
        return [] if self.old == self.new else find_hunks(self.old, self.new)

    @cached_property
    def edits(self) -> list[LineEdit]:
        return [edit for hunk in self.hunks for edit in hunk.edits]

    @cached_property
    def removed(self) -> frozenset[int]:
        return frozenset(line for edit in self.edits for line in edit.old_lines)

    @cached_property
    def added(self) -> frozenset[int]:
        return frozenset(line for edit in self.edits for line in edit.new_lines)

    @cached_property
    def pairs(self) -> list[Pair]:
        return [pair for edit in self.edits for pair in pairs_of(edit, self.old, self.new)]

    def with_partners(self, old: Collection[int], new: Collection[int]) -> tuple[frozenset[int], frozenset[int]]:
        """Those of these lines that changed, and the lines that they replace or that replace them."""
        pairs = [(left, right) for left, right in self.pairs if left in old or right in new]
        return frozenset(left for left, _ in pairs if left is not None), frozenset(
            right for _, right in pairs if right is not None
        )

    def content_without(self, old: Collection[int], new: Collection[int], texts: Mapping[Pair, bytes]) -> bytes:
        """The new content, in which these `old` lines stay and these `new` ones do not come.

        `texts` stand in for single lines: an old one under `(line, None)`, and a new one under `(None, line)`.
        """
        lines, position = list[bytes](), 0
        for edit in self.edits:
            lines += self.new[position : edit.new_start]
            position = edit.new_end
            for left, right in pairs_of(edit, self.old, self.new):
                if left is not None and left in old:
                    lines.append(texts.get((left, None), self.old[left]))
                if right is not None and right not in new:
                    lines.append(texts.get((None, right), self.new[right]))
        lines += self.new[position:]
        # A last line without an end may no longer be the last.
        end = line_end(b"".join(lines)) or b"\n"
        ended = [line if line.endswith((b"\n", b"\r")) else line + end for line in lines[:-1]]
        return encoded_like(b"".join([*ended, *lines[-1:]]), self.change.new.content)
