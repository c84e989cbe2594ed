"""What is left of a review once the person has rejected parts of it."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, replace

from pando.backend.diff.file_changes import FileChange
from pando.backend.diff.line_pairs import Pair
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.review import RejectedPart
from pando.backend.model.text import printable
from pando.backend.review.parts import rejections_of
from pando.backend.review.records import LeftOut, Review, ReviewFile
from pando.backend.review.rejections import Rejections, by_file
from pando.backend.review.restored_lines import accepted_renames, restored_lines
from pando.backend.review.reviews import Reviews
from pando.backend.review.versions import Versions
from pando.backend.workspace.workspace import Workspace


@dataclass(frozen=True)
class Choice:
    """`record` belongs in the transaction of the approval, before its decision."""

    accepted: list[FileChange]
    rejected: list[RejectedPart]
    record: Callable[[], None]


def choose(workspace: Workspace, review: Review, parts: Collection[str]) -> Choice:
    """Without what is rejected already, and without these parts, which stay rejected if it is approved."""
    rejections, versions = workspace.service(Rejections), Versions.of(workspace, review)
    held = rejections.effects(review)
    plan = rejections.plan_rejecting(review, versions, rejections_of(workspace, review, versions, parts))
    left_out = by_file([*(effect for _, effect in held), *plan.effects])

    def record() -> None:
        if rejections.effects(review) != held:
            message = f"What is rejected in review {review.id} changed while it was being approved."
            raise Refusal("stale", message, "Approve it again.")
        rejections.store(plan, versions)

    if not (accepted := list(filter(None, accepted_changes(workspace, review, versions, left_out).values()))):
        hint = f"Take what you want of it with `pando review take {review.id}`, or reject the review."
        raise invalid("Everything in the review is rejected.", hint)
    return Choice(accepted, list(rejected_parts(versions, left_out)), record)


def accepted_changes(
    workspace: Workspace, review: Review, versions: Versions, left_out: dict[int, LeftOut]
) -> dict[int, FileChange | None]:
    """By file number. It is None where nothing is left."""
    renames = accepted_renames(versions, workspace.service(Reviews).summary(review).summary, left_out)
    return {file.number: _accepted(versions, file, left_out.get(file.number), renames) for file in versions.files}


def _accepted(
    versions: Versions, file: ReviewFile, left: LeftOut | None, renames: dict[bytes, bytes]
) -> FileChange | None:
    if not left:
        return versions.change(file)
    if left.whole:
        return None
    lines = versions.lines(file)
    change = lines.change
    texts: dict[Pair, bytes] = {
        (line, None): text for line, text in restored_lines(versions, file, left, renames).items()
    }
    texts |= {(None, line): text for line, text in left.rewritten(lines.new).items()}
    if not (change.old.deleted or texts) and (left.old, left.new) == (lines.removed, lines.added):
        content = change.old.content
    else:
        content = lines.content_without(left.old, left.new, texts)
    change = replace(change, new=replace(change.new, content=content))
    return None if change.old == change.new else change


def rejected_parts(versions: Versions, left_out: dict[int, LeftOut]) -> Iterator[RejectedPart]:
    """Each file that is rejected whole, and each hunk of the others that is not accepted whole."""
    for number, left in sorted(left_out.items()):
        file = versions.by_number[number]
        file_id, path = str(number), printable(file.path)
        if left.whole:
            yield RejectedPart(file_id, path)
            continue
        new = left.new | left.lines_respelled
        for position, hunk in enumerate(versions.lines(file).hunks, 1):
            places = [line for edit in hunk.edits for line in edit.new_lines if line in new]
            places += [edit.new_start for edit in hunk.edits if not left.old.isdisjoint(edit.old_lines)]
            if places:
                yield RejectedPart(file_id, path, f"{file_id}.{position}", places[0] + 1)


def places_of_parts(parts: list[RejectedPart], count: int) -> str:
    """For a notice."""
    places = [f"{part.path}:{part.line}" if part.line else part.path for part in parts[:5]]
    return f"{', '.join(places)}{', …' if count > 5 else ''}"
