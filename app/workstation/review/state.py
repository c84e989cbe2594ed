"""A review as the person is reading it."""

from dataclasses import dataclass, field

from textual.message import Message

from pando.backend.model.replies.review import Comment, FileEntry, ReviewOverview
from pando.widgets.review_summary import ReviewSpot


@dataclass
class Reading:
    """`rejected` holds IDs of files, such as "3", and of hunks, such as "3.2". The host hears of them on approval."""

    review: ReviewOverview
    files: list[FileEntry]
    rejected: set[str] = field(default_factory=set)
    unfolded: bool = False

    @property
    def id(self) -> str:
        return self.review.review_id

    @property
    def is_open(self) -> bool:
        return self.review.state == "open"

    @property
    def has_choice(self) -> bool:
        """Whether its parts are accepted or rejected, as they are not in one that was turned down or replaced."""
        return self.review.state in ("open", "approved")

    def comments_on(self, file: FileEntry) -> list[Comment]:
        return [comment for comment in self.review.comments if comment.file_id == file.file_id]

    def is_rejected(self, part: str) -> bool:
        return part in self.rejected or part.partition(".")[0] in self.rejected

    def is_partly_rejected(self, file: FileEntry) -> bool:
        return any(part.startswith(f"{file.file_id}.") for part in self.rejected)

    def toggle(self, file: FileEntry, hunk: str) -> None:
        """A file whose every hunk is rejected is rejected, unless it also moves."""
        file_id = file.file_id
        hunks = {f"{file_id}.{number + 1}" for number in range(file.hunk_count)}
        chosen = {each for each in hunks if self.is_rejected(each)} ^ {hunk}
        was_rejected = file_id in self.rejected
        self.rejected -= {file_id, *hunks}
        if not hunk:
            self.rejected |= set() if was_rejected else {file_id}
        else:
            self.rejected |= {file_id} if chosen == hunks and file.change != "moved" else chosen


@dataclass
class Wanted(Message):
    """A place to show. With `enters` it gets the focus."""

    spot: ReviewSpot
    enters: bool = True


@dataclass
class Toggled(Message):
    file: FileEntry
    hunk: str = ""
