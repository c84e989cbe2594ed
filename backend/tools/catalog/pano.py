"""The pano tool."""

import base64
from importlib.resources import files
from sqlite3 import Row
from typing import Annotated, Any, Literal

from msgspec import Meta
from msgspec.structs import asdict

from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_DOC_OPS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.pano import (
    Color,
    CommentedDoc,
    DocFile,
    ReadDoc,
    ReadFile,
    SavedDoc,
)
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.pano import validation
from pando.backend.pano.docs import DocContent, replaced_once
from pando.backend.pano.files import describe_file
from pando.backend.tools.pano_actions import Actions, BoardCall
from pando.backend.tools.tool import Tool

Positive = Annotated[int, Meta(ge=1)]
Text = Annotated[str, Meta(min_length=1)]


class PanoRequest(Request, frozen=True):
    action: Literal["save", "edit", "read", "comment", "attach", "delete", "help"]
    payload: dict[str, Any] | None = None


class File(Request, frozen=True):
    filename: str
    data: str
    mime_type: str | None = None


class Save(Request, frozen=True):
    title: str
    markdown: str
    id: Id | None = None
    version: Positive | None = None
    color: Color | None = None
    ttl_days: Positive | None = None
    files: tuple[File, ...] = ()

    def __post_init__(self) -> None:
        if (self.id is None) != (self.version is None):
            raise ValueError("An update needs both `id` and the `version` that you read, and a new doc takes neither")


class Append(Request, frozen=True, tag_field="op", tag="append"):
    text: Text


class Replace(Request, frozen=True, tag_field="op", tag="replace"):
    old_string: Text
    new_string: str


class OfDoc(Request, frozen=True):
    id: Id


class Edit(OfDoc, frozen=True):
    version: Positive
    ops: Annotated[list[Append | Replace], Meta(min_length=1, max_length=MAX_DOC_OPS)]


class Read(OfDoc, frozen=True):
    include_comments: bool = False
    include_attachments: bool = False
    comments_after: Id | None = None
    file_id: Id | None = None

    def __post_init__(self) -> None:
        if self.comments_after and not self.include_comments:
            raise ValueError("`commentsAfter` needs `includeComments`")
        if self.file_id and (self.include_comments or self.include_attachments):
            raise ValueError("`fileId` reads one file, and includes nothing else")


class Comment(OfDoc, frozen=True):
    comment: str


class Attach(OfDoc, frozen=True):
    files: Annotated[tuple[File, ...], Meta(min_length=1)]


def _uploads(sent: tuple[File, ...]) -> list[validation.Upload]:
    validation.check_file_count(len(sent))
    return [validation.upload_of(file.filename, file.mime_type, file.data) for file in sent]


def _described(call: BoardCall, doc: Row, stored: list[Row], *, attachments: bool = False) -> SavedDoc:
    def with_links(files: list[Row]) -> list[DocFile]:
        return [describe_file(file, url=call.session.link(file)) for file in files]

    attached = [file for file in stored if not file["is_linked"]]
    return SavedDoc(
        **asdict(call.board.docs.describe(doc)),
        comment_count=call.board.comments.count(doc["id"]),
        attachment_count=len(attached),
        files=with_links([file for file in stored if file["is_linked"]]),
        attachments=with_links(attached) if attachments else None,
    )


def _save(call: BoardCall, payload: Save) -> SavedDoc:
    draft = DocContent(payload.title, payload.markdown, payload.color, payload.ttl_days, _uploads(payload.files))
    doc = call.board.docs.save(call.writer, draft, optional_id(payload.id), payload.version)
    return _described(call, doc, call.board.files.of(doc["id"]))


def _edit(call: BoardCall, payload: Edit) -> SavedDoc:
    def change(doc: Row) -> str:
        markdown: str = doc["markdown"]
        for number, op in enumerate(payload.ops, 1):
            if isinstance(op, Replace):
                markdown = replaced_once(markdown, op.old_string, op.new_string, number)
            elif not markdown or markdown[-1] in "\r\n" or op.text[0] in "\r\n":
                markdown += op.text
            else:
                markdown += ("\r\n" if "\r\n" in markdown else "\n") + op.text
        return markdown

    doc = call.board.docs.edit(call.writer, parse_id(payload.id), payload.version, change)
    return _described(call, doc, call.board.files.of(doc["id"]))


def _read(call: BoardCall, payload: Read) -> ReadDoc | ReadFile:
    board = call.board
    with board.database.reading():
        doc = board.docs.get(parse_id(payload.id))
        stored = board.files.of(doc["id"])
        after = optional_id(payload.comments_after) or 0
        comments, more = board.comments.page(doc["id"], after) if payload.include_comments else (None, None)
    if payload.file_id is None:
        described = _described(call, doc, stored, attachments=payload.include_attachments)
        return ReadDoc(**asdict(described), markdown=doc["markdown"], comments=comments, comments_after=more)
    file = next((file for file in stored if file["id"] == parse_id(payload.file_id)), None)
    if file is None:
        raise Refusal("not-found", f"Doc {doc['id']} has no file {parse_id(payload.file_id)}.", "Read the doc again.")
    data = base64.b64encode(board.files.content(file)).decode()
    return ReadFile(**asdict(board.docs.describe(doc)), file=describe_file(file, data=data))


def _comment(call: BoardCall, payload: Comment) -> CommentedDoc:
    board = call.board
    doc = board.docs.get(parse_id(payload.id))
    comment_id, task_ids = board.comment(call.writer, doc["id"], payload.comment)
    tasks = [board.tasks.brief(task_id) for task_id in task_ids]
    return CommentedDoc(**asdict(board.docs.describe(doc)), comment_id=str(comment_id), tasks=tasks)


def _attach(call: BoardCall, payload: Attach) -> SavedDoc:
    doc = call.board.docs.attach(parse_id(payload.id), _uploads(payload.files))
    return _described(call, doc, call.board.files.of(doc["id"]), attachments=True)


def _delete(call: BoardCall, payload: OfDoc) -> Json:
    call.board.docs.delete(parse_id(payload.id))
    return {"id": payload.id, "deleted": True}


_ACTIONS = Actions(
    "pano",
    files(__package__).joinpath("pano.md").read_text("utf-8"),
    {
        "save": (Save, _save),
        "edit": (Edit, _edit),
        "read": (Read, _read),
        "comment": (Comment, _comment),
        "attach": (Attach, _attach),
        "delete": (OfDoc, _delete),
    },
)

PANO = Tool(
    "pano",
    "Markdown docs on a board that all workspaces and the person share. Action help gives the payloads.",
    PanoRequest,
    _ACTIONS,
    destructive=True,
    guide=_ACTIONS.guide,
)
