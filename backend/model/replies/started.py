"""Agents that Pando has started, and their conversations."""

from typing import Literal

from pando.backend.model.replies.base import Reply

StartedState = Literal["starting", "working", "waiting", "idle", "asleep", "stopped", "failed"]
EntryKind = Literal["person", "news", "agent", "thought", "plan", "tool", "note", "failure"]
CallStatus = Literal["pending", "running", "completed", "failed"]

# The states of an agent that has something under way.
BUSY_STATES = ("starting", "working", "waiting")


class PlanStep(Reply):
    text: str
    status: Literal["pending", "in_progress", "completed"]


class StartedAgent(Reply):
    """One that is `waiting` has asked the person. One that is `asleep` has no process, and news starts one.

    Only `agent-say` resumes one that is `stopped` or `failed`. `detail` says why it failed or what it waits for.
    `task` is the first line of its first prompt, and `automaticTurns` counts its turns since the person last wrote.
    """

    name: str
    recipe: str
    fork: str
    state: StartedState
    task: str
    started_at: str
    detail: str = ""
    automatic_turns: int = 0
    plan: list[PlanStep] = []
    session_id: str = ""


class StartedAgentList(Reply):
    """Oldest first."""

    agents: list[StartedAgent]


class RecipeEntry(Reply):
    """`hint` says how to install one that is not."""

    name: str
    title: str
    command: str
    installed: bool
    hint: str = ""


class RecipeList(Reply):
    recipes: list[RecipeEntry]


class ConversationEntry(Reply):
    """`number` counts from 1 without gaps. `text` and `detail` are anybody's words, and may hold any character.

    `news` is what Pando woke the agent with. A `tool` has its title as `text`, its diff or output as `detail`, and
    the protocol's word for what it does, such as `edit`, as `action`. `requestId` is what the person was asked.
    """

    number: int
    kind: EntryKind
    at: str
    text: str
    detail: str = ""
    attachments: list[str] = []
    plan: list[PlanStep] = []
    action: str = ""
    status: CallStatus | None = None
    paths: list[str] = []
    snapshot_ids: list[str] = []
    job_ids: list[str] = []
    request_id: str = ""


class ConversationPage(Reply):
    """Consecutive entries, oldest first. `total` is the number of the conversation's last."""

    agent: str
    entries: list[ConversationEntry]
    total: int


class ConversationHit(Reply):
    agent: str
    number: int
    kind: EntryKind
    at: str
    preview: str


class ConversationHits(Reply):
    """Newest first."""

    hits: list[ConversationHit]
    has_more: bool
