"""Dropping a fork. Its snapshots stay in history."""

from dataclasses import replace

from pando.backend.agents.assignments import Assignments
from pando.backend.agents.fork_state import open_fork, open_reviews
from pando.backend.edits.keep_drafts import keep_drafts
from pando.backend.jobs.service import Jobs
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.replies.events import ForksChanged
from pando.backend.model.replies.forks import DroppedFork
from pando.backend.model.snapshots import MAIN, Author
from pando.backend.model.text import counted, printable
from pando.backend.sibling.dropped import note_drop
from pando.backend.sibling.removal import remove_fork_folder
from pando.backend.sibling.service import Sibling
from pando.backend.started.service import StartedAgents
from pando.backend.workspace.person_requests import Requests
from pando.backend.workspace.workspace import Workspace


def drop_fork(workspace: Workspace, name: str, author: Author) -> DroppedFork:
    """Its drafts are kept first. The folder goes last, and the next host removes one that a crash has left."""
    if name == MAIN:
        raise invalid("main cannot be dropped.", "To take back its changes, revert them.")
    fork, assignments = open_fork(workspace, name), workspace.service(Assignments)
    others = [agent for agent in assignments.connected_to(name) if agent != author.name]
    if others and not author.is_person:
        raise Refusal("in-use", f"{others[0]} works on fork {name}.", "Leave it to that agent or to the person.")
    workspace.service(StartedAgents).refuse_dropping(name, author)
    with fork.writing:
        if count := len(fork.service(Jobs).running_ids):
            raise Refusal("in-use", f"Fork {name} has {counted(count, 'running job')}.", "Wait, or cancel first.")
        if reviews := open_reviews(fork):
            hint = "The person must approve or reject it first."
            raise Refusal("in-use", f"Review {reviews[0].id} of fork {name} is open.", hint)
        # A folder that cannot be read shows no drafts, though it may hold some.
        fork.service(Sibling).in_step()
        keep_drafts(fork, author)
        head, who = fork.head, "The person" if author.is_person else author.name
        note_drop(fork, head)
        with fork.store.database.transaction():
            message = f"{who} dropped fork {name}. Its work is in snapshot {head}."
            fork.store.agents.tell_others(author, "fork-dropped", message, name)
            fork.store.forks.remove(name)
    workspace.service(StartedAgents).stop_all_on(name)
    assignments.forget(name)
    requests = workspace.service(Requests)
    for request in requests.open():
        if request.fork == name:
            requests.withdraw(request.request_id)
    fork.close()
    kept = remove_fork_folder(workspace, fork.locations)
    fork.events.publish(ForksChanged())
    return DroppedFork(name, str(head), printable(str(kept or "")))


def remove_leftovers(workspace: Workspace) -> None:
    """For the host's start: the folders of dropped forks, and of jobs on snapshots."""
    for folder in workspace.locations.folder.glob("forks/*"):
        if folder.name not in workspace.store.forks.names():
            workspace.store.forks.remove(folder.name)
            remove_fork_folder(workspace, replace(workspace.locations, fork=folder.name))
