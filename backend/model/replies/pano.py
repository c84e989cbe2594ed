"""The replies about the Pano's docs and tasks."""

from typing import Literal

import msgspec

from pando.backend.model.replies.base import Reply

Color = Literal["yellow", "pink", "green", "blue", "orange", "purple", "amber"]
TaskStatus = Literal["notstarted", "ongoing", "blocked", "completed"]
# The link definitions of a text by name, in markdown-it's form.
References = dict[str, dict[str, str]]


class BoardWorkspace(Reply):
    """A workspace by its name on the board, and whether one of its agents is listening."""

    workspace: str
    workspace_id: str
    listening: bool


class PanoState(Reply):
    """`workspace` is the name of this one."""

    workspace: str
    workspaces: list[BoardWorkspace]
    blocked_count: int


class TaskChip(Reply):
    """The task that an item follows, with its `givenTo` and `note`. A `manual` item is ticked by hand."""

    workspace: str
    task_id: str
    status: str
    manual: bool
    given_to: list[str] = []
    note: str = ""


class Block(Reply):
    """Markdown to draw, with its inline markup left in. Only an item has `index`, `key`, `done` and `chips`."""

    kind: Literal["paragraph", "heading", "item", "code", "table", "rule", "gap"]
    text: str
    margin: str = ""
    level: int = 0
    rows: list[list[str]] = []
    index: int | None = None
    key: int | None = None
    done: bool | None = None
    chips: list[TaskChip] = []


class Outline(Reply):
    blocks: list[Block]
    references: References


class Post(Reply):
    """A reply to a task. `author` is a workspace or the person, and only a workspace has an `agent`."""

    id: str
    author: str
    text: str
    created_at: str
    agent: str | None = None


class DocComment(Post):
    text: str = msgspec.field(name="comment")


class DocFile(Reply):
    """`url` is a download link, `data` the bytes in base64, and `linked` whether the markdown links the file."""

    id: str
    filename: str
    mime_type: str
    size: int
    url: str = ""
    data: str | None = None
    linked: bool | None = None


class Doc(Reply, kw_only=True):
    id: str
    version: int
    title: str
    color: Color
    checklist_done: int
    checklist_total: int
    author: str
    agent: str | None = None
    ttl_days: int
    created_at: str
    updated_at: str
    expires_at: str


class Card(Doc, kw_only=True):
    comment_count: int
    file_count: int
    preview: list[Block]


class Cards(Reply):
    """`count` docs match the filter, of the board's `total`."""

    cards: list[Card]
    count: int
    total: int


class SavedDoc(Doc, kw_only=True):
    """`files` are those that the markdown links."""

    comment_count: int
    attachment_count: int
    files: list[DocFile]
    attachments: list[DocFile] | None = None


class ReadDoc(SavedDoc, kw_only=True):
    """While more comments follow, `commentsAfter` is what to ask with."""

    markdown: str
    comments: list[DocComment] | None = None
    comments_after: str | None = None


class OpenDoc(Doc, kw_only=True):
    """A doc in blocks, with all of its files and its first comments."""

    markdown: str
    comments: list[DocComment]
    comments_after: str | None = None
    blocks: list[Block]
    references: References
    files: list[DocFile]


class ReadFile(Doc, kw_only=True):
    file: DocFile


class AssignedDoc(Doc, kw_only=True):
    """A doc, and the workspace that one of its items was just given to."""

    workspace: str
    workspace_id: str
    listening: bool


class Task(BoardWorkspace, kw_only=True):
    """`workspace` is the one that it was given to, and `givenTo` the agents there, if any. `agent` is the author's.

    One that is `followed` is completed when its work lands, and `note` says how it stands until then.
    """

    id: str
    title: str
    status: TaskStatus
    author: str
    agent: str | None = None
    created_at: str
    updated_at: str
    reply_count: int
    given_to: list[str] = []
    followed: bool = False
    note: str = ""


class CommentedDoc(Doc, kw_only=True):
    """`tasks` are those that the comment's mentions made."""

    comment_id: str
    tasks: list[Task]


class TaskPage(Reply):
    tasks: list[Task]
    exhausted: bool
    workspaces: list[BoardWorkspace]


class LinkedDoc(Reply):
    id: str
    title: str
    relations: list[str]


class LinkedWork(Reply):
    """A snapshot or a review that was made while the task was ongoing."""

    id: str
    summary: str


class TaskLinks(Reply):
    pano: list[LinkedDoc]
    snapshots: list[LinkedWork]
    reviews: list[LinkedWork]


class WholeTask(Task, kw_only=True):
    """While more replies follow, `repliesAfter` is what to ask with."""

    body: str
    links: TaskLinks
    replies: list[Post]
    replies_after: str | None = None
