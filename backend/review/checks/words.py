"""Telling of a check that failed."""

from pando.backend.model.replies.checks import Check
from pando.backend.model.text import clip
from pando.backend.review.records import Review


def failure_sentences(review: Review, check: Check) -> str:
    said = [f"The check {check.name} fails with review {review.id}."]
    if check.failures:
        said.append(f"New: {clip('; '.join(check.failures[:3]), 400)}.")
    return " ".join(filter(None, [*said, check.culprit.sentence if check.culprit else "", check.reason]))


def failure_notice(review: Review, check: Check) -> str:
    cure = "Mend it"
    if snapshot_id := check.first_failing_snapshot_id:
        cure += f', or take just that edit back with fork, action "revert" and snapshotId "{snapshot_id}",'
    rest = f'shell, action "read", gives all of job {check.job_id}.'
    said = f"{failure_sentences(review, check)} {cure} and commit again. {rest}"
    return f"{said}\n$ {clip(check.command, 300)}\n{check.output}"
