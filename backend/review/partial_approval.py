"""What is left of a review once the person has rejected some of its files and hunks."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import content_without, hunks_of
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import printable
from pando.backend.review.records import Review
from pando.backend.review.reviews import Reviews


@dataclass(frozen=True)
class Choice:
    """`rejected` is in wire form: a file, or a hunk with the line of the new text at which it is."""

    accepted: list[FileChange]
    rejected: list[Json]


def choose(reviews: Reviews, review: Review, rejections: Collection[str]) -> Choice:
    """A rejection is a file's ID, such as "3", or a hunk's, such as "3.2"."""
    files, left_out = reviews.files(review), dict[int, set[int]]()
    for rejection in rejections:
        number, hunk = (int(part or 0) for part in rejection.partition(".")[::2])
        if number > len(files) or hunk > len(files[number - 1].hunks):
            raise Refusal(
                "not-found", f"Review {review.id} has no file or hunk {rejection}.", "Use the IDs that it shows."
            )
        left_out.setdefault(number, set()).add(hunk)
    choice = Choice([], [])
    for file in files:
        change, hunks = reviews.change(review, file), left_out.get(file.number, set())
        named = {"fileId": str(file.number), "path": printable(file.path)}
        # The one hunk of a file that comes, goes or changes its kind is the file.
        if 0 in hunks or (hunks and change.old.kind != change.new.kind):
            choice.rejected.append(named)
            continue
        if hunks:
            lines = [each.edits[0][3] + 1 for each in hunks_of(change)]
            choice.rejected.extend(
                named | {"hunkId": f"{file.number}.{n}", "line": lines[n - 1]} for n in sorted(hunks)
            )
            change = replace(change, new=replace(change.new, content=content_without(change, hunks)))
        if change.old != change.new:
            choice.accepted.append(change)
    if not choice.accepted:
        raise Refusal("invalid-request", "Everything in the review is rejected.", "Reject the review instead.")
    return choice
