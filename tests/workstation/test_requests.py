"""Answering requests, by keys and by commands, on a real host."""

import asyncio

from pando.backend.model.replies.requests import Choice
from pando.backend.workspace.person_requests import NO, Requests
from support.processes import pando
from support.projects import Project
from support.workstation import asynchronous, workstation_on


@asynchronous
async def test_a_request_stays_on_screen_until_it_is_answered(checkout):
    opened = Project(checkout({"tsconfig.json": None, "a.txt": "a\n"}))
    for name in ("ash", "elm"):
        detail = "\n".join(f"+ [b]line {number}" for number in range(60))
        choices = [NO, Choice("yes", "g", "Go on")]
        opened.workspace.service(Requests).ask(name, "main", "trial", f"{name} asks.", choices, detail=detail)
    opened.close()
    async with workstation_on(opened.checkout, (80, 24)) as person:
        await person.sees("1 of 2: ash asks.")
        await person.press("A")
        assert "+ [b]line 0" in person.text() and "Go on" in person.text()
        await person.press("pagedown")
        assert "line 12" in person.text()
        await person.press("g")
        await person.sees("! elm asks.")
        listed = (await asyncio.to_thread(pando, opened.checkout, "requests", "--all")).stdout
        assert "1  ash asks. (yes)" in listed and "pando answer 2 yes  Go on" in listed
        await asyncio.to_thread(pando, opened.checkout, "answer", "2", "no")
    assert pando(opened.checkout, "requests").stdout == ""
