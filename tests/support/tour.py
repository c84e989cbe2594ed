"""A walk through every screen while the demo's script works, for the screenshots and for the screen snapshots."""

import asyncio

from benchmarks.harness import wait_until_indexed
from pando.app.demo.client import connected
from pando.app.demo.script import Script
from pando.app.workstation.app import Workstation
from support.workstation import Person

WIDE, NARROW = (140, 32), (80, 24)


async def _without_a_pause(_):
    pass


async def tour(locations, look, detours=(), **options):
    """By keys alone, up to the approval. `look` is awaited with the person and the name of each view.

    `detours` are the names and keys of dialogs to open from Source.
    """
    # A file's nodes get their IDs when it is first parsed. With nobody asking yet, no race decides the order.
    await asyncio.to_thread(wait_until_indexed, locations)
    async with Workstation(locations, **options).run_test(size=WIDE) as pilot, connected(locations) as client:
        person, script = Person(pilot), Script(client, _without_a_pause)
        await person.sees("5 Agents ●1")
        await script.edit()
        await person.sees("snapshot 7 ✓", "#activity")
        await person.press("G", "k")
        await look(person, "code")
        await person.press("@")
        await person.answer("o", "discount")
        await look(person, "source")
        for name, key in detours:
            await person.press(key)
            await look(person, name)
            await person.press("escape")

        await person.press(">")
        person.app.focused.insert("Next, round this to whole cents.")
        await look(person, "message")
        await person.press("enter")
        waiting = asyncio.create_task(script.await_decision(await script.hand_in()))
        await resize(person, WIDE)
        await person.sees("◌ waiting")
        screens = {"changes": ["6", "j", "j"], "agents": ["5"], "jobs": ["4", "j"], "pano": ["3"]}
        for name, keys in (screens | {"review": ["2", "enter"]}).items():
            await person.press(*keys)
            await look(person, name)
        await person.press("a")
        await look(person, "approval")
        await person.press("y")
        await asyncio.wait_for(waiting, 60)


async def resize(person, size):
    if tuple(person.app.size) != size:
        await person.pilot.resize_terminal(*size)
    await person.pilot.pause()
    await person.settle()
