"""Driving the workstation by keys, against a real host, and reading what it draws."""

import asyncio
import contextlib
import functools
import gc
import itertools
from unittest import mock

from pando.app.workstation.app import Workstation
from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations


def asynchronous(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        # Each full collection would walk all that earlier tests left, and drawing sets off many.
        gc.freeze()
        try:
            asyncio.run(test(*arguments, **fixtures))
        finally:
            gc.unfreeze()

    return run


def is_asking(worker):
    """Whether it waits for the person to answer a dialog."""
    awaited = worker._task.get_coro()
    while awaited and getattr(awaited, "__name__", "") != "push_screen_wait":
        awaited = getattr(awaited, "cr_await", None)
    return bool(awaited)


class Person:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app
        self._painted = asyncio.Event()
        self.app.post_display_hook = self._painted.set

    @property
    def code(self):
        return self.app.get_screen_stack("1")[0]

    async def settle(self):
        """Until no worker, message or layout is left, since each can lead to the next."""
        quiet, rounds = 0, itertools.count()
        while quiet < 2:
            await self.pilot.pause(0)
            workers = [worker for worker in self.app.workers if worker.group != "connect" and not is_asking(worker)]
            # A job that prints without end keeps the screen busy for good.
            quiet = 0 if workers or (self._is_laying_out() and next(rounds) < 20) else quiet + 1
            while tasks := [each._task for each in workers if not (each._task.done() or is_asking(each))]:
                await asyncio.wait(tasks, timeout=0.05)

    def _is_laying_out(self):
        screen = self.app.screen
        nodes = (self.app, *screen.walk_children(with_self=True))
        return screen._layout_required or screen._callbacks or any(node.message_queue_size for node in nodes)

    async def press(self, *keys):
        for key in keys:
            # The pilot's own `press` polls until the process is idle, twice for each key.
            with mock.patch("textual.app.wait_for_idle", lambda _: asyncio.sleep(0)):
                await self.pilot.press(key)
            await self.settle()

    async def answer(self, key, text):
        """Open a dialog, fill it and accept."""
        await self.press(key)
        self.app.focused.value = text
        await self.press("enter")

    async def write(self, text):
        """Into the text box that has the focus, and send it."""
        self.app.focused.insert(text)
        await self.press("enter")

    async def until(self, condition):
        """The limit only ends a test that has failed."""
        try:
            async with asyncio.timeout(120):
                while not condition():
                    await asyncio.sleep(0.02)
        except TimeoutError:
            raise AssertionError(f"It never happened:\n{self.text()}") from None
        await self.settle()

    async def click(self, text, **options):
        y, line = next((y, line) for y, line in enumerate(self.text().split("\n")) if text in line)
        await self.pilot.click(offset=(line.index(text), y), **options)
        await self.settle()

    async def sees(self, text, where=None):
        await self.painted(text, where)
        await self.settle()

    async def painted(self, text, where=None):
        """Wait for what another process does. The limit only ends a test that has failed."""
        try:
            async with asyncio.timeout(60):
                while text not in self.text(where):
                    self._painted.clear()
                    await self._painted.wait()
        except TimeoutError:
            raise AssertionError(f"{text!r} never showed:\n{self.text()}") from None

    def strips(self):
        return self.app.screen._compositor.render_strips()

    def text(self, where=None):
        """The whole screen, or the pane that a selector names."""
        strips = self.strips()
        if where:
            x, y, width, height = self.app.screen_stack[0].query_one(where).region
            strips = [strip.crop(x, x + width) for strip in strips[y : y + height]]
        return "\n".join(strip.text for strip in strips)

    @property
    def reading(self):
        source = self.code.detail.source
        assert source.display and source.path in self.text("#detail")
        return f"{source.path}:{source.cursor + 1}"

    @property
    def told(self):
        return [each.message for each in self.app._notifications][-1]


@contextlib.asynccontextmanager
async def workstation_on(project, size=(150, 30), **options):
    async with Workstation(Locations.of(project)).run_test(size=size, **options) as pilot:
        await pilot.pause(0)
        yield Person(pilot)


async def rename(project, name, to, by="helper"):
    def work():
        with HostClient(Locations.of(project), by) as agent:
            query = {"key": "found", "select": "symbols", "where": {"name": {"exact": name}}}
            items = agent.require("browse-code", {"queries": [query]})["results"][0]["items"]
            symbol = next(item for item in items if item["kind"] != "alias")
            return agent.call("rename-symbol-and-refs", {"symbolId": symbol["symbolId"], "newName": to})

    return await asyncio.to_thread(work)
