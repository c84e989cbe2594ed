"""The task tool."""

from importlib.resources import files
from typing import Annotated, Any, Literal

from msgspec import Meta

from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_LISTED_TASKS, MAX_TASK_WAIT_SECONDS, PAGE_SIZE, TASK_WAIT_SECONDS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.pano import validation
from pando.backend.tools.pano_actions import Actions, Visit
from pando.backend.tools.requests import Id, Request, optional_id
from pando.backend.tools.tool import Tool


class TaskRequest(Request, frozen=True):
    action: Literal["get", "list", "wait", "create", "updateStatus", "reply", "help"]
    payload: dict[str, Any] | None = None


class Get(Request, frozen=True):
    id: Id | None = None
    replies_after: Id | None = None


class List(Request, frozen=True):
    status: validation.Status | None = None
    workspace: str | None = None
    before: Id | None = None
    limit: Annotated[int, Meta(ge=1, le=MAX_LISTED_TASKS)] = PAGE_SIZE


class Wait(Request, frozen=True):
    wait_ms: Annotated[int, Meta(ge=0, le=1000 * MAX_TASK_WAIT_SECONDS)] = 1000 * TASK_WAIT_SECONDS


class Create(Request, frozen=True):
    title: str
    body: str = ""
    workspace: str | None = None


class UpdateStatus(Request, frozen=True):
    id: Id
    status: validation.Status


class Reply(Request, frozen=True):
    id: Id
    text: str


def _get(visit: Visit, payload: Get) -> Json:
    task_id = optional_id(payload.id) or visit.board.tasks.next_for(visit.seat.member)
    if task_id is None:
        raise Refusal("not-found", "This workspace has no task that is not started.", "Use wait, or list the others.")
    return visit.board.tasks.whole(task_id, optional_id(payload.replies_after) or 0)


def _list(visit: Visit, payload: List) -> Json:
    board, own = visit.board, visit.writer.workspace
    if payload.workspace is None:
        member = own if own and own.name != validation.SUPERVISOR else None
    else:
        member = board.members.named(payload.workspace)
    workspaces = [board.members.to_wire(each) for each in board.members.present()]
    with board.database.reading():
        found = board.tasks.newest(member, payload.status, optional_id(payload.before), payload.limit + 1)
        tasks = [board.tasks.brief(task) for task in found[: payload.limit]]
    return {"tasks": tasks, "exhausted": len(found) <= payload.limit, "workspaces": workspaces}


def _wait(visit: Visit, payload: Wait) -> Json:
    came = visit.seat.wait(visit.author, payload.wait_ms / 1000, visit.cancelled)
    task_id = visit.board.tasks.next_for(visit.seat.member) if came else None
    return {"timedOut": not came, **({"task": visit.board.tasks.whole(task_id)} if task_id else {})}


def _create(visit: Visit, payload: Create) -> Json:
    tasks, title, body = (
        visit.board.tasks,
        validation.checked_title(payload.title),
        validation.checked_markdown(payload.body),
    )
    member = visit.seat.member if payload.workspace is None else visit.board.members.named(payload.workspace)
    return tasks.brief(tasks.get(tasks.create(visit.writer, member, title, body)))


def _update_status(visit: Visit, payload: UpdateStatus) -> Json:
    tasks, task_id = visit.board.tasks, parse_id(payload.id)
    tasks.set_status(visit.writer, task_id, payload.status)
    return tasks.brief(tasks.get(task_id))


def _reply(visit: Visit, payload: Reply) -> Json:
    tasks, task_id = visit.board.tasks, parse_id(payload.id)
    reply_id = tasks.reply(visit.writer, task_id, payload.text)
    return tasks.brief(tasks.get(task_id)) | {"replyId": str(reply_id)}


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
    },
)

TOOLS = [
    Tool(
        "task",
        "Take, report on and hand out tasks. Action help gives the payloads.",
        TaskRequest,
        _ACTIONS,
        guide=_ACTIONS.guide,
    )
]
