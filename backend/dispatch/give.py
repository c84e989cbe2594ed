"""Giving one task to an agent that is here, to a new one, or to several new ones as rivals."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from pando.backend.dispatch import attempts
from pando.backend.dispatch.service import Dispatcher
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.snapshots import MAIN, agent_named, check_fork_name
from pando.backend.model.text import clip
from pando.backend.pano.board import Board
from pando.backend.pano.members import Member, Writer
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.started.roster import Roster
from pando.backend.started.service import StartedAgents
from pando.backend.store.dispatches import Attempt, Dispatch
from pando.backend.workspace.workspace import Workspace

TaskSource = int | Callable[[Board, Member], int]
"""A task's ID, or what makes the task."""


@dataclass(frozen=True)
class Takers:
    """An `agent` that is here, or a new one for each of the `recipes`. `name` and `fork` are for a single one."""

    agent: str | None = None
    recipes: Sequence[str] = ()
    name: str | None = None
    fork: str | None = None


def give(workspace: Workspace, source: TaskSource, takers: Takers, message: str = "") -> int:
    """Returns the task's ID. Those that had it before keep their forks.

    An agent that is here may have other work, so it sets the status itself, unless a checklist waits for the task.
    """
    session, dispatcher = workspace.service(WorkspaceBoardSession), workspace.service(Dispatcher)
    board, tasks = session.board, session.board.tasks
    with dispatcher.changing():
        _check(workspace, takers)
        earlier = dispatcher.table.find(source) if isinstance(source, int) else None
        if isinstance(source, int):
            _refuse_taking_away(workspace, board, session.member, source, earlier)
        if takers.agent and earlier and earlier.doc_id:
            _refuse_mixing(takers.agent, set(tasks.unfinished_of(session.member, takers.agent)) - {earlier.task_id})
        if takers.agent:
            new = [Attempt(takers.agent, attempts.last_review_id(workspace))]
        else:
            new = [attempts.new_attempt(workspace, recipe, takers.name, takers.fork) for recipe in takers.recipes]
        is_followed = bool(takers.recipes or (earlier and earlier.doc_id))
        is_prompted = bool(takers.recipes or workspace.service(Roster).find(takers.agent or ""))
        with board.database.changing():
            task_id = source if isinstance(source, int) else source(board, session.member)
            relieved = set(tasks.agents_of(task_id)) - {takers.agent}
            if not is_followed:
                tasks.report(task_id, "notstarted")
            tasks.give(task_id, [each.agent for each in new], followed=is_followed)
            if not is_prompted:
                tasks.announce(Writer(), task_id)
                if message.strip():
                    tasks.reply(Writer(), task_id, message)
        if is_followed:
            dispatch = earlier or Dispatch(task_id)
            dispatch.attempts, dispatch.message, dispatch.reported = new, message, ("", "")
            dispatcher.table.store(dispatch)
        for name in relieved:
            workspace.store.agents.send(name, "task-status", f"Task {task_id} was given to another agent. Leave it.")
        if takers.agent and is_prompted:
            task = tasks.get(task_id)
            prompt = attempts.prompt_for(task, board.members.author_of(task), message)
            workspace.service(StartedAgents).say(takers.agent, prompt, is_answer=False)
    return task_id


def require_agent(workspace: Workspace, name: str) -> None:
    if not workspace.store.agents.knows(name):
        known = ", ".join(workspace.store.agents.names(20)) or "none so far"
        raise Refusal("not-found", f"No agent called {clip(name, 80)!r} has worked here.", f"The agents are: {known}.")


def _check(workspace: Workspace, takers: Takers) -> None:
    """All that would keep an agent from starting, so that a refusal changes nothing."""
    if takers.agent is not None:
        require_agent(workspace, takers.agent)
        if agent := workspace.service(Roster).find(takers.agent):
            workspace.service(StartedAgents).require_room(agent.name, agent.fork)
        return
    for recipe in takers.recipes:
        attempts.require_recipe(workspace, recipe)
    if attempts.room_for_agents(workspace) < len(takers.recipes):
        raise Refusal("limit-exceeded", "Too many agents are running.", "Stop one first.")
    if takers.name is not None and workspace.store.agents.knows(agent_named(takers.name).name):
        raise Refusal("in-use", f"There is an agent called {takers.name}.", "Give it the task, or choose another name.")
    if takers.fork is not None:
        workspace.service(StartedAgents).require_room("", check_fork_name(takers.fork))
        if takers.fork == MAIN:
            raise invalid("A task's agent needs a fork of its own, since every review there counts.", "Name another.")


def _refuse_mixing(agent: str, others: set[int]) -> None:
    """Its next approved review completes the item, whatever that review was for."""
    if others:
        message = f"{agent} has not finished task {min(others)}, so a review of its work could be for either."
        raise Refusal("in-use", message, "Wait until that task is completed, or give the item to a new agent.")


def _refuse_taking_away(
    workspace: Workspace, board: Board, member: Member, task_id: int, earlier: Dispatch | None
) -> None:
    task = board.tasks.brief(task_id)
    if task.workspace != member.name:
        raise invalid(f"Task {task_id} is for the workspace {task.workspace}.", "Give it to an agent from there.")
    if task.status == "completed":
        raise invalid(f"Task {task_id} is completed.", "Set it to another status first.")
    for attempt in earlier.attempts if earlier else ():
        if attempt.recipe and attempts.is_in_turn(workspace, attempt):
            raise Refusal("in-use", f"{attempt.agent} works on task {task_id}.", "Stop it first.")
