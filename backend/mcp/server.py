"""The MCP server, which passes each call on to the workspace's host."""

import asyncio
import itertools
import json
import time
from concurrent.futures import Future
from typing import Any, Protocol

import mcp_types as types
from mcp.server.context import CallNext, HandlerResult, ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.shared.exceptions import MCPError
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from pando.backend.host.client import HostClient
from pando.backend.mcp.outbox import Outbox, Settle
from pando.backend.mcp.text_form import compact, text_form
from pando.backend.model.limits import MAX_AGENT_NAME
from pando.backend.model.prompts import HOW_TO_WORK
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.replies.events import Event, Progress
from pando.backend.model.snapshots import agent_named
from pando.backend.model.text import clip, printable
from pando.backend.model.version import VERSION
from pando.backend.workspace.locations import Locations

Context = ServerRequestContext[Any]

# The keys of an HTTP request's scope that hold its token, the name in that, and its outbox.
TOKEN, TOKEN_NAME = "pando.token", "pando.agent"
OUTBOX = "pando.outbox"
# Whether the request names an MCP session, and our key for that session or for the one that it may begin.
HAS_SESSION, SESSION_KEY = "pando.has_session", "pando.session"

_PROGRESS_SECONDS = 0.25
# Some clients end a call that stays silent, so one with nothing to count reports that it is still going.
_TICKS_IN_SILENCE = 8
_STAGES = {"capture": "Capturing", "parse": "Parsing", "index": "Indexing"}


class Backend(Protocol):
    def tools(self) -> list[Json]: ...
    def submit_to_pass_on(self, tool: str, arguments: Any) -> tuple[Future[Json], Settle]: ...
    def close(self) -> None: ...


class Bridge:
    """One connection to the host for each MCP session. Where the protocol has none, one for each token and name."""

    INSTRUCTIONS = HOW_TO_WORK

    def __init__(self, locations: Locations, name: str | None, fork: str | None = None) -> None:
        self.name = name
        self.outbox = Outbox()
        self._fork = fork
        self._locations = locations
        self._clients: dict[tuple[str, str | None], Backend] = {}
        self._progress = Progress("capture", 0, 0)
        self.server: Server[Any] = Server(
            "pando", version=VERSION, instructions=self.INSTRUCTIONS, on_list_tools=self._list, on_call_tool=self._call
        )
        self.server.middleware.append(self._prefer_sessions)

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _client(self, context: Context) -> Backend:
        scope = context.request.scope if context.request else {}
        given = self.name or scope.get(TOKEN_NAME)
        name = given or _usable(client_name(context))
        has_session = scope.get(HAS_SESSION) or (scope and context.method == "initialize")
        key = scope[SESSION_KEY] if has_session else None
        known_by = (name, key or scope.get(TOKEN))
        if known_by not in self._clients:
            self._clients[known_by] = self._connect(name, key, may_rename=not given)
        return self._clients[known_by]

    async def _prefer_sessions(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """Without a session, nothing tells apart two windows that have one token and no name.

        A client that is offered only the protocols with a handshake goes on to that, and so gets a session.
        """
        if ctx.method == "server/discover" and ctx.request and not (self.name or ctx.request.scope[TOKEN_NAME]):
            message = "A token without a name needs a session. Use `initialize`, or a token from `pando token NAME`."
            versions = {"supported": list(HANDSHAKE_PROTOCOL_VERSIONS), "requested": ctx.protocol_version}
            raise MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, message, versions)
        return await call_next(ctx)

    def end_session(self, key: str) -> None:
        """If it is heard from again, it connects again as the agent that it was."""
        for each in [each for each in self._clients if each[1] == key]:
            self._clients.pop(each).close()

    def _connect(self, name: str, key: str | None, *, may_rename: bool) -> Backend:
        return HostClient(
            self._locations, name, self._hear, is_session=True, fork=self._fork, may_rename=may_rename, key=key
        )

    def _hear(self, event: Event) -> None:
        if isinstance(event, Progress):
            self._progress = event

    async def _list(self, context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        tools = await asyncio.to_thread(self._client(context).tools)
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools])

    async def _call(self, context: Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        submit = self._client(context).submit_to_pass_on
        submitting = asyncio.ensure_future(asyncio.to_thread(submit, request.name, request.arguments or {}))

        async def answered() -> Json:
            return await asyncio.wrap_future((await asyncio.shield(submitting))[0])

        answer = asyncio.ensure_future(answered())
        try:
            await self._report_progress(context, request.name, answer)
            result = answer.result()
            reply = _outside_result(result) if request.name == "mcp_call_tool" else _tool_result(result, request.name)
        except BaseException:
            answer.cancel()
            submitting.add_done_callback(_withdraw)
            raise
        settle = submitting.result()[1]
        if "notices" in result and context.request_id is not None:
            outbox = context.request.scope[OUTBOX] if context.request else self.outbox
            outbox.expect(context.request_id, settle)
        else:
            # A filter may have dropped them all.
            settle(True)
        return reply

    async def _report_progress(self, context: Context, tool: str, answer: asyncio.Future[Json]) -> None:
        """Until the answer is there."""
        began, reported = time.monotonic(), None
        for tick in itertools.count(1):
            if (await asyncio.wait([answer], timeout=_PROGRESS_SECONDS))[0]:
                return
            if self._progress != reported and (doing := _STAGES.get(self._progress.stage)):
                reported = self._progress
                message = f"{doing}: {reported.done} of {reported.total} files"
                await context.session.report_progress(tick, None, message)
            elif tick % _TICKS_IN_SILENCE == 0:
                message = f"Waiting for {printable(clip(tool, 80))}: {time.monotonic() - began:.0f} s"
                await context.session.report_progress(tick, None, message)


def _withdraw(submitted: asyncio.Future[tuple[Future[Json], Settle]]) -> None:
    if not submitted.cancelled():
        call, settle = submitted.result()
        call.cancel()
        settle(False)


def client_name(context: Context) -> str:
    if given := context.session.client_params:
        return given.client_info.name
    # During the handshake the name is only in the request.
    about = (context.params or {}).get("clientInfo")
    return str(about.get("name", "")) if isinstance(about, dict) else ""


def _usable(name: str) -> str:
    try:
        return agent_named(name[:MAX_AGENT_NAME]).name
    except Refusal:
        return "agent"


def _outside_result(result: Json) -> types.CallToolResult:
    """An outside server's content goes on as content. Media is not repeated in the structured result."""
    try:
        passed = types.CallToolResult.model_validate({"content": result.get("content")}).content
    except ValueError:
        return _tool_result(result)
    blocks = [{key: value for key, value in block.items() if key != "data"} for block in result["content"]]
    rest = {key: value for key, value in result.items() if key not in ("content", "structuredContent")}
    whole = _tool_result(result | {"content": blocks})
    if passed:
        whole.content = [*passed, *(_tool_result(rest).content if rest else ())]
    return whole


def _tool_result(result: Json, tool: str = "") -> types.CallToolResult:
    text = compact(result)
    if printable(text) != text:
        # Half of a surrogate pair would end the server when the reply is written.
        result = json.loads(text.encode(errors="replace"))
    content = types.TextContent(type="text", text=text_form(tool, result))
    return types.CallToolResult(
        content=[content], structured_content=result, is_error=result.get("status") == "refused"
    )
