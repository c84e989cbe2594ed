"""The two sides of a review, read file by file. It need not be stored yet."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import ChangedLines
from pando.backend.review.records import Review, ReviewFile
from pando.backend.review.reviews import Reviews
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


class Versions:
    """`follows` are the IDs of its earlier rounds."""

    def __init__(self, base: View, view: View, files: Sequence[ReviewFile], follows: Sequence[int] = ()) -> None:
        self.base, self.view, self.files, self.follows = base, view, files, follows
        self._lines: dict[int, ChangedLines] = {}

    @staticmethod
    def of(workspace: Workspace, review: Review, files: Sequence[ReviewFile] | None = None) -> "Versions":
        """With all of its files, unless some are given."""
        staged = review.staged
        files = workspace.service(Reviews).files(review) if files is None else files
        return Versions(workspace.view(staged.base_id), workspace.view(staged.snapshot_id), files, staged.follows)

    @cached_property
    def by_number(self) -> dict[int, ReviewFile]:
        return {file.number: file for file in self.files}

    @cached_property
    def by_path(self) -> dict[str, ReviewFile]:
        return {path: file for file in self.files for path in file.paths}

    @cached_property
    def _by_document(self) -> dict[int, ReviewFile]:
        return {file.document_id: file for file in self.files if file.document_id}

    def counterpart(self, other: ReviewFile) -> ReviewFile | None:
        """Of a file of another review."""
        return self._by_document.get(other.document_id) or self.by_path.get(other.path)

    def change(self, file: ReviewFile) -> FileChange:
        old, new = FileTree(self.base)[file.old_path], FileTree(self.view)[file.path]
        # A folder that gives way to a file, or takes one's place, is shown by what it holds.
        absent = replace(old, kind=None, mode=0, content=b"")
        return FileChange(absent if file.change == "added" else old, absent if file.change == "deleted" else new)

    def lines(self, file: ReviewFile) -> ChangedLines:
        if file.number not in self._lines:
            self._lines[file.number] = ChangedLines(self.change(file))
        return self._lines[file.number]
