"""The MCP server, which passes each call on to the workspace's host."""

import asyncio
import json
from typing import Any

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server

from pando.backend.host.client import HostClient
from pando.backend.model.limits import MAX_AGENT_NAME
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.snapshots import agent_named
from pando.backend.model.text import printable
from pando.backend.model.version import VERSION
from pando.backend.program.locations import Locations

Context = ServerRequestContext[Any]

_INSTRUCTIONS = (
    "Pando holds this project as a versioned program. Find code with browse-code, read it with read-node and change it "
    'by ID; every change is compiler-checked and becomes a snapshot. Begin with pando-guide {"topic": "start"}.'
)


class Bridge:
    """One connection to the host for each agent's name."""

    def __init__(self, locations: Locations, name: str | None) -> None:
        self._locations = locations
        self._name = name
        self._clients: dict[str, HostClient] = {}
        self.server: Server[Any] = Server(
            "pando", version=VERSION, instructions=_INSTRUCTIONS, on_list_tools=self._list, on_call_tool=self._call
        )

    def close(self) -> None:
        for client in self._clients.values():
            client.close()

    def _client(self, context: Context) -> HostClient:
        given = context.session.client_params
        name = self._name or _usable(given.client_info.name if given else "")
        if name not in self._clients:
            self._clients[name] = HostClient(self._locations, name)
        return self._clients[name]

    async def _list(self, context: Context, _: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        tools = await asyncio.to_thread(self._client(context).tools)
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools])

    async def _call(self, context: Context, request: types.CallToolRequestParams) -> types.CallToolResult:
        future = await asyncio.to_thread(self._client(context).submit, request.name, request.arguments or {})
        return _tool_result(await asyncio.wrap_future(future))


def _usable(client_name: str) -> str:
    try:
        return agent_named(client_name[:MAX_AGENT_NAME]).name
    except Refusal:
        return "agent"


def _tool_result(result: Json) -> types.CallToolResult:
    text = json.dumps(result, ensure_ascii=False, separators=(",", ":"))
    if printable(text) != text:
        # Half of a surrogate pair would end the server when the reply is written.
        text = text.encode(errors="replace").decode()
        result = json.loads(text)
    content = types.TextContent(type="text", text=text)
    return types.CallToolResult(
        content=[content], structured_content=result, is_error=result.get("status") == "refused"
    )
