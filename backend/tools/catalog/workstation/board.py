"""The tools behind the Pano screen. Agents have none of them, and so cannot search the board."""

from sqlite3 import Row
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict

from pando.backend.model.ids import parse_id
from pando.backend.model.limits import BOARD_PAGE_CARDS, MAX_TITLE_CHARACTERS
from pando.backend.model.refusal import invalid
from pando.backend.model.replies.pano import (
    AssignedDoc,
    Cards,
    Doc,
    OpenDoc,
    PanoState,
    Task,
)
from pando.backend.model.requests import Count, Request
from pando.backend.pano import checklists
from pando.backend.pano.files import describe_file
from pando.backend.pano.markdown import Item
from pando.backend.pano.session import WorkspaceBoardSession
from pando.backend.tools.catalog.pano import OfDoc
from pando.backend.tools.tool import Call, tool


class CardsRequest(Request, frozen=True):
    title: Annotated[str, Meta(max_length=MAX_TITLE_CHARACTERS)] = ""
    offset: Count = 0
    limit: Annotated[int, Meta(ge=1, le=BOARD_PAGE_CARDS)] = BOARD_PAGE_CARDS


class ItemRequest(OfDoc, frozen=True):
    version: int
    index: Count
    key: int
    done: bool | None = None
    manual: bool | None = None
    assign_to: str | None = None

    def __post_init__(self) -> None:
        if sum(each is not None for each in (self.done, self.manual, self.assign_to)) != 1:
            raise ValueError("Give exactly one of `done`, `manual` and `assignTo`")


class ToTaskRequest(OfDoc, frozen=True):
    workspace: str


@tool("pano-state", "List the workspaces, and have `pano` events follow.", audience="person", read_only=True)
def _state(call: Call, _: Request) -> PanoState:
    session = call.workspace.service(WorkspaceBoardSession)
    session.watch()
    with session.using_board() as board:
        return PanoState(session.member.name, board.members.describe_present(), board.tasks.count("blocked"))


@tool("pano-cards", "List the board's docs.", audience="person", read_only=True)
def _cards(call: Call, request: CardsRequest) -> Cards:
    return call.workspace.service(WorkspaceBoardSession).board.cards(request.title, request.offset, request.limit)


@tool("pano-doc", "Read a doc in blocks.", audience="person", read_only=True)
def _doc(call: Call, request: OfDoc) -> OpenDoc:
    board = call.workspace.service(WorkspaceBoardSession).board
    with board.database.reading():
        doc = board.docs.get(parse_id(request.id))
        comments, after = board.comments.page(doc["id"], 0)
        return OpenDoc(
            **asdict(board.docs.describe(doc)),
            **asdict(board.outline(doc["id"])),
            markdown=doc["markdown"],
            comments=comments,
            comments_after=after,
            files=[describe_file(file, linked=bool(file["is_linked"])) for file in board.files.of(doc["id"])],
        )


@tool("pano-item", "Tick or assign a checklist item.", audience="person")
def _item(call: Call, request: ItemRequest) -> Doc | AssignedDoc:
    with call.workspace.service(WorkspaceBoardSession).using_board() as board:
        member = None if request.assign_to is None else board.members.named(request.assign_to)

        def change(doc: Row, item: Item) -> str:
            if member:
                return board.assigned(doc, item, member)
            if request.manual is None:
                return checklists.ticked(doc["markdown"], item, bool(request.done))
            if not item.chips:
                raise invalid("The item follows no task.", "Assign it first.")
            return checklists.with_manual(doc["markdown"], item, request.manual)

        doc = board.change_item(parse_id(request.id), request.version, request.index, request.key, change)
        described = board.docs.describe(doc)
        return AssignedDoc(**asdict(described), **asdict(board.members.describe(member))) if member else described


@tool("pano-to-task", "Turn a doc of yours into a task.", audience="person")
def _to_task(call: Call, request: ToTaskRequest) -> Task:
    with call.workspace.service(WorkspaceBoardSession).using_board() as board:
        task_id = board.turn_into_task(parse_id(request.id), board.members.named(request.workspace))
        return board.tasks.brief(task_id)
