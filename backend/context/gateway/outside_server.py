"""The connection to one outside server. It is made on first use, and made again after it is lost."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Any

import httpx2
import mcp_types as types
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from pando.backend.context.settings import ServerSettings
from pando.backend.model.limits import GATEWAY_START_SECONDS, MAX_OUTSIDE_TOOLS
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip
from pando.backend.model.version import VERSION

_PROBE_SECONDS = 2
_HINT = "It is started or connected to again at the next call. What it printed is in the host's log."


class _Link:
    """One life of the connection, held open by a task of its own."""

    def __init__(self, settings: ServerSettings, folder: Path) -> None:
        self._settings, self._folder = settings, folder
        self._has_ended: Callable[[], bool] = lambda: False
        self.dropped = False
        self.ready: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self.tools: dict[str, Json] = {}
        self.task = asyncio.create_task(self._hold())

    @property
    def is_usable(self) -> bool:
        return not (self.dropped or self.task.done() or self._has_ended())

    def drop(self) -> None:
        if not self.dropped:
            self.dropped = True
            self.task.cancel()

    async def _hold(self) -> None:
        failure: Exception = ConnectionError("it was stopped")
        try:
            about = types.Implementation(name="pando", version=VERSION)
            async with Client(self._transport(), client_info=about, cache=None, validate_tool_results=False) as client:
                self.ready.set_result(client)
                await asyncio.Event().wait()
        except Exception as error:
            failure = error
        finally:
            if not self.ready.done():
                self.ready.set_exception(failure)

    @contextlib.asynccontextmanager
    async def _transport(self) -> AsyncIterator[Any]:
        settings = self._settings
        if settings.url:
            async with (
                httpx2.AsyncClient(headers=settings.headers, timeout=None) as http,
                streamable_http_client(settings.url, http_client=http) as streams,
            ):
                yield streams
        else:
            launch = StdioServerParameters(
                command=settings.command, args=list(settings.args), env=settings.env, cwd=self._folder
            )
            async with stdio_client(launch) as pipes:
                incoming: Any = pipes[0]
                # A server that ended while idle is replaced before a call is lost on it.
                self._has_ended = lambda: not incoming.statistics().open_send_streams
                yield pipes


class OutsideServer:
    """Used only on the gateway's event loop."""

    def __init__(self, name: str, settings: ServerSettings, folder: Path) -> None:
        self.settings = settings
        self._name, self._folder = name, folder
        self._links: list[_Link] = []

    async def tools(self, wanted: str | None = None) -> dict[str, Json]:
        """By name. The server is asked again, unless it is known to have the wanted one."""
        async with self._session() as (link, client):
            if wanted not in link.tools:
                link.tools = await _listed(client)
            return link.tools

    async def call(self, tool: str, parameters: Json) -> Json:
        async with self._session() as (_, client):
            result = await client.call_tool(tool, parameters)
        blocks = [block.model_dump(mode="json", by_alias=True, exclude_none=True) for block in result.content]
        structured = {} if result.structured_content is None else {"structuredContent": result.structured_content}
        if not result.is_error:
            return {"content": blocks, **structured}
        words = clip(" ".join(block.get("text", "") for block in blocks).strip(), 2000) or f"{tool} failed."
        return {**self._tool_error(words).to_result(), "content": blocks, **structured}

    async def close(self) -> None:
        for link in self._links:
            link.drop()
        await asyncio.gather(*(link.task for link in self._links), return_exceptions=True)

    @contextlib.asynccontextmanager
    async def _session(self) -> AsyncIterator[tuple[_Link, Client]]:
        link, seconds = self._link(), self.settings.timeout_seconds
        try:
            client = await asyncio.wait_for(asyncio.shield(link.ready), max(seconds, GATEWAY_START_SECONDS))
        except Exception as error:
            link.drop()
            raise self._unavailable("could not be reached", error) from error
        try:
            async with asyncio.timeout(seconds):
                yield link, client
        except TimeoutError as error:
            await _drop_if_stuck(link, client)
            message = f"The server {self._name} did not answer within {seconds:g} s."
            raise Refusal(
                "timed-out", message, "The call may have taken effect. Check before you repeat it."
            ) from error
        except Exception as error:
            if isinstance(error, MCPError) and error.code != types.CONNECTION_CLOSED and link.is_usable:
                await _drop_if_stuck(link, client)
                raise self._tool_error(clip(error.message, 2000)) from error
            link.drop()
            raise self._unavailable("was lost before it answered", error) from error

    def _link(self) -> _Link:
        if not self._links or not self._links[-1].is_usable:
            for link in self._links:
                link.drop()
            self._links = [*(each for each in self._links if not each.task.done()), _Link(self.settings, self._folder)]
        return self._links[-1]

    def _tool_error(self, words: str) -> Refusal:
        return Refusal("tool-error", words, f"This is the answer of the server {self._name}.")

    def _unavailable(self, what: str, error: BaseException) -> Refusal:
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        # An error's own words may hold the address, and with it a token.
        reason = error.strerror if isinstance(error, OSError) and error.strerror else type(error).__name__
        return Refusal("server-unavailable", f"The server {self._name} {what} ({reason}).", _HINT)


async def _listed(client: Client) -> dict[str, Json]:
    tools: dict[str, Json] = {}
    cursors: list[str | None] = [None]
    while max(len(tools), len(cursors)) <= MAX_OUTSIDE_TOOLS:
        page = await client.list_tools(cursor=cursors[-1])
        for tool in page.tools:
            tools[tool.name] = {"description": tool.description or "", "inputSchema": tool.input_schema}
        if not page.next_cursor or page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    return tools


async def _drop_if_stuck(link: _Link, client: Client) -> None:
    """A server that still answers keeps its state, and its other calls."""
    try:
        await asyncio.wait_for(client.list_tools(), _PROBE_SECONDS)
    except Exception:
        link.drop()
