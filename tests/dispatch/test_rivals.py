"""One task for several agents, of which the person takes one."""

import json

from support.dispatch import COMMIT, add_worker, write
from support.processes import eventually, pando
from support.started import rule

_REPLY = {"call": "task", "with": {"action": "reply", "payload": {"id": "1", "text": "Mine is done."}}}


def rivals(person):
    return {rival["agent"]: rival for rival in person.ok("task-compare", taskId="1")["rivals"]}


def test_taking_one_drops_the_rest_and_loses_nothing(person):
    (person.folder / ".pando.toml").write_text('[checks]\ntest = "grep -q one notes.md"\n')
    same = write("same.md", "in both\n")
    add_worker(rule("Task 1", same, write("notes.md", "one\n2\n"), COMMIT, _REPLY, {"say": "Kept one."}), name="good")
    add_worker(rule("Task 1", same, write("notes.md", "1\n2\n"), COMMIT), name="bad")
    add_worker(rule("Task 1", {"write": "draft.md", "text": "half\n"}, {"say": "Busy."}, {"sleep": 600}), name="slow")
    pando(person.folder, "task", "new", "Count", "--start", "good", "--start", "bad", "--start", "slow")
    person.hears("slow-a", "Busy.")
    person.reaches(1, "ongoing", "2 of 3 can be compared")

    found = rivals(person)
    assert [(each["phase"], each["fileCount"]) for each in found.values()] == [("in-review", 2)] * 2 + [("working", 1)]
    assert [[check["state"] for check in each.get("checks", ())] for each in found.values()] == [
        ["passed"],
        ["failed"],
        [],
    ]
    printed = pando(person.folder, "task", "compare", "1").stdout
    assert "test: passed" in printed and "test: failed" in printed and "it says: Kept one." in printed
    news = [each["action"] for each in person.entries("bad-a", "news")]
    assert "check-failed" in news and "task-reply" not in news

    job = person.ok("shell", on="bad-a", action="start", command="sleep 600")
    assert person.refused("task-take", taskId="1", agent="good-a")["code"] == "in-use"
    assert person.refused("task-take", taskId="1", agent="nobody")["code"] == "not-found"
    assert person.agent("slow-a")["state"] == "working" and len(person.forks()) == 4
    person.ok("shell", action="cancel", jobId=job["jobId"])

    taken = json.loads(pando(person.folder, "task", "take", "1", "good-a", "--json").stdout)
    assert person.forks() == ["main", "good-a"] and person.task("get", id="1")["givenTo"] == ["good-a"]
    assert [person.agent(name)["state"] for name in ("bad-a", "slow-a")] == ["stopped"] * 2
    assert [each["reviewId"] for each in person.ok("review-list", state="open")["reviews"]] == [taken["reviewId"]]
    person.ok("fork", action="new", name="back", snapshotId=taken["dropped"][1]["head"])
    assert "half" in person.file("back", "draft.md")

    # What the closed review had too is not thereby rejected.
    person.ok("review-approve", reviewId=taken["reviewId"])
    assert (person.folder / "same.md").read_text() == "in both\n"
    person.reaches(1, "completed")


def test_approving_one_completes_the_task_and_leaves_the_others_until_it_is_taken(person):
    person.ok("task-give", title="Write a", recipes=["scripted", "scripted"])
    person.reaches(1, "ongoing", "2 of 2")
    person.ok("review-approve", reviewId=rivals(person)["scripted-b"]["review"]["reviewId"])
    person.reaches(1, "completed", "Take the one that has landed")
    assert person.forks() == ["main", "scripted-a", "scripted-b"]
    assert [each["name"] for each in person.ok("task-take", taskId="1", agent="scripted-b")["dropped"]] == [
        "scripted-a"
    ]
    eventually(lambda: "note" not in person.task("get", id="1"))
    assert person.refused("task-compare", taskId="1")["code"] == "not-found"
