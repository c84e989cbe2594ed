"""A task for one agent: a started one, one in the person's terminal, or a new one."""

import json
import sqlite3
from contextlib import closing

from pando.backend.host.client import HostClient
from pando.backend.maintenance.verify import verify
from pando.backend.workspace.locations import Locations
from support.dispatch import COMMIT, add_worker, write
from support.processes import eventually, pando
from support.started import rule


def heard(client):
    return [notice["message"] for notice in client.require("pando-guide", {"topic": "start"}).get("notices", ())]


def task(client, action, **payload):
    return client.call("task", {"action": action, "payload": payload})


def test_news_of_the_board_wakes_only_the_agent_that_it_concerns(person):
    post = {"call": "pano", "with": {"action": "save", "payload": {"title": "Notes", "markdown": "text"}}}
    add_worker(rule("Post", post))
    person.start("ash", "Post")
    person.start("elm", "Hello")
    person.rested("ash"), person.rested("elm")

    free = person.task("create", title="For anybody")
    person.task("reply", id=free["id"], text="Any takers?")
    person.ok("pano", action="comment", payload={"id": "1", "comment": "Well written."})
    person.hears("ash", "Well written.")
    given = person.ok("task-give", title="Count", body="To ten.", agent="elm", message="Slowly.")
    assert given["givenTo"] == ["elm"] and "followed" not in given
    assert "Task 2: Count\n\nTo ten.\n\nSlowly." in person.hears("elm", "Count")
    person.task("reply", id=given["id"], text="Backwards.")
    person.hears("elm", "Backwards.")

    # Whatever was unread would come with these prompts.
    person.rested("ash"), person.rested("elm")
    person.turn("ash", "Anything?"), person.turn("elm", "Anything?")
    assert [each["action"] for each in person.entries("ash", "news")] == ["pano-comment"]
    assert [each["action"] for each in person.entries("elm", "news")] == ["task-reply"]


def test_an_agent_in_a_terminal_gets_its_own_tasks_and_leaves_those_of_others(person):
    locations = Locations.of(person.folder)
    with HostClient(locations, "one") as one, HostClient(locations, "two") as two:
        heard(one), heard(two)
        free = person.task("create", title="For anybody")
        given = person.ok("task-give", title="Count", agent="one", message="Slowly.")
        assert heard(one)[1:] == [
            "The person gave you task 2: Count. Read it with the task tool's get.",
            "The person replied to task 2: Slowly.",
        ]
        assert len(heard(two)) == 1
        assert (task(one, "get")["id"], task(two, "get")["id"]) == (given["id"], free["id"])
        assert task(two, "updateStatus", id=given["id"], status="ongoing")["refusal"]["code"] == "not-allowed"

        task(one, "updateStatus", id=given["id"], status="ongoing")
        mine = one.require("edit", {"file_path": "a.md", "content": "a\n"})["snapshotId"]
        two.require("edit", {"file_path": "b.md", "content": "b\n"})
        assert [each["id"] for each in person.task("get", id=given["id"])["links"]["snapshots"]] == [mine]

        assert person.ok("task-give", taskId=given["id"], agent="two")["status"] == "notstarted"
        assert "Task 2 was given to another agent. Leave it." in heard(one)
        assert any("gave you task 2" in each for each in heard(two))
        assert task(two, "updateStatus", id=given["id"], status="completed")["status"] == "completed"
        assert task(two, "create", title="Check it", agent="one")["givenTo"] == ["one"]
        assert heard(one) == [f"@{given['workspace']} gave you task 3: Check it. Read it with the task tool's get."]
        assert task(two, "create", title="No", agent="one", workspace="supervisor")["status"] == "refused"


def test_an_item_of_a_new_agent_is_ticked_when_its_work_lands_and_no_sooner(person):
    complete = {"call": "task", "with": {"action": "updateStatus", "payload": {"id": "$1", "status": "completed"}}}
    add_worker(rule(r"Task (\d+): Two files", write("a.md", "a\n"), write("b.md", "b\n"), COMMIT, complete))
    doc = person.save("- [ ] Other\n- [ ] Two files\n")
    given = pando(person.folder, "task", "give", "--item", doc, "2", "--start", "scripted", "--name", "ash", "--json")
    assert json.loads(given.stdout)["givenTo"] == ["ash"]

    person.land(1, reject=["2"])
    assert "completed when the person approves" in person.entries("ash", "tool")[-1]["detail"]
    person.reaches(1, "blocked", "landed only a part")
    assert person.read()["checklistDone"] == 0
    person.ok("review-discard", reviewId="1")
    person.reaches(1, "completed")
    assert "- [x] Two files" in person.read()["markdown"] and person.agent("ash")["task"] == "Task 1: Two files"
    assert "completed   Two files  → ash" in pando(person.folder, "task", "list").stdout


def test_a_refused_gift_changes_nothing(person):
    doc = person.save("- [ ] Hold\n")
    block = person.ok("pano-doc", id=doc)["blocks"][0]
    item = {"id": doc, "version": 1, "index": 0, "key": block["key"]}
    for takers, code in (
        ({"recipes": ["scripted", "nothing"]}, "not-found"),
        ({"agent": "nobody"}, "not-found"),
        ({"recipes": ["scripted"], "fork": "main"}, "invalid-request"),
        ({"recipes": ["scripted"] * 4}, "invalid-request"),
        ({"recipes": ["scripted"] * 2, "name": "ash"}, "invalid-request"),
        ({}, "invalid-request"),
    ):
        assert person.refused("task-give", item=item, **takers)["code"] == code
    assert (person.task("list")["tasks"], person.read()["version"], person.names()) == ([], 1, [])

    elsewhere = person.task("create", title="Elsewhere", workspace="supervisor")
    assert "supervisor" in person.refused("task-give", taskId=elsewhere["id"], recipes=["scripted"])["message"]
    person.ok("task-give", item=item, recipes=["scripted"])
    assert person.refused("task-give", item=item, recipes=["scripted"])["message"] == "scripted-a works on task 2."


def test_purge_and_verify_cover_a_followed_task_and_a_completed_one_leaves_nothing(person, pando_home):
    """The secret is a decoy."""
    person.ok("edit", file_path="keys.md", content="token decoy1x9decoy1x9\n")
    person.ok("task-give", title="Idle", recipes=["scripted"], message="Use token decoy1x9decoy1x9")
    person.ok("task-give", title="Idle too", recipes=["scripted"])
    person.reaches(1, "blocked"), person.reaches(2, "blocked")
    person.task("updateStatus", id="2", status="completed")
    eventually(lambda: "followed" not in person.task("get", id="2"))
    person.close()
    pando(person.folder, "stop")

    pando(person.folder, "purge", "keys.md", "--yes")
    assert not [file for file in pando_home.rglob("*") if file.is_file() and b"decoy1x9" in file.read_bytes()]
    pando(person.folder, "gc")
    assert "scripted-a (scripted)" in pando(person.folder, "task", "compare", "1").stdout
    pando(person.folder, "stop")
    assert verify(person.locations).sound
    with closing(sqlite3.connect(person.locations.store)) as store, store:
        assert store.execute("UPDATE dispatches SET record = '{}'").rowcount == 1
    assert "dispatches" in str(verify(person.locations).problems)
