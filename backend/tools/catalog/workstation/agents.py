"""The tools behind the Agents screen and the Activity pane, and the person's messages."""

import contextlib
from typing import Annotated

from msgspec import Meta

from pando.backend.agents.activity import Activity
from pando.backend.agents.messages import last_messages, send_message
from pando.backend.agents.presence import AgentStats, Presence
from pando.backend.model.ids import parse_id
from pando.backend.model.limits import MAX_COMMENT_LENGTH, MAX_LISTED_AGENTS, MAX_LISTED_MESSAGES
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip
from pando.backend.panes.find import place_with_id
from pando.backend.tools.requests import Id, Request, optional_id
from pando.backend.tools.tool import Call, Tool
from pando.backend.workspace.view import View
from pando.backend.workspace.workspace import Workspace


class AgentRequest(Request, frozen=True):
    agent: str


class MessageRequest(Request, frozen=True):
    """Without `agent` it goes to all that are connected. `attachedId` is a node, a symbol or a document."""

    text: Annotated[str, Meta(max_length=MAX_COMMENT_LENGTH)]
    agent: str | None = None
    attached_id: Id | None = None
    snapshot_id: Id | None = None

    def __post_init__(self) -> None:
        if not self.text.strip():
            raise ValueError("The message is empty")
        if self.snapshot_id and not self.attached_id:
            raise ValueError("`snapshotId` says where `attachedId` is, and does not apply without it")


def _agents(call: Call, _: Request) -> Json:
    """Those that are connected come first."""
    doings = dict.fromkeys(call.workspace.store.agents.names(MAX_LISTED_AGENTS), AgentStats())
    doings |= call.workspace.service(Presence).by_agent()
    names = sorted(doings, key=lambda name: (not doings[name].sessions, not doings[name].calls, name))
    return {"agents": [_agent(call.workspace, name, doings[name]) for name in names[:MAX_LISTED_AGENTS]]}


def _agent(workspace: Workspace, name: str, doings: AgentStats) -> Json:
    return {
        "name": name,
        "connected": doings.sessions > 0,
        "waitingFor": doings.waits[-1] if doings.waits else None,
        "callCount": doings.calls,
        "refusalCount": doings.refusals,
        "replyBytes": doings.reply_bytes,
        "lastCallAt": doings.last_call_at,
        "lastEditAt": doings.last_edit_at,
        "lastRead": _last_read(workspace, doings),
    }


def _last_read(workspace: Workspace, doings: AgentStats) -> Json | None:
    if reading := doings.reading:
        # The IDs are those of the reply, which an output filter may have rewritten.
        with contextlib.suppress(Refusal, ValueError):
            place = _place(workspace.view(parse_id(reading.snapshot_id)), reading.read_id)
            return place | {"more": reading.more, "at": doings.read_at}
    return None


def _messages(call: Call, request: AgentRequest) -> Json:
    return {"messages": last_messages(call.workspace, request.agent, MAX_LISTED_MESSAGES)}


def _place(view: View, wanted: str) -> Json:
    if place := place_with_id(view, parse_id(wanted)):
        return place | {"snapshotId": str(view.snapshot_id)}
    raise Refusal("not-found", f"{wanted} is nothing in snapshot {view.snapshot_id}.", "Attach a node or a document.")


def _activity(call: Call, _: Request) -> Json:
    return {"entries": call.workspace.service(Activity).watch()}


def _message(call: Call, request: MessageRequest) -> Json:
    workspace = call.workspace
    if request.agent is None:
        agents = sorted(name for name, doings in workspace.service(Presence).by_agent().items() if doings.sessions)
        if not agents:
            raise Refusal("not-found", "No agent is connected.", "Name one, and the message waits for it.")
    elif workspace.store.agents.knows(request.agent):
        agents = [request.agent]
    else:
        message = f"No agent called {clip(request.agent, 80)!r} has worked here."
        raise Refusal("not-found", message, "The Agents screen and `pando allow` list them.")
    view = workspace.view(optional_id(request.snapshot_id))
    send_message(workspace, agents, request.text, _place(view, request.attached_id) if request.attached_id else None)
    return {"agents": agents}


TOOLS = [
    Tool("pane-agents", "List the agents, with what each is doing.", Request, _agents, "person", True),
    Tool("pane-messages", "List the last messages to an agent.", AgentRequest, _messages, "person", True),
    Tool("pane-activity", "List the latest calls and snapshots.", Request, _activity, "person", True),
    Tool("message", "Write to an agent, with a node attached or not.", MessageRequest, _message, "person"),
]
