"""Accepted risks lead a review for as long as their edit is in it."""

import pytest

from support.reviews import commit, edit, person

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
