"""The inbox, by keys on a real host."""

import asyncio

from pando.backend.host.client import HostClient
from pando.backend.model.replies.requests import Choice
from pando.backend.workspace.locations import Locations
from pando.backend.workspace.person_requests import NO, Requests
from support.processes import pando
from support.projects import Project
from support.started import add_recipe, rule, run_unconfined_if_need_be
from support.workstation import asynchronous, workstation_on

FILES = {"tsconfig.json": None, "a.txt": "a\n"}


@asynchronous
async def test_a_request_stays_on_screen_until_it_is_answered(checkout):
    opened = Project(checkout(FILES))
    for name in ("ash", "elm", "oak"):
        detail = "\n".join(f"+ [b]line {number}" for number in range(60))
        choices = [NO, Choice("yes", "g", "Go on")]
        opened.workspace.service(Requests).ask(name, "main", "trial", f"{name} asks.", choices, detail=detail)
    opened.close()
    async with workstation_on(opened.checkout, (80, 24)) as person:
        await person.sees("1 of 3: ash asks.")
        await person.press("A")
        await person.sees("+ [b]line 0")
        assert "Go on" in person.text("#ways") and "more rows" in person.text("#item")
        await person.press("space")
        assert "line 12" in person.text()

        # A key that is pressed twice must not answer the next request too.
        await person.press("g", "g")
        await person.sees("Go on. A goes to the next.")
        listed = (await asyncio.to_thread(pando, opened.checkout, "requests", "--all")).stdout
        assert "1  ash asks. (yes)" in listed and "pando answer 2 yes  Go on" in listed

        # Nor must one that comes just after the request in sight has gone.
        await person.press("A")
        assert "elm asks." in person.text("#item") and "line 0" in person.text("#item")
        await asyncio.to_thread(pando, opened.checkout, "answer", "2", "no")
        await person.sees("It no longer waits")
        await person.press("n", "escape")
        await person.sees("! oak asks.")
        assert "History" in person.text()

        await person.press("A", "enter")
        assert "7 Inbox !1" in person.text("TopBar")
        await person.press("enter")
        await person.sees("History")
        await person.press("A")
        assert person.told == "Nothing needs you."
    assert "3  oak asks. (no)" in pando(opened.checkout, "requests", "--all").stdout


@asynchronous
async def test_one_key_goes_through_all_that_agents_of_both_kinds_need(checkout):
    run_unconfined_if_need_be()
    add_recipe(
        "scripted",
        rule("Write", {"write": "a.txt", "text": "-- b\n", "ask": True}, {"say": "Written: $RESULT"}),
        rule("Crash", {"say": "Oh."}, {"exit": 3, "text": "TypeError: x"}),
    )
    project = checkout(FILES)
    with HostClient(Locations.of(project), "own", is_session=True) as own:

        async def call(tool, **arguments):
            return await asyncio.to_thread(own.require, tool, arguments)

        async with workstation_on(project, (80, 24)) as person:

            async def waits(count):
                await person.until(lambda: len(person.app.inbox.due) == count)

            await person.sees("@ 1", "#history")
            await person.app.host.call("agent-start", recipe="scripted", name="ash", prompt="Write")
            await waits(1)
            await person.app.host.call("agent-start", recipe="scripted", name="elm", prompt="Crash")
            await waits(2)
            for question in ("Red?", "Why?"):
                await call("task", action="ask", payload={"question": question, "options": ["Yes", "No"], "waitMs": 0})
            await call("edit", file_path="own.txt", content="mine\n")
            await call("change", action="commit", message="Add mine")
            await waits(5)

            await person.press("A")
            await person.sees("1 + -- b", "#item")
            assert "1 - a" in person.text("#item")
            await person.press("y", "A")
            await person.sees("TypeError: x", "#item")
            await person.press("n", "A")
            await person.sees("own asks: Red?", "#item")
            # The digit of an option is a screen's key.
            await person.press("2")
            await person.sees("Queue")
            await person.press("A", "b", "A", "s")
            await person.write("Because.")
            heard = " ".join(each["message"] for each in (await call("history"))["notices"])
            assert all(text in heard for text in ("says: No\n", "says: Because."))

            await waits(2)
            await person.press("A")
            await person.sees("Add mine", "#summary")
            await person.press("a", "y")
            await waits(1)
            assert (project / "own.txt").read_text() == "mine\n"
            await person.sees("ash says: Written")
            await person.press("A")
            await person.sees("Written: Written.", "#conversation")
            await waits(0)


@asynchronous
async def test_a_blocked_task_is_a_question_until_the_person_has_replied(checkout):
    project = checkout(FILES)
    with HostClient(Locations.of(project), "own", is_session=True) as own:

        async def task(action, **payload):
            return await asyncio.to_thread(own.require, "task", {"action": action, "payload": payload})

        number = (await task("create", title="Paint it"))["id"]
        await task("reply", id=number, text="Which wall?")
        await task("updateStatus", id=number, status="blocked")
        async with workstation_on(project, (80, 24)) as person:
            await person.sees("own asks: Which wall?")
            await person.press("A", "o")
            await person.sees("Which wall?", "#task")
            await person.press("1", "A", "s")
            await person.write("The north one.")
            assert "History" in person.text() and not person.app.inbox.items
            assert (await task("get", id=number))["replies"][-1]["text"] == "The north one."


@asynchronous
async def test_conflicts_lead_to_where_they_are_resolved(checkout):
    project = checkout(FILES)
    async with workstation_on(project, (80, 24)) as person:
        await person.sees("@ 1", "#history")
        for name in ("ash", "elm"):
            await person.app.host.call("fork", action="new", name=name)
        await person.app.host.on("elm").call("edit", file_path="a.txt", content="elm\n")
        (project / "a.txt").write_text("mine\n")
        await person.press("ctrl+s")
        await person.sees("Fork elm is behind the checkout. It conflicts with the base")
        await person.press("A", "enter")
        await person.sees("Forks")
        await person.press("u")
        await person.sees("as marked drafts")
        await person.press("m")
        await person.until(lambda: [item.key for item in person.app.inbox.due] == ["marked elm"])
        while len(person.app.screen_stack) > 1:
            await person.press("escape")
        await person.press("A")
        await person.sees("Conflict 1 of 1")
        await person.press("o")
        await person.until(lambda: not person.app.inbox.items)
