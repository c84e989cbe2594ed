"""What stands between a caller and a tool: hooks, filters and the response cache."""

import contextlib
from typing import Any

from pando.backend.context.lua.scripts import Scripts
from pando.backend.context.response_cache import ResponseCache
from pando.backend.context.settings import OWN_SERVER, settings_of
from pando.backend.model.refusal import Json
from pando.backend.model.replies.base import Reply, to_wire
from pando.backend.model.requests import Request, read_request
from pando.backend.tools.middleware.fork_choice import holding
from pando.backend.tools.middleware.lua_filters import filtered
from pando.backend.tools.middleware.lua_hooks import note_finish, with_user_prompt
from pando.backend.tools.middleware.read_marks import note_reading
from pando.backend.tools.tool import Call, Tool

# Besides the mutations, these keep their own replies within bounds that the caller chooses.
_SELF_BOUNDING = frozenset({"browse-code", "read-node", "read-entry", "history", "shell", "pando-guide", "cache_read"})
_NUMBERING = ("view", "grep")
_OF_RECEIPTS = ("applied", "partial", "previewed", "refused")


def pass_through(call: Call, tool: Tool, arguments: Any) -> Json:
    def read(given: Any) -> tuple[Json, Request]:
        return given, read_request(tool.request, given, tool.name)

    def run(valid: tuple[Json, Request]) -> Json:
        given, request = valid
        priority = contextlib.nullcontext() if request.is_idle else call.workspace.indexer.giving_way()
        with priority, holding(call, request) as on_its_fork:
            reply = tool.handler(on_its_fork, request)
        result = to_wire(reply) if isinstance(reply, Reply) else reply
        if not call.author.is_person and result.get("status") != "refused":
            if tool.read_only:
                note_reading(call, tool.name, given, result)
            note_finish(call, tool.name, given, result)
        return result

    scripts = call.workspace.service(Scripts)
    if call.author.is_person:
        arguments = with_user_prompt(scripts, call.connection, tool.name, arguments)
    # A broken filter must not lock the person out, and an outside call is filtered under its own server's name.
    if tool.audience == "person" or tool.name == "mcp_call_tool":
        result = run(read(arguments))
    else:
        result = filtered(scripts, call.connection, OWN_SERVER, tool.name, arguments, read, run, call)
    is_bounded = tool.name in _SELF_BOUNDING or tool.plan or result.get("status") in _OF_RECEIPTS
    if is_bounded or not call.connection.is_session:
        return result
    cache, settings = call.connection.state(ResponseCache), settings_of(call.workspace).cache
    return cache.shortened(result, settings, has_numbers=tool.name in _NUMBERING)
