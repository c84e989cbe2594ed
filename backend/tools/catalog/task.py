"""The task tool."""

from importlib.resources import files
from typing import Annotated, Any, Literal

from msgspec import Meta

from pando.backend.dispatch.give import require_agent
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_LISTED_TASKS, MAX_TASK_WAIT_SECONDS, PAGE_SIZE, TASK_WAIT_SECONDS
from pando.backend.model.refusal import Json, Refusal, invalid
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.pano import (
    Task,
    TaskPage,
    TaskStatus,
    WholeTask,
)
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.pano import validation
from pando.backend.tools.ask_action import Ask, ask
from pando.backend.tools.pano_actions import Actions, BoardCall
from pando.backend.tools.tool import Tool


class TaskRequest(Request, frozen=True):
    action: Literal["get", "list", "wait", "create", "updateStatus", "reply", "ask", "help"]
    payload: dict[str, Any] | None = None

    is_idle = True


class Get(Request, frozen=True):
    id: Id | None = None
    replies_after: Id | None = None


class List(Request, frozen=True):
    status: TaskStatus | None = None
    workspace: str | None = None
    before: Id | None = None
    limit: Annotated[int, Meta(ge=1, le=MAX_LISTED_TASKS)] = PAGE_SIZE


class Wait(Request, frozen=True):
    wait_ms: Annotated[int, Meta(ge=0, le=1000 * MAX_TASK_WAIT_SECONDS)] = 1000 * TASK_WAIT_SECONDS


class Create(Request, frozen=True):
    title: str
    body: str = ""
    workspace: str | None = None
    agent: str | None = None


class UpdateStatus(Request, frozen=True):
    id: Id
    status: TaskStatus


class Reply(Request, frozen=True):
    id: Id
    text: str


def _get(call: BoardCall, payload: Get) -> WholeTask:
    task_id = optional_id(payload.id) or call.board.tasks.next_for(call.session.member, call.writer.agent)
    if task_id is None:
        raise Refusal("not-found", "This workspace has no task that is not started.", "Use wait, or list the others.")
    return call.board.tasks.whole(task_id, optional_id(payload.replies_after) or 0)


def _list(call: BoardCall, payload: List) -> TaskPage:
    board, own = call.board, call.writer.workspace
    if payload.workspace is None:
        member = own if own and own.name != validation.SUPERVISOR else None
    else:
        member = board.members.named(payload.workspace)
    workspaces = board.members.describe_present()
    with board.database.reading():
        found = board.tasks.newest(member, payload.status, optional_id(payload.before), payload.limit + 1)
        tasks = [board.tasks.describe(task) for task in found[: payload.limit]]
    return TaskPage(tasks, len(found) <= payload.limit, workspaces)


def _wait(call: BoardCall, payload: Wait) -> Json:
    came = call.session.wait(call.author, payload.wait_ms / 1000, call.cancelled)
    task_id = call.board.tasks.next_for(call.session.member, call.writer.agent) if came else None
    return {"timedOut": not came, **({"task": to_wire(call.board.tasks.whole(task_id))} if task_id else {})}


def _create(call: BoardCall, payload: Create) -> Task:
    title, body = validation.checked_title(payload.title), validation.checked_markdown(payload.body)
    member = call.session.member if payload.workspace is None else call.board.members.named(payload.workspace)
    tasks = call.board.tasks
    if payload.agent is not None:
        if call.fork is None or member != call.session.member:
            raise invalid("Only an agent of your own workspace can be named.", "Leave `agent` out.")
        require_agent(call.fork, payload.agent)
    with call.board.database.changing():
        task_id = tasks.create(call.writer, member, title, body)
        if payload.agent is not None:
            tasks.give(task_id, [payload.agent], followed=False)
            tasks.announce(call.writer, task_id)
    return tasks.brief(task_id)


def _update_status(call: BoardCall, payload: UpdateStatus) -> Task:
    call.board.tasks.set_status(call.writer, parse_id(payload.id), payload.status)
    return call.board.tasks.brief(parse_id(payload.id))


def _reply(call: BoardCall, payload: Reply) -> Json:
    reply_id = call.board.tasks.reply(call.writer, parse_id(payload.id), payload.text)
    return to_wire(call.board.tasks.brief(parse_id(payload.id))) | {"replyId": str(reply_id)}


_ACTIONS = Actions(
    "task",
    files(__package__).joinpath("task.md").read_text("utf-8"),
    {
        "get": (Get, _get),
        "list": (List, _list),
        "wait": (Wait, _wait),
        "create": (Create, _create),
        "updateStatus": (UpdateStatus, _update_status),
        "reply": (Reply, _reply),
        "ask": (Ask, ask),
    },
)

TASK = Tool(
    "task",
    "Take, report on and hand out tasks, or ask the person a question. Action help gives the payloads.",
    TaskRequest,
    _ACTIONS,
    guide=_ACTIONS.guide,
)
