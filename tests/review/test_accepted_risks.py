"""Accepted risks lead a review for as long as their edit is in it."""

import asyncio

import pytest

from support.processes import pando
from support.reviews import commit, edit, person
from support.workstation import asynchronous, workstation_on

ANIMALS = "class Duck:\n    def speak(self): return 1\ndef hear(animal): return animal.speak()\nprint(hear(Duck()))\n"


@pytest.fixture
def farm(project):
    return project({"tsconfig.json": None, "main.py": ANIMALS})


def risky(farm, **where):
    receipt = farm.rename("speak", "talk", accept=["untied-mention"], **where)
    assert receipt["acceptedRisks"], receipt
    return receipt["snapshotId"]


def risks(farm, review=None):
    shown = person(farm, "show", review or commit(farm, by=None, force=True)).get("acceptedRisks", [])
    return [(risk["code"], risk["author"], risk["snapshotId"], risk["places"][0]["line"]) for risk in shown]


def test_they_go_when_their_edit_is_rejected_reverted_or_undone_by_hand(farm):
    edit(farm, {"note.txt": "x"})
    expected = [("untied-mention", "tester", made := risky(farm), 3)]
    edit(farm, {"main.py": farm.text("main.py").replace("return 1", "return 2")})
    review = commit(farm)
    assert risks(farm, review) == expected
    person(farm, "mark", review, parts=["1"], rejected=True)
    assert risks(farm, review) == []
    person(farm, "mark", review, rejected=False)
    reverted = farm.ok("fork", action="revert", snapshotId=made)["snapshotId"]
    assert risks(farm) == []
    farm.ok("fork", action="revert", snapshotId=reverted)
    assert risks(farm) == expected
    edit(farm, {"main.py": farm.text("main.py").replace("talk", "speak")})
    assert risks(farm) == []


@pytest.mark.parametrize("how", ["merge", "pick"])
def test_they_come_along_from_another_fork(farm, how):
    made = risky(farm, fork="ash", by="ash")
    edit(farm, {"note.txt": "x"})
    farm.ok("fork", action=how, **({"name": "ash"} if how == "merge" else {"snapshotId": made}))
    assert risks(farm) == [("untied-mention", "ash", made, 3)]


@asynchronous
async def test_they_lead_the_review_on_the_screen_and_in_the_command(farm):
    made = risky(farm)
    review = commit(farm)
    farm.close()
    shown = (await asyncio.to_thread(pando, farm.checkout, "review", "show", review)).stdout
    risk = shown.index(f"Accepted risk: untied-mention, by tester in snapshot {made} (rename speak")
    assert shown[:risk].count("\n") == 1 and shown[risk:].split("\n")[1].startswith("    main.py:3: ")

    async with workstation_on(farm.checkout, (80, 24)) as reader:
        await reader.press("2")
        await reader.sees("accepted the risk", "#summary")
        rows = reader.text("#summary").split("\n")
        assert f"! tester accepted the risk untied-mention in snapshot {made}" in rows[3]
        assert "main.py:3 " in "".join(rows[4:6])
        await reader.press("a")
        await reader.sees("It has 1 accepted risk.")
