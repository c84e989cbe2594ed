"""The person's tools for giving tasks and checklists to agents."""

from functools import partial
from sqlite3 import Row
from typing import Annotated

from msgspec import Meta

from pando.backend.dispatch.give import Takers, TaskSource, give
from pando.backend.dispatch.hand_out import cancel, hand_out
from pando.backend.dispatch.rivals import compare, take
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import ITEMS_AT_ONCE, MAX_RIVALS, MAX_RUNNING_AGENTS
from pando.backend.model.replies.dispatch import CancelledHandOut, Comparison, HandOut, Taken
from pando.backend.model.replies.pano import Task
from pando.backend.model.requests import Count, Id, Request
from pando.backend.pano import checklists, validation
from pando.backend.pano.board import Board, seen_item
from pando.backend.pano.markdown import Item
from pando.backend.pano.members import Member, Writer
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.tools.catalog.pano import OfDoc
from pando.backend.tools.tool import Call, tool


class SeenItem(Request, frozen=True):
    """As `pano-doc` gave it. `id` is the doc's."""

    id: Id
    version: int
    index: Count
    key: int


class GiveRequest(Request, frozen=True):
    """The task `taskId`, an `item`'s, or a new one with a `title`, goes to an `agent` or to new ones of `recipes`.

    An item gets a new task unless it has an open one in this workspace. `message` is for them besides the task.
    """

    task_id: Id | None = None
    item: SeenItem | None = None
    title: str | None = None
    body: str = ""
    agent: Annotated[str, Meta(min_length=1)] | None = None
    recipes: Annotated[tuple[str, ...], Meta(max_length=MAX_RIVALS)] = ()
    name: str | None = None
    fork: str | None = None
    message: str = ""

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.task_id, self.item, self.title)) != 1:
            raise ValueError("Give exactly one of `taskId`, `item` and `title`")
        if self.body and self.title is None:
            raise ValueError("`body` goes with a `title`")
        if bool(self.agent) == bool(self.recipes):
            raise ValueError("Give either an `agent` or `recipes`")
        if (self.name is not None or self.fork is not None) and len(self.recipes) != 1:
            raise ValueError("`name` and `fork` are for a single new agent")


class HandOutRequest(OfDoc, frozen=True):
    """With a `version`, a doc that has changed since is refused."""

    recipe: str
    limit: Annotated[int, Meta(ge=1, le=MAX_RUNNING_AGENTS)] = ITEMS_AT_ONCE
    version: int | None = None
    dry_run: bool = False


class CompareRequest(Request, frozen=True):
    task_id: Id


class TakeRequest(CompareRequest, frozen=True):
    agent: str


def _task_of_item(seen: SeenItem, board: Board, member: Member) -> int:
    made = []

    def change(doc: Row, item: Item) -> str:
        made.append(board.new_chip(doc, item, member))
        return checklists.with_chips(doc["markdown"], [(item, made[0])])

    board.change_item(parse_id(seen.id), seen.version, seen.index, seen.key, change)
    return made[0].task_id


def _source(request: GiveRequest, session: WorkspaceBoardSession) -> TaskSource:
    if seen := request.item:
        doc = session.board.docs.get(parse_id(seen.id))
        chips = seen_item(doc, seen.version, seen.index, seen.key).chips
        open_ids = [
            chip.task_id for chip in chips if session.board.is_open(chip) and chip.workspace_id == session.member.id
        ]
        return open_ids[-1] if open_ids else partial(_task_of_item, seen)
    if request.task_id:
        return parse_id(request.task_id)
    title, body = validation.checked_title(request.title or ""), validation.checked_markdown(request.body)
    return lambda board, member: board.tasks.create(Writer(), member, title, body)


@tool("task-give", "Give a task to an agent, or to up to three new ones.", audience="person")
def _give(call: Call, request: GiveRequest) -> Task:
    if request.message.strip():
        validation.checked_comment(request.message, "message")
    takers = Takers(request.agent, request.recipes, request.name, request.fork)
    session = call.workspace.service(WorkspaceBoardSession)
    return session.board.tasks.brief(give(call.workspace.main, _source(request, session), takers, request.message))


@tool("checklist-hand-out", "Give each open item of a doc to a new agent.", audience="person")
def _hand_out(call: Call, request: HandOutRequest) -> HandOut:
    doc_id = parse_id(request.id)
    return hand_out(
        call.workspace.main, doc_id, request.version, request.recipe, request.limit, dry_run=request.dry_run
    )


@tool("checklist-cancel", "Withdraw a doc's waiting items, and stop its agents.", audience="person")
def _cancel(call: Call, request: OfDoc) -> CancelledHandOut:
    return cancel(call.workspace.main, parse_id(request.id))


@tool("task-compare", "Compare the agents that work on one task.", audience="person", read_only=True)
def _compare(call: Call, request: CompareRequest) -> Comparison:
    return compare(call.workspace.main, parse_id(request.task_id))


@tool("task-take", "Take one agent's work on a task, and drop the others' forks.", audience="person")
def _take(call: Call, request: TakeRequest) -> Taken:
    return take(call.workspace.main, parse_id(request.task_id), request.agent)
