"""`pando pano` and the supervisor's endpoint, as real processes."""

import asyncio
import json
import os
import subprocess

from mcp import Client, StdioServerParameters

from pando.backend.host.client import HostClient
from pando.backend.model.snapshots import PERSON
from pando.backend.workspace.locations import Locations
from support.processes import PANDO, eventually, pando
from support.projects import tree_of, write_files


def test_a_doc_goes_out_and_comes_back_through_files(checkout, tmp_path):
    project = checkout({})
    plan = "\ufeff![c](chart.png) [1](1.md)\r\n- [ ] Tag\r\n"
    files = {
        "plan.md": plan,
        "chart.png": b"\x89\x00",
        "1.md": "rival",
        "a/n.txt": "one",
        "b/n.txt": "two",
        "kept": "k",
    }
    work = write_files(tmp_path / "work", files)

    def pano(*arguments, status=0):
        return pando(project, "pano", *arguments, cwd=work, status=status)

    saved = pano("save", "--title", "Plan", "--markdown", "@plan.md", "--file", "chart.png", "--file", "1.md")
    assert saved.stdout == "id: 1\nversion: 1\n"
    edit = ("edit", "1", "--version", "1", "--replace", "- [ ] Tag", "--with", "- [x] Tag")
    assert pano(*edit).stdout == "id: 1\nversion: 2\n"
    assert "now at version 2" in pano(*edit, status=1).stderr
    assert "no agent is listening" in pano("--name", "bot", "comment", "1", "@supervisor look\x1b[2J").stdout
    assert pano("attach", "1", "--file", "a/n.txt", "--file", "b/n.txt").stdout == "id: 1\n"
    assert "look\\x1b[2J" in pano("read", "1", "--comments").stdout

    (work / "out/1").mkdir(parents=True)
    (work / "out/1/chart.png").symlink_to(work / "kept")
    assert pano("read", "1", "--comments", "--attachments", "--out", "out").stdout.startswith("version: 2\n")
    written = {path: entry[2] for path, entry in tree_of(work / "out/1").items() if entry[0] == "file"}
    assert [each["author"] for each in json.loads(written.pop("comments.json"))] == [project.name]
    assert written == {
        "1.md": plan.replace("[ ]", "[x]").encode(),
        "2-1.md": b"rival",
        "chart.png": b"\x89\x00",
        "attachments/n.txt": b"one",
        "attachments/2-n.txt": b"two",
    }
    assert (work / "kept").read_text() == "k"
    assert "No such file" in pano("attach", "1", "--file", "absent", status=1).stderr
    assert json.loads(pano("delete", "1", "--json").stdout) == {"id": "1", "deleted": True}


def test_a_job_writes_as_its_workspace(checkout):
    project = checkout({"plan.md": "- [ ] Tag\n"})
    script = "pando pano save --title Plan --markdown @plan.md && pando pano read 1 --out out && cat out/1/1.md"
    with HostClient(Locations.of(project)) as person:
        job = person.require("shell", {"action": "start", "command": script})
        eventually(lambda: person.require("job-output", {"jobId": job["jobId"]})["state"] != "running")
        assert "- [ ] Tag" in json.dumps(output := person.require("job-output", {"jobId": job["jobId"]})), output
        assert person.require("pano", {"action": "read", "payload": {"id": "1"}})["author"] == project.name

        person.require("task", {"action": "create", "payload": {"title": "Work"}})
        with HostClient(Locations.of(project), "bot") as bot:
            script = "until pando pano read 2; do sleep 0.2; done"
            job = bot.require("shell", {"action": "start", "command": script})
            person.require("task", {"action": "reply", "payload": {"id": "1", "text": "Soon"}})
            person.require("pano", {"action": "save", "payload": {"title": "Go", "markdown": ""}})
            eventually(lambda: person.require("job-output", {"jobId": job["jobId"]})["state"] != "running")
            # What a job prints may never be read, so it takes none of its agent's notices.
            assert "Soon" in json.dumps(bot.require("pano", {"action": "help"})["notices"])


def test_outside_a_project_nothing_is_captured(tmp_path, pando_home):
    command = [PANDO, "pano", "save", "--title", "Note", "--markdown", "@-", "--color", "blue", "--json"]
    doc = json.loads(subprocess.run(command, input="- [ ] a", cwd=tmp_path, capture_output=True, text=True).stdout)
    assert (doc["author"], doc["color"], doc["checklistTotal"]) == ("you", "blue", 1)
    assert not (pando_home / "workspaces").exists()


def test_the_supervisor_has_the_board_and_no_project(api, tmp_path):
    async def supervise():
        server = StdioServerParameters(
            command=PANDO, args=["serve", "--supervisor"], env=dict(os.environ), cwd=tmp_path
        )
        async with Client(server) as client:

            async def call(tool, action, **payload):
                return (await client.call_tool(tool, {"action": action, "payload": payload})).structured_content

            assert [tool.name for tool in (await client.list_tools()).tools] == ["pano", "task"]
            assert (await call("pano", "save", title="Plan", markdown=""))["author"] == "supervisor"
            assert (await call("history", "list"))["refusal"]["code"] == "not-found"
            task = await call("task", "create", title="Work", workspace="api")
            waiting = asyncio.create_task(call("task", "wait"))
            api.task("updateStatus", id=task["id"], status="completed")
            assert [notice["kind"] for notice in (await waiting)["notices"]] == ["task-status"]

    asyncio.run(supervise())


def test_a_comment_from_a_fork_is_recorded_under_the_forks_workspace(checkout):
    project = checkout({})
    pando(project, "pano", "save", "--title", "Plan", "--markdown", "a")
    with HostClient(Locations.of(project), "ash", fork="oak") as agent:
        agent.require("pano", {"action": "comment", "payload": {"id": "1", "comment": "By the tool"}})
        agent.require("shell", {"action": "run", "command": "pano comment 1 'In a job'", "waitMs": 50_000})
        folder = f"{project}-pando-oak"
        pando(folder, "pano", "--name", "elm", "comment", "1", "In its folder")
        pando(folder, "pano", "comment", "1", "Mine")

    def written():
        comments = json.loads(pando(project, "pano", "read", "1", "--comments", "--json").stdout)["comments"]
        return len(comments) == 4 and {each["comment"]: (each["author"], each.get("agent")) for each in comments}

    assert eventually(written) == {
        "By the tool": (project.name, "ash"),
        "In a job": (project.name, "ash"),
        "In its folder": (project.name, "elm"),
        "Mine": (PERSON.name, None),
    }
