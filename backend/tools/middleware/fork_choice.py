"""Putting each call on its fork, and telling an agent where that is."""

import contextlib
import threading
from collections.abc import Iterator
from dataclasses import replace

from pando.backend.agents.assignments import Assignments
from pando.backend.agents.fork_state import open_fork
from pando.backend.model.refusal import Refusal, invalid
from pando.backend.model.requests import Request
from pando.backend.model.snapshots import MAIN, Author
from pando.backend.model.unread import Unread
from pando.backend.started.roster import Roster
from pando.backend.tools.tool import Call, Connection
from pando.backend.workspace.workspace import Workspace


class _Place:
    """`fork` is that of the connection's latest call, and `told` the one that it has heard of."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.assignments: Assignments | None = None
        self.is_over = False
        self.fork = self.told = MAIN


def placed(call: Call) -> Call:
    """The same call on its fork. An agent's first also settles its name."""
    if call.is_pinned:
        return call
    connection, main = call.connection, call.workspace.main
    place, assignments = connection.state(_Place), main.service(Assignments)
    with place.lock:
        if place.is_over:
            raise Refusal("cancelled", "The connection has closed.", "Connect again.")
        if place.assignments is None:
            if not call.author.is_person:
                options = {"is_session": connection.is_session, "may_rename": connection.may_rename}
                name, is_new = assignments.arrive(call.author.name, connection.key, connection.fork, **options)
                connection.author, connection.is_new_agent = Author(name), is_new
                place.told = MAIN if connection.is_session else assignments.told(name)
            elif connection.fork:
                assignments.ensure(connection.fork)
            place.assignments = assignments
    if call.author.is_person:
        return replace(call, workspace=open_fork(main, connection.fork or MAIN))
    return _on(call, assignments.fork_of(call.author.name, connection.key))


@contextlib.contextmanager
def holding(call: Call, request: Request) -> Iterator[Call]:
    """Another agent may have taken the fork since the call was placed, so a change is placed again."""
    if call.is_pinned and request.is_change and not call.workspace.is_stored:
        raise invalid("A job on a snapshot can change nothing.", "Start the job without a snapshot.")
    if call.is_pinned or call.author.is_person or not request.is_change:
        yield call
        return
    with call.workspace.service(Assignments).changing(call.author.name, call.connection.key) as fork:
        yield _on(call, fork)


def switch(call: Call, name: str) -> Call:
    fork = open_fork(call.workspace, name)
    if call.author.is_person:
        call.connection.fork = name
        return replace(call, workspace=fork)
    if fork.service(Roster).runs(call.author.name) and name != call.workspace.fork:
        raise invalid(
            f"You were started in the folder of fork {call.workspace.fork}, and stay on it.", "Merge instead."
        )
    fork.service(Assignments).switch(call.author.name, name, is_session=call.connection.is_session)
    _note_told(call, name)
    return _on(call, fork)


def leave(connection: Connection) -> None:
    place = connection.state(_Place)
    with place.lock:
        place.is_over = True
        if place.assignments and not connection.author.is_person:
            place.assignments.depart(connection.author.name, connection.key)


def latest_fork(call: Call) -> str:
    return call.workspace.fork if call.is_pinned else call.connection.state(_Place).fork


def fork_notice(call: Call) -> Unread:
    place = call.connection.state(_Place)
    fork, told = place.fork, place.told
    notices = [] if fork == told else [{"kind": "fork", "message": _describe(call, fork)}]
    return Unread(notices, lambda: _note_told(call, fork), lambda: _note_told(call, told))


def _note_told(call: Call, fork: str) -> None:
    """A new session knows nothing, but a script's calls are one conversation."""
    place = call.connection.state(_Place)
    if place.told != fork:
        place.told = fork
        if place.assignments and not call.connection.is_session:
            place.assignments.note_told(call.author.name, fork)


def _describe(call: Call, fork: str) -> str:
    message = f"You ({call.author.name}) work on fork {fork}"
    if fork == MAIN:
        return f"{message} now. Read again what you mean to change."
    if (holder := call.workspace.service(Assignments).holder(MAIN)) and holder != call.author.name:
        message += f", and {holder} on main"
    return f"{message}. Reads, edits and jobs see only your fork. Commit as usual: approval merges it with other work."


def _on(call: Call, fork: Workspace) -> Call:
    call.connection.state(_Place).fork = fork.fork
    with contextlib.suppress(Refusal):
        fork.store.forks.place_agent(call.author.name, fork.fork)
    return replace(call, workspace=fork)
