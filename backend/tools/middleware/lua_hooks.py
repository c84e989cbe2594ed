"""The Lua hooks that follow what the person and the agents do."""

import contextlib
import threading
from collections.abc import Callable, Sequence
from typing import Any

from pando.backend.agents.presence import Presence
from pando.backend.context.lua.scripts import ScriptRunner, Scripts
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip
from pando.backend.tools.tool import Call, Connection

# By tool and action, the fields in which the person writes to an agent.
_WRITTEN = {
    ("message", None): ("text",),
    ("agent-start", None): ("prompt",),
    ("agent-say", None): ("text",),
    ("answer-request", None): ("text",),
    ("review-comment", None): ("text",),
    ("review-reply", None): ("text",),
    ("review-reject", None): ("message",),
    ("review-approve", None): ("message",),
    ("task", "create"): ("payload.title", "payload.body"),
    ("task-give", None): ("title", "message"),
    ("task", "reply"): ("payload.text",),
    ("pano", "comment"): ("payload.comment",),
    ("pano", "save"): ("payload.title", "payload.markdown"),
    ("pano", "edit"): ("payload.ops.text", "payload.ops.newString"),
}
_NOTICE_CHARACTERS = 2000


class _Session:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.is_open = False
        self.is_over = False
        self.counted_in: Presence | None = None


def arrive(call: Call) -> None:
    """Register the agent. The first request of an MCP connection starts its session, or restores it."""
    agents, session = call.workspace.store.agents, call.connection.state(_Session)
    with session.lock:
        if not session.is_open:
            is_new = agents.register(call.author.name) or call.connection.is_new_agent
            session.is_open = True
            if call.connection.is_session and not session.is_over:
                session.counted_in = call.workspace.service(Presence)
                session.counted_in.count_session(call.author.name, 1)
                _notify(call, "hook_session_start" if is_new else "hook_session_restore", {})


def depart(connection: Connection) -> None:
    """The connection has closed, perhaps while its first request still waited for the capture."""
    session = connection.state(_Session)
    with session.lock:
        session.is_over = True
        if session.counted_in:
            session.counted_in.count_session(connection.author.name, -1)


def with_user_prompt(scripts: ScriptRunner, caller: Connection, tool: str, arguments: Any) -> Any:
    """The person's request with each text for an agent as the hook leaves it. A hook that fails refuses it."""
    action = arguments.get("action") if isinstance(arguments, dict) else ""
    for path in _WRITTEN.get((tool, action), ()) if isinstance(action, str | None) else ():
        fields = caller.identity | {"tool_name": tool, "field": path.rpartition(".")[2]}
        arguments = _rewritten(arguments, path.split("."), _prompt_hook(scripts, fields))
    return arguments


def note_finish(call: Call, tool: str, arguments: Json, result: Json) -> None:
    """Tell the hook if this call, which succeeded, ended a piece of an agent's work."""
    action, payload = arguments.get("action"), arguments.get("payload")
    if (tool, action) == ("change", "commit"):
        fields = {"finish_reason": "commit", "content": arguments["message"], "review_id": result.get("reviewId", "")}
    elif (tool, action) == ("task", "reply") and payload:
        fields = {"finish_reason": "reply", "content": payload["text"], "task_id": payload["id"]}
    elif (tool, action) == ("task", "updateStatus") and payload and payload["status"] == "completed":
        fields = {"finish_reason": "completed", "content": "", "task_id": payload["id"]}
    else:
        return
    _notify(call, "hook_agent_response_finish", fields)


def _notify(call: Call, hook: str, fields: Json) -> None:
    """What has happened cannot be refused, so a failure is only shown to the person."""
    with contextlib.suppress(Refusal):
        changed = call.workspace.service(Scripts).run(hook, call.connection.identity | fields) or {}
        if notice := changed.get("notice"):
            call.workspace.store.agents.send(call.author.name, "hook", clip(str(notice), _NOTICE_CHARACTERS))


def _prompt_hook(scripts: ScriptRunner, fields: Json) -> Callable[[str], str]:
    def rewrite(text: str) -> str:
        changed = scripts.run("hook_user_prompt", fields | {"content": text})
        content = changed["content"] if changed else text
        if not isinstance(content, str):
            raise scripts.failure("hook_user_prompt", "content is not a string")
        return content

    return rewrite


def _rewritten(value: Any, path: Sequence[str], rewrite: Callable[[str], str]) -> Any:
    if not path:
        return rewrite(value) if isinstance(value, str) and value else value
    if isinstance(value, list) and all(isinstance(item, dict) for item in value):
        return [_rewritten(item, path, rewrite) for item in value]
    if isinstance(value, dict) and path[0] in value:
        return value | {path[0]: _rewritten(value[path[0]], path[1:], rewrite)}
    return value
