"""MCP over standard input and output."""

import asyncio

from mcp.server.stdio import stdio_server

from pando.backend.mcp.server import Bridge


def serve_stdio(bridge: Bridge) -> None:
    async def run() -> None:
        async with stdio_server() as (incoming, outgoing):
            await bridge.server.run(incoming, outgoing, bridge.server.create_initialization_options())

    try:
        asyncio.run(run())
    finally:
        bridge.close()
