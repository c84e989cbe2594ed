"""Several windows of one client, on a real host."""

import asyncio
import json
import os
import shutil
import signal
import subprocess

import pytest

from pando.backend.host.client import HostClient
from pando.backend.host.launcher import reach_host, stop_host
from pando.backend.workspace.locations import Locations
from support.agent import Agent
from support.processes import PANDO, call, eventually, http_server, mcp_client, pando
from support.siblings import mode  # noqa: F401

FILES = {"a.md": "first\n", "tsconfig.json": None}
WRITE = {"file_path": "a.md", "content": "second\n"}


def window(locations):
    return HostClient(locations, "claude-code", is_session=True, may_rename=True)


def current(client):
    return client.require("fork", {"action": "list"})["current"]


def listed(folder):
    return {fork["name"]: fork for fork in json.loads(pando(folder, "fork", "list", "--json").stdout)["forks"]}


def test_after_a_crash_each_window_has_its_name_fork_and_hold_whichever_comes_back_first(checkout, mode):  # noqa: F811
    locations = Locations.of(checkout(FILES))
    with window(locations) as first, window(locations) as second, window(locations) as third:
        first.require("edit", WRITE)
        second.require("shell", {"action": "run", "command": "echo draft > b.md"})
        assert current(third) == "claude-code-3"
        os.kill(first.host_pid, signal.SIGKILL)
        eventually(lambda: not reach_host(locations))

        with window(locations) as fourth:
            eventually(lambda: "head" in fourth.call("history", {}))
            assert [current(each) for each in (fourth, third, second, first)] == [
                *("claude-code-4", "claude-code-3", "claude-code-2", "main")
            ]
        assert second.require("shell", {"action": "run", "command": "cat ?.md"})["text"] == "first\ndraft\n"

        first.close()
        with window(locations) as next_window:
            next_window.require("edit", {"file_path": "c.md", "content": ""})
            assert current(next_window) == "main"
            assert next_window.require("history", {})["entries"][0]["author"] == "claude-code"


def test_a_second_window_has_the_switches_of_its_client(checkout):
    folder = checkout(FILES)
    pando(folder, "allow", "changes", "off", "--agent", "claude-code")
    with window(Locations.of(folder)) as first, window(Locations.of(folder)) as second:
        for each in (first, second):
            each.require("edit", WRITE)
            assert each.call("change", {"action": "commit", "message": "m"})["refusal"]["code"] == "changes-not-allowed"


@pytest.mark.parametrize(
    ("flags", "forks", "authors"), [([], 2, 2), (["--name", "one"], 1, 1), (["--fork", "main"], 1, 2)]
)
def test_two_servers_on_stdio(checkout, flags, forks, authors):
    folder = checkout(FILES)

    async def work():
        async with mcp_client(folder, *flags) as first, mcp_client(folder, *flags) as second:
            for number, client in enumerate((first, second)):
                assert (await Agent(client).call("edit", file_path=f"{number}.md", content=""))["status"] == "applied"
            assert len((await Agent(first).call("fork", action="list"))["forks"]) == forks

    asyncio.run(work())
    entries = json.loads(pando(folder, "log", "--json").stdout)["entries"]
    assert len({entry["author"] for entry in entries[:2]}) == authors


@pytest.mark.parametrize("protocol", ["legacy", "auto"])
def test_each_http_window_is_an_agent_until_it_ends(checkout, protocol):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    folder = checkout(FILES)

    async def work(url, token):
        async with httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http:

            def session():
                return Client(streamable_http_client(url, http_client=http), mode=protocol)

            async with session() as second:
                async with session() as first:
                    await Agent(first).call("edit", **WRITE)
                    assert (await Agent(second).call("fork", action="list"))["current"] == "mcp"
                assert (await Agent(second).call("fork", action="list"))["current"] == "main"

    with http_server(folder) as address:
        asyncio.run(work(*address))


def test_without_sessions_each_token_is_an_agent(checkout):
    import httpx2
    from mcp import Client
    from mcp.client.streamable_http import streamable_http_client

    folder = checkout(FILES)

    async def work(url, token):
        async with (
            httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False) as http,
            Client(streamable_http_client(url, http_client=http), mode="2026-07-28") as client,
        ):
            await Agent(client).call("edit", file_path=f"{token[-6:]}.md", content=str(next(numbers)))
            return (await Agent(client).call("fork", action="list"))["current"]

    numbers = iter(range(9))
    with http_server(folder) as (url, printed):
        tokens = [printed, pando(folder, "token").stdout.strip()]
        assert [asyncio.run(work(url, token)) for token in tokens * 2] == ["main", "mcp-2"] * 2


def test_the_persons_commands_on_forks_through_a_move_of_the_checkout_to_their_removal(checkout, mode):  # noqa: F811
    folder = checkout(FILES)
    ash = folder.with_name(f"{folder.name}-pando-ash")
    assert str(ash) in pando(folder, "fork", "new", "ash").stdout
    pando(folder, "--fork", "elm", "call", "edit", json.dumps(WRITE))
    assert pando(folder, "--fork", "ash", "job", "echo draft > b.md; cat a.md; exit 3", status=3).stdout == "first\n"
    assert pando(folder, "job", "--snapshot", "2", "cat a.md").stdout == "second\n"
    status = subprocess.run([PANDO, "status"], cwd=ash, capture_output=True, text=True).stdout
    assert "b.md" in status and "a.md" not in status
    assert call(ash, "fork", {"action": "list"}, "--name", "oak")["current"] == "ash"
    assert "cannot be a fork's name" in pando(folder, "--fork", "../x", "status", status=1).stderr

    pando(folder, "gc")
    pando(folder, "verify")
    stop_host(Locations.of(folder))
    moved = shutil.move(folder, folder.with_name("moved"))
    pando(moved, "relocate", folder)
    assert {name: fork["changedFileCount"] for name, fork in listed(moved).items()} == {"main": 0, "ash": 1, "elm": 1}
    assert "--snapshot 2" in pando(moved, "fork", "drop", "elm").stdout
    assert "which is gone" in pando(moved.with_name("moved-pando-elm"), "status", status=1).stderr
    pando(moved, "remove", "--yes")
    assert [each.name for each in folder.parent.iterdir()] == ["moved"]
