"""The workstation, beside the scripted client at a pace that can be followed."""

import asyncio
import contextlib
import signal

from mcp import MCPError

from pando.app.demo.client import NAME, connected
from pando.app.demo.script import Script
from pando.app.workstation.app import Workstation
from pando.backend.model.refusal import Refusal

LABEL = "Demo · scripted client"

_SECONDS_TO_LOOK = 2.0
_CHARACTERS_A_SECOND = 40


async def show(workstation: Workstation) -> None:
    """Until the person quits, or the terminal closes."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(number, workstation.exit)
    script = asyncio.create_task(_play(workstation))
    try:
        await workstation.run_async()
    finally:
        script.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await script


async def _play(workstation: Workstation) -> None:
    async def say(text: str) -> None:
        # What the last step did stays in view for a moment, under its own words.
        await asyncio.sleep(_SECONDS_TO_LOOK)
        workstation.show_caption(LABEL, text)
        await asyncio.sleep(len(text) / _CHARACTERS_A_SECOND)

    opening = f"The agent “{NAME}” follows fixed steps. Its MCP calls are real, on a throw-away project."
    workstation.show_caption(LABEL, opening)
    try:
        async with connected(workstation.locations) as client:
            script = Script(client, say)
            await script.edit()
            await script.await_decision(await script.hand_in())
    except* (Refusal, MCPError) as failures:
        workstation.show_caption(LABEL, f"The script cannot go on, but you can look around. {_first(failures)}")


def _first(failure: BaseException) -> BaseException:
    return _first(failure.exceptions[0]) if isinstance(failure, BaseExceptionGroup) else failure
