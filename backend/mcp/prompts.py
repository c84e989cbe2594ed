"""The instructions and the prompts, which the host composes for each client."""

import asyncio
import contextlib

import mcp_types as types
from mcp.server.context import CallNext, HandlerResult
from mcp.shared.exceptions import MCPError

from pando.backend.host.client import HostClient
from pando.backend.mcp.server import Bridge, Context, client_name
from pando.backend.model.prompts import INSTRUCTIONS, PROMPTS
from pando.backend.model.refusal import Refusal
from pando.backend.workspace.locations import Locations

# Clients give up on a handshake that waits for a long capture.
_HANDSHAKE_SECONDS = 5


class ProjectBridge(Bridge):
    def __init__(self, locations: Locations, name: str | None, fork: str | None = None) -> None:
        super().__init__(locations, name, fork)
        self.server.add_request_handler("prompts/list", types.PaginatedRequestParams, self._list_prompts)
        self.server.add_request_handler("prompts/get", types.GetPromptRequestParams, self._get_prompt)
        self.server.middleware.append(self._instruct)

    async def _instruct(self, ctx: Context, call_next: CallNext) -> HandlerResult:
        """If they cannot be composed in time, the fixed instructions stand."""
        result = await call_next(ctx)
        if ctx.method in ("initialize", "server/discover") and isinstance(result, dict):
            with contextlib.suppress(Refusal, TimeoutError):
                text = await asyncio.wait_for(self._composed(ctx, INSTRUCTIONS, brief=True), _HANDSHAKE_SECONDS)
                return result | {"instructions": text}
        return result

    async def _list_prompts(self, context: Context, _: types.PaginatedRequestParams) -> types.ListPromptsResult:
        listed = [types.Prompt(name=name, description=prompt.description) for name, prompt in PROMPTS.items()]
        return types.ListPromptsResult(prompts=listed)

    async def _get_prompt(self, context: Context, request: types.GetPromptRequestParams) -> types.GetPromptResult:
        if request.arguments:
            raise MCPError(types.INVALID_PARAMS, "Pando's prompts take no arguments.")
        try:
            content = types.TextContent(type="text", text=await self._composed(context, request.name))
        except Refusal as refusal:
            raise MCPError(types.INVALID_PARAMS, f"{refusal.message} {refusal.hint}") from refusal
        return types.GetPromptResult(messages=[types.PromptMessage(role="user", content=content)])

    async def _composed(self, context: Context, name: str, *, brief: bool = False) -> str:
        client = self._client(context)
        assert isinstance(client, HostClient)
        return (await asyncio.to_thread(client.prompt, name, client_name(context), brief=brief)).text
