"""What the person does about a review's checks."""

from textual.dom import DOMNode

from pando.app.workstation.host_link import host_of, tell
from pando.app.workstation.review.queue_pane import QueuePane
from pando.app.workstation.start_job import show_job
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.checks import Check, RevertedEdit
from pando.backend.model.replies.jobs import JobRecord
from pando.backend.model.replies.review import ReviewOverview
from pando.widgets.question import Answer, Question


async def show_output(node: DOMNode, check: Check) -> None:
    if not check.job_id:
        raise Refusal("not-found", "That check has not run.", check.reason)
    await show_job(node.app, await host_of(node).ask("shell", JobRecord, action="status", jobId=check.job_id))


async def revert_culprit(node: DOMNode, review: ReviewOverview, chosen: object) -> None:
    """That of the `chosen` check, or else of the first that has one."""
    checks = [each for each in (chosen, *review.checks) if isinstance(each, Check)]
    if not (culprit := next((check.culprit for check in checks if check.culprit), None)):
        raise Refusal("not-found", "No edit is known to break a check.", "")
    lines = [culprit.sentence, f"It is taken back in fork {review.fork}, and the rest is staged as the next round."]
    question = Question(f"Revert snapshot {culprit.snapshot_id}?", lines, [Answer("y", "Revert"), Answer("n", "No")])
    if await node.app.push_screen_wait(question) != "y":
        return
    tell(node, "Reverting it, and building the rest…")
    asked = {"reviewId": review.review_id, "snapshotId": culprit.snapshot_id}
    if next_id := (await host_of(node).ask("review-revert", RevertedEdit, **asked)).review_id:
        tell(node, f"Review {next_id} is without that edit.")
        node.screen.query_one(QueuePane).go_to(next_id)
    else:
        tell(node, "Reverted. Nothing is left to review.")


async def run_again(node: DOMNode, review: ReviewOverview) -> None:
    await host_of(node).call("review-check", reviewId=review.review_id)
    tell(node, "The checks run again.")
