"""The outside servers of the settings. Use `workspace.service(Gateway)`. Import this late: MCP loads slowly."""

import asyncio
import concurrent.futures
import contextlib
import difflib
import re
import threading
from collections.abc import Coroutine
from typing import Any, TypeVar

import jsonschema
import msgspec
import referencing
import referencing.exceptions

from pando.backend.context.gateway.outside_server import OutsideServer
from pando.backend.context.settings import LiveSettings
from pando.backend.model.limits import MAX_OUTSIDE_REPLY_BYTES, MIB, PAGE_SIZE
from pando.backend.model.refusal import Json, Refusal
from pando.backend.model.text import clip
from pando.backend.workspace.workspace import Workspace

T = TypeVar("T")

_CLOSING_SECONDS = 10
_SETTINGS_SECONDS = 1
# How long the catalogue waits for a slow server once another has answered.
_STRAGGLER_SECONDS = 5


class Gateway:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self._settings = workspace.service(LiveSettings)
        self._servers: dict[str, OutsideServer] = {}
        self._lock = threading.Lock()
        self._retiring: list[concurrent.futures.Future[None]] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="gateway", daemon=True)
        self._loop.call_soon(self._follow_settings)
        self._thread.start()

    def catalog(self, query: str, offset: int, cancelled: threading.Event) -> Json:
        """The tools that hold any of the query's words, the best first. A server that fails is only named."""
        listed, unavailable = self._wait(_list_all(self._current()), cancelled)
        words = re.findall(r"[^\W_]+", query.lower())
        ranked = [(_score(words, tool), tool) for tool in listed]
        found = [tool for score, tool in sorted(ranked, key=lambda pair: -pair[0]) if score or not words]
        result: Json = {"tools": found[offset : offset + PAGE_SIZE], "total": len(found)}
        if offset + PAGE_SIZE < len(found):
            result["nextRequest"] = {"query": query, "offset": offset + PAGE_SIZE}
        return result | ({"unavailable": unavailable} if unavailable else {})

    def schema_of(self, server: str, tool: str, cancelled: threading.Event) -> Json:
        tools = self._wait(self._named(server).tools(tool), cancelled)
        if tool not in tools:
            close = difflib.get_close_matches(tool[:100], tools, 1)
            hint = f"Did you mean {close[0]}?" if close else "Find its tools with mcp_query_catalog."
            raise Refusal("not-found", f"The server {server} has no tool {clip(tool, 80)!r}.", hint)
        schema: Json = tools[tool]["inputSchema"]
        return schema

    @staticmethod
    def check(schema: Json, parameters: Json, tool: str) -> None:
        """Patterns are left to the server, since one could run for ever. No reference is fetched."""
        kind = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
        if "patternProperties" in str(schema):
            return
        with contextlib.suppress(jsonschema.SchemaError, referencing.exceptions.Unresolvable, RecursionError):
            kind.check_schema(schema)
            lenient = jsonschema.validators.extend(kind, {"pattern": lambda *_: ()})
            own = {key: value for key, value in schema.items() if key != "$schema"}
            if error := jsonschema.exceptions.best_match(
                lenient(own, registry=referencing.Registry()).iter_errors(parameters)
            ):
                # The value is not quoted: a filter may have put a secret there.
                rule = error.message if error.validator == "required" else f"it breaks the rule `{error.validator}`"
                message = f"parameters{error.json_path[1:]} does not fit {tool}: {clip(rule, 200)}."
                raise Refusal("invalid-request", message, "Its inputSchema is in mcp_query_catalog.")

    def call(self, server: str, tool: str, parameters: Json, cancelled: threading.Event) -> Json:
        result = self._wait(self._named(server).call(tool, parameters), cancelled)
        if len(msgspec.json.encode(result)) > MAX_OUTSIDE_REPLY_BYTES:
            message = f"The reply of {tool} is larger than {MAX_OUTSIDE_REPLY_BYTES // MIB} MiB."
            raise Refusal("limit-exceeded", message, "The tool has run. Ask it for less.", details={"toolRan": True})
        return result

    def close(self) -> None:
        with self._lock:
            self._retire(list(self._servers))
        concurrent.futures.wait(self._retiring, _CLOSING_SECONDS)
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    def _follow_settings(self) -> None:
        """A server that is removed, or no longer trusted, ends even if no call comes."""
        with contextlib.suppress(Refusal):
            self._current()
        self._loop.call_later(_SETTINGS_SECONDS, self._follow_settings)

    def _current(self) -> dict[str, OutsideServer]:
        wanted = self._settings.current().servers
        with self._lock:
            self._retire([name for name, server in self._servers.items() if server.settings != wanted.get(name)])
            for name, settings in wanted.items():
                self._servers.setdefault(name, OutsideServer(name, settings, self._workspace.locations.checkout))
            return dict(self._servers)

    def _retire(self, names: list[str]) -> None:
        self._retiring = [closing for closing in self._retiring if not closing.done()]
        self._retiring += [asyncio.run_coroutine_threadsafe(self._servers.pop(n).close(), self._loop) for n in names]

    def _named(self, name: str) -> OutsideServer:
        servers = self._current()
        if name not in servers:
            raise Refusal("not-found", f"There is no server {clip(name, 80)!r}.", f"There are {', '.join(servers)}.")
        return servers[name]

    def _wait(self, work: Coroutine[Any, Any, T], cancelled: threading.Event) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        while not concurrent.futures.wait([future], 0.1).done:
            if cancelled.is_set() or self._loop.is_closed():
                future.cancel()
                raise Refusal("cancelled", "The call was cancelled.", "It may have taken effect on the server.")
        return future.result()


async def _list_all(servers: dict[str, OutsideServer]) -> tuple[list[Json], list[Json]]:
    tasks = {name: asyncio.create_task(server.tools()) for name, server in servers.items()}
    pending = set(tasks.values())
    while pending and not any(task.done() and not task.exception() for task in tasks.values()):
        _, pending = await asyncio.wait(pending, return_when=asyncio.FIRST_COMPLETED)
    if pending:
        await asyncio.wait(pending, timeout=_STRAGGLER_SECONDS)
    listed, unavailable = [], []
    for name, task in tasks.items():
        if task.cancel():
            unavailable.append({"server_name": name, "message": "It has not answered yet. Ask again."})
        elif error := task.exception():
            unavailable.append({"server_name": name, "message": str(error)})
        else:
            listed += [{"server_name": name, "tool_name": tool, **about} for tool, about in task.result().items()]
    return listed, unavailable


def _score(words: list[str], tool: Json) -> int:
    name, rest = tool["tool_name"].lower(), f"{tool['server_name']} {tool['description']}".lower()
    is_exact = re.findall(r"[^\W_]+", name) == words
    return 100 * is_exact + sum(3 * (word in name) + (word in rest) for word in words)
