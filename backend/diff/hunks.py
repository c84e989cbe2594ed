"""A file's change as hunks: the units that a review shows, and that the person accepts or rejects."""

from collections.abc import Iterable

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.lines import Hunk, find_hunks
from pando.backend.model.content import comparable, encoded_like, is_binary, split_lines
from pando.backend.model.limits import MAX_SOURCE_BYTES


def has_lines(change: FileChange) -> bool:
    """What is binary or very large has none, and is taken or left whole."""
    return not any(len(side.content) > MAX_SOURCE_BYTES or is_binary(side.content) for side in (change.old, change.new))


def hunks_of(change: FileChange) -> list[Hunk]:
    if change.old.content == change.new.content or not has_lines(change):
        return []
    return find_hunks(*_lines_of(change))


def content_without(change: FileChange, rejected: Iterable[Hunk]) -> bytes:
    """The new content, but with the old lines in these hunks."""
    old, new = _lines_of(change)
    for span in sorted((hunk.span for hunk in rejected), reverse=True):
        new[span.new_start : span.new_end] = old[span.old_start : span.old_end]
    return encoded_like(b"".join(new), change.new.content)


def _lines_of(change: FileChange) -> list[list[bytes]]:
    return [split_lines(text) for text in comparable(change.old.content, change.new.content)]
