"""Starting an agent for a task, and clearing it away afterwards."""

from sqlite3 import Row

from pando.backend.agents.assignments import Assignments
from pando.backend.agents.fork_state import has_work, open_fork, open_reviews
from pando.backend.jobs.confinement.service import Confinement
from pando.backend.jobs.service import Jobs
from pando.backend.maintenance.drop_fork import drop_fork
from pando.backend.model.limits import MAX_RUNNING_AGENTS
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.forks import DroppedFork
from pando.backend.model.replies.review import ReviewDecision
from pando.backend.model.replies.started import BUSY_STATES
from pando.backend.model.snapshots import PERSON, agent_named
from pando.backend.model.text import clip
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.review.reviews import Reviews
from pando.backend.started.news import unread_news
from pando.backend.started.recipes import recipe_named
from pando.backend.started.roster import Roster
from pando.backend.started.service import StartedAgents
from pando.backend.store.dispatches import Attempt
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace

_BODY_CHARACTERS = 30_000
_FOLLOWED = (
    "Do only this task. Pando keeps its status, and completes it when the person approves your work: "
    "set no status and tick no box."
)
_GO_ON = "Pando's host ended during your turn, and has been started again. Your files are as you left them. Go on."


def prompt_for(task: Row, author: str, message: str) -> str:
    """Its first line becomes the agent's `task`."""
    body = task["body"].strip()
    if len(body) > _BODY_CHARACTERS:
        body = f"{clip(body, _BODY_CHARACTERS)}\n\nRead the rest with the task tool's get."
    source = "" if author == PERSON.name else f"An agent of @{author} wrote this task."
    closing = _FOLLOWED if task["is_followed"] else "Set its status with the task tool as you go."
    return "\n\n".join(filter(None, [f"Task {task['id']}: {task['title']}", source, body, message.strip(), closing]))


def require_recipe(workspace: Workspace, recipe: str) -> None:
    recipe_named(recipe).require_program(workspace.service(Confinement).login)


def room_for_agents(workspace: Workspace) -> int:
    roster = workspace.service(Roster)
    return MAX_RUNNING_AGENTS - sum(roster.runs(agent.name) for agent in roster.all())


def last_review_id(workspace: Workspace) -> int:
    return max((review.id for review in workspace.service(Reviews).newest(1)), default=0)


def new_attempt(workspace: Workspace, recipe: str, name: str | None = None, fork: str | None = None) -> Attempt:
    """Its name is taken from now on."""
    agents = workspace.service(StartedAgents)
    name = agents.new_name(recipe) if name is None else agent_named(name).name
    workspace.store.agents.register(name)
    return Attempt(name, last_review_id(workspace), recipe, fork or agents.new_fork(name), is_due=True)


def start_if_due(workspace: Workspace, attempt: Attempt, prompt: str) -> None:
    """Its fork is made now, from the newest base. A refusal is kept as its `trouble`."""
    if attempt.is_due and not workspace.service(Roster).find(attempt.agent):
        try:
            workspace.service(StartedAgents).start(attempt.recipe, prompt, attempt.agent, attempt.fork)
            attempt.is_in_turn = True
        except Refusal as refusal:
            if refusal.code == "host-stopped":
                raise
            attempt.trouble = refusal.explanation
    attempt.is_due = False


def resume_if_cut_short(workspace: Workspace, attempt: Attempt) -> None:
    agent = workspace.service(Roster).find(attempt.agent)
    if agent and attempt.is_in_turn and agent.state in ("asleep", "failed"):
        workspace.store.agents.tell(agent.name, "restarted", _GO_ON)
        workspace.service(StartedAgents).resume(agent.name)


def is_in_turn(workspace: Workspace, attempt: Attempt) -> bool:
    agent = workspace.service(Roster).find(attempt.agent)
    return agent is not None and agent.state in BUSY_STATES


def stop(workspace: Workspace, attempt: Attempt) -> bool:
    """Whether there was an agent to stop. One that was there before the task goes on."""
    agent = workspace.service(Roster).find(attempt.agent)
    if not (attempt.recipe and agent and agent.state != "stopped"):
        return False
    workspace.service(StartedAgents).stop(agent.name)
    return True


def is_at_rest(workspace: Workspace, attempt: Attempt) -> bool:
    agent = workspace.service(Roster).find(attempt.agent)
    has_news = agent and agent.state in ("idle", "asleep") and unread_news(workspace, agent.name)
    return not (has_news or is_in_turn(workspace, attempt))


def retire(workspace: Workspace, attempt: Attempt) -> None:
    """After the landing, its agent and its fork go, unless they have other work or somebody else is there."""
    if attempt.fork not in workspace.store.forks.names():
        return
    session, fork = workspace.service(WorkspaceBoardSession), open_fork(workspace, attempt.fork)
    is_shared = set(workspace.service(Assignments).connected_to(attempt.fork)) - {attempt.agent}
    is_asking = any(request.asker == attempt.agent for request in workspace.service(Requests).open())
    # The approval holds this lock until the fork has taken its new base in.
    with fork.writing:
        is_needed = has_work(fork) or session.board.tasks.unfinished_of(session.member, attempt.agent)
    if not (is_shared or is_asking or is_needed):
        drop_fork(workspace, attempt.fork, PERSON)


def refuse_discarding(workspace: Workspace, attempt: Attempt) -> None:
    """Only its agent's own jobs are ended for it."""
    if attempt.fork in workspace.store.forks.names():
        jobs = open_fork(workspace, attempt.fork).service(Jobs)
        for job in map(jobs.get, jobs.running_ids):
            if job.author.is_person or job.author.name != attempt.agent:
                raise Refusal("in-use", f"Job {job.id} runs on fork {attempt.fork}.", "Wait for it, or cancel it.")


def discard(workspace: Workspace, attempt: Attempt, reason: str) -> DroppedFork | None:
    """Once its agent is stopped. Its reviews are closed, and its fork is dropped, which keeps its work in history."""
    if attempt.fork not in workspace.store.forks.names():
        return None
    fork, reviews = open_fork(workspace, attempt.fork), workspace.service(Reviews)
    for job_id in fork.service(Jobs).running_ids:
        fork.service(Jobs).cancel(job_id)
    with fork.writing:
        for review in open_reviews(fork):
            # Not `turn_down`: its marks would also reject the same lines in the review that was chosen.
            reviews.conclude(review, "rejected", ReviewDecision(message=reason))
    return drop_fork(workspace, attempt.fork, PERSON)
