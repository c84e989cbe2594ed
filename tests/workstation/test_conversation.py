"""Starting and steering scripted agents by keys, on a real host."""

import asyncio
import re

from pando.backend.host.client import HostClient
from pando.backend.model.replies.started import StartedAgent
from pando.backend.started.conversations import Conversations
from pando.backend.started.roster import Roster
from pando.backend.workspace.locations import Locations
from support.projects import Project
from support.started import add_recipe, add_settings, rule, run_unconfined_if_need_be
from support.workstation import asynchronous, workstation_on

FILES = {"tsconfig.json": None, "a.txt": "one\ntwo\n"}
NASTY, SHOWN = "[/b]\x1b[2J\x9b\u202e\r**x", r"[/b]\x1b[2J\x9b\u202e\r**x"
WORK = rule(
    r"Change it",
    {"plan": {f"Step {NASTY}": "completed", "Test": "in_progress"}},
    {"think": NASTY},
    {"say": f"Said {NASTY}"},
    {"call": "edit", "with": {"file_path": "a.txt", "old_string": "two", "new_string": "three"}},
    {"call": "shell", "with": {"action": "run", "command": "echo out-$((6 * 7)); exit 4"}},
    {"shell": f"true '{NASTY}'"},
    {"say": "Finished."},
)


async def start(person, recipe, prompt, name):
    await person.press("s")
    while f"● {recipe}" not in person.text():
        await person.press("ctrl+n")
    person.app.focused.insert(prompt)
    await person.press("tab")
    person.app.focused.value = name
    await person.press("enter")


@asynchronous
async def test_an_agent_is_started_followed_to_its_work_and_given_attachments(checkout):
    run_unconfined_if_need_be()
    add_recipe("scripted", WORK)
    async with workstation_on(checkout(FILES), (80, 24)) as person:

        async def shows(text):
            await person.press("5", "G")
            await person.until(lambda: text in " ".join(person.text("#conversation").replace("│", "").split()))

        await person.press("5")
        await start(person, "scripted", "Change it", "ash")
        await person.sees("Finished.", "#conversation")
        shown = person.text("#conversation")
        assert all(text in shown for text in (f"✓ Step {SHOWN}", f"∴ {SHOWN}", f"● Said {SHOWN}", "◐ Test", "exit 4"))
        assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", person.text())
        await person.sees("idle", "#conversation")

        await person.press("K", "K", "space")
        assert "out-42" in person.text("#conversation")
        await person.press("enter")
        await person.sees("out-42", "#outputs")
        await person.press(">")
        await person.sees("[x] the output of echo out-")
        await person.write("Mend this.")
        await shows("Its output: out-42")

        await person.press("g", "J", "enter")
        await person.sees("+ three", "#detail")
        await person.press("G", ">")
        await person.sees("[x] the hunk at a.txt:1 +1 -1")
        await person.write("Why this?")
        await person.press("escape")
        assert person.app.current_mode == "5"
        await shows("this hunk of a.txt: @@ from line 1 @@ one -two +three")

        await person.press("1", "escape")
        await person.until(lambda: person.code.nodes.spot)
        await person.press(">")
        await person.write("And this?")
        await shows("They attached a.txt (documentId")

        await person.press("i")
        await person.write("Last [b]words")
        await person.press("escape")
        await shows("Heard: The person says: Last [b]words")
        assert person.app.screen.prompt.text == ""


@asynchronous
async def test_a_turn_is_interrupted_and_the_agent_stopped_and_resumed(checkout):
    run_unconfined_if_need_be()
    add_recipe("scripted", rule("Wait", {"say": "Half a "}, {"sleep": 600}))
    async with workstation_on(checkout(FILES)) as person:
        await person.press("5")
        await start(person, "scripted", "Wait", "ash")
        await person.sees("● Half a", "#conversation")
        await person.sees("● working", "#agents")
        await person.press("i")
        person.app.focused.insert("Unsent")
        await person.press("ctrl+c")
        await person.sees("The turn was interrupted.", "#conversation")
        assert person.app.focused.text == "Unsent"

        await person.press("escape")
        await start(person, "scripted", "Wait", "elm")
        await person.sees("● Half a", "#conversation")
        assert "Unsent" not in person.text()
        await person.press("X")
        await person.sees("elm is in the middle of a turn")
        await person.press("y")
        await person.sees("− stopped", "#agents")
        await person.press("r")
        await person.sees("Heard: The person says: Go on where you left off.", "#conversation")
        assert "Its session was resumed." in person.text()
        await person.press("escape", "k")
        await person.sees("Unsent", "#prompt")
        await person.press("]")
        await person.sees("Calls of ash")


@asynchronous
async def test_a_recipe_that_is_not_installed_or_signed_in_says_what_to_do(checkout):
    run_unconfined_if_need_be()
    add_recipe("unsigned", signedIn=False)
    add_settings(missing={"command": "/nowhere/agent"})
    async with workstation_on(checkout(FILES), (140, 30)) as person:
        await person.press("5")
        await start(person, "missing", "Do it", "ash")
        await person.sees("`command` under [agents.missing]")
        await person.press("ctrl+n")
        while "● unsigned" not in person.text():
            await person.press("ctrl+n")
        await person.press("enter")
        await person.sees("unsigned is not signed in. Give it its key", "#conversation")
        assert "┃ Do it" in person.text()


@asynchronous
async def test_a_long_conversation_is_paged_and_searched(checkout):
    opened = Project(checkout(FILES))
    for name, count in (("ash", 1500), ("elm", 3)):
        opened.workspace.store.agents.register(name)
        agent = StartedAgent(name, "gone", "main", "stopped", "Talk", opened.workspace.now())
        opened.workspace.service(Roster).add(agent)
        for number in range(1, count + 1):
            detail = "a\nthe Needle\n" if number in (2, 700) else ""
            opened.workspace.service(Conversations).add(name, "tool", f"{name} <{number}>", detail=detail)
    opened.close()

    def in_sight():
        return [int(each) for each in re.findall(r"<(\d+)>", person.text("#conversation"))]

    async with workstation_on(opened.checkout, (100, 60)) as person:
        await person.press("5")
        await person.sees("ash <1500>")
        await person.press("enter")
        pane = person.app.screen.conversation
        for key, direction in (("pageup", -1), ("pagedown", 1)):
            for _ in range(15):
                before = pane.target.number
                await person.press(key)
                assert pane.target.number == before + direction * (pane.size.height - 1)
                assert in_sight() == list(range(in_sight()[0], in_sight()[0] + pane.size.height))
        assert pane.target.number == 1500 and "G follows" not in person.text()
        await person.press("g")
        assert in_sight()[0] == 1 and "1 of 1,500 · G follows" in person.text()

        await person.answer("/", "needle")
        await person.sees("hit 1 of 3")
        assert 700 in in_sight() and "the Needle" in person.text()
        await person.press("n", "n")
        assert "elm <2>" in person.text() and "the Needle" in person.text()


@asynchronous
async def test_a_hunk_of_a_review_goes_to_an_agent_in_its_own_terminal_before_code_was_ever_shown(checkout):
    project = checkout(FILES)
    with HostClient(Locations.of(project), "own", is_session=True) as own:
        await asyncio.to_thread(own.require, "edit", {"file_path": "a.txt", "content": "one\n2\n"})
        await asyncio.to_thread(own.require, "change", {"action": "commit", "message": "Digits"})
        async with workstation_on(project) as person:
            await person.press("2")
        async with workstation_on(project) as person:
            await person.sees("Digits", "#summary")
            await person.press(">")
            await person.sees("nothing: go to a node")
            await person.press("escape", "enter", ">")
            await person.write("Spell it.")
            await person.press("6")
            await person.sees("+ 2", "#work-diff")
            await person.press(">")
            await person.sees("[x] the hunk at a.txt:1")
            await person.press("escape", "5")
            await person.sees("↳ a hunk of a.txt", "#messages")
            await person.sees("snapshot 2", "#calls")
            await person.click("snapshot 2", times=2)
            await person.sees("Change 2")
        notices = (await asyncio.to_thread(own.require, "history", {}))["notices"]
    assert notices[-1]["message"].endswith("this hunk of a.txt:\n@@ from line 1 @@\n one\n-two\n+2")
