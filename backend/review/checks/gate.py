"""What stands between an approval and the checkout: the checks of just the trees that it found and would write."""

from collections.abc import Callable
from dataclasses import replace

from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.checks import Check
from pando.backend.review.checks.examination import Examination
from pando.backend.review.checks.plan import plan_checks
from pando.backend.review.checks.records import Report
from pando.backend.review.checks.service import Checks
from pando.backend.review.checks.subject import Subject
from pando.backend.review.checks.words import failure_sentences

_MOST_ROUNDS = 4


class Gate:
    """For one approval. Unless it `is_as_shown`, that rejects more than the review's own marks."""

    def __init__(self, is_cancelled: Callable[[], bool], *, is_as_shown: bool) -> None:
        self._is_cancelled, self._is_as_shown = is_cancelled, is_as_shown
        self._reports: list[Report] = []

    def admits(self, subject: Subject) -> bool:
        """False if the checks have yet to end. It refuses if one has failed."""
        checks, review, approved = subject.workspace.service(Checks), subject.review, subject.landing.approved
        if not plan_checks(approved.base, approved.view).checks:
            return True
        stored = checks.stored(review)
        known = [*self._reports, *([stored] if stored and stored.stamp == checks.stamp(review) else [])]
        report = next((each for each in known if each.trees == subject.digest and each.is_complete), None)
        if report and report.failed:
            first = report.failed[0]
            hint = "Have it mended, or approve it by force."
            if first.culprit:
                hint = f"`pando review revert {review.id} {first.culprit.snapshot_id}` takes that edit back. {hint}"
            details = {"checks": [to_wire(check) for check in report.failed]}
            raise Refusal("checks-failed", failure_sentences(review, first), hint, details=details)
        return report is not None

    def wait(self, subject: Subject) -> None:
        """Hold no lock. Runs that are under way for the review are shared."""
        if len(self._reports) >= _MOST_ROUNDS:
            message = "The checkout keeps changing while the review's checks run."
            raise Refusal("checkout-changed", message, "Approve it again when it is at rest, or by force.")
        checks, review = subject.workspace.service(Checks), subject.review
        stamp = checks.stamp(review)
        self._reports.append(report := Examination(subject, self._is_cancelled, lambda _: None).carry_out())
        if self._is_as_shown and stamp == checks.stamp(review):
            checks.store(review, replace(report, stamp=stamp))

    def record(self, subject: Subject) -> None:
        """Once it is approved, the review shows the checks of what was written, or else that there were none."""
        checks = subject.workspace.service(Checks)
        if not (stored := checks.stored(subject.review)) and not self._reports:
            return
        if own := [each for each in self._reports if each.trees == subject.digest]:
            checks.store(subject.review, replace(own[0], stamp=stored.stamp if stored else ""))
        elif stored and stored.trees != subject.digest:
            unrun = [Check(check.name, check.command, "running") for check in stored.checks]
            checks.store(subject.review, Report(unrun))
