"""The workstation, beside the scripted agents at a pace that can be followed."""

import asyncio
import contextlib
import signal

from pando.app.demo.director import Director
from pando.app.workstation.app import Workstation
from pando.app.workstation.code.reach import opened_code_screen
from pando.backend.host.client import HostClient
from pando.backend.model.refusal import Refusal

LABEL = "Demo · scripted agents"

_SECONDS_TO_LOOK = 2.0
_CHARACTERS_A_SECOND = 30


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
    followed: str | None = None

    async def say(text: str, fork: str | None) -> None:
        nonlocal followed
        # What the last step did stays in view for a moment, under its own words.
        await asyncio.sleep(_SECONDS_TO_LOOK)
        workstation.show_caption(LABEL, text)
        if fork not in (None, followed) and (code := opened_code_screen(workstation)):
            code.call_later(code.history.view_fork, followed := fork)
        await asyncio.sleep(len(text) / _CHARACTERS_A_SECOND)

    workstation.show_caption(LABEL, "Two agents follow fixed steps, and call no model. Their calls to Pando are real.")
    try:
        with HostClient(workstation.locations) as client:
            # The host must not come back once the demo has stopped it.
            client.starts_host = False
            director = Director(client, say)
            await director.work()
            await director.await_decisions()
    except Refusal as refusal:
        workstation.show_caption(LABEL, f"The script cannot go on, but you can look around. {refusal.message}")
