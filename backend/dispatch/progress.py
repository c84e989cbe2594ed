"""How an agent stands with its task. It is read from the agent, its fork and its reviews, and is never stored."""

from typing import NamedTuple

from pando.backend.agents.fork_state import open_fork
from pando.backend.model.replies.dispatch import Phase
from pando.backend.model.replies.pano import TaskStatus
from pando.backend.model.replies.started import BUSY_STATES
from pando.backend.review.change_set import Unapproved
from pando.backend.review.checks.service import Checks
from pando.backend.review.records import Review
from pando.backend.review.reviews import Reviews
from pando.backend.started.news import unread_news
from pando.backend.started.roster import Roster
from pando.backend.store.dispatches import Attempt
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace

# An agent that waits for an answer or for its checks may go on at any moment, so it keeps its place in the limit.
AT_WORK: tuple[Phase, ...] = ("working", "asking", "checking")
_TURNED_DOWN = {"rejected": "was rejected", "changes-requested": "needs changes", "conflicted": "has conflicts"}


class Progress(NamedTuple):
    """`note` goes on the Pano, which `purge` does not clean, so it quotes nothing that an agent has written."""

    phase: Phase
    note: str = ""
    review: Review | None = None


def progress_of(workspace: Workspace, attempt: Attempt) -> Progress:
    """The order of reading matters: a turn stages a review, a failed check is news, and news starts a turn."""
    name, roster = attempt.agent, workspace.service(Roster)
    if attempt.trouble:
        return Progress("failed", f"No agent could be started. {attempt.trouble}")
    before, reviews = roster.find(name), reviews_of(workspace, attempt)
    latest = next((review for review in reviews if review.state == "open"), reviews[0] if reviews else None)
    if landed := _landed(workspace, attempt, reviews):
        return Progress("landed", "", landed)
    if attempt.fork and attempt.fork not in workspace.store.forks.names() and not attempt.is_due:
        return Progress("dropped", f"The fork of {name} was dropped.", latest)
    report = workspace.service(Checks).report(latest) if latest and latest.state == "open" else None
    has_news = bool(before and before.state in ("idle", "asleep") and unread_news(workspace, name))
    agent = roster.find(name)
    if agent and agent.state == "failed" and not (latest and latest.state == "open"):
        return Progress("failed", f"{name} has failed.", latest)
    is_busy = has_news or any(each.state in BUSY_STATES for each in (before, agent) if each)
    is_asking = agent is not None and agent.state == "waiting"
    if agent and agent.state in ("idle", "asleep") and not is_busy:
        is_asking = any(request.asker == name for request in workspace.service(Requests).open())
    if is_asking:
        return Progress("asking", f"{name} waits for your answer.", latest)
    if latest and latest.state == "open" and not is_busy:
        if report and not report.is_complete:
            return Progress("checking", f"Review {latest.id} is being checked.", latest)
        failure = f" Its check {report.failed[0].name} fails." if report and report.failed else ""
        return Progress("in-review", f"Review {latest.id} awaits you.{failure}", latest)
    if is_busy or not agent:
        return Progress("working", "", latest)
    if agent.state == "stopped":
        return Progress("stopped", f"{name} was stopped.", latest)
    return Progress("idle", _why_idle(name, latest), latest)


def reviews_of(workspace: Workspace, attempt: Attempt) -> list[Review]:
    """Newest first. On a fork of its own, those count too that the person has staged there."""
    author, fork = (None, attempt.fork) if attempt.fork else (attempt.agent, None)
    found = workspace.service(Reviews).newest(-1, author=author, fork=fork)
    return [review for review in found if review.id > attempt.last_review_id]


def status_of(rivals: list[Progress]) -> tuple[TaskStatus, str]:
    """The status and the note of a task, by those who work on it."""
    phases = [each.phase for each in rivals]
    if "landed" in phases:
        return "completed", "Take the one that has landed, to drop the others." if are_rivals_left(rivals) else ""
    status: TaskStatus = "ongoing" if any(phase in (*AT_WORK, "in-review") for phase in phases) else "blocked"
    if len(rivals) == 1:
        return status, rivals[0].note
    if ready := phases.count("in-review"):
        return status, f"{ready} of {len(rivals)} can be compared."
    return status, " ".join(filter(None, (each.note for each in rivals)))


def are_rivals_left(rivals: list[Progress]) -> bool:
    return len(rivals) > 1 and any(each.phase not in ("landed", "dropped") for each in rivals)


def _landed(workspace: Workspace, attempt: Attempt, reviews: list[Review]) -> Review | None:
    """An approval of a part counts once nothing else is left on the fork."""
    approved = [review for review in reviews if review.state == "approved"]
    for review in approved:
        if (review.staged.whole or not attempt.fork) and not (review.decision and review.decision.rejected_count):
            return review
    if not approved:
        return None
    fork = approved[0].fork
    is_rest_gone = fork not in workspace.store.forks.names() or not Unapproved.of(open_fork(workspace, fork)).changes
    return approved[0] if is_rest_gone else None


def _why_idle(name: str, latest: Review | None) -> str:
    if latest and latest.state == "approved":
        return f"Review {latest.id} landed only a part of the work, and {name} has committed nothing since."
    if latest and latest.state in _TURNED_DOWN:
        return f"Review {latest.id} {_TURNED_DOWN[latest.state]}, and {name} has committed nothing since."
    return f"{name} has ended its turn with nothing to review."
