"""Giving items to agents from the Pano screen, by keys."""

import asyncio

import pytest

from pando.backend.jobs.sandbox import why_bubblewrap_fails
from support.dispatch import COMMIT, Planner, add_worker, write
from support.started import rule
from support.workstation import asynchronous, workstation_on


@pytest.fixture
def planner(checkout, pando_home):
    if why_bubblewrap_fails():
        (pando_home / "config.toml").write_text("[jobs]\nconfine = false\n")
    add_worker()
    with Planner(checkout({"tsconfig.json": None, "notes.md": "one\n"})) as planner:
        yield planner


async def choose(person, offered, *keys):
    await person.sees(offered)
    await person.press(*keys)


@asynchronous
async def test_a_checklist_is_handed_out_and_cancelled_and_its_items_given_singly(planner):
    planner.save("- [ ] Hold\n- [ ] Idle [/b]\n- [ ] Idle too (after 1)\n")
    async with workstation_on(planner.folder, size=(120, 30)) as person:
        await person.press("3")
        await choose(person, "0/3", "enter", "H")
        await choose(person, "Hand the checklist out to", *"scr", "enter")
        await person.sees("3. Idle too · after 1")
        await person.answer("l", "1")
        await choose(person, "at most 1 at once", "enter")
        await person.sees("Hold → scripted-a ◐ Ongoing")
        await person.sees("Not started · It waits for “Hold”.")
        await asyncio.to_thread(planner.hears, "scripted-a", "Holding.")

        await person.press("X")
        await choose(person, "Cancel the checklist", "c")
        await person.sees("Blocked · scripted-a was stopped.")
        assert person.told.startswith("Withdrew 2 items.")

        await person.press("J", "J", "w")
        await choose(person, "Give “Idle [/b]” to", "enter")
        await choose(person, "Start an agent for the task", *" now", "enter")
        await person.sees("scripted-b has ended its turn")
        assert "Idle [/b] now" in planner.entries("scripted-b", "person")[0]["text"]
        await person.press("tab", "w")
        await choose(person, "scripted-a  stopped", *"scripted-a", "enter")
        await person.until(lambda: "scripted-b" not in person.text("#tasks"))
        await person.press("a")
        await person.sees("Nothing to do.", "#conversation")
        assert person.app.screen.chosen == "scripted-a"


@asynchronous
async def test_rivals_are_compared_side_by_side_and_one_is_taken(planner):
    add_worker(rule("Task 1", write("notes.md", "uno\n"), COMMIT), name="spanish")
    add_worker(rule("Task 1", write("notes.md", "eins\n"), COMMIT), name="german")
    planner.task("create", title="Translate")
    async with workstation_on(planner.folder, size=(120, 30)) as person:
        await person.press("3", "tab")
        await choose(person, "Translate", "w")
        await choose(person, "Several new agents", "down", "enter")
        await choose(person, "Agent 1", *"spa", "enter")
        await choose(person, "Agent 2", *"ger", "enter")
        await choose(person, "Start these 2", "enter")
        await choose(person, "2 of 2 can be compared", "v")
        await person.sees("+ eins")
        assert any("+ uno" in line and "+ eins" in line for line in person.text().split("\n"))
        await person.press("tab", "t")
        await choose(person, "Take german-a?", "y")
        await person.sees("2 Review")
        assert person.app.screen.queue.current.author == "german-a" and planner.forks() == ["main", "german-a"]
