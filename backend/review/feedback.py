"""The person's answers to a review other than approval and comments."""

from collections.abc import Collection
from typing import Literal

from pando.backend.diff.file_changes import FileChange, with_changes
from pando.backend.diff.merge_lines import Labels
from pando.backend.diff.merge_trees import conflict_refusal
from pando.backend.edits.apply.whole_files import apply_text_changes
from pando.backend.edits.candidate import Candidate
from pando.backend.edits.merge_origin import merge_into
from pando.backend.edits.pipeline import Edit, begin, continue_with
from pando.backend.model.refusal import invalid
from pando.backend.model.replies.receipts import Receipt
from pando.backend.model.replies.review import DecidedReview, ReviewDecision
from pando.backend.model.snapshots import PERSON
from pando.backend.model.text import counted
from pando.backend.review.partial_approval import accepted_changes, places_of_parts, rejected_parts
from pando.backend.review.parts import rejections_of
from pando.backend.review.records import LeftOut, Rejection, Review
from pando.backend.review.rejections import Rejections
from pando.backend.review.reviews import Reviews
from pando.backend.review.threads import threads_of
from pando.backend.review.versions import Versions
from pando.backend.workspace.file_trees import FileTree
from pando.backend.workspace.workspace import Workspace


def mark_rejected(workspace: Workspace, review: Review, parts: Collection[str] | None, *, rejected: bool) -> None:
    """Reject parts of a review, or take them again. None stands for all of it."""
    rejections, versions = workspace.service(Rejections), Versions.of(workspace, review)
    with rejections.lock:
        named = None if parts is None else rejections_of(workspace, review, versions, parts)
        if rejected:
            plan = rejections.plan_rejecting(review, versions, _all_of(review, versions) if named is None else named)
        else:
            plan = rejections.plan_taking(review, versions, named)
        rejections.store(plan, versions)
    workspace.service(Reviews).announce(review, "marked")


def turn_down(
    workspace: Workspace, review_id: int, state: Literal["rejected", "changes-requested"], message: str | None
) -> DecidedReview:
    """Either way the changes stay in the head. Those of a rejected review stay out of later approvals."""
    reviews, rejections = workspace.service(Reviews), workspace.service(Rejections)
    with reviews.fork_of(reviews.get(review_id)).writing:
        review = reviews.require_open(review_id)
        if state == "rejected":
            mark_rejected(workspace, review, None, rejected=True)
            notice = f"The person rejected review {review.id}. Its changes stay in the head until they are reverted."
        else:
            comments = counted(sum(not thread.resolved_in for thread in threads_of(workspace, review)), "comment")
            notice = (
                f"The person requested changes to review {review.id}, with {comments}. Make them, and commit again."
            )
            if parts := list(rejected_parts(Versions.of(workspace, review), rejections.left_out(review))):
                notice += f" They rejected {counted(len(parts), 'change')} ({places_of_parts(parts, len(parts))})."
        if message:
            notice += f" They said: {message}"
        return reviews.conclude(review, state, ReviewDecision(message=message), notice)


def discard(workspace: Workspace, review: Review) -> Receipt:
    """Take what is rejected in a review out of its fork, as one snapshot. What was written since stays."""
    reviews, versions = workspace.service(Reviews), Versions.of(workspace, review)
    if not (left_out := workspace.service(Rejections).left_out(review)):
        raise invalid(f"Nothing is rejected in review {review.id}.", "Reject a part of it first.")
    undone, accepted = [], accepted_changes(workspace, review, versions, left_out)
    for number in left_out:
        change, rest = versions.change(versions.by_number[number]), accepted[number]
        undone.append(FileChange(change.new, rest.new if rest else change.old))
    work, wanted = FileTree(versions.view), Candidate(versions.view, checked=False)
    apply_text_changes(wanted, with_changes(work, undone, FileTree(versions.base)).changes_from(work), versions.base)
    parts = list(rejected_parts(versions, left_out))

    def plan(candidate: Candidate) -> None:
        labels = Labels(f"fork {review.fork}", "what you accepted")
        trial = candidate.fork()
        if conflicts := merge_into(trial, versions.view, wanted.view, labels, candidate.view.generation):
            raise conflict_refusal(conflicts, "Those lines have changed since. Discard them from a newer review.")
        if FileTree(trial.view).changes_from(FileTree(candidate.view)):
            candidate.become(trial)
        candidate.summaries[:] = [f"discard {counted(len(parts), 'rejected change')} of review {review.id}"]

    fork, edit = workspace.on_fork(review.fork), Edit(PERSON, "history", "discard", checked=False)
    with fork.writing:
        receipt = continue_with(begin(fork, edit), edit, plan).receipt
    if receipt.changed_file_count:
        places = places_of_parts(parts, len(parts))
        reviews.tell(
            review, "review-changed", f"The person discarded what they rejected in review {review.id}: {places}."
        )
    return receipt


def _all_of(review: Review, versions: Versions) -> list[Rejection]:
    """None is `lasting`: the files may be worked on again, and what is written anew is a new change."""
    return [Rejection(review.id, file.number, LeftOut(whole=True)) for file in versions.files]
