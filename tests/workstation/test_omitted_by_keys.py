"""Including by keys what a review omits."""

import asyncio

from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations
from support.workstation import asynchronous, workstation_on


@asynchronous
async def test_omitted_files_are_shown_asked_about_and_included(checkout):
    project = checkout({".gitignore": "lib/\n", "src/a.txt": "a\n"})

    def work():
        with HostClient(Locations.of(project), "helper") as agent:
            command = "mkdir src/lib; echo 1 > src/lib/one.txt; echo decoy > src/ca.pem; echo one.txt > src/a.txt"
            assert agent.require("shell", {"action": "run", "command": command, "waitMs": 30000})["exitCode"] == 0
            agent.require("change", {"action": "commit", "message": "Use one"})

    await asyncio.to_thread(work)
    async with workstation_on(project) as person:
        await person.press("2")
        await person.sees("omits src/lib/one.txt: git ignores it, and the change uses it")
        await person.press("I", *"one", "enter")
        await person.sees("Review 2")
        await person.press("a")
        await person.sees("It omits 1 ignored file that came with it: src/ca.pem.")
        await person.press("i", "enter")
        await person.sees("Review 3")
        await person.press("a", "y")
        await person.sees("approved")
    assert (project / "src/lib/one.txt").exists() and (project / "src/ca.pem").exists()
