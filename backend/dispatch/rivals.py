"""Comparing the agents that work on one task, and taking one of them."""

from pando.backend.agents.fork_state import open_fork
from pando.backend.dispatch import attempts
from pando.backend.dispatch.progress import progress_of, reviews_of
from pando.backend.dispatch.service import Dispatcher
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.dispatch import Comparison, Rival, Taken
from pando.backend.model.text import clip
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.review.checks.service import Checks
from pando.backend.review.reviews import Reviews
from pando.backend.review.work_list import WorkWatch
from pando.backend.started.conversations import Conversations
from pando.backend.store.dispatches import Attempt, Dispatch
from pando.backend.workspace.workspace import Workspace

_LAST_ENTRIES = 30
_LAST_WORDS_CHARACTERS = 300


def compare(workspace: Workspace, task_id: int) -> Comparison:
    task = workspace.service(WorkspaceBoardSession).board.tasks.brief(task_id)
    return Comparison(task, [_rival(workspace, attempt) for attempt in _dispatch(workspace, task_id).attempts])


def take(workspace: Workspace, task_id: int, agent: str) -> Taken:
    """One that is cut short can be made again."""
    dispatcher = workspace.service(Dispatcher)
    with dispatcher.taking:
        rivals = _dispatch(workspace, task_id).attempts
        chosen = next((each for each in rivals if each.agent == agent), None)
        if chosen is None:
            hint = f"Its agents are {', '.join(each.agent for each in rivals)}."
            raise Refusal("not-found", f"{clip(agent, 80)!r} does not work on task {task_id}.", hint)
        progress, others = progress_of(workspace, chosen), [each for each in rivals if each is not chosen]
        if chosen.trouble or progress.phase == "dropped":
            raise Refusal("invalid-request", progress.note, "Take another.")
        for other in others:
            attempts.refuse_discarding(workspace, other)
        # Removing a folder takes a while, in which the next would go on spending.
        for other in others:
            attempts.stop(workspace, other)
        reason = f"The work of {agent} was taken for task {task_id}."
        dropped = [attempts.discard(workspace, other, reason) for other in others]
        with dispatcher.changing():
            if dispatch := dispatcher.table.find(task_id):
                names = {other.agent for other in others}
                dispatch.attempts = [each for each in dispatch.attempts if each.agent not in names]
                dispatcher.table.store(dispatch)
    review_id = next((str(each.id) for each in reviews_of(workspace, chosen) if each.state == "open"), "")
    return Taken(agent, list(filter(None, dropped)), review_id)


def _dispatch(workspace: Workspace, task_id: int) -> Dispatch:
    dispatch = workspace.service(Dispatcher).table.find(task_id)
    if not (dispatch and dispatch.attempts and dispatch.attempts[0].recipe):
        hint = "Give it to two or three new agents, and compare them before it is completed."
        raise Refusal("not-found", f"No agent that was started here for task {task_id} has it now.", hint)
    return dispatch


def _rival(workspace: Workspace, attempt: Attempt) -> Rival:
    progress = progress_of(workspace, attempt)
    rival = Rival(attempt.agent, attempt.recipe, attempt.fork, progress.phase, progress.note)
    if review := progress.review:
        report = workspace.service(Checks).report(review)
        rival.review, rival.checks = workspace.service(Reviews).entry(review), report.checks if report else []
    if attempt.fork in workspace.store.forks.names():
        work = open_fork(workspace, attempt.fork).service(WorkWatch).current()
        rival.file_count, rival.stamp = len(work.work.changes), work.stamp
    entries = workspace.service(Conversations).page(attempt.agent, _LAST_ENTRIES).entries
    said = [entry.text for entry in entries if entry.kind == "agent"]
    rival.last_words = clip(" ".join(said[-1].split()), _LAST_WORDS_CHARACTERS) if said else ""
    return rival
