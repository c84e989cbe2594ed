"""Which reviews a new one follows, and what of it the person has seen in those.

The person has looked at a file if it was in front of them to its end, or if they closed its review. What changed since
is counted from the latest such look. A viewed mark lasts as long as the file's change stays the same.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.hunks import ChangedLines
from pando.backend.diff.merge_lines import merge_lines
from pando.backend.model.limits import MAX_REVIEW_ROUNDS
from pando.backend.model.snapshots import Author
from pando.backend.review.build import view_of
from pando.backend.review.records import Review, ReviewFile
from pando.backend.review.reviews import Reviews
from pando.backend.review.versions import Versions
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace

_RECENT_REVIEWS = 30


@dataclass
class Look:
    """`since` is the review of the last look, in which the file was `earlier`."""

    since: Review | None = None
    earlier: ReviewFile | None = None
    unchanged: bool = False
    viewed: bool | None = None


def earlier_rounds(
    workspace: Workspace, author: Author, files: Sequence[ReviewFile], superseded: Collection[Review], *, whole: bool
) -> list[Review]:
    """Those that a commit answers directly, newest first: for each file the last that did not bring it all in."""
    reviews = workspace.service(Reviews)
    found, waiting = {each.id: each for each in superseded}, {path for file in files for path in file.paths}
    recent = reviews.newest(_RECENT_REVIEWS, fork=workspace.fork)
    for review in recent:
        if review.state == "open" and review.id not in found:
            continue
        held = {path: file for file in reviews.files(review) for path in file.paths}
        shared = waiting & held.keys()
        waiting -= shared
        if review.state == "approved":
            left = {part.file_id for part in (review.decision and review.decision.rejected) or ()}
            shared = {path for path in shared if str(held[path].number) in left}
        if shared:
            found[review.id] = review
        if not waiting:
            break
    # An answer to a request for changes may be made in other files altogether.
    last = next((review for review in recent if review.staged.author == author), None)
    if whole and last and last.state in ("changes-requested", "conflicted"):
        found[last.id] = last
    return [found[key] for key in sorted(found, reverse=True)]


def lineage(earlier: Collection[Review]) -> tuple[list[int], int]:
    """The IDs of all earlier rounds, and the number of the new one. An approval ends the count."""
    going_on = [review for review in earlier if review.state != "approved"]
    ids = {review.id for review in earlier} | {key for review in going_on for key in review.staged.follows}
    return sorted(ids, reverse=True)[:MAX_REVIEW_ROUNDS], max((each.staged.round for each in going_on), default=0) + 1


def looks_at(workspace: Workspace, review: Review, files: Sequence[ReviewFile]) -> dict[int, Look]:
    """By file number."""
    reviews = workspace.service(Reviews)
    own = reviews.looks(review)
    looks = {file.number: Look(viewed=own.get(file.number)) for file in files}
    waiting = list(files)
    for key in review.staged.follows:
        if not waiting:
            break
        earlier = reviews.get(key)
        then, marks, still = Versions.of(workspace, earlier), reviews.looks(earlier), []
        for file in waiting:
            was, look = then.counterpart(file), looks[file.number]
            if not was or (was.number not in marks and earlier.state in ("open", "superseded")):
                still.append(file)
                continue
            mark, is_approved = marks.get(was.number), earlier.state == "approved"
            # After an approval, what was left out of a file is a smaller change that leads to the same text.
            is_same = bool(was.digest) and (was.digest == file.digest or (is_approved and was.outcome == file.outcome))
            if not look.since and mark is not False:
                look.since, look.earlier, look.unchanged = earlier, was, is_same
            if is_same and look.viewed is None:
                look.viewed = True if is_approved else mark
                if look.viewed is None:
                    still.append(file)
        waiting = still
    return looks


def as_last_seen(workspace: Workspace, now: Versions, file: ReviewFile, look: Look) -> tuple[View, ChangedLines] | None:
    """The file as it was seen, with what the base has gained since, against what it is now. None if no line differs.

    Where the two conflict the base has its way, so that a resolution shows what it does to the checkout's lines.
    """
    if not (look.since and look.earlier) or look.unchanged or "deleted" in (file.change, look.earlier.change):
        return None
    then = Versions.of(workspace, look.since, [look.earlier])
    earlier, change, view = then.change(look.earlier), now.change(file), then.view
    seen = earlier.new
    if not (then.lines(look.earlier).new and now.lines(file).hunks and seen.kind == change.new.kind):
        return None
    if earlier.old.content != change.old.content:
        seen = replace(seen, content=merge_lines(earlier.old.content, change.old.content, seen.content).content)
        view = view_of(FileTree(view).changed([seen]), view)
    lines = ChangedLines(FileChange(seen, change.new))
    return (view, lines) if lines.hunks else None
