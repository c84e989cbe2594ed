"""Turning the protocol's updates into the entries of a conversation.

The protocol knows nothing of snapshots and jobs. They come as the workspace's events, each before the reply of the
call that made it, and go to the next call of Pando's tools that ends with their ID in its result. What the agent's own
tools write belongs to the next snapshot that keeps drafts.
"""

import json
import os
import re
from collections import deque
from dataclasses import dataclass
from pathlib import Path

from acp import schema

from pando.backend.diff.unified import comparison
from pando.backend.model.limits import MAX_ENTRY_CHARACTERS, MAX_ENTRY_DETAIL_CHARACTERS, MAX_PLAN_STEPS, PAGE_SIZE
from pando.backend.model.replies.events import Event, JobChanged, SnapshotAdded
from pando.backend.model.replies.started import CallStatus, ConversationEntry, EntryKind, PlanStep
from pando.backend.model.text import clip
from pando.backend.started.conversations import Conversations
from pando.backend.workspace.drafts import Draft
from pando.backend.workspace.workspace import Workspace

CallUpdate = schema.ToolCallStart | schema.ToolCallProgress | schema.ToolCallUpdate

_STATUS: dict[str, CallStatus] = {"in_progress": "running", "completed": "completed", "failed": "failed"}
_WRITING = ("edit", "delete", "move")
# As Claude Code, Codex and opencode name a tool of the server `pando`.
_OWN_TOOL = re.compile(r"(?:mcp__pando__|mcp\.pando\.|pando: |pando_)([\w-]+)")
_TITLE_CHARACTERS = 1000


@dataclass
class ToolCall:
    """`own_tool` is the name of Pando's tool that it calls, if it does. `shown` is its diff or text, in full."""

    entry: ConversationEntry
    own_tool: str = ""
    arguments: str = ""
    shown: str = ""
    has_diff: bool = False


class Transcript:
    """For one process of an agent. Only `hear` may be called from other threads."""

    def __init__(self, fork: Workspace, agent: str, folder: Path) -> None:
        self._fork, self._agent, self._folder = fork, agent, folder
        # opencode leaves out the first slash.
        self._folder_in_text = re.compile(f"/?{re.escape(str(folder)[1:])}/")
        self._conversations = fork.service(Conversations)
        self._speech: ConversationEntry | None = None
        self._message_id: str | None = None
        self._plan_entry: ConversationEntry | None = None
        self._calls: dict[str, ToolCall] = {}
        self._heard: deque[SnapshotAdded | JobChanged] = deque()
        self._snapshots: list[str] = []
        self._jobs: list[str] = []
        self._known_jobs: set[str] = set()
        self._unkept: list[ConversationEntry] = []
        self.plan: list[PlanStep] | None = None
        self.has_spoken = False
        self.updates = 0
        self.last_words = ""

    def hear(self, event: Event) -> None:
        is_snapshot = isinstance(event, SnapshotAdded) and event.author == self._agent
        is_job = isinstance(event, JobChanged) and event.job.author == self._agent and event.job.state == "running"
        if isinstance(event, SnapshotAdded | JobChanged) and (is_snapshot or is_job):
            self._heard.append(event)

    def take(self, update: object) -> None:
        match update:
            case schema.AgentMessageChunk():
                self._say("agent", _text_of(update.content), update.message_id)
            case schema.AgentThoughtChunk():
                self._say("thought", _text_of(update.content), update.message_id)
            case schema.AgentPlanUpdate():
                self._plan(update.entries)
            case schema.ToolCallStart() | schema.ToolCallProgress():
                self.update_call(update)
            case _:
                return
        self.has_spoken = True
        self.updates += 1

    def update_call(self, update: CallUpdate) -> ToolCall:
        if update.tool_call_id not in self._calls:
            entry = self._conversations.add(self._agent, "tool", "", status="pending")
            self._calls[update.tool_call_id] = ToolCall(entry)
        call = self._calls[update.tool_call_id]
        entry = call.entry
        entry.action = update.kind or entry.action
        call.own_tool = call.own_tool or _own_tool(update, entry.action)
        if call.own_tool:
            entry.text = f"pando {call.own_tool}"
        elif update.title:
            entry.text = clip(self._folder_in_text.sub("", update.title), _TITLE_CHARACTERS)
        if update.raw_input:
            call.arguments = _spelled(update.raw_input)
        diffs = [each for each in update.content or () if isinstance(each, schema.FileEditToolCallContent)]
        paths = [*(each.path for each in update.locations or ()), *(each.path for each in diffs)]
        entry.paths = list(dict.fromkeys([*entry.paths, *map(self._relative, paths)]))[:PAGE_SIZE]
        texts = (each for each in update.content or () if isinstance(each, schema.ContentToolCallContent))
        output = "\n".join(_text_of(each.content) for each in texts) or _spelled(update.raw_output or "")
        if diffs:
            call.shown, call.has_diff = "".join(map(self._diff, diffs)), True
        elif output and (not call.has_diff or update.status == "failed"):
            call.shown = output
        parts = (call.shown,) if call.has_diff else (clip(call.arguments, MAX_ENTRY_DETAIL_CHARACTERS // 2), call.shown)
        entry.detail = clip("\n".join(filter(None, parts)), MAX_ENTRY_DETAIL_CHARACTERS)
        if update.status in _STATUS and entry.status != _STATUS[update.status]:
            entry.status = _STATUS[update.status]
            if entry.status != "running":
                self._end_call(call, f"{output} {update.raw_output}" if output else "")
        self._changed(entry)
        return call

    def link(self) -> None:
        """A job is linked while it runs, if only one call can have started it."""
        while self._heard:
            event = self._heard.popleft()
            if isinstance(event, JobChanged):
                if event.job.job_id not in self._known_jobs:
                    self._known_jobs.add(event.job.job_id)
                    self._jobs.append(event.job.job_id)
            elif self._unkept and self._fork.snapshot(int(event.snapshot_id)).operation == "keep":
                for entry in self._unkept:
                    entry.snapshot_ids = [event.snapshot_id]
                    self._changed(entry)
                self._unkept = []
            else:
                self._snapshots.append(event.snapshot_id)
        if self._jobs:
            shells = [call.entry for call in self._calls.values() if call.own_tool == "shell" and _is_open(call.entry)]
            if len(shells) == 1 and not shells[0].job_ids:
                shells[0].job_ids = [self._jobs.pop(0)]
                self._changed(shells[0])

    def open_calls(self) -> list[str]:
        """The titles of those that have not ended."""
        return [call.entry.text for call in self._calls.values() if _is_open(call.entry)]

    def end_turn(self) -> None:
        self.link()
        for call in self._calls.values():
            if _is_open(call.entry):
                call.entry.status = "failed"
                self._changed(call.entry)
        self._calls, self._snapshots, self._jobs, self._unkept = {}, [], [], []
        self.last_words = self._speech.text if self._speech else ""
        self._speech = self._plan_entry = None

    def _end_call(self, call: ToolCall, result: str) -> None:
        self.link()
        entry = call.entry
        if call.own_tool:
            mentioned = set(re.findall(r"(?:napshot|job)Id\W+([\w-]+)", result))
            snapshots, jobs = (
                [each for each in ids if each in mentioned or not result] for ids in (self._snapshots, self._jobs)
            )
            entry.snapshot_ids, entry.job_ids = snapshots[:PAGE_SIZE], [*entry.job_ids, *jobs][:PAGE_SIZE]
            self._snapshots = [each for each in self._snapshots if each not in snapshots]
            self._jobs = [each for each in self._jobs if each not in jobs]
        elif entry.action in _WRITING and entry.status == "completed":
            self._unkept.append(entry)

    def _say(self, kind: EntryKind, text: str, message_id: str | None) -> None:
        speech = self._speech
        is_last = speech and speech.number == self._conversations.total(self._agent)
        if not (speech and is_last and (speech.kind, self._message_id) == (kind, message_id)):
            if not text.strip():
                return
            speech = self._conversations.add(self._agent, kind, "")
        text = speech.text + text
        while len(text) > MAX_ENTRY_CHARACTERS:
            cut = text.rfind("\n", 0, MAX_ENTRY_CHARACTERS) + 1 or MAX_ENTRY_CHARACTERS
            speech.text, text = text[:cut], text[cut:]
            self._changed(speech)
            speech = self._conversations.add(self._agent, kind, "")
        speech.text = text
        self._speech, self._message_id = speech, message_id
        self._changed(speech)

    def _plan(self, steps: list[schema.PlanEntry]) -> None:
        """A turn has one entry for its plan, which changes in place."""
        self.plan = [PlanStep(clip(step.content, _TITLE_CHARACTERS), step.status) for step in steps[:MAX_PLAN_STEPS]]
        self._plan_entry = self._plan_entry or self._conversations.add(self._agent, "plan", "")
        self._plan_entry.plan = self.plan
        self._changed(self._plan_entry)

    def _changed(self, entry: ConversationEntry) -> None:
        self._conversations.note_change(self._agent, entry)

    def _relative(self, path: str) -> str:
        return clip(os.path.normpath(path).removeprefix(f"{self._folder}/"), _TITLE_CHARACTERS)

    def _diff(self, edit: schema.FileEditToolCallContent) -> str:
        path = self._relative(edit.path)
        old = Draft(path) if edit.old_text is None else Draft(path, "file", 0o644, edit.old_text.encode())
        return comparison(old, Draft(path, "file", 0o644, edit.new_text.encode()))


def _own_tool(update: CallUpdate, action: str) -> str:
    match update.field_meta:
        case {"gemini-cli": {"mcp": {"server_name": "pando", "tool_name": str(name)}}}:
            return clip(name, _TITLE_CHARACTERS)
    # The title of a command or an edit is the model's to choose. Codex gives an MCP call the same kind, and a mark.
    is_mcp = action not in ("execute", *_WRITING) or (update.field_meta or {}).get("is_mcp_tool_call")
    names = filter(None, (_OWN_TOOL.fullmatch(name or "") for name in (update.name, update.title)))
    return next((name[1] for name in names if is_mcp), "")


def _is_open(entry: ConversationEntry) -> bool:
    return entry.status in ("pending", "running")


def _text_of(block: object) -> str:
    match block:
        case schema.TextContentBlock():
            return block.text
        case schema.ResourceContentBlock():
            return block.uri
    return f"[{getattr(block, 'type', 'content')}]"


def _spelled(value: object) -> str:
    """Codex gives the result of an MCP call whole."""
    match value:
        case str(text) | {"result": {"content": [{"text": str(text)}]}}:
            return text
    return json.dumps(value, ensure_ascii=False)
