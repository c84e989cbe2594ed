"""A workstation that tells when it has painted."""

import asyncio
import statistics
import time
from collections.abc import Callable

from textual import events

from pando.app.workstation.app import Workstation
from pando.backend.workspace.locations import Locations

_KEY_REPEAT_SECONDS = 0.033


class Watched(Workstation):
    def __init__(self, locations: Locations) -> None:
        super().__init__(locations)
        self.painted = asyncio.Event()

    def post_display_hook(self) -> None:
        self.painted.set()

    async def painted_when(self, condition: Callable[[], object]) -> None:
        while True:
            self.painted.clear()
            await asyncio.wait_for(self.painted.wait(), 60)
            if condition():
                return

    async def key_milliseconds(self, keys: list[str], position: Callable[[], int]) -> float:
        """The 95th percentile, at the pace of a held key."""
        times = []
        for key in keys:
            before, started = position(), time.perf_counter()
            self.post_message(events.Key(key, key if len(key) == 1 else None))
            await self.painted_when(lambda: position() != before)  # noqa: B023
            times.append(time.perf_counter() - started)
            await asyncio.sleep(_KEY_REPEAT_SECONDS - times[-1])
        return 1000 * statistics.quantiles(times, n=20)[-1]
