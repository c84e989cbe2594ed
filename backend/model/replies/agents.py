"""The agents of a workspace: what they do, their messages and their to-do lists."""

from typing import Literal

from pando.backend.model.replies.base import Reply
from pando.backend.model.replies.code import Found
from pando.backend.model.replies.started import StartedAgent
from pando.backend.model.snapshots import MAIN


class Attachment(Found, kw_only=True):
    """A node or a document of some snapshot."""

    snapshot_id: str


class LastRead(Attachment, kw_only=True):
    """`more` counts the other nodes in the same reply."""

    more: int
    at: str


class AgentState(Reply):
    """The counts are since the host started. `number` says how many agents came to the workspace before it.

    One that Pando has `started` is not `connected` before its first call.
    """

    name: str
    connected: bool
    waiting_for: str | None
    call_count: int
    refusal_count: int
    reply_bytes: int
    last_call_at: str | None
    last_edit_at: str | None
    last_read: LastRead | None
    number: int
    fork: str
    started: StartedAgent | None = None


class AgentStates(Reply):
    """Those that are connected come first."""

    agents: list[AgentState]


class AgentMessage(Reply):
    """One that is not `delivered` waits for its agent's next reply. `quoted` names its hunks and jobs."""

    text: str
    sent_at: str
    attached: Attachment | None
    delivered: bool
    quoted: list[str] = []


class AgentMessages(Reply):
    messages: list[AgentMessage]


class Recipients(Reply):
    agents: list[str]


class TodoItem(Reply, kw_only=True):
    id: int
    text: str
    category: str | None = None
    done: bool


class Todo(Reply):
    agent: str
    items: list[TodoItem]


class Todos(Reply):
    lists: list[Todo]


class RefusedAt(Reply):
    """An output filter may have given a refusal any shape, so even its `line` can be text."""

    path: str
    line: int | str
    message: str


class ActivityEntry(Reply):
    """An event of this `kind`, with the fields that are worth keeping. An edit's snapshot has its call's cost."""

    kind: Literal["snapshot", "head", "call", "presence", "message", "script-failed", "scripts-reloaded"]
    number: int
    at: str
    author: str = ""
    agent: str = ""
    snapshot_id: int | str = ""
    summary: str = ""
    semantic_status: str = ""
    tool: str = ""
    subject: str | None = None
    status: int | str = ""
    refusal: str | None = None
    places: list[RefusedAt] | None = None
    reply_bytes: int | None = None
    milliseconds: int | None = None
    session_change: int = 0
    text: str = ""
    message: str = ""
    fork: str = MAIN


class ActivityEntries(Reply):
    entries: list[ActivityEntry]
