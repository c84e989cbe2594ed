"""The tools behind the Agents screen and the Activity pane, and the person's messages."""

import contextlib
from typing import Annotated

from msgspec import Meta
from msgspec.structs import asdict

from pando.backend.agents.activity import Activity
from pando.backend.agents.messages import last_messages, send_message
from pando.backend.agents.presence import AgentStats, Presence
from pando.backend.agents.questions import close_question
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_COMMENT_LENGTH, MAX_LISTED_AGENTS, MAX_LISTED_MESSAGES, PAGE_SIZE
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.agents import (
    ActivityEntries,
    AgentMessages,
    AgentState,
    AgentStates,
    LastRead,
    Recipients,
)
from pando.backend.model.requests import Id, Request, optional_id
from pando.backend.model.text import clip
from pando.backend.started.attachments import Attached, attached_place, quote_of
from pando.backend.started.roster import Roster
from pando.backend.tools.tool import Call, tool
from pando.backend.workspace.workspace import Workspace


class AgentRequest(Request, frozen=True):
    agent: str


class MessageRequest(Request, frozen=True):
    """Without `agent` it goes to all that are connected. `attachedId` is a node, a symbol or a document.

    `attachments` are as for `agent-say`.
    """

    text: Annotated[str, Meta(max_length=MAX_COMMENT_LENGTH)]
    agent: str | None = None
    attached_id: Id | None = None
    snapshot_id: Id | None = None
    attachments: Annotated[tuple[Attached, ...], Meta(max_length=PAGE_SIZE)] = ()

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise ValueError("The message is empty")
        if self.snapshot_id and not self.attached_id:
            raise ValueError("`snapshotId` says where `attachedId` is, and does not apply without it")


@tool("pane-agents", "List the agents, with what each is doing.", audience="person", read_only=True)
def _agents(call: Call, _: Request) -> AgentStates:
    stats = dict.fromkeys(call.workspace.store.agents.names(MAX_LISTED_AGENTS), AgentStats())
    stats |= call.workspace.service(Presence).by_agent()
    names = sorted(stats, key=lambda name: (not stats[name].sessions, not stats[name].calls, name))
    numbers = call.workspace.store.agents.numbers()
    return AgentStates(
        [_agent(call.workspace, name, stats[name], numbers.get(name, 0)) for name in names[:MAX_LISTED_AGENTS]]
    )


def _agent(workspace: Workspace, name: str, stats: AgentStats, number: int) -> AgentState:
    return AgentState(
        name=name,
        connected=stats.sessions > 0,
        waiting_for=stats.waits[-1] if stats.waits else None,
        call_count=stats.calls,
        refusal_count=stats.refusals,
        reply_bytes=stats.reply_bytes,
        last_call_at=stats.last_call_at,
        last_edit_at=stats.last_edit_at,
        last_read=_last_read(workspace, stats),
        number=number,
        fork=workspace.store.forks.of_agent(name),
        started=workspace.service(Roster).find(name),
    )


def _last_read(workspace: Workspace, stats: AgentStats) -> LastRead | None:
    if reading := stats.reading:
        # The IDs are those of the reply, which an output filter may have rewritten.
        with contextlib.suppress(Refusal, ValueError):
            place = attached_place(workspace.view(parse_id(reading.snapshot_id)), reading.read_id)
            return LastRead(**asdict(place), more=reading.more, at=stats.read_at)
    return None


@tool("pane-messages", "List the last messages to an agent.", audience="person", read_only=True)
def _messages(call: Call, request: AgentRequest) -> AgentMessages:
    return AgentMessages(last_messages(call.workspace, request.agent, MAX_LISTED_MESSAGES))


@tool("pane-activity", "List the latest calls and snapshots.", audience="person", read_only=True)
def _activity(call: Call, _: Request) -> ActivityEntries:
    return ActivityEntries(call.workspace.service(Activity).watch())


@tool("message", "Write to an agent, with attachments or not.", audience="person")
def _message(call: Call, request: MessageRequest) -> Recipients:
    workspace = call.workspace
    if request.agent is None:
        agents = sorted(name for name, stats in workspace.service(Presence).by_agent().items() if stats.sessions)
        if not agents:
            raise Refusal("not-found", "No agent is connected.", "Name one, and the message waits for it.")
    elif workspace.store.agents.knows(request.agent):
        agents = [request.agent]
    else:
        message = f"No agent called {clip(request.agent, 80)!r} has worked here."
        raise Refusal("not-found", message, "The Agents screen and `pando allow` list them.")
    given = [Attached(request.attached_id, request.snapshot_id)] if request.attached_id else []
    given += request.attachments
    # The Messages pane leads to the first node.
    node = next((each for each in given if each.id), None)
    attached = attached_place(workspace.view(optional_id(node.snapshot_id)), node.id) if node and node.id else None
    quotes = [quote_of(workspace, request.agent or "", each) for each in given if each is not node]
    send_message(workspace, agents, request.text, attached, quotes)
    if request.agent is not None:
        close_question(workspace, request.agent)
    return Recipients(agents)
