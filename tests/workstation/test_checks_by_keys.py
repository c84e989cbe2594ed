"""A failed check, from the command line and by keys."""

import asyncio

from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations
from support.processes import pando
from support.workstation import asynchronous, workstation_on

COMMAND = "grep -q good value || ! echo expected good"


def break_it(project):
    with HostClient(Locations.of(project), "helper") as agent:
        for path in ("one", "value", "three"):
            agent.require("edit", {"file_path": path, "content": "bad\n"})
        agent.require("change", {"action": "commit", "message": "Three edits"})
    printed = pando(project, "review", "check", "1", status=1).stdout
    assert "Check test: failed" in printed and "`pando review revert 1 3`" in printed


@asynchronous
async def test_the_edit_that_broke_a_check_is_shown_and_reverted(checkout):
    project = checkout({"tsconfig.json": None, ".pando.toml": f'[checks]\ntest = "{COMMAND}"\n', "value": "good\n"})
    await asyncio.to_thread(break_it, project)
    found = await asyncio.to_thread(pando, project, "bisect", COMMAND)
    assert "`pando fork revert 3`" in found.stdout
    async with workstation_on(project) as person:
        await person.press("2")
        await person.sees("✗ test failed")
        await person.sees("Snapshot 3 (")
        await person.sees("│ expected good")
        await person.press("a", "y")
        await person.sees("Approve what fails its checks?")
        await person.press("enter", "u", "y")
        await person.sees("✓ test passed")
        await person.press("a", "y")
        await person.sees("approved")
        await person.press("%", *"true", "enter")
        await person.sees("It passes on snapshot")
    assert (project / "value").read_text() == "good\n" and (project / "three").exists()
