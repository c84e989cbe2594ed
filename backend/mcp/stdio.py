"""MCP over standard input and output."""

import asyncio
import io
import json
import signal
import sys
import threading

import anyio
import mcp_types as types
from mcp.server.stdio import stdio_server

from pando.backend.mcp.outbox import Outbox
from pando.backend.mcp.server import Bridge


def serve_stdio(bridge: Bridge) -> None:
    output = _Output(bridge.outbox)

    async def run() -> None:
        streams = anyio.wrap_file(_Input(bridge.outbox, output)), anyio.wrap_file(output)
        async with stdio_server(*streams) as (incoming, outgoing):
            await bridge.server.run(incoming, outgoing, bridge.server.create_initialization_options())

    # An orderly exit would wait for the thread that reads the input. Nothing here needs saving.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        asyncio.run(run())
    finally:
        bridge.close()


class _Output(io.StringIO):
    """Each write is one whole message."""

    def __init__(self, outbox: Outbox) -> None:
        super().__init__()
        self._outbox = outbox
        self._lock = threading.Lock()

    def write(self, line: str) -> int:
        with self._lock:
            sys.stdout.buffer.write(line.encode())
            sys.stdout.buffer.flush()
        if self._outbox.awaited and "result" in (message := json.loads(line)):
            self._outbox.note_written(message["id"])
        return len(line)


class _Input(io.StringIO):
    """Answers the lines that are no message at all, which the library passes over in silence."""

    def __init__(self, outbox: Outbox, output: _Output) -> None:
        super().__init__()
        self._outbox = outbox
        self._output = output

    def readline(self, size: int = -1, /) -> str:  # type: ignore[override]
        line = sys.stdin.buffer.readline(size).decode(errors="replace")
        if line.strip():
            self._look_at(line)
        return line

    def _look_at(self, line: str) -> None:
        try:
            message = json.loads(line)
        except json.JSONDecodeError:
            self._refuse(types.PARSE_ERROR, "Parse error")
            return
        except (ValueError, RecursionError):
            # The library answers what is too deep or too large.
            return
        match message:
            case {"method": "tools/call", "id": str() | int() as request_id}:
                self._outbox.note_call(request_id)
            case {"method": "notifications/cancelled", "params": {"requestId": str() | int() as request_id}}:
                self._outbox.note_cancelled(request_id)
            case {"method": _} | {"result": _} | {"error": _}:
                pass
            case _:
                self._refuse(types.INVALID_REQUEST, "Invalid request")

    def _refuse(self, code: int, message: str) -> None:
        error = {"jsonrpc": "2.0", "id": None, "error": {"code": code, "message": message}}
        self._output.write(json.dumps(error) + "\n")
