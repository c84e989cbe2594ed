"""Pairing by keys and mouse, with an agent whose every text holds markup and terminal escapes."""

import asyncio
import re

from pando.app.workstation.actions import all_actions, screen_actions
from pando.app.workstation.help_texts import HELP
from pando.backend.host.client import HostClient
from pando.backend.model.replies.jobs import SwitchSettings
from pando.backend.workspace.locations import Locations
from support.workstation import asynchronous, workstation_on

NAME = "[/a][b]"
NASTY, SHOWN = "[/b]\x1b[2J\x9b\u202e", r"[/b]\x1b[2J\x9b\u202e"
PATH, PATH_SHOWN = "[i]\x1b]0;\x07.ts", r"[i]\x1b]0;\x07.ts"


@asynchronous
async def test_an_agent_is_watched_and_written_to_and_its_text_stays_text_on_every_screen(checkout):
    project = checkout({PATH: f"export function one() {{}} // {NASTY}\n"})
    agent = HostClient(Locations.of(project), NAME, is_session=True)

    async def call(tool, **arguments):
        return await asyncio.to_thread(agent.call, tool, arguments)

    async with workstation_on(project, (170, 40), notifications=True) as person:

        async def sees(*texts, where=None):
            for text in texts:
                await person.sees(text, where)
            assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]", person.text())

        await sees(PATH_SHOWN, where="#nodes")
        await person.press(">")
        assert "No agent has worked here" in person.told
        query = {"key": "one", "select": "symbols", "where": {"name": {"exact": "one"}}}
        symbol = (await call("browse-code", queries=[query]))["results"][0]["items"][0]
        await call("read-node", nodeIds=symbol["declarationNodeIds"])
        await call(NASTY)
        await call("insert", nodeId=symbol["declarationNodeIds"][0], position="after", code="export const two = 2;")
        job = await call("shell", action="start", command=f"tasks add '{NASTY}' >/dev/null; echo 'out {NASTY}'")
        await call("shell", action="status", jobId=job["jobId"], waitMs=30_000)
        await call("pano", action="save", payload={"title": "[/t] doc", "markdown": f"doc {NASTY}"})
        await call("task", action="create", payload={"title": "[/t] task", "body": NASTY})
        review_id = (await call("change", action="commit", message=f"title {NASTY}"))["reviewId"]
        await person.app.host.call("review-comment", reviewId=review_id, text=f"comment {NASTY}")
        await sees(f"{NAME} ● ", f"commit title {SHOWN}")

        agent.close()
        await sees(f"{NAME}  left", where="#activity")
        await person.answer("o", "one")
        await person.press(">")
        await sees(f"{NAME}  away", f"[x] ƒ one {PATH_SHOWN}:1")
        await person.press("enter")
        await sees("The message is empty")
        person.app.focused.insert(f"message {NASTY}")
        await person.press("enter")
        await person.click("5 Agents")
        await sees("− away", f"read ƒ one {PATH_SHOWN}:1", "1 refused", where="#agents")
        await sees(f"{SHOWN}  ✗ refused", " B ", where="#calls")
        await sees(f"○ {SHOWN}", where="#todo")
        await sees("goes with its next reply", f"message {SHOWN}", where="#messages")
        said = [each["message"] for each in (await call("history"))["notices"] if each["kind"] == "message"]
        assert len(said) == 1 and NASTY in said[0] and f"nodeId {symbol['declarationNodeIds'][0]}," in said[0]
        await sees("✓ delivered")

        await person.click("Allow changes", times=2)
        assert (await call("change", action="commit", message="Again"))["status"] == "refused"
        await person.press("k", "space")
        await sees(f"{NAME} (own)", where="#switches")
        assert (await person.app.host.ask("allow", SwitchSettings)).agents[0].network
        await person.press("?")
        await sees("Allow changes lets an agent")

        await person.press("escape", "ctrl+p")
        offered = {row.target[0].name for row in person.app.screen.choices.rows if row.target}
        assert offered == {action.name for action in screen_actions()}
        person.app.focused.value = "review-approve"
        await person.press("enter")
        await sees("Approve review 1?", f"title {SHOWN}")
        await person.press("escape")
        await sees(f"comment {SHOWN}", f"// {SHOWN}", PATH_SHOWN, NAME)
        await person.press("3")
        await sees("[/t] doc", r"doc [/b]\x1b[2J", "[/t] task")
        await person.answer("ctrl+p", "switch-toggle")
        assert "choose it, and press space" in person.told
        await sees(rf"out {SHOWN}", f"tasks add '{SHOWN}'", NAME)
        await person.press("5", "escape", "enter")
        await sees(f"one() {{}} // {SHOWN}", where="#detail")
    agent.close()


def test_help_is_kept_only_for_panes_that_exist():
    assert HELP.keys() <= {action.group for action in all_actions()}


def test_no_pane_takes_a_key_that_works_everywhere():
    keys = {True: set(), False: set()}
    for action in screen_actions():
        keys[action.group == "Everywhere"].update(action.binding.key.split(","))
    assert not keys[True] & keys[False]
