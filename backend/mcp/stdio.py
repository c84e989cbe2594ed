"""MCP over standard input and output."""

import asyncio
import signal

from mcp.server.stdio import stdio_server

from pando.backend.mcp.server import Bridge


def serve_stdio(bridge: Bridge) -> None:
    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await bridge.server.run(incoming, outgoing, bridge.server.create_initialization_options())

    # An orderly exit would wait for the thread that reads the input. Nothing here needs saving.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        asyncio.run(run())
    finally:
        bridge.close()
