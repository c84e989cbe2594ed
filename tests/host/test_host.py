"""One host for a workspace, whoever starts it, and whatever happens to it."""

import json
import os
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from pando.backend.host.client import HostClient
from pando.backend.host.launcher import reach_host, stop_host
from pando.backend.host.wire import encode, messages
from pando.backend.model.refusal import Refusal
from pando.backend.model.replies.base import to_wire
from pando.backend.model.replies.events import Progress
from pando.backend.workspace.locations import Locations
from support.processes import call, eventually, pando
from support.projects import tree_of

FILES = {"a.ts": "export const one = 1;", "b.ts": 'import { one } from "./a"; one;'}
FIND = {"queries": [{"key": "one", "select": "symbols", "scope": {"files": ["a.ts"]}}]}


def first_symbol(client):
    return client.require("browse-code", FIND)["results"][0]["items"][0]


def is_running(pid):
    """Linux calls a process a zombie once its first thread ends, while the others (`l`) still hold its locks."""
    state = subprocess.run(["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True).stdout
    return bool(state) and (not state.startswith("Z") or "l" in state)


def test_simultaneous_first_clients_share_one_host_and_lose_no_edit(checkout):
    locations = Locations.of(checkout(FILES))

    def work(number):
        with HostClient(locations, f"agent{number}") as client:
            request = {"symbolId": first_symbol(client)["symbolId"], "newName": f"name{number}"}
            while (result := client.call("rename-symbol-and-refs", request))["status"] == "refused":
                assert result["refusal"]["code"] == "stale"
                first_symbol(client)
            return client.host_pid, result["snapshotId"]

    with ThreadPoolExecutor(6) as pool:
        hosts, snapshots = zip(*pool.map(work, range(6)), strict=True)
    assert len(set(hosts)) == 1 and sorted(snapshots) == list("234567")
    assert locations.socket.parent.stat().st_mode & 0o777 == 0o700


def test_after_a_kill_the_client_reconnects_and_the_children_are_gone(checkout):
    events = []
    with HostClient(Locations.of(checkout(FILES)), "agent", lambda event: events.append(to_wire(event))) as client:
        symbol = first_symbol(client)
        client.require("rename-symbol-and-refs", {"symbolId": symbol["symbolId"], "newName": "two"})
        assert [event["author"] for event in events if event["kind"] == "snapshot"] == ["agent"]
        children = subprocess.run(["pgrep", "-P", str(client.host_pid), "tsc"], capture_output=True).stdout.split()
        os.kill(client.host_pid, signal.SIGKILL)
        eventually(lambda: {"kind": "disconnected"} in events)
        assert first_symbol(client) == symbol | {"name": "two"}
        assert children and eventually(lambda: not any(is_running(int(child)) for child in children))


def test_a_capture_that_is_killed_starts_again(checkout, tmp_path):
    folder = checkout({f"data/{number}.bin": os.urandom(20_000) for number in range(2500)})
    midway = threading.Event()

    def hear(event):
        if isinstance(event, Progress) and event.stage == "capture" and event.done and not midway.is_set():
            os.kill(client.host_pid, signal.SIGKILL)
            midway.set()

    with HostClient(Locations.of(folder), on_event=hear) as client:
        assert client.call("history", {})["refusal"]["code"] == "host-lost"
        assert [entry["snapshotId"] for entry in client.require("history", {})["entries"]] == ["1"]
        client.require("export", {"folder": str(tmp_path / "out")})
    assert tree_of(tmp_path / "out") == tree_of(folder)


def test_the_host_exits_after_its_last_client(checkout):
    with HostClient(Locations.of(checkout({}))) as client:
        client.require("history", {})
    assert eventually(lambda: not is_running(client.host_pid))


def test_a_host_outlives_its_socket_file_but_not_its_store(checkout):
    locations = Locations.of(checkout({}))
    note = {"parentDirectoryId": "root", "name": "note.txt", "kind": "file", "text": "kept"}
    with HostClient(locations) as client:
        client.require("history", {})
        first = client.host_pid
        locations.socket.unlink()
        with HostClient(locations) as other:
            other.require("history", {})
            assert other.host_pid == first
        shutil.rmtree(locations.folder.rename(locations.folder.with_name("gone")), ignore_errors=True)
        eventually(lambda: client.call("write-entry", note)["status"] == "applied")
        assert client.host_pid != first and eventually(lambda: not is_running(first))
    stop_host(locations)
    with HostClient(locations) as client:
        assert client.require("history", {})["head"] == "2"


def test_a_host_of_another_version_gives_way_only_when_idle(checkout):
    locations = Locations.of(checkout({}))

    def greeting():
        with reach_host(locations) as link, link.makefile("rb") as stream:
            link.sendall(encode({"hello": "99.0"}))
            return next(messages(stream), None)

    with HostClient(locations) as client:
        client.require("history", {})
        assert greeting()["refusal"]["code"] == "host-unavailable"
    # `pando serve` and the workstation hold a link like this one while they start.
    with reach_host(locations):
        eventually(lambda: greeting() is None)
    eventually(lambda: not is_running(client.host_pid))
    assert not stop_host(locations)


def test_agents_get_neither_the_persons_tools_nor_the_persons_name(checkout, tmp_path):
    locations = Locations.of(checkout({}))
    with HostClient(locations, "agent") as client:
        assert "export" not in {tool["name"] for tool in client.tools()}
        assert client.call("export", {"folder": str(tmp_path / "out")})["refusal"]["code"] == "not-found"
        for arguments in ([], {"select": "\ud800"}, {"select": None}, {"select": 1}, {"select": "1\n"}):
            assert client.call("history", arguments)["refusal"]["code"] == "invalid-request"
        assert client.call("history", {"select": "9" * 5000})["refusal"]["code"] == "not-found"
    with pytest.raises(Refusal, match="cannot be an agent's name"):
        HostClient(locations, "You").connect()


def test_the_command_line(checkout, tmp_path):
    folder = checkout(FILES)
    symbol_id = call(folder, "browse-code", FIND, "--name", "bot")["results"][0]["items"][0]["symbolId"]
    call(folder, "rename-symbol-and-refs", {"symbolId": symbol_id, "newName": "two"}, "--name", "bot")
    assert "rename one → two" in pando(folder, "log").stdout
    assert "two" in pando(folder, "log", "--json").stdout
    pando(folder, "select", "1")
    assert [notice["kind"] for notice in call(folder, "history", {}, "--name", "bot")["notices"]] == ["head-moved"]
    pando(folder, "export", "second", "--snapshot", "2", cwd=tmp_path)
    assert (tmp_path / "second/a.ts").read_text() == "export const two = 1;"

    assert "no snapshot" in pando(folder, "select", "9", status=1).stderr
    assert json.loads(pando(folder, "call", "history", "{", status=1).stdout)["refusal"]["code"] == "invalid-request"
    assert "not a folder" in pando(tmp_path / "absent", "log", status=1).stderr
    pando(folder, "no-such-command", status=2)
    assert pando(folder, "stop").stdout.startswith("Stopped")
    assert pando(folder, "stop").stdout.startswith("No host")
