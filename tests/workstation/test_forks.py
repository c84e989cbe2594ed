"""Several agents on forks, as the workstation and `pando log` show them, by keys on a real host."""

import asyncio
import os
import re
import subprocess
from datetime import UTC, datetime

from msgspec.structs import replace

from pando.backend.agents.activity import Activity
from pando.backend.host.client import HostClient
from pando.backend.model.replies.base import read_reply
from pando.backend.model.replies.events import HeadMoved, SnapshotAdded
from pando.backend.model.replies.history import Timeline
from pando.backend.workspace.locations import Locations
from pando.widgets.history_graph import HistoryGraph
from support.paths import TESTS
from support.processes import pando
from support.workstation import asynchronous, workstation_on

FILES = {"tsconfig.json": None, "a.txt": "1\n2\n3\n4\n5\n", "b.txt": "b\n"}
NARROW = (80, 24)


async def call(project, agent, tool, fork=None, **arguments):
    """By default an agent works on the fork of its name."""

    def work():
        with HostClient(Locations.of(project), agent, fork=fork or agent) as client:
            return client.require(tool, arguments)

    return await asyncio.to_thread(work)


async def writes(project, agent, path, text, fork=None):
    return await call(project, agent, "edit", fork, file_path=path, content=text)


async def commits(project, agent, message, fork=None):
    await call(project, agent, "change", fork, action="commit", message=message)


async def heads(project):
    return {fork["name"]: fork["head"] for fork in (await call(project, None, "pane-forks"))["forks"]}


async def prints(project, command, fork=None):
    job = await call(project, None, "shell", fork, action="run", command=command)
    return (await call(project, None, "shell", action="read", jobId=job["jobId"]))["text"]


def colour_of(person, word):
    return next(each.style.color for strip in person.strips() for each in strip if word in each.text)


def assert_as_recorded(person, name):
    """Record it anew with PANDO_RECORD_SCREENS=1. The activity's rows, with their times, are left out."""
    text = re.sub(r"\d\d \w{3} \d\d:\d\d", "01 Jan 00:00", person.text())
    kept = (line.rstrip() for line in text.split("\n") if not re.search(r"\d\d:\d\d:\d\d", line))
    text, recorded = "\n".join(kept) + "\n", TESTS / "workstation/screens" / name
    if os.environ.get("PANDO_RECORD_SCREENS"):
        recorded.write_text(text, "utf-8")
    assert text == recorded.read_text("utf-8")


@asynchronous
async def test_forks_are_shown_followed_merged_and_dropped(checkout):
    project, start = checkout(FILES), datetime.now(UTC)
    async with workstation_on(project, NARROW) as person:
        person.code.history._clock = lambda: start
        await person.sees("@ 1", "#history")
        assert "forks" not in person.text()
        await writes(project, "ash", "a.txt", "A\n2\n3\n4\n5\n")
        await writes(project, "elm", "a.txt", "E\n2\n3\n4\n5\n")
        await person.sees("≠ conflict: ash and elm in a.txt", "ForkBar")
        assert "head 1" in person.text("TopBar") and person.code.viewpoint.entry.id == 1
        assert colour_of(person, "[ash]") != colour_of(person, "[elm]")
        assert_as_recorded(person, "lanes-80x24.txt")

        await person.press("B")
        await person.sees("Would conflict with elm")
        await person.sees("1 file")
        assert_as_recorded(person, "forks-80x24.txt")
        await person.press("enter")
        await person.sees("following ash", "#history")
        await writes(project, "elm", "b.txt", "elm\n")
        await writes(project, "ash", "c.txt", "ash\n")
        await person.sees("5 [ash]", "#history")
        assert person.code.viewpoint.entry.id == 5
        assert await heads(project) == {"main": "1", "ash": "5", "elm": "4"}

        await person.press("m")
        await person.sees("Merge ash into main")
        assert "2 files" in person.text() and (await heads(project))["main"] == "1"
        await person.press("a")
        await person.sees("head 6", "TopBar")
        log = (await asyncio.to_thread(pando, project, "log")).stdout
        drawn = [line.partition("  20")[0] for line in log.splitlines()]
        assert drawn == [
            *("@ 6  [main]", "├─╮", "│ ● 5  [ash]", "│ │ ● 4  [elm]", "│ │ ○ 3", "├─│─╯", "│ ○ 2", "├─╯", "◆ 1")
        ]

        await person.press("B", "down", "m")
        await person.sees("a.txt:1")
        assert "Refused" in person.text()
        await person.press("m")
        await person.sees("It leaves 1 conflict")
        await person.press("a")
        assert "with 1 conflict" in person.told and "<<<<<<<" in await prints(project, "cat a.txt")

        await person.press("B", "down", "d", "enter")
        assert "elm" in await heads(project)
        await person.press("d", "y")
        assert list(await heads(project)) == ["main", "ash"] and "Dropped elm" in person.told


@asynchronous
async def test_a_snapshot_is_run_on_picked_and_reverted(checkout):
    project = checkout(FILES)
    await writes(project, "ash", "b.txt", "second\n")
    await writes(project, "ash", "c.txt", "third\n")
    async with workstation_on(project, NARROW) as person:
        await person.sees("3 [ash]", "#history")
        await person.press("k")
        await person.answer("dollar_sign", "cat b.txt")
        await person.sees("exit 0")
        assert "second" in person.text() and await heads(project) == {"main": "1", "ash": "3"}
        await person.press("1", "g", "p")
        await person.sees("Pick snapshot 3 on main")
        await person.press("a")
        assert await prints(project, "cat b.txt c.txt") == "b\nthird\n"
        await person.press("R", "a")
        assert await prints(project, "ls") == "a.txt\nb.txt\n"


@asynchronous
async def test_the_person_works_on_a_fork_until_it_is_dropped(checkout):
    project = checkout(FILES)
    await writes(project, "ash", "b.txt", "second\n")
    await writes(project, "ash", "c.txt", "third\n")
    async with workstation_on(project, NARROW) as person:
        await person.sees("3 [ash]", "#history")
        await person.press("B", "w", "u")
        await person.sees("head 2", "TopBar")
        assert await heads(project) == {"main": "1", "ash": "2"}
        await person.press("4")
        await person.sees("-pando-ash", "#sibling")
        await call(project, None, "fork", action="drop", name="ash")
        await person.sees("head 1", "TopBar")
        assert "Sibling of" not in person.text() and "forks" not in person.text()


@asynchronous
async def test_reviews_say_their_fork_and_the_cursor_goes_on_to_the_next_attempt(checkout):
    project = checkout(FILES)
    await writes(project, "ash", "b.txt", "second\n")
    await commits(project, "ash", "First try")
    async with workstation_on(project, NARROW) as person:
        await person.press("5")
        await person.sees("ash [ash]", "#agents")
        await person.press("2")
        await person.sees("[ash]", "#queue")
        await person.answer("r", "Again")
        queue = person.app.screen.queue
        await writes(project, "elm", "c.txt", "other\n")
        await commits(project, "elm", "Other work")
        await person.sees("Other work", "#queue")
        assert queue.current.title == "First try"
        await writes(project, "ash", "b.txt", "better\n")
        await commits(project, "ash", "Second try")
        await person.sees("Second try", "#summary")
        await person.press("a", "y")
        assert (project / "b.txt").read_text() == "better\n"
    log = (await asyncio.to_thread(pando, project, "--fork", "elm", "log")).stdout
    assert re.findall(r"◆[ │]*(\d+)", log) == ["5"]


@asynchronous
async def test_work_is_parked_after_a_switch_of_branch_and_destroyed_drafts_come_back(checkout):
    project = checkout(FILES)
    git = "git init -qb main && git add -A && git -c user.name=Test -c user.email=test@example.com commit -qm Start"
    subprocess.run(git, shell=True, cwd=project, check=True)
    await writes(project, "ash", "b.txt", "unapproved\n", "main")
    subprocess.run(["git", "switch", "-qc", "other"], cwd=project, check=True)
    async with workstation_on(project, NARROW) as person:
        await person.sees("@ 2", "#history")
        await person.press("ctrl+s")
        await person.sees("Park it as a fork")
        await person.press("p")
        await person.sees("[parked-main]", "ForkBar")
        assert await prints(project, "cat b.txt; echo kept > draft.txt") == "b\n"
        await prints(project, "rm draft.txt")
        await person.press("C")
        await person.sees("draft.txt")
        await person.press("enter", "y")
        assert person.told == "Restored 1 draft." and await prints(project, "cat draft.txt") == "kept\n"


def test_a_snapshot_that_is_stored_after_a_later_one_is_not_missed(project):
    shop = project(FILES)
    slow, graph = shop.workspace.new_fork("slow", 1), HistoryGraph(lambda: datetime.now(UTC))
    with slow.writing:
        assert slow.writing.take_number() == 2
        shop.ok("edit", file_path="b.txt", content="quick\n")
        page = read_reply(Timeline, shop.ok("pane-history", by=None))
    assert [entry.id for entry in page.snapshots] == [1, 3] and page.settled_id == "1"
    graph.add(page.snapshots)
    graph.add([replace(page.snapshots[1], snapshot_id="2")])
    assert list(graph.entries) == [1, 2, 3]


def test_the_feed_has_one_entry_for_each_edit_though_forks_take_turns(project):
    main = project(FILES).workspace
    activity, forks = main.service(Activity), {"2": main.new_fork("ash", 1), "3": main.new_fork("elm", 1)}
    for number, fork in forks.items():
        fork.events.publish(SnapshotAdded(number, fork.fork, "edit", "checked"))
    for number, fork in forks.items():
        fork.events.publish(HeadMoved(number, fork.fork))
    assert [(entry.kind, entry.fork) for entry in activity.watch()] == [("snapshot", "ash"), ("snapshot", "elm")]


@asynchronous
async def test_a_fork_that_is_behind_is_caught_up_from_the_list(checkout):
    project = checkout(FILES)
    async with workstation_on(project, NARROW) as person:
        await writes(project, "ash", "a.txt", "A\n2\n3\n4\n5\n")
        (project / "a.txt").write_text("P\n2\n3\n4\n5\n")
        await call(project, None, "sync")
        await person.sees("[ash]", "ForkBar")
        await person.press("B")
        await person.sees("It conflicts with the base")
        await person.press("u")
        await person.sees("as marked drafts")
        await person.press("m")
        await person.sees("catch up with")
        assert "<<<<<<<" in await prints(project, "cat a.txt", "ash")
