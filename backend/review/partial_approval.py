"""What is left of a review once the person has rejected some of its files and hunks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import content_without, hunks_of
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.review import RejectedPart
from pando.backend.model.text import printable
from pando.backend.review.records import Review
from pando.backend.review.reviews import Reviews


@dataclass(frozen=True)
class Choice:
    accepted: list[FileChange]
    rejected: list[RejectedPart]


def choose(reviews: Reviews, review: Review, rejections: Collection[str]) -> Choice:
    """A rejection is a file's ID, such as "3", or a hunk's, such as "3.2"."""
    files, left_out = reviews.files(review), dict[int, set[int]]()
    for rejection in rejections:
        number, hunk_number = (int(part or 0) for part in rejection.partition(".")[::2])
        if number > len(files):
            raise _not_found(review, rejection)
        left_out.setdefault(number, set()).add(hunk_number)
    choice = Choice([], [])
    for file in files:
        change, numbers = reviews.change(review, file), left_out.get(file.number, set())
        file_id, path = str(file.number), printable(file.path)
        hunks = hunks_of(change) if any(numbers) else []
        if max(numbers, default=0) > len(hunks):
            raise _not_found(review, f"{file.number}.{max(numbers)}")
        # The one hunk of a file that comes, goes or changes its kind is the file.
        if 0 in numbers or (numbers and change.old.kind != change.new.kind):
            choice.rejected.append(RejectedPart(file_id, path))
            continue
        if numbers:
            rejected = {number: hunks[number - 1] for number in sorted(numbers)}
            for number, hunk in rejected.items():
                choice.rejected.append(RejectedPart(file_id, path, f"{file_id}.{number}", hunk.edits[0].new_start + 1))
            change = replace(change, new=replace(change.new, content=content_without(change, rejected.values())))
        if change.old != change.new:
            choice.accepted.append(change)
    if not choice.accepted:
        raise Refusal("invalid-request", "Everything in the review is rejected.", "Reject the review instead.")
    return choice


def _not_found(review: Review, rejection: str) -> Refusal:
    return Refusal("not-found", f"Review {review.id} has no file or hunk {rejection}.", "Use the IDs that it shows.")
