"""A review's checks and accepted risks, printed."""

from pando.app.output import say, say_text
from pando.backend.model.replies.checks import Check
from pando.backend.model.replies.review import ReviewOverview
from pando.backend.model.text import counted


def report_risks(review: ReviewOverview) -> None:
    for risk in review.accepted_risks:
        say(f"Accepted risk: {risk.code}, by {risk.author} in snapshot {risk.snapshot_id} ({risk.summary})")
        for place in risk.places:
            say(f"    {place.path}:{place.line}: {place.message}")
        if more := risk.place_count - len(risk.places):
            say(f"    and {counted(more, 'more place')}")
    if more := review.accepted_risk_count - len(review.accepted_risks):
        say(f"and {counted(more, 'more accepted risk')}")


def report_checks(review: ReviewOverview) -> None:
    if review.checks_note:
        say(review.checks_note)
    for warning in review.check_warnings:
        say(f"warning: {warning}")
    for check in review.checks:
        _report_check(check)
        if check.culprit and review.state == "open":
            say(f"    `pando review revert {review.review_id} {check.culprit.snapshot_id}` takes just that edit back.")


def _report_check(check: Check) -> None:
    say(f"Check {check.name}: {check.state}" + (f"  ($ {check.command})" if check.command else ""))
    if check.state in ("failed", "running") and check.output:
        say_text(check.output, indent="    │ ")
    for failure in check.failures:
        say(f"    new: {failure}")
    for remark in filter(None, [check.reason, check.culprit.sentence if check.culprit else ""]):
        say(f"    {remark}")
