"""A change as rows to draw. On the wire, `kind` tells the rows apart."""

from typing import Literal

from pando.backend.model.replies.base import Reply

Change = Literal["added", "modified", "deleted", "moved"]
LineMark = Literal[" ", "-", "+"]


class FileRow(Reply, tag_field="kind", tag="file"):
    """The rows up to the next of its kind belong to this file. A deleted file has no `documentId`."""

    path: str
    change: Change
    document_id: str = ""
    line: int | None = None
    added: int | None = None
    removed: int | None = None


class NoteRow(Reply, tag_field="kind", tag="note"):
    """Something that the lines do not show."""

    text: str


class HunkRow(Reply, tag_field="kind", tag="hunk"):
    """`within` names the declaration around the first changed line."""

    within: str
    line: int


class LineRow(Reply, tag_field="kind", tag="line"):
    """`number` is on its own side and `line` in the new text. `stressed` are the columns of the words that differ.

    A very long line comes in several rows, of which the later ones are `continued`.
    """

    mark: LineMark
    number: int
    line: int
    runs: list[tuple[str, str]]
    stressed: list[tuple[int, int]] | None = None
    continued: bool = False


DiffRow = FileRow | NoteRow | HunkRow | LineRow


class ChangeRows(Reply):
    """A page of whole files."""

    file_count: int
    rows: list[DiffRow]
    next_offset: int | None
