"""A walk through every screen while the demo's agents work, for the screenshots and for the screen snapshots."""

import asyncio

from benchmarks.harness import wait_until_indexed
from pando.app.demo.director import Director
from pando.app.demo.script import MERGED_CALL, SELLER, TIDIER
from pando.app.workstation.app import Workstation
from support.dispatch import Planner
from support.processes import eventually
from support.workstation import Person

WIDE, NARROW = (140, 32), (80, 24)


async def tour(locations, look, detours=(), **options):
    """By keys alone, until both reviews have landed. `look` is awaited with the person and the name of each view.

    `detours` are the names and keys of dialogs to open from Source. Nothing is under way while a view is looked at.
    """
    captions = []

    async def say(text, _):
        captions.append(text)

    # A file's nodes get their IDs when it is first parsed. With nobody asking yet, no race decides the order.
    await asyncio.to_thread(wait_until_indexed, locations)
    with Planner(locations.checkout) as host:
        async with Workstation(locations, **options).run_test(size=WIDE) as pilot:
            person, director = Person(pilot), Director(host, say)
            await person.sees("capture 8 files")
            await director.work()
            deciding = asyncio.create_task(director.await_decisions())
            await _at_rest(person, host)
            await person.sees("commit Add a sale price", "#activity")
            await _look_around(person, host, look, detours)

            await person.press("a")
            await look(person, "approval")
            await person.press("y")
            await asyncio.to_thread(eventually, lambda: host.forks() == ["main", SELLER], 180)
            await person.until(lambda: MERGED_CALL in "".join(captions))
            await asyncio.to_thread(eventually, lambda: host.agent(TIDIER)["state"] == "stopped")
            await resize(person, WIDE)
            await person.press("1")
            await person.until(lambda: len(person.code.history.entries) == 8)
            while person.app.focused is not person.code.history:
                await person.press("tab")
            await person.press("g", "enter", "G")
            await look(person, "merge")
            await person.press("A", "a")
            await person.sees("Approve review 2?")
            await person.press("y")
            await asyncio.wait_for(deciding, 180)


async def _at_rest(person, host):
    """Until both agents await their reviews, and the screen says so."""
    for task_id, name in enumerate((TIDIER, SELLER), 1):
        await asyncio.to_thread(host.rested, name)
        await asyncio.to_thread(host.reaches, task_id, "ongoing", "awaits you")
    await resize(person, WIDE)
    await person.until(lambda: person.text().count("○ idle") == 2 and len(person.app.inbox.due) == 2)


async def _look_around(person, host, look, detours):
    await person.press("G", "k")
    await look(person, "code")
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
    await asyncio.to_thread(host.hears, TIDIER, "I am a script")
    await _at_rest(person, host)
    screens = {"changes": ["6", "j", "j"], "agents": ["5"], "jobs": ["4", "j"], "pano": ["3"], "inbox": ["7"]}
    for name, keys in (screens | {"review": ["2", "G", "enter"]}).items():
        await person.press(*keys)
        await look(person, name)


async def resize(person, size):
    if tuple(person.app.size) != size:
        await person.pilot.resize_terminal(*size)
    await person.pilot.pause()
    await person.settle()
