"""The demo's MCP client, which reaches the project as any agent does: through `pando serve`."""

import contextlib
import os
import sys
from collections.abc import AsyncIterator
from typing import Any

from mcp import Client, StdioServerParameters, stdio_client

from pando.backend.model.refusal import Json, Refusal, unless_refused
from pando.backend.workspace.locations import Locations

NAME = "script"


class ScriptedClient:
    def __init__(self, client: Client) -> None:
        self._client = client

    async def attempt(self, tool: str, /, **arguments: Any) -> Json:
        """A refusal is a result too."""
        result: Json = (await self._client.call_tool(tool, arguments)).structured_content
        return result

    async def call(self, tool: str, /, **arguments: Any) -> Json:
        result = await self.attempt(tool, **arguments)
        return unless_refused(result)

    async def symbol(self, name: str) -> Json:
        found = await self._browse(name, select="symbols", where={"name": {"exact": name}})
        return next((item for item in found if item["kind"] != "alias"), found[0])

    async def nodes_in(self, symbol: Json, **where: Any) -> list[str]:
        found = await self._browse(
            symbol["name"], select="nodes", scope={"symbolIds": [symbol["symbolId"]]}, where=where
        )
        return [item["nodeId"] for item in found]

    async def run(self, command: str) -> None:
        job = await self.call("shell", action="start", command=command)
        while job["state"] == "running":
            job = await self.call("shell", action="status", jobId=job["jobId"], waitMs=30_000)

    async def _browse(self, name: str, **query: Any) -> list[Json]:
        reply = await self.call("browse-code", queries=[{"key": "found", **query}])
        items: list[Json] = reply["results"][0].get("items")
        if not items:
            raise Refusal("not-found", f"{name} is not as the script expects it.", "")
        return items


@contextlib.asynccontextmanager
async def connected(locations: Locations) -> AsyncIterator[ScriptedClient]:
    arguments = ["-P", "-m", "pando.app", "serve", str(locations.checkout), "--name", NAME]
    server = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
    # The terminal is the workstation's.
    with locations.log.open("a") as log:
        async with Client(stdio_client(server, errlog=log)) as client:
            yield ScriptedClient(client)
