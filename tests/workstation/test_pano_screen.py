"""The Pano screen, by keys and mouse, with an agent in another workspace."""

import asyncio
import sys

import pytest

from pando.backend.host.client import HostClient
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.workspace import system_clock
from support.projects import write_files
from support.workstation import asynchronous, workstation_on


@pytest.fixture
def shop(tmp_path, clock):
    clock.now = system_clock()
    return write_files(tmp_path / "shop", {"a.ts": "\nexport function greet() {}\n"})


@asynchronous
async def test_an_assigned_item_is_ticked_when_another_workspace_completes_it(shop, api):
    async with workstation_on(shop, size=(120, 30)) as person:
        await person.press("3")
        await person.sees("No docs yet")
        await person.answer("n", "Release [/b]")
        person.app.focused.text = "- [ ] backend\n- [ ] docs\n"
        await person.press("ctrl+s")
        await person.sees("0/2")

        await person.pilot.press("j", "m")
        await choose(person, "Assign to a workspace", "a")
        await choose(person, "@api  no agent is listening", "enter")
        await person.sees("@api ○ Not started")
        assert "No agent is listening" in person.told

        task = (await asyncio.to_thread(api.task, "wait"))["task"]
        api.task("updateStatus", id=task["id"], status="blocked")
        api.task("reply", id=task["id"], text="Which **port**?")
        await person.sees("Pano !1")
        await person.press("tab", "enter")
        await person.sees("Which port?")
        await write(person, "r", "Reply to", "8080", "enter")
        assert "8080" in api.task("updateStatus", id=task["id"], status="completed")["notices"][0]["message"]
        await person.press("escape")
        await person.sees("[x] backend")
        assert "1/2" in person.text() and "Release [/b]" in person.text()

        await person.press("space")
        await person.sees("@api ✓ Completed · not ticked")
        await person.click("[ ] docs")
        await person.sees("[x] docs")
        await person.press("enter")
        await person.sees("version 4")
        await person.press("J", "J", "x")
        await person.sees("[ ] docs")

        await person.pilot.press("c")
        await choose(person, "Name a workspace", "@", "a")
        await choose(person, "tab completes: @api", "tab", "h", "i", "enter")
        await person.sees("Pano: Release")
        assert api.pano("read", id="1", includeComments=True)["comments"][0]["comment"] == "@api hi"


async def shows(person, text):
    """As `sees`, while a worker is waiting for the person's answer."""
    async with asyncio.timeout(60):
        while text not in person.text():
            await person.pilot.pause()


async def choose(person, offered, *keys):
    await shows(person, offered)
    await person.pilot.press(*keys)


async def write(person, key, heading, text, send):
    await person.pilot.press(key)
    await shows(person, heading)
    setattr(person.app.focused, "text" if hasattr(person.app.focused, "text") else "value", text)
    await person.pilot.press(send)
    await person.settle()


@asynchronous
async def test_a_conflict_keeps_the_persons_text(shop, api, tmp_path, monkeypatch):
    doc = api.save("first\r\n")
    script = write_files(tmp_path, {"editor.py": "import sys; open(sys.argv[1], 'a').write('edited')"}) / "editor.py"
    monkeypatch.delenv("VISUAL", raising=False)
    monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")
    async with workstation_on(shop, size=(80, 24)) as person:
        await person.press("3")
        await person.sees("first")
        await person.press("e")
        await person.sees("first edited")
        assert api.markdown(doc) == "first\r\nedited"

        await person.press("i")
        assert "3 Pano" in person.text() and "^s saves" in person.text()
        person.app.focused.text = "mine \x1b[2J"
        api.save("theirs", id=doc["id"], version=2)
        await person.pilot.press("ctrl+s")
        await choose(person, "was changed while you wrote", "k")
        await person.sees("mine �[2J")
        await person.press("escape", "k")
        await person.pilot.press("ctrl+s")
        await choose(person, "Replace version 3", "n")
        await person.sees("2 docs")
        assert (api.markdown(doc), api.markdown({"id": "2"})) == ("theirs", "mine \x1b[2J")
        assert "\x1b" not in person.text()

        await person.pilot.press("D")
        await choose(person, "for good", "d")
        await person.sees("1 doc ")


@asynchronous
async def test_cards_reflow_and_a_doc_has_files_and_links(shop, api, tmp_path):
    api.save("pando://snapshot/1", title="Foreign")
    with HostClient(Locations.of(shop), "bot") as bot:
        query = {"key": "found", "select": "symbols", "where": {"name": {"exact": "greet"}}}
        node = bot.require("browse-code", {"queries": [query]})["results"][0]["items"][0]["declarationNodeIds"][0]
        bot.require("rename-symbol-and-refs", {"symbolId": str(int(node) + 1), "newName": "hail"})
        bot.require("change", {"action": "commit", "message": "Rename greet"})
        markdown = (
            f"pando://snapshot/1\n\n[there](pando://node/{node})\n\n<pando://review/1>\n\n| a | b |\n|-|-|\n| `c` | d |"
        )
        bot.require("pano", {"action": "save", "payload": {"title": "Notes", "markdown": markdown}})
    write_files(tmp_path, {"in/log.txt": "log"})
    async with workstation_on(shop, size=(130, 30)) as person:

        def side_by_side():
            return any("Notes" in line and "Foreign" in line for line in person.text().split("\n"))

        await person.press("3")
        await person.sees("Foreign")
        assert side_by_side()
        await person.pilot.resize_terminal(60, 30)
        await person.settle()
        assert "Foreign" in person.text() and not side_by_side()
        await person.pilot.resize_terminal(130, 30)
        await person.answer("slash", "FOREIGN")
        assert "Notes" not in person.text()
        await person.press("enter", "J", "enter")
        assert "is in the workspace api" in person.told

        await person.press("escape", "escape", "h", "enter")
        await person.sees("c  │ d")
        await write(person, "a", "The path of a file", str(tmp_path / "in/log.txt"), "enter")
        await person.sees("3 bytes · attached")
        await person.press("J", "enter")
        assert person.app.screen is person.code and person.app.focused is person.code.history
        assert person.code.history.current.id == 1
        await person.press("3", "J", "enter")
        assert person.app.focused is person.code.detail.source and person.code.detail.source.cursor == 1
        await person.press("3", "J", "enter")
        assert person.app.screen.queue.current.title == "Rename greet"
        await person.press("3", "J")
        for told in ("Saved", "File exists"):
            await write(person, "s", "a new file's path", str(tmp_path), "enter")
            assert told in person.told
        assert (tmp_path / "log.txt").read_text() == "log"
