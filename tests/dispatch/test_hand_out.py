"""A checklist that is handed out whole, and all that can happen to it meanwhile."""

import os
import signal

import pytest

from pando.backend.host.client import HostClient
from pando.backend.maintenance.verify import verify
from pando.backend.workspace.locations import Locations
from support.dispatch import Planner, add_worker
from support.processes import eventually, pando
from support.started import rule


def test_items_start_within_the_limit_and_after_those_that_they_wait_for_have_landed(person):
    markdown = "- [x] Done\r\n- [ ] Write a\r\n- [ ] Write b (after 1, 2)\r\n- [ ] Hold\r\n- [ ] Write c\r\n"
    planned = person.hand_out(markdown, limit=1, dryRun=True)
    assert [(item["number"], item["title"], item.get("after")) for item in planned["items"]] == [
        (2, "Write a", None),
        (3, "Write b", [2]),
        (4, "Hold", None),
        (5, "Write c", None),
    ]
    assert person.task("list")["tasks"] == [] and person.read()["markdown"] == markdown
    printed = pando(person.folder, "task", "hand-out", "1", "scripted", "--limit", "1").stdout
    assert printed.startswith("2. Write a · task 1: scripted-a\n3. Write b · after 2 · task 2: waits\n")

    # A review that awaits the person leaves room for the next.
    person.reaches(1, "ongoing", "awaits you")
    person.hears(person.reaches(3, "ongoing")["givenTo"][0], "Holding.")
    person.reaches(2, "notstarted", "waits for “Write a”")
    with HostClient(Locations.of(person.folder), "other") as other:
        assert other.require("task", {"action": "wait", "payload": {"waitMs": 0}}) == {"timedOut": True}
    person.land(1)
    person.reaches(2, "notstarted", "waits for its turn")
    assert person.names() == ["scripted-a", "scripted-b"] and "- [x] Write a" in person.read()["markdown"]

    person.ok("agent-interrupt", name="scripted-b")
    person.reaches(3, "blocked", "nothing to review")
    person.land(2), person.land(4)
    assert "a.md" in (person.folder / "b.md").read_text()
    eventually(lambda: person.forks() == ["main", "scripted-b"])
    assert "has its agent already" in person.refused("checklist-hand-out", id="1", recipe="scripted")["message"]
    assert person.read()["checklistDone"] == 4
    eventually(lambda: person.agent("scripted-a")["state"] == "stopped")


def test_a_crash_a_rejection_and_a_dropped_fork_hold_up_only_what_waits_for_them(person):
    person.hand_out("- [ ] Crash\n- [ ] Write a\n- [ ] Write b (after 2)\n- [ ] Write c (after 1)\n", limit=1)
    person.reaches(1, "blocked", "scripted-a has failed")
    person.reaches(2, "ongoing", "awaits you")
    person.ok("review-reject", reviewId="1")
    person.reaches(2, "blocked", "Review 1 was rejected")
    person.ok("fork", action="drop", name="scripted-b")
    person.reaches(2, "blocked", "was dropped")
    assert person.names() == ["scripted-a", "scripted-b"]

    again = person.ok("checklist-hand-out", id="1", recipe="scripted")
    assert [(item["task"]["id"], item.get("skipped")) for item in again["items"]][:2] == [("1", True), ("2", None)]
    assert person.reaches(2, "ongoing", "awaits you")["givenTo"] == ["scripted-c"]
    person.ok("agent-say", name="scripted-a", text="Now write d")
    person.land(1)
    person.reaches(4, "ongoing")
    person.reaches(3, "notstarted", "waits for “Write a”")


def test_the_checklist_may_be_edited_meanwhile(person):
    items = ("Hold", "Idle x (after 1)", "Idle y (after 1)", "Idle z (after 3)", "Crash (after 1)", "Idle (after 5)")
    person.hand_out("".join(f"- [ ] {item}\n" for item in items))
    person.hears("scripted-a", "Holding.")
    hold, reworded, deleted, orphan, ticked, last = person.read()["markdown"].splitlines()
    lines = [
        "- [ ] New",
        last,
        reworded.replace("Idle x", "Idle w"),
        orphan,
        *(each.replace("[ ]", "[x]") for each in (hold, ticked)),
    ]
    person.save("\n".join(lines), "1")

    person.reaches(5, "completed")
    person.reaches(6, "blocked", "nothing to review")
    person.reaches(4, "blocked", "is gone")
    assert "tasks/3" in deleted and person.refused("task", action="get", payload={"id": "3"})["code"] == "not-found"
    # The box of an item that has started does not stand for its landing.
    person.reaches(2, "notstarted", "waits for “Hold”")
    person.task("updateStatus", id="1", status="completed")
    assert person.reaches(2, "blocked")["title"] == "Idle w"
    assert [agent["task"] for agent in person.ok("agent-list")["agents"]] == [
        "Task 1: Hold",
        "Task 6: Idle",
        "Task 2: Idle w",
    ]


def test_an_item_that_waits_is_changed_by_no_agent_and_mixed_with_no_other_task(person):
    person.hand_out("- [ ] Hold\n- [ ] Idle (after 1)\n")
    person.hears("scripted-a", "Holding.")
    person.reaches(2, "notstarted", "waits for")
    doc = person.read()
    first, second = doc["markdown"].splitlines()
    with HostClient(Locations.of(person.folder), "other") as other:

        def save(*lines):
            payload = {"id": "1", "version": doc["version"], "title": "Plan", "markdown": "\n".join(lines)}
            return other.call("pano", {"action": "save", "payload": payload})

        reworded = second.replace("Idle", "Crash")
        for changed in ([reworded], [second.replace("[ ]", "[x]")], [], [reworded, second]):
            assert save(first, *changed)["refusal"]["code"] == "not-allowed"
        assert "refusal" not in save(first, second, "", "A note.")
    assert "has not finished task 1" in person.refused("task-give", taskId="2", agent="scripted-a")["message"]


@pytest.mark.parametrize("ending", ["stop", "kill"])
def test_it_goes_on_under_the_next_host(person, ending):
    add_worker(
        rule(
            "host ended during your turn",
            {"write": "a.md", "text": "a\n"},
            {"call": "change", "with": {"action": "commit", "message": "Done"}},
        )
    )
    person.hand_out("- [ ] Hold\n- [ ] Write b (after 1)\n", limit=1)
    person.hears("scripted-a", "Holding.")
    locations = Locations.of(person.folder)
    person.close()
    if ending == "stop":
        pando(person.folder, "stop")
    else:
        os.kill(person.host_pid, signal.SIGKILL)
    assert verify(locations).sound
    with Planner(person.folder) as person:
        person.land(1), person.land(2)
        person.reaches(2, "completed")
        assert person.names() == ["scripted-a", "scripted-b"] and person.open_requests() == []


def test_cancelling_withdraws_what_waits_and_keeps_the_work(person):
    person.hand_out("- [ ] Write a\n- [ ] Hold\n- [ ] Write c (after 1)\n- [ ] Write d (after 2)\n")
    person.reaches(1, "ongoing", "awaits you")
    person.task("reply", id="4", text="Mind the tests.")
    printed = pando(person.folder, "task", "cancel", "1").stdout
    assert printed == "Withdrew 2 items. Stopped scripted-a, scripted-b. No fork was dropped.\n"
    assert "- [ ] Write c (after 1)\n" in person.read()["markdown"]
    assert person.reaches(4, "blocked", "cancelled")["replies"][0]["text"] == "Mind the tests."
    person.reaches(2, "blocked", "was stopped")
    person.land(1)
    eventually(lambda: person.forks() == ["main", "scripted-b"])
    assert person.read()["checklistDone"] == 1 and len(person.names()) == 2


def test_a_recipe_that_always_fails_does_not_run_through_the_list(person):
    person.hand_out("- [ ] Crash\n" * 4, limit=1)
    person.reaches(4, "notstarted", "agents that failed")
    assert len(person.names()) == 3


def test_what_cannot_be_handed_out_is_refused_whole(person):
    for markdown, recipe, words in (
        (
            "- [ ] a (after 3)\n- [ ] b (after 1)\n- [ ] c (after 2)",
            "scripted",
            "1 waits for 3 waits for 2 waits for 1",
        ),
        ("- [x] a\n\nText", "scripted", "no open checklist item"),
        ("- [ ] a\n" * 101, "scripted", "101 open items"),
        ("- [ ] a", "nothing", "nothing"),
    ):
        doc = person.save(markdown)
        assert words in person.refused("checklist-hand-out", id=doc, recipe=recipe)["message"]
        assert person.read(doc)["markdown"] == markdown
    assert person.refused("checklist-hand-out", id=doc, recipe="scripted", version=2)["code"] == "stale"
    assert person.refused("checklist-cancel", id=doc)["code"] == "not-found"
    assert person.task("list")["tasks"] == [] == person.names()
