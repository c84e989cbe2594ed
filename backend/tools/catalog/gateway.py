"""The tools that reach outside MCP servers."""

from typing import TYPE_CHECKING, Annotated, Any

from msgspec import Meta

from pando.backend.context.lua.scripts import Scripts
from pando.backend.context.settings import settings_of
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.requests import Request
from pando.backend.tools.middleware.lua_filters import filtered
from pando.backend.tools.tool import Call, tool

if TYPE_CHECKING:
    from pando.backend.context.gateway.service import Gateway

CATALOG_GUIDE = """
Finds tools of the outside MCP servers that the person has set up. It gives those whose name, description or server
holds any word of `query`, the best first, 20 at a time, each with its `inputSchema`. An empty query lists them all.
Servers that do not answer are named under `unavailable`.

```json
{"query": "echo text"}
```
"""

CALL_GUIDE = """
Calls a tool that `mcp_query_catalog` found. The reply has the server's `content`, images included, and its
`structuredContent`. An error of the tool is the refusal `tool-error`. After `timed-out` or `server-unavailable` the
call may have taken effect; a lost server is started again at the next call.

```json
{"server_name": "notes", "tool_name": "echo", "parameters": {"text": "Hello"}}
```
"""


class CatalogRequest(Request, frozen=True):
    query: Annotated[str, Meta(max_length=1000)]
    offset: Annotated[int, Meta(ge=0)] = 0


class OutsideCallRequest(Request, frozen=True, rename=None):
    nullable = frozenset({"parameters"})
    is_idle = True

    server_name: str
    tool_name: str
    parameters: dict[str, Any] | None = None


def _gateway(call: Call) -> "Gateway":
    if not settings_of(call.workspace).servers:
        hint = (
            "The person names them under [mcp.servers] in the settings, and agrees to a project's with `pando trust`."
        )
        raise Refusal("not-found", "No outside servers are set up.", hint)
    from pando.backend.context.gateway.service import Gateway

    return call.workspace.service(Gateway)


@tool(
    "mcp_query_catalog", "Find tools of outside MCP servers.", read_only=True, guide=CATALOG_GUIDE, needs_servers=True
)
def _query(call: Call, request: CatalogRequest) -> Json:
    return _gateway(call).catalog(request.query, request.offset, call.cancelled)


@tool("mcp_call_tool", "Call a tool of an outside MCP server.", destructive=True, guide=CALL_GUIDE, needs_servers=True)
def _call(call: Call, request: OutsideCallRequest) -> Json:
    gateway, server, tool = _gateway(call), request.server_name, request.tool_name
    sent = request.parameters or {}
    try:
        schema: Json | Refusal = gateway.schema_of(server, tool, call.cancelled)
    except Refusal as refusal:
        # It may quote the server, so it goes the way of a reply: through the output filter.
        schema = refusal

    def read(parameters: Json) -> Json:
        # The server judges what the agent sent, which a filter may yet complete. Pando answers for a filter's work.
        if parameters is not sent and not isinstance(schema, Refusal):
            gateway.check(schema, parameters, tool)
        return parameters

    def run(parameters: Json) -> Json:
        if isinstance(schema, Refusal):
            raise schema
        return gateway.call(server, tool, parameters, call.cancelled)

    return filtered(call.workspace.service(Scripts), call.connection, server, tool, sent, read, run, call)
