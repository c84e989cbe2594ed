"""A review as the person is reading it."""

from dataclasses import dataclass

from textual.message import Message

from pando.backend.model.replies.review import Comment, FileEntry, ReviewOverview
from pando.widgets.review_summary import ReviewSpot


@dataclass
class Reading:
    """The host keeps what the person decides. With `is_whole` they read all of it, and not just what is new."""

    review: ReviewOverview
    files: list[FileEntry]
    unfolded: bool = False
    shows_unchanged: bool = False
    is_whole: bool = False

    @property
    def id(self) -> str:
        return self.review.review_id

    @property
    def is_open(self) -> bool:
        return self.review.state == "open"

    @property
    def has_choice(self) -> bool:
        """Whether approval can write, or has written, the parts that are not rejected."""
        return self.review.state in ("open", "approved")

    def file(self, file_id: str) -> FileEntry:
        return self.files[int(file_id) - 1]

    def comments_on(self, file: FileEntry) -> list[Comment]:
        return [comment for comment in self.review.comments if comment.file_id == file.file_id]


@dataclass
class Wanted(Message):
    """A place to show. With `enters` it gets the focus."""

    spot: ReviewSpot
    enters: bool = True


@dataclass
class Marked(Message):
    """These parts are to be rejected, or taken again."""

    parts: list[str]
    rejected: bool
